local function is_ambiguous(handle, check)
  local filled = 0
  for _, field in ipairs(check.fields) do
    filled = filled + (read_field(handle, field) and 1 or 0)
  end
  return filled > 1
end

function CHECKS.keys(handle, check, outcome)
  if check.ambiguous and is_ambiguous(handle, check) then
    return rejected(check.ambiguous, "api-key")
  end
  local rejection = check.missing
  for index, field in ipairs(check.fields) do
    local key = read_field(handle, field)
    if key then
      local digest = sha256(key)
      local owners = handle:metadata():get(check.members .. digest:sub(1, 2)) or {}
      local consumer = owners[index .. ":" .. digest]
      if consumer and check.allowed and not has(check.allowed, consumer) then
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
