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

local function password_refusal(handle, auth, outcome)
  local refusal = blaming("password", check_password(handle, auth.passwords))
  outcome.user = not refusal and basic_user(handle:headers():get("authorization")) or nil
  return refusal
end

local function all_of(handle, auth, outcome)
  local refusal = auth.passwords and password_refusal(handle, auth, outcome)
  return refusal or auth.service and blaming("auth-service", check_service(handle, auth.service, outcome))
end

local function any_of(handle, auth, outcome)
  if is_exempt(handle, auth.addresses) then
    return nil
  end
  local by_password = auth.passwords and password_refusal(handle, auth, outcome)
  if auth.passwords and not (by_password and auth.service) then
    return by_password
  end
  local by_service = blaming("auth-service", check_service(handle, auth.service, outcome))
  if by_service and by_password and by_service[":status"] ~= "500" then
    return by_password -- a challenge that the client can still meet
  end
  return by_service
end

-- Keys, tokens and logins come first, as they need no call.
local function with_callers(handle, auth, outcome)
  local callers = auth.callers
  local refusal = CALLERS.all_of(handle, callers.required, outcome)
  local has_choice = #callers.alternatives > 0
  local by_caller = not refusal and has_choice and CALLERS.any_of(handle, callers.alternatives, outcome)
  for _, name in ipairs(callers.identity_headers) do
    handle:headers():remove(name)
  end
  if refusal or (has_choice and not by_caller) or is_exempt(handle, auth.addresses) then
    return refusal
  elseif not (auth.passwords or auth.service) then
    return by_caller or nil
  end
  refusal = (auth.any and any_of or all_of)(handle, auth, outcome)
  return refusal and by_caller and by_caller[":status"] == "403" and by_caller or refusal
end

local function authenticate(handle, auth, outcome)
  local service = auth.service or {}
  local refusal = (auth.callers and with_callers or auth.any and any_of or all_of)(handle, auth, outcome)
  if refusal and refusal[":status"] == "401" and service.sign_in then
    local location = expand(service.sign_in, notes_of(handle))
    return { [":status"] = "302", location = location, ["set-cookie"] = refusal["set-cookie"], guard = "sign-in" }
  end
  if not refusal then
    if auth.passwords and (not outcome.consumer or basic_user(handle:headers():get("authorization"))) then
      handle:headers():remove("authorization")
    end
    adopt(handle, service, outcome.answer or {})
  end
  return refusal
end

local function take_steps(handle, steps, place, outcome)
  return steps and steps[place] and CALLERS.all_of(handle, steps[place], outcome)
end

local function decide(handle, auth, limits, steps)
  local outcome = { headers = {}, spent = {} }
  local refusal = take_steps(handle, steps, "early") or take_steps(handle, steps, "screens", outcome)
  refusal = refusal or auth and authenticate(handle, auth, outcome)
  refusal = refusal or limits and CALLERS.count(handle, limits, outcome.consumer or outcome.user)
  if auth and auth.callers then
    CALLERS.edit_request(handle, refusal and { spent = auth.callers.unlogged, headers = {} } or outcome)
  end
  if auth and auth.callers and #auth.callers.unlogged > 0 then
    note(handle, "unlogged", auth.callers.unlogged)
  end
  return refusal or take_steps(handle, steps, "late")
end

function envoy_on_request(handle)
  local auth, limits = handle:metadata():get("auth"), handle:metadata():get("limits")
  local steps = handle:metadata():get("steps")
  if not (auth or limits or steps) then
    return
  end
  -- Envoy lets a request through when a script raises, as a call to a missing cluster does.
  local finished, refusal = pcall(decide, handle, auth, limits, steps)
  if not finished then
    handle:logErr("pygress auth: " .. tostring(refusal))
    refusal = { [":status"] = "500", guard = "auth-failed" }
  end
  if refusal then
    note(handle, "refusal", refusal.guard)
    local body = refusal.body ~= "" and refusal.body or nil
    refusal.guard, refusal.body = nil, nil
    handle:respond(refusal, body)
  end
end

function envoy_on_response(handle)
  local steps = handle:metadata():get("steps")
  take_steps(handle, steps, "pages")
  take_steps(handle, steps, "response")
  local notes, headers = notes_of(handle), handle:headers()
  if notes.unlogged then
    CALLERS.forget(handle, notes.unlogged)
  end
  for name, value in pairs(notes.quota_headers or {}) do
    headers:replace(name, value)
  end
  local cookies = notes.auth_cookies
  local succeeded = tonumber(headers:get(":status")) < 400
  if cookies and (succeeded or handle:metadata():get("auth").service.always_set_cookie) then
    for _, cookie in ipairs(cookies) do
      headers:add("set-cookie", cookie)
    end
  end
end
