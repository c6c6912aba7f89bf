-- Picks each plugin's configuration by the first rule that fits. `PLUGINS` is declared above this file.
local FACTS_HEADER = "x-pygress-route"

local function covers(domain, host)
  if starts_with(domain, "*") then
    return domain == "*" or host:sub(1 - #domain) == domain:sub(2)
  end
  return domain == host or (domain:sub(-1) == "*" and starts_with(host, domain:sub(1, -2)))
end

local function any_covers(domains, host)
  for _, domain in ipairs(domains) do
    if covers(domain, host) then
      return true
    end
  end
  return false
end

-- A canary runs under the plugins of its primary Ingress too.
local function fits(rule, request)
  local ingresses, services = rule.ingresses, rule.services
  return (not ingresses or ingresses[request.ingress] or ingresses[request.primary])
    and (not services or services[request.service .. ":"] or services[request.service .. ":" .. request.port])
    and (not rule.domains or any_covers(rule.domains, request.host))
end

local function facts_of(headers, authority)
  local ingress, primary, bridged, cluster = headers:get(FACTS_HEADER):match("^([^|]*)|([^|]*)|([^|]*)|(.*)$")
  headers:remove(FACTS_HEADER)
  local service, port = (bridged:find(":", 1, true) and bridged or cluster):match("^(.*):([^/]*)")
  return {
    ingress = ingress,
    primary = primary,
    service = (service or ""):lower(),
    port = port or "",
    host = authority:lower():gsub(":%d*$", ""):gsub("%.$", ""),
  }
end

local function first_fit(rules, request)
  for _, rule in ipairs(rules) do
    if fits(rule, request) then
      return rule
    end
  end
  return nil
end

local function note_headers(handle, headers)
  local lines = {}
  for name, value in pairs(headers) do
    lines[#lines + 1] = name .. "\n" .. value .. "\n"
  end
  note(handle, "matched_headers", table.concat(lines))
  note(handle, "matched_authority", headers:get(":authority"))
end

-- Returns whether the request may go on.
local function choose(handle)
  local headers, matched_authority = handle:headers(), notes_of(handle).matched_authority
  local request = facts_of(headers, matched_authority or headers:get(":authority"))
  local is_covered = false
  for _, plugin in ipairs(PLUGINS) do
    local rule = first_fit(plugin.rules, request)
    is_covered = is_covered or rule ~= nil
    if rule and rule.choice == "shut" then
      return false
    elseif rule and rule.choice ~= "skip" then
      handle:streamInfo():filterState():set(plugin.key, "envoy.string", rule.choice)
    end
  end
  if is_covered and not matched_authority then
    note_headers(handle, headers)
  end
  return true
end

-- After an error in a script Envoy would carry on, without the plugins.
function envoy_on_request(handle)
  local finished, may_go_on = pcall(choose, handle)
  if not (finished and may_go_on) then
    handle:respond({ [":status"] = "503" }, "This route is shut because a plugin cannot run.\n")
  end
end
