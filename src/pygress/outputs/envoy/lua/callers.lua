-- Each of CHECKS returns nil to admit the request, or a refusal. It edits only `outcome`, so that all
-- of them see the request as it came.
local CALLERS, CHECKS = {}, {}

function CALLERS.all_of(handle, checks, outcome)
  for _, check in ipairs(checks) do
    local refusal = CHECKS[check.kind](handle, check, outcome)
    if refusal then
      return refusal
    end
  end
end

-- Returns nil once a check admits. Of the refusals, one that is more than a challenge says the most.
function CALLERS.any_of(handle, checks, outcome)
  for _, check in ipairs(checks) do
    local refusal = CHECKS[check.kind](handle, check, outcome)
    if not refusal then
      return nil
    end
    local is_telling = not outcome.refusal or outcome.refusal[":status"] == "401"
    outcome.refusal = is_telling and refusal or outcome.refusal
  end
  return outcome.refusal
end

function CALLERS.edit_request(handle, outcome)
  local headers = handle:headers()
  for _, field in ipairs(outcome.spent) do
    remove_field(handle, field)
  end
  for _, header in ipairs(outcome.headers) do
    headers[header[3] and "add" or "replace"](headers, header[1], header[2])
  end
end

-- The backend has had these parameters, and the access log is still to come. Older Envoys cannot do this.
function CALLERS.forget(handle, fields)
  local request = handle.requestHeaders and handle:requestHeaders()
  for _, field in ipairs(request and fields or {}) do
    request:replace(":path", without_parameter(request:get(":path"), field.name))
  end
end
