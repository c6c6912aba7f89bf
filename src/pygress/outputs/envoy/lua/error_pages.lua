local PAGE_TIMEOUT_MS = 10000
local DESCRIBE_BODY = { "content-type", "content-encoding", "etag", "last-modified", "location" }
local NOT_COPIED = {
  connection = true,
  date = true,
  server = true,
  ["keep-alive"] = true,
  ["transfer-encoding"] = true,
}
local NOT_RELAYED = { ["content-length"] = true, upgrade = true, te = true }

local function wants_page(headers, errors)
  if errors.source_header ~= "" then
    -- "flags|endpoint": the backend answered if there is an endpoint, and no flag but "retries used up".
    local flags, endpoint = (headers:get(errors.source_header) or ""):match("^(.-)|(.*)$")
    headers:remove(errors.source_header)
    if (flags == "-" or flags == "URX" or flags == "") and endpoint ~= "" and endpoint ~= "-" then
      return false
    end
  end
  return errors.statuses[headers:get(":status")]
end

-- Older Envoys cannot read a request's headers once its response has begun.
local function client_headers(handle)
  local relayed = {}
  for name, value in pairs(handle.requestHeaders and handle:requestHeaders() or {}) do
    local is_own = starts_with(name, ":") or starts_with(name, "x-envoy-") or starts_with(name, "x-pygress-")
    if not (is_own or NOT_COPIED[name] or NOT_RELAYED[name]) then
      relayed[name] = relayed[name] or {}
      table.insert(relayed[name], value)
    end
  end
  return relayed
end

local function fetch_page(handle, errors, notes, status)
  local request = errors.relays_request and client_headers(handle) or {}
  request[":method"], request[":path"], request["x-code"] = "GET", expand(errors.path, notes), status
  request[":authority"] = expand(errors.authority, notes)
  for name, template in pairs(errors.details) do
    request[name] = expand(template, notes)
  end
  local options = { timeout_ms = PAGE_TIMEOUT_MS, return_duplicate_headers = true, send_xff = false }
  return handle:httpCall(errors.cluster, request, nil, options)
end

local function replace_with_page(handle, errors, notes)
  local status = handle:headers():get(":status")
  handle:body(true) -- waits for the end of the backend's own page
  local answer, page = fetch_page(handle, errors, notes, status)
  -- Only a reply that came from the service has this header. Without one, the original error stands.
  if not answer["x-envoy-upstream-service-time"] then
    return
  end
  local headers = handle:headers()
  for _, name in ipairs(DESCRIBE_BODY) do
    headers:remove(name)
  end
  for name, values in pairs(answer) do
    if not (NOT_COPIED[name] or starts_with(name, "x-envoy-") or name == ":status") then
      headers:remove(name)
      for _, value in ipairs(as_list(values)) do
        headers:add(name, value)
      end
    end
  end
  headers:replace(":status", answer[":status"])
  headers:replace("content-length", tostring(#(page or "")))
  handle:body(true):setBytes(expand(errors.method, notes) ~= "HEAD" and page or "")
end
