-- Every setting reaches these scripts as route metadata, so nothing that a user wrote is ever code.
local METADATA = "pygress"

-- What the request's filters have noted so far: variables, and state for the response.
local function notes_of(handle)
  return handle:streamInfo():dynamicMetadata():get(METADATA) or {}
end

local function note(handle, key, value)
  handle:streamInfo():dynamicMetadata():set(METADATA, key, value)
end

local function percent_encoded(character)
  return string.format("%%%02X", character:byte())
end

-- A template is a list of strings and of lists: a variable's name, then "argument" if it stands in a query.
-- Or it is one string, with each variable's name between percent signs.
local function expand(template, notes)
  if type(template) == "string" then
    return (template:gsub("%%(.-)%%", function(name)
      return notes[name] or ""
    end))
  end
  local parts = {}
  for index, part in ipairs(template or {}) do
    if type(part) == "string" then
      parts[index] = part
    else
      local value = notes[part[1]] or ""
      parts[index] = part[2] and value:gsub("[&+;]", percent_encoded) or value
    end
  end
  return table.concat(parts)
end

local function starts_with(text, prefix)
  return text:sub(1, #prefix) == prefix
end

local function split_target(target)
  local path, query = target:match("^([^?]*)%??(.*)$")
  return path, query
end

-- A header of an httpCall's answer is a list when it was repeated.
local function as_list(value)
  return type(value) == "table" and value or { value }
end

local function has(list, wanted)
  for _, item in ipairs(list) do
    if item == wanted then
      return true
    end
  end
  return false
end

local BASE64 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"

local function basic_user(authorization)
  local encoded = (authorization or ""):match("^[Bb][Aa][Ss][Ii][Cc] +([%w+/]+)=*$")
  local bytes, bits, count = {}, 0, 0
  for character in (encoded or ""):gmatch(".") do
    bits, count = bits * 64 + BASE64:find(character, 1, true) - 1, count + 6
    if count >= 8 then
      count = count - 8
      local byte = math.floor(bits / 2 ^ count)
      if byte == 58 then -- the colon
        return table.concat(bytes)
      end
      bytes[#bytes + 1], bits = string.char(byte), bits % 2 ^ count
    end
  end
  return nil
end
