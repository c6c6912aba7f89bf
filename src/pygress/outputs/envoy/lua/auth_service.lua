local NOT_SENT = {
  connection = true,
  upgrade = true,
  expect = true,
  proxy = true,
  te = true,
  ["content-length"] = true,
  ["transfer-encoding"] = true,
}

local function auth_request(handle, service, notes)
  local request = {}
  for name, value in pairs(handle:headers()) do
    local is_internal = name:find("^:") or name:find("^x%-pygress%-") or name:find("^x%-envoy%-")
    if not (NOT_SENT[name] or is_internal) then
      request[name] = request[name] or {}
      table.insert(request[name], value)
    end
  end
  for name, template in pairs(service.headers) do
    local value = expand(template, notes)
    request[name] = value ~= "" and value or nil
  end
  request[":method"], request[":authority"] = service.method, expand(service.authority, notes)
  request[":path"] = expand(service.path, notes):gsub("[%c \127-\255#]", percent_encoded)
  return request
end

local function may_be_reused(answer)
  local control = table.concat(as_list(answer["cache-control"]), ","):lower()
  local is_forbidden = control:find("no%-store") or control:find("no%-cache") or control:find("private")
  return not (is_forbidden or answer["set-cookie"])
end

local function call_service(handle, service, request, body)
  -- A pod that has died stays listed for a while. Each retry takes the next one.
  local is_safe = service.method == "GET" or service.method == "HEAD"
  local resets = is_safe and "reset" or "reset-before-request"
  request["x-envoy-retry-on"] = "connect-failure,refused-stream," .. resets
  request["x-envoy-max-retries"] = "6"
  local options = { timeout_ms = service.timeout_ms, return_duplicate_headers = true, send_xff = false }
  return handle:httpCall(service.cluster, request, body, options)
end

local function ask(handle, service, notes)
  local request, cache = auth_request(handle, service, notes), service.cache
  local key = cache and table.concat({ cache.owner, request[":authority"], expand(cache.key, notes) }, "\0")
  local answer = key and recall(key)
  if answer then
    return answer
  end
  answer = call_service(handle, service, request, nil)
  local seconds = cache and (cache.seconds[answer[":status"]] or cache.seconds["0"])
  if seconds and may_be_reused(answer) then
    remember(key, answer, seconds)
  end
  return answer
end

-- The client's own copies go even when the service was not asked, or sent none.
local function adopt(handle, service, answer)
  local headers = handle:headers()
  for _, name in ipairs(service.copied or {}) do
    headers:remove(name)
    for _, value in ipairs(as_list(answer[name])) do
      headers:add(name, value)
    end
  end
  if answer["set-cookie"] then
    note(handle, "auth_cookies", as_list(answer["set-cookie"]))
  end
end

-- Returns nil to admit the request, or the headers of a refusal.
local function check_service(handle, service, outcome)
  local answer = ask(handle, service, notes_of(handle))
  local status = answer[":status"]
  for key, name in pairs(service.variables or {}) do -- a refusal's too, for the sign-in URL
    note(handle, key, table.concat(as_list(answer[name]), ", "))
  end
  if status:match("^2%d%d$") then
    outcome.answer = answer
    return nil
  elseif status == "401" then
    local challenge, cookies = answer["www-authenticate"], answer["set-cookie"]
    return { [":status"] = status, ["www-authenticate"] = challenge, ["set-cookie"] = cookies }
  end
  return { [":status"] = status == "403" and status or "500" }
end
