local function is_exempt(handle, place)
  local results = place and handle:streamInfo():dynamicMetadata():get(place[1])
  return results and results[place[2]] == "allowed"
end

-- Names the guard for the access log. A 5xx means that it could not decide.
local function blaming(guard, refusal)
  if refusal then
    refusal.guard = starts_with(refusal[":status"], "5") and guard .. "-failed" or guard
  end
  return refusal
end

local function all_of(handle, auth, outcome)
  local refusal = auth.passwords and blaming("password", check_password(handle, auth.passwords))
  return refusal or auth.service and blaming("auth-service", check_service(handle, auth.service, outcome))
end

local function any_of(handle, auth, outcome)
  if is_exempt(handle, auth.addresses) then
    return nil
  end
  local by_password = auth.passwords and blaming("password", check_password(handle, auth.passwords))
  if auth.passwords and not (by_password and auth.service) then
    return by_password
  end
  local by_service = blaming("auth-service", check_service(handle, auth.service, outcome))
  if by_service and by_password and by_service[":status"] ~= "500" then
    return by_password -- a challenge that the client can still meet
  end
  return by_service
end

local function decide(handle, auth)
  local service = auth.service or {}
  local outcome = {}
  local refusal = (auth.any and any_of or all_of)(handle, auth, outcome)
  if refusal and refusal[":status"] == "401" and service.sign_in then
    local location = expand(service.sign_in, notes_of(handle))
    return { [":status"] = "302", location = location, ["set-cookie"] = refusal["set-cookie"], guard = "sign-in" }
  end
  if not refusal then
    if auth.passwords then
      handle:headers():remove("authorization")
    end
    adopt(handle, service, outcome.answer or {})
  end
  return refusal
end

function envoy_on_request(handle)
  local auth = handle:metadata():get("auth")
  if not auth then
    return
  end
  -- Envoy lets a request through when a script raises, as a call to a missing cluster does.
  local finished, refusal = pcall(decide, handle, auth)
  if not finished then
    handle:logErr("pygress auth: " .. tostring(refusal))
    refusal = { [":status"] = "500", guard = "auth-failed" }
  end
  if refusal then
    note(handle, "refusal", refusal.guard)
    refusal.guard = nil
    handle:respond(refusal, nil)
  end
end

function envoy_on_response(handle)
  local cookies = notes_of(handle).auth_cookies
  local headers = handle:headers()
  local succeeded = tonumber(headers:get(":status")) < 400
  if cookies and (succeeded or handle:metadata():get("auth").service.always_set_cookie) then
    for _, cookie in ipairs(cookies) do
      headers:add("set-cookie", cookie)
    end
  end
end
