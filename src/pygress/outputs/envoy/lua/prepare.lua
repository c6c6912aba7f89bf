-- The first filter of a request, and the last of its response.
local MAX_CAPTURED_TARGET = 8192 -- Envoy takes no captures from a longer one

function envoy_on_request(handle)
  local target = clean_request(handle)
  local settings = handle:metadata() -- only now, so that it is the final route's
  if settings:get("quiet") then
    note(handle, "quiet", true)
  end
  note_variables(handle, settings:get("variables") or {}, target)
  if settings:get("captures") and #handle:headers():get(":path") > MAX_CAPTURED_TARGET then
    return handle:respond({ [":status"] = "414" }, nil)
  end
  local mcp = settings:get("mcp")
  if mcp then
    follow_session(handle, mcp)
  end
  local cors = settings:get("cors")
  if cors and check_cors(handle, cors) then
    return handle:respond({ [":status"] = cors.as_envoy and "200" or "204" }, nil)
  end
end

function envoy_on_response(handle)
  local cors, response = handle:metadata():get("cors"), handle:metadata():get("response")
  local mcp = handle:metadata():get("mcp")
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
