local function first_item(text)
  return text and text:match("^[^,]*")
end

-- Each takes a field's values, and the step's value or its source's values. See Change in the model.
local CHANGES = {
  remove = function()
    return {}
  end,
  set = function(_, given)
    return given
  end,
  set_if_absent = function(values, given)
    return #values > 0 and values or given
  end,
  append = function(values, given)
    for _, value in ipairs(given) do
      values[#values + 1] = value
    end
    return values
  end,
  copy = function(values, given)
    return #given > 0 and given or values
  end,
  keep_first = function(values)
    return { values[1] }
  end,
  keep_last = function(values)
    return { values[#values] }
  end,
  keep_unique = function(values)
    local unique, seen = {}, {}
    for _, value in ipairs(values) do
      unique[#unique + 1], seen[value] = not seen[value] and value or nil, true
    end
    return unique
  end,
  keep_first_item = function(values)
    return { first_item(values[1]) }
  end,
  keep_last_item = function(values)
    return { values[1] and first_item(values[1]:reverse()):reverse() }
  end,
}
CHANGES.move = CHANGES.append

local function parameters_of(target)
  local parameters = {}
  for pair in select(2, split_target(target)):gmatch("[^&]+") do
    local name, value = pair:gsub("%+", " "):match("^([^=]*)=?(.*)$")
    name = unescaped(name)
    parameters[name] = CHANGES.append(parameters[name] or {}, { unescaped(value) })
  end
  return parameters
end

local function form_encoded(text)
  return (text:gsub("[^%w._~ -]", percent_encoded):gsub(" ", "+"))
end

local function with_parameters(target, parameters)
  local names, written = {}, {}
  for name in pairs(parameters) do
    names[#names + 1] = name
  end
  table.sort(names)
  for _, name in ipairs(names) do
    for _, value in ipairs(parameters[name]) do
      written[#written + 1] = form_encoded(name) .. "=" .. form_encoded(value)
    end
  end
  return split_target(target) .. (#written > 0 and "?" or "") .. table.concat(written, "&")
end

local function values_of(field, headers, parameters)
  local values = {}
  if field.carrier == "parameter" then
    return CHANGES.append(values, parameters[field.name] or {})
  end
  for index = 1, headers:getNumValues(field.name) do
    values[index] = headers:getAtIndex(field.name, index - 1)
  end
  return values
end

local function store(field, values, headers, parameters)
  if field.carrier == "parameter" then
    parameters[field.name] = values
    return
  end
  headers:remove(field.name)
  for _, value in ipairs(values) do
    headers:add(field.name, (value:gsub("[%z\1-\8\10-\31\127]", percent_encoded)))
  end
end

-- Another filter has replaced each match of the step's pattern by its groups, between control characters.
local function value_given(handle, step)
  if not step.extracted then
    return step.secret
  end
  local function filled(groups)
    return (step.secret:gsub("%$([%d$])", function(digit)
      return digit == "$" and "$" or groups and (groups[digit + 1] or "")
    end))
  end
  local value, matches = (notes_of(handle)[step.extracted] or ""):gsub("\1(.-)\3", function(match)
    local groups = {}
    for group in match:gmatch("(.-)\2") do
      groups[#groups + 1] = group
    end
    return filled(groups)
  end)
  return matches > 0 and value or filled(nil)
end

function CHECKS.transform(handle, transform)
  local headers = handle:headers()
  local parameters = transform.reads_query and parameters_of(headers:get(":path"))
  for _, step in ipairs(transform.steps) do
    local given = step.source and values_of(step.source, headers, parameters) or { (value_given(handle, step)) }
    if step.change == "move" then
      store(step.source, {}, headers, parameters)
    end
    store(step.field, CHANGES[step.change](values_of(step.field, headers, parameters), given), headers, parameters)
  end
  if transform.writes_query then
    headers:replace(":path", with_parameters(headers:get(":path"), parameters))
    local sent = notes_of(handle).sent_target
    if sent then
      note(handle, "sent_target", with_parameters(sent, parameters))
    end
  end
end
