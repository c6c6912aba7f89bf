-- Envoy calls itself ready even when it has rejected its configuration, so the status port asks further.

local ADMIN_TIMEOUT_MS = 4000
local UPDATES = "/stats?usedonly&type=Counters&filter="
  .. "(lds|rds[.].*|extension_config_discovery[.].*)[.]update_(rejected|success)$"

local function ask(handle, cluster, path)
  local request = {[":method"] = "GET", [":path"] = path, [":authority"] = "admin"}
  local headers, body = handle:httpCall(cluster, request, "", ADMIN_TIMEOUT_MS)
  return headers[":status"] == "200" and "\n" .. (body or "") or nil
end

local function missing_listener(handle, checks)
  local listing = ask(handle, checks.cluster, "/listeners") or ""
  for _, name in ipairs(checks.listeners) do
    if not listing:find("\n" .. name .. "::", 1, true) then
      return "Envoy is not listening for " .. name
    end
  end
end

local function only_rejected(handle, checks)
  local counters = ask(handle, checks.cluster, UPDATES)
  if not counters then
    return "Envoy's admin interface does not answer"
  end
  for subscription in counters:gmatch("\n([^\n]+)%.update_rejected: ") do
    if not counters:find("\n" .. subscription .. ".update_success: ", 1, true) then
      return "Envoy has rejected every update of " .. subscription
    end
  end
end

function envoy_on_request(handle)
  local checks = handle:metadata():get("checks")
  if checks then
    local reason = missing_listener(handle, checks) or checks.subscriptions and only_rejected(handle, checks)
    if reason then
      handle:respond({[":status"] = "503"}, reason .. "\n")
    end
  end
end
