local function binary(number, width)
  local digits = {}
  for place = 1, width do
    digits[place] = math.floor(number / 2 ^ (width - place)) % 2
  end
  return table.concat(digits)
end

-- The bits of each number in a list, or nil if one is malformed.
local function joined_bits(text, separator, base, width)
  local bits = ""
  for part in (text ~= "" and text .. separator or ""):gmatch("(.-)%" .. separator) do
    local number = #part <= 4 and part:find("^%x+$") and tonumber(part, base)
    if not number or number >= 2 ^ width or (base == 10 and part:find("%D")) then
      return nil
    end
    bits = bits .. binary(number, width)
  end
  return bits
end

local MAPPED_IPV4 = ("0"):rep(80) .. ("1"):rep(16)

local function ipv6_bits(address)
  local front, dotted = address:match("^(.*:)(%d+%.[%d.]+)$")
  address = front and front .. "0:0" or address
  local before, after = address:match("^(.-)::(.*)$")
  local head, tail = joined_bits(before or address, ":", 16, 16), joined_bits(after or "", ":", 16, 16)
  local bits = head and tail and head .. ("0"):rep(after and 128 - #head - #tail or 0) .. tail
  bits = bits and dotted and bits:sub(1, -33) .. (joined_bits(dotted, ".", 10, 8) or "") or bits
  return bits and #bits == 128 and bits or nil
end

-- The family's digit and then the bits, as `_bits` in screening.py writes a range. Nil for no address.
local function address_bits(text)
  local address = text:match("^%[(.*)%]:?%d*$") or text:match("^([%d.]+):%d+$") or text
  if #address > 45 then
    return nil
  elseif not address:find(":", 1, true) then
    local bits = joined_bits(address, ".", 10, 8)
    return bits and #bits == 32 and "4" .. bits or nil
  end
  local bits = ipv6_bits(address)
  return bits and (starts_with(bits, MAPPED_IPV4) and "4" .. bits:sub(97) or "6" .. bits)
end

local function is_listed(bits, list)
  for _, length in ipairs(list.lengths) do
    if list.ranges:find("|" .. bits:sub(1, length) .. "|", 1, true) then
      return true
    end
  end
  return false
end

function CHECKS.addresses(handle, screen)
  local text = screen.header and handle:headers():get(screen.header)
  if not screen.header or (screen.header == "x-forwarded-for" and not text) then
    text = handle:streamInfo():downstreamRemoteAddress()
  end
  local bits = address_bits((text or ""):match("^%s*([^,%s]*)"))
  if not bits or is_listed(bits, screen.deny) or (screen.allow and not is_listed(bits, screen.allow)) then
    return rejected(screen.rejection, "address-list")
  end
end

-- An upgrade's frames are no body. If it declares one, that never ends, and this returns nil.
local function whole_body(handle)
  local headers = handle:headers()
  if headers:get("upgrade") then
    return (headers:get("content-length") or "0") == "0" and not headers:get("transfer-encoding") and "" or nil
  end
  local body = handle:body()
  return body and body:getBytes(0, body:length()) or ""
end

-- Envoy cannot wait for a body of which a part has arrived during a call.
function CHECKS.body(handle)
  whole_body(handle)
end

local function holds_any(text, blocked, screen)
  text = screen.ignores_case and text:lower() or text
  for _, each in ipairs(blocked) do
    if text:find(each, 1, true) then
      return true
    end
  end
  return false
end

local function is_blocked(handle, screen)
  local clean = handle:headers():get(":path")
  for _, target in ipairs({ clean, unescaped(clean), notes_of(handle).sent_target }) do
    local is_whole = has(screen.targets, screen.ignores_case and target:lower() or target)
    if is_whole or holds_any(target, screen.in_target, screen) then
      return true
    end
  end
  local lines = {}
  for name, value in pairs(#screen.in_headers > 0 and handle:headers() or {}) do
    lines[#lines + 1] = not starts_with(name, "x-pygress-") and name .. "\n" .. value or nil
  end
  if holds_any(table.concat(lines, "\n"), screen.in_headers, screen) then
    return true
  end
  local body = #screen.in_body == 0 and "" or whole_body(handle)
  return not body or holds_any(body, screen.in_body, screen)
end

function CHECKS.blocklist(handle, screen)
  return is_blocked(handle, screen) and rejected(screen.rejection, "blocked-request") or nil
end
