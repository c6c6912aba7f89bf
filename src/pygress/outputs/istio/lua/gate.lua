-- Marks a request as having come through our filters, and checks that a client showed its certificate.
local function has_certificate(handle)
  local tls = handle:streamInfo():downstreamSslConnection()
  local shown = tls and tls:peerCertificatePresented()
  handle:headers():replace(SUBJECT_HEADER, shown and tls:subjectPeerCertificate() or "")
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

function envoy_on_request(handle)
  local gate = handle:metadata():get("gate")
  if not (gate and handle.clearRouteCache) then
    return
  end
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
  handle:headers():replace(MARK_HEADER, MARK)
end
