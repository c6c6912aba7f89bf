local SET_BY_GATEWAY = { "x-forwarded-for", "x-forwarded-port", "x-forwarded-proto", "x-request-id" }

local function fits_any(name, patterns)
  for _, pattern in ipairs(patterns) do
    if name:find(pattern) then
      return true
    end
  end
  return false
end

-- The headers of the service's answer that fit, but for those about its own connection.
local function chosen_headers(answer, patterns)
  local chosen = {}
  for name, values in pairs(answer) do
    local is_own = NOT_SENT[name] or name:find("^:") or name:find("^x%-envoy%-") or name:find("^x%-pygress%-")
    chosen[name] = not (is_own or name == "host") and fits_any(name, patterns) and values or nil
  end
  return chosen
end

-- The backend believes these to come from the service, also when that sends none.
local function remove_forgeries(headers, consent)
  local forged = {}
  for name in pairs(headers) do
    local is_gateways = has(SET_BY_GATEWAY, name)
    forged[name] = not (is_gateways or fits_any(name, consent.sent)) or nil
  end
  for name in pairs(chosen_headers(forged, consent.copied)) do
    headers:remove(name)
  end
end

local function consent_request(handle, consent)
  local service = consent.service
  service.method = service.method ~= "" and service.method or handle:headers():get(":method")
  local request = auth_request(handle, service, notes_of(handle))
  for name in pairs(request) do
    if not (name:find("^:") or service.headers[name] or fits_any(name, consent.sent)) then
      request[name] = nil
    end
  end
  for name, value in pairs(consent.secret) do
    request[name] = name == "authorization" and request[name] or value
  end
  return request
end

function CHECKS.consent(handle, consent, outcome)
  local body = consent.max_body_bytes == 0 and "" or whole_body(handle)
  if not body or #body > consent.max_body_bytes then
    return { [":status"] = "413", guard = "body-size" }
  end
  local request = consent_request(handle, consent)
  local answer, text = call_service(handle, consent.service, request, body ~= "" and body or nil)
  local status, headers = answer[":status"], handle:headers()
  local has_failed = starts_with(status, "5")
  if status ~= "200" and (consent.failure_status or not has_failed) then
    local refusal = chosen_headers(answer, consent.returned)
    refusal[":status"], refusal.body = has_failed and consent.failure_status or status, not has_failed and text or nil
    refusal.guard = has_failed and "auth-service-failed" or "auth-service"
    return refusal
  end
  remove_forgeries(headers, consent)
  local copied = has_failed and {} or chosen_headers(answer, consent.copied)
  for name, values in pairs(copied) do
    headers:replace(name, as_list(values)[1])
  end
  outcome.consumer = as_list(copied[consent.consumer_header])[1] or outcome.consumer
  if consent.failure_header then
    headers[has_failed and "replace" or "remove"](headers, consent.failure_header, "true")
  end
end
