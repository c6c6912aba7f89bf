-- Follows the Envoy renderer's first script in the same Lua state, as each state costs memory for each host.
local prepare = envoy_on_request

-- On the route for odd paths, asks `prepare` to clean the path, and keeps the second match off that route.
-- An Envoy without clearRouteCache would match again after every header change.
local function ask_to_clean(handle)
  -- handle:metadata() would go on answering for this route after the second match.
  if handle.clearRouteCache and handle:route():metadata():get("odd") then
    handle:headers():replace(ISTIO.scope_header, ISTIO.scope_to_clean)
    handle:streamInfo():dynamicMetadata():set(ISTIO.namespace, "cleaned", true)
    return true
  end
  handle:headers():remove(ISTIO.scope_header)
  return false
end

local function has_certificate(handle)
  local tls = handle:streamInfo():downstreamSslConnection()
  local shown = tls and tls:peerCertificatePresented()
  handle:headers():replace(ISTIO.subject_header, shown and tls:subjectPeerCertificate() or "")
  return shown
end

-- Some backends read x_user as x-user, so a client could forge what a guard or a header edit vouches for.
local function drop_underscored(headers)
  local names = {}
  for name in pairs(headers) do
    names[#names + 1] = name:find("_", 1, true) and name or nil
  end
  for _, name in ipairs(names) do
    headers:remove(name)
  end
end

-- Marks a request as having come through our filters, and checks that a client showed its certificate.
local function pass_gate(handle, gate)
  local client = gate.client
  if client and not has_certificate(handle) and client.required then
    if client.error_page ~= "" then
      return handle:respond({ [":status"] = "302", location = client.error_page }, nil)
    end
    return handle:respond({ [":status"] = "400" }, "No client certificate was sent\n")
  end
  if not gate.underscores then
    drop_underscored(handle:headers())
  end
  handle:headers():replace(ISTIO.mark_header, ISTIO.mark)
end

local function redirect_to_https(handle, redirect, sent_target)
  local request = request_of(handle, sent_target)
  local location = "https://" .. SOURCES.host(request) .. SOURCES[redirect.uri](request)
  handle:respond({ [":status"] = redirect.status, location = location }, nil)
end

function envoy_on_request(handle)
  local sent_target = handle:headers():get(":path")
  local is_odd = ask_to_clean(handle)
  prepare(handle) -- which does not return if it answers the request
  local settings, redirect = handle:metadata(), handle:filterContext():get("to_https")
  if redirect then
    return redirect_to_https(handle, redirect, sent_target)
  end
  if is_odd and ISTIO.is_alone and not settings:get("keep_clean") then
    handle:headers():replace(":path", sent_target) -- as the last script would
  end
  -- A route can arrive before the Gateway that brings the other scripts.
  local gate = settings:get("gate")
  if gate and handle.clearRouteCache and not (gate.all_scripts and ISTIO.is_alone) then
    pass_gate(handle, gate)
  end
end
