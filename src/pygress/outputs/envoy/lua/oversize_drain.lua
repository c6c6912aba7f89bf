-- Of a chunked body, lets through one byte more than the limit and drops the rest for a while. The next
-- filters refuse it when it has ended, by which time the client is listening.
local LINGER_SECONDS = 10

function envoy_on_request(handle)
  if not handle:streamInfo():protocol():find("^HTTP/1") then
    return
  end
  local room, deadline = handle:filterContext():get("limit") + 1, nil
  for chunk in handle:bodyChunks() do
    local size = chunk:length()
    if size > room then
      deadline = deadline or os.time() + LINGER_SECONDS
      if os.time() < deadline then
        chunk:setBytes(chunk:getBytes(0, room))
      end
    end
    room = math.max(room - size, 0)
  end
end
