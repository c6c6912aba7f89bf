-- Drops what a chunked body has beyond the limit, for a while, so that the client is listening when the next
-- filter refuses it. HTTP/1 ends a body with an empty chunk, which here becomes the byte too many.
local LINGER_SECONDS = 10

function envoy_on_request(handle)
  if not handle:streamInfo():protocol():find("^HTTP/1") then
    return
  end
  local limit = handle:filterContext():get("limit")
  local passed, deadline = 0, nil
  for chunk in handle:bodyChunks() do
    local size = chunk:length()
    -- A first chunk may hold a whole body that another filter has kept waiting, so it is never cut.
    if passed == 0 or (not deadline and passed + size <= limit) then
      passed = passed + size
    else
      deadline = deadline or os.time() + LINGER_SECONDS
      chunk:setBytes((size == 0 or os.time() >= deadline) and (" "):rep(limit - passed + 1) or "")
    end
  end
end
