-- Runs in a cluster, once Envoy has picked one of a name's addresses and before it sends anything there.

local TARGET = "x-pygress-target"
-- The ranges of frontends/resolve/loopback.py, as Envoy spells an address and its port.
local LOOPBACK = { "^127%.", "^0%.", "^%[::1?%]", "^%[::ffff:127%.", "^%[::ffff:0%." }

local function is_remote(target)
  for _, pattern in ipairs(LOOPBACK) do
    if target:find(pattern) then
      return false
    end
  end
  return target:find(":%d+$") ~= nil
end

function envoy_on_request(handle)
  local target = handle:headers():get(TARGET) or ""
  handle:headers():remove(TARGET)
  if not is_remote(target) then
    handle:respond({ [":status"] = "403" }, "This backend's name leads to the gateway's own loopback.\n")
  end
end
