local VERIFY_TIMEOUT_MS, VERIFIED_SECONDS = 10000, 3600

-- Returns nil to admit the request, or the headers of a refusal.
local function check_password(handle, passwords)
  local challenge = { [":status"] = "401", ["www-authenticate"] = passwords.challenge }
  local authorization = handle:headers():get("authorization")
  local user = basic_user(authorization)
  local hash = user and handle:metadata():get("secret:" .. user)
  if not hash then
    return challenge
  end
  local key = "password\0" .. hash .. "\0" .. authorization
  if recall(key) then
    return nil
  end
  local question = {
    [":method"] = "GET",
    [":path"] = "/verify",
    [":authority"] = "companion",
    authorization = authorization,
    ["x-password-hash"] = hash,
    ["x-client-address"] = handle:streamInfo():downstreamRemoteAddress(),
  }
  local status = handle:httpCall(passwords.cluster, question, nil, VERIFY_TIMEOUT_MS)[":status"]
  if status == "204" then
    remember(key, true, VERIFIED_SECONDS)
    return nil
  end
  return status == "401" and challenge or { [":status"] = "503" }
end
