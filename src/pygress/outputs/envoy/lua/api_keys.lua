local DIGEST_SECONDS = 3600

local function is_ambiguous(handle, check)
  local filled = 0
  for _, field in ipairs(check.fields) do
    filled = filled + (read_field(handle, field) and 1 or 0)
  end
  return filled > 1
end

-- Returns "+" or "-" for whether the key's consumer is admitted, and its name.
local function owner_of(handle, check, position, key)
  local digest = recall("key\0" .. key)
  local is_new = not digest
  digest = digest or sha256(key)
  local lines = handle:metadata():get(check.members .. digest:sub(1, 1)) or ""
  local _, last = lines:find("\n" .. position .. ":" .. digest, 1, true)
  if last then
    if is_new then
      remember("key\0" .. key, digest, DIGEST_SECONDS)
    end
    return lines:match("(.)([^\n]*)", last + 1)
  end
end

function CHECKS.keys(handle, check, outcome)
  if check.ambiguous and is_ambiguous(handle, check) then
    return rejected(check.ambiguous, "api-key")
  end
  local rejection = check.missing
  for index, field in ipairs(check.fields) do
    local key = read_field(handle, field)
    if key then
      local sign, consumer = owner_of(handle, check, index, key)
      if sign == "-" then
        return rejected(check.forbidden, "api-key")
      elseif consumer then
        outcome.consumer = consumer
        table.insert(outcome.headers, consumer ~= "" and check.header and { check.header, consumer } or nil)
        table.insert(outcome.spent, not check.forwards and field or nil)
        return nil
      end
      rejection = check.invalid
    end
  end
  return rejected(rejection, "api-key")
end
