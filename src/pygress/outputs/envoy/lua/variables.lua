-- The sources of model/text.py. Captures and the auth service's headers are noted by other filters.
local function bare_address(address)
  return address:match("^%[(.*)%]:%d+$") or address:match("^(.*):%d+$") or address
end

local function pair_value(text, separator, wanted)
  for name, value in text:gmatch("([^=%s" .. separator .. "]+)=([^" .. separator .. "]*)") do
    if name:lower() == wanted:lower() then
      return value
    end
  end
end

local function from_certificate(read)
  return function(request)
    local tls = request.info:downstreamSslConnection()
    return tls and tls:peerCertificatePresented() and read(tls) or nil
  end
end

local certificate_status = from_certificate(function(tls)
  return tls:peerCertificateValidated() and "SUCCESS" or "FAILED"
end)

local function header(name)
  return function(request, own_name)
    return request.headers:get(name or own_name)
  end
end

local SOURCES = {
  header = header(),
  scheme = header("x-forwarded-proto"),
  method = header(":method"),
  request_id = header("x-request-id"),
  host = function(request)
    return (request.headers:get(":authority"):gsub(":%d*$", ""):lower())
  end,
  protocol = function(request)
    return request.info:protocol()
  end,
  request_uri = function(request)
    return request.target
  end,
  escaped_request_uri = function(request)
    return (request.target:gsub("[^%w._~-]", percent_encoded))
  end,
  trimmed_request_uri = function(request)
    return (request.target:gsub("/$", ""))
  end,
  path = function(request)
    return (split_target(request.headers:get(":path")))
  end,
  query = function(request)
    return request.query
  end,
  query_mark = function(request)
    return request.query ~= "" and "?" or nil
  end,
  query_tail = function(request)
    return request.query ~= "" and "&" .. request.query or nil
  end,
  argument = function(request, name)
    return pair_value(request.query, "&", name)
  end,
  cookie = function(request, name)
    return pair_value(request.headers:get("cookie") or "", ";", name)
  end,
  client_address = function(request)
    return bare_address(request.info:downstreamRemoteAddress())
  end,
  forwarded_chain = function(request)
    local chain = request.headers:get("x-forwarded-for")
    return (chain and chain .. ", " or "") .. bare_address(request.info:downstreamRemoteAddress())
  end,
  server_port = function(request)
    return request.info:downstreamLocalAddress():match(":(%d+)$")
  end,
  user = function(request)
    return (basic_user(request.headers:get("authorization")) or ""):gsub("[%c]", percent_encoded)
  end,
  certificate_status = function(request)
    return certificate_status(request) or "NONE"
  end,
  certificate = from_certificate(function(tls)
    return tls:urlEncodedPemEncodedPeerCertificate()
  end),
  certificate_subject = from_certificate(function(tls)
    return tls:subjectPeerCertificate()
  end),
  certificate_issuer = from_certificate(function(tls)
    return tls:issuerPeerCertificate()
  end),
}

local function request_of(handle, target)
  local _, query = split_target(target)
  return { headers = handle:headers(), info = handle:streamInfo(), target = target, query = query }
end

local function note_variables(handle, variables, target)
  local request = request_of(handle, target)
  for key, variable in pairs(variables) do
    local read = SOURCES[variable[1]]
    if read then
      note(handle, key, read(request, variable[2]) or "")
    end
  end
end
