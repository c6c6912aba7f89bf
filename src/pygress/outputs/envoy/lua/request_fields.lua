-- A field is a table with a `carrier`, a `name` and a `prefix`: see RequestField in the model.
local function unescaped(text)
  return (text:gsub("%%(%x%x)", function(hex)
    return string.char(tonumber(hex, 16))
  end))
end

local READERS = {}

function READERS.header(headers, field)
  local value = headers:get(field.name) or ""
  return value:sub(1, #field.prefix):lower() == field.prefix:lower() and value:sub(#field.prefix + 1) or nil
end

function READERS.parameter(headers, field)
  for name, value in select(2, split_target(headers:get(":path"))):gmatch("([^&=]+)=([^&]*)") do
    if unescaped(name) == field.name then
      return unescaped(value)
    end
  end
end

function READERS.cookie(headers, field)
  for index = 0, headers:getNumValues("cookie") - 1 do
    for name, value in headers:getAtIndex("cookie", index):gmatch("([^;= ]+)=([^;]*)") do
      if name == field.name then
        return value
      end
    end
  end
end

-- Nil if it is absent or empty.
local function read_field(handle, field)
  local value = READERS[field.carrier](handle:headers(), field)
  return value ~= "" and value or nil
end

local function without_parameter(target, name)
  local path, query = split_target(target)
  local kept = {}
  for pair in query:gmatch("[^&]+") do
    kept[#kept + 1] = unescaped(pair:match("^[^=]*")) ~= name and pair or nil
  end
  return path .. (#kept > 0 and "?" or "") .. table.concat(kept, "&")
end

local function remove_field(handle, field)
  if field.carrier == "header" then
    handle:headers():remove(field.name)
  elseif field.carrier == "parameter" then
    handle:headers():replace(":path", without_parameter(handle:headers():get(":path"), field.name))
    local sent = notes_of(handle).sent_target
    if sent then
      note(handle, "sent_target", without_parameter(sent, field.name))
    end
  end
end

-- The headers of a refusal, from a Rejection of the model.
local function rejected(rejection, guard)
  local refusal = rejection.headers
  refusal.body, refusal.guard = rejection.body, guard
  return refusal
end
