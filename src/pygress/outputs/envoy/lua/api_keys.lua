function CHECKS.keys(handle, check, outcome)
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
        table.insert(outcome.headers, check.header and { check.header, consumer })
        table.insert(outcome.spent, not check.forwards and field or nil)
        return nil
      end
      rejection = check.invalid
    end
  end
  return rejected(rejection, "api-key")
end
