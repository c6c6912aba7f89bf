-- Refuses TRACE as soon as its host is known. It meets the cleaner, so most hosts need no route for that.
local IN_REFUSAL = { [":status"] = true, ["content-length"] = true, ["strict-transport-security"] = true }
local clean_path, prepare_response = clean_request, envoy_on_response

function clean_request(handle)
  local target = clean_path(handle)
  if handle:headers():get(":method") == "TRACE" then
    handle:metadata() -- has it matched again
    if handle:streamInfo():routeName() ~= "" and not handle:virtualHost():metadata():get("routes_trace") then
      note(handle, "refused_trace", true)
      handle:respond({ [":status"] = "405" }, nil) -- the script ends here
    end
  end
  return target
end

function envoy_on_response(handle)
  local headers = handle:headers()
  if not (headers:get(":status") == "405" and notes_of(handle).refused_trace) then
    return prepare_response(handle)
  end
  local from_route = {}
  for name in pairs(headers) do
    from_route[#from_route + 1] = not IN_REFUSAL[name] and name or nil
  end
  for _, name in ipairs(from_route) do
    headers:remove(name)
  end
end
