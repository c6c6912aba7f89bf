-- Envoy stops reading an HTTP/1 connection when its reply ends, and a client that is still sending then sees
-- only a reset. The padding passes a limit of 1 KiB/s, so the reply stays open for this long.
local LINGER_SECONDS = 10

function envoy_on_request(handle)
  handle:streamInfo():dynamicMetadata():set("pygress", "refusal", "body-size")
  local is_http1 = handle:streamInfo():protocol():find("^HTTP/1")
  handle:respond({ [":status"] = "413" }, is_http1 and (" "):rep(1024 * LINGER_SECONDS) or nil)
end
