-- Envoy's filters have verified the tokens, and refuse nobody. These checks act on what they found.
local VERIFIED = "envoy.filters.http.jwt_authn"

local function verified(handle)
  return handle:streamInfo():dynamicMetadata():get(VERIFIED) or {}
end

-- As a list of texts.
local function claim_values(payload, name)
  local value = payload[name]
  if value == nil then
    value = payload
    for step in name:gmatch("[^.]+") do
      value = type(value) == "table" and value[step] or nil
    end
  end
  local texts = {}
  for _, item in ipairs(as_list(value)) do
    if type(item) ~= "table" then
      texts[#texts + 1] = type(item) == "number" and ("%.16g"):format(item) or tostring(item)
    end
  end
  return texts
end

local function meets(payload, required)
  for _, demand in ipairs(required) do
    local met = false
    for _, text in ipairs(claim_values(payload, demand.claim)) do
      met = met or has(demand.values, text)
      for word in (demand.claim == "scope" and text or ""):gmatch("%S+") do
        met = met or has(demand.values, word)
      end
    end
    if not met then
      return false
    end
  end
  return true
end

local function adopt_claims(payload, claims, outcome)
  for _, wanted in ipairs(claims.headers) do
    local text = table.concat(claim_values(payload, wanted.claim), ","):gsub("[%z%c]", percent_encoded)
    table.insert(outcome.headers, text ~= "" and { wanted.header, text, wanted.appends } or nil)
  end
end

-- Returns the payload, or nil and Envoy's code. A second, bad token leaves both a payload and a failure.
local function verdict(results, providers)
  local code
  for _, provider in ipairs(providers) do
    local failure = results[provider .. "!"]
    if results[provider] and not failure then
      return results[provider]
    end
    code = failure and failure.code or code
  end
  return nil, code
end

local function sent_fields(handle, fields)
  local sent = {}
  for _, field in ipairs(fields) do
    sent[#sent + 1] = read_field(handle, field) and field or nil
  end
  return sent
end

local EXPIRED, KEYS_UNAVAILABLE = 3, 40
local UNDECIDED = "The keys of the token's issuer cannot be fetched.\n"

function CHECKS.tokens(handle, check, outcome)
  local results, refusal, forbidden = verified(handle), nil, nil
  for _, issuer in ipairs(check.issuers) do
    local payload, code = verdict(results, issuer.providers)
    local sent = sent_fields(handle, issuer.fields)
    local consumer = payload and (issuer.consumer or claim_values(payload, "sub")[1] or "")
    local is_allowed = not check.allowed or has(check.allowed, consumer)
    if payload and not (is_allowed and meets(payload, issuer.claims.required)) then
      forbidden = rejected(check.forbidden, "jwt") -- unless it is the token of a later one with the same keys
    elseif payload then
      outcome.consumer = consumer
      table.insert(outcome.headers, check.header and { check.header, (consumer:gsub("[%z%c]", percent_encoded)) })
      adopt_claims(payload, issuer.claims, outcome)
      for _, field in ipairs(issuer.forwards and {} or sent) do
        table.insert(outcome.spent, field)
      end
      return nil
    elseif code == KEYS_UNAVAILABLE then
      refusal = { [":status"] = "503", body = UNDECIDED, guard = "jwt-failed" }
    elseif code == EXPIRED then
      refusal = rejected(check.expired, "jwt")
    elseif #sent > 0 then
      refusal = refusal or rejected(check.invalid, "jwt")
    end
  end
  return forbidden or refusal or rejected(check.missing, "jwt")
end

local function as_header(name, token)
  return { name, name == "authorization" and "Bearer " .. token or token }
end

-- A provider need not renew the ID token with a refresh. Without its cookies, the browser logs in again.
local function start_over(headers, check)
  local cookies = {}
  for index, cookie in ipairs(check.cookies) do
    cookies[index] = cookie .. "; Max-Age=0; Path=/; Secure"
  end
  return { [":status"] = "302", location = headers:get(":path"), ["set-cookie"] = cookies, guard = "login" }
end

function CHECKS.login(handle, check, outcome)
  local headers = handle:headers()
  local token = headers:get(check.field.name)
  local payload, code = verdict(verified(handle), check.providers)
  if code == KEYS_UNAVAILABLE then
    return { [":status"] = "503", body = UNDECIDED, guard = "login-failed" }
  elseif not token and #sent_fields(handle, check.other_ways) == 0 and headers:get(":method") == "GET" then
    return start_over(headers, check)
  elseif not payload then
    return { [":status"] = "401", body = "The login is not valid.\n", guard = "login" }
  elseif not meets(payload, check.claims.required) then
    return { [":status"] = "403", body = "This account has no access here.\n", guard = "login" }
  end
  outcome.consumer = claim_values(payload, "sub")[1]
  adopt_claims(payload, check.claims, outcome)
  local access_token = check.access_header and read_field(handle, check.bearer)
  if access_token then
    table.insert(outcome.spent, check.bearer)
    table.insert(outcome.headers, as_header(check.access_header, access_token))
  end
  table.insert(outcome.headers, check.id_header and as_header(check.id_header, token))
  return nil
end
