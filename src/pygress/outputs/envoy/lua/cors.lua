local MAX_ORIGIN = 300 -- a scheme, a domain name and a port

local function allowed_origin(cors, origin)
  if cors.origins["*"] then
    return not cors.as_envoy and "*" or origin
  end
  local lower = (origin or ""):lower()
  local wildcard = lower:gsub("://[%w_-]+%.", "://*.", 1)
  if lower:find("*", 1, true) then
    return nil
  end
  local deeper = 1
  while cors.as_envoy and deeper > 0 and not cors.origins[wildcard] and #lower <= MAX_ORIGIN do
    wildcard, deeper = wildcard:gsub("://%*%.[%w_-]+%.", "://*.", 1)
  end
  return (cors.origins[lower] or cors.origins[wildcard]) and origin or nil
end

-- Returns whether the request is a preflight for the gateway to answer.
local function check_cors(handle, cors)
  local headers = handle:headers()
  local origin = allowed_origin(cors, headers:get("origin"))
  if not origin then
    return false
  end
  note(handle, "cors_origin", origin)
  local asks = cors.all_options or (headers:get("origin") and headers:get("access-control-request-method"))
  return asks and headers:get(":method") == "OPTIONS"
end

local function add_cors_headers(headers, cors, notes)
  if notes.cors_origin then
    headers:replace("access-control-allow-origin", notes.cors_origin)
    for name, value in pairs(cors.headers) do
      headers:replace(name, value)
    end
  end
  if cors.as_envoy or not cors.origins["*"] then
    headers:add("vary", "Origin")
  end
end
