local COUNT_TIMEOUT_MS = 2000

local function value_of(handle, quota, consumer)
  local value
  if quota.field then
    value = read_field(handle, quota.field)
  elseif quota.by ~= "address" then
    value = quota.by == "anyone" and "*" or consumer ~= "" and consumer or nil
  end
  if not value and (quota.or_address or quota.by == "address") then
    local address = handle:streamInfo():downstreamRemoteAddress():gsub(":%d+$", ""):gsub("[][]", "")
    return (quota.by == "address" and "" or "\0") .. address -- so that no header can spend an address's count
  end
  return value
end

-- Returns the line that asks the companion, which tests patterns and networks, and the allowance that fits
-- if none of those does.
local function question(quota, value)
  local line, digest = { (value:gsub("[^%w.:_-]", percent_encoded)) }, quota.has_digests and sha256(value)
  for _, allowance in ipairs(quota.allowances) do
    if (allowance.secret or digest) == digest then
      line[#line + 1] = allowance.rule
      if not allowance.has_test then
        return table.concat(line, "\t"), allowance
      end
    end
  end
  return #line > 1 and table.concat(line, "\t") or nil
end

-- Without the companion, each worker counts for itself.
local function count_alone(asked)
  local tightest = {}
  for _, each in ipairs(asked) do
    local allowance = each.allowance
    if allowance then
      local key = "count\0" .. each.key
      local window = recall(key) or { used = 0, ends = os.time() + allowance.seconds }
      if window.used == 0 then
        remember(key, window, allowance.seconds)
      end
      window.used = window.used + 1
      if allowance.requests - window.used < (tightest[2] or math.huge) then
        tightest = { each, allowance.requests - window.used, allowance.requests, window.ends - os.time() }
      end
    end
  end
  return unpack(tightest)
end

-- Returns the question with the least left, what is left (below zero if refused), its limit, and the seconds to go.
local function count(handle, cluster, asked)
  local lines = {}
  for index, each in ipairs(asked) do
    local spent = recall("spent\0" .. each.key)
    if spent then
      return each, -1, spent.limit, spent.ends - os.time()
    end
    lines[index] = each.line
  end
  local request = { [":method"] = "POST", [":path"] = "/count", [":authority"] = "companion" }
  local is_sent, answer = pcall(handle.httpCall, handle, cluster, request, table.concat(lines, "\n"), COUNT_TIMEOUT_MS)
  if not (is_sent and answer[":status"] == "204") then
    return count_alone(asked)
  end
  local index, left, limit, seconds = (answer["x-count"] or ""):match("^(%d+) (%S+) (%d+) (%d+)$")
  local each = index and asked[index + 1]
  if each and tonumber(left) < 0 and tonumber(seconds) > 2 then
    -- A flood stays away from the companion. This clock has whole seconds, so it stops short of the end.
    remember("spent\0" .. each.key, { limit = limit, ends = os.time() + seconds }, math.min(seconds - 2, 10))
  end
  return each, tonumber(left), limit, seconds
end

-- Returns nil to admit the request, or a refusal.
function CALLERS.count(handle, limits, consumer)
  local asked = {}
  for _, quota in ipairs(limits.quotas) do
    local value = value_of(handle, quota, consumer)
    local line, allowance = nil, nil
    if value then
      line, allowance = question(quota, value)
    end
    if line then
      local key = #line > 1024 and sha256(line) or line
      asked[#asked + 1] = { quota = quota, line = line, key = key, allowance = allowance }
    end
  end
  local each, left, limit, seconds
  if #asked > 0 then
    each, left, limit, seconds = count(handle, limits.cluster, asked)
  end
  if not each then
    return nil
  end
  local shown = { ["x-ratelimit-reset"] = tostring(seconds) }
  if each.quota.shows then
    shown["x-ratelimit-limit"], shown["x-ratelimit-remaining"] = tostring(limit), tostring(math.max(left, 0))
  end
  if left < 0 then
    local refusal = rejected(each.quota.exceeded, "rate-limit")
    refusal["retry-after"] = tostring(seconds)
    for name, value in pairs(shown) do
      refusal[name] = value
    end
    return refusal
  elseif each.quota.shows then
    note(handle, "quota_headers", shown)
  end
end
