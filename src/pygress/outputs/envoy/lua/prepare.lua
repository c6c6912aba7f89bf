-- The first filter of a request, and the last of its response.
local MAX_CAPTURED_TARGET = 8192 -- Envoy takes no captures from a longer one

-- Gives a function from a setting's name to its value. The route has them, or names those of its host.
local function settings_of(handle)
  local metadata = handle:metadata()
  local name = metadata:get("of_host")
  local prefix, holder = name and name .. "." or "", name and handle:virtualHost():metadata() or metadata
  return function(member)
    return holder:get(prefix .. member)
  end
end

function envoy_on_request(handle)
  local target = clean_request(handle)
  local setting = settings_of(handle) -- only now, so that they are the final route's
  if setting("quiet") then
    note(handle, "quiet", true)
  end
  note_variables(handle, setting("variables") or {}, target)
  if setting("captures") and #handle:headers():get(":path") > MAX_CAPTURED_TARGET then
    return handle:respond({ [":status"] = "414" }, nil)
  end
  local mcp = setting("mcp")
  if mcp then
    follow_session(handle, mcp)
  end
  local cors = setting("cors")
  if cors and check_cors(handle, cors) then
    return handle:respond({ [":status"] = cors.as_envoy and "200" or "204" }, nil)
  end
end

function envoy_on_response(handle)
  local setting = settings_of(handle)
  local cors, response, mcp = setting("cors"), setting("response"), setting("mcp")
  if not (cors or response or mcp) then
    return
  end
  local notes = notes_of(handle)
  if response then
    if response.errors and wants_page(handle:headers(), response.errors) then
      replace_with_page(handle, response.errors, notes)
    end
    edit_response(handle:headers(), response, notes)
  end
  if cors then
    add_cors_headers(handle:headers(), cors, notes)
  end
  if mcp then
    mark_session(handle, mcp, notes)
  end
end
