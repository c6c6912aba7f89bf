-- The twin of model/paths.py. Returns nil for a path that is refused.
local function cleaned(path)
  if path:gsub("%%%x%x", ""):find("%", 1, true) then
    return nil
  end
  local decoded = path:gsub("%%(%x%x)", function(hex)
    return string.char(tonumber(hex, 16))
  end)
  if decoded:find("\0", 1, true) then
    return nil
  end
  local kept, last = {}, ""
  for segment in decoded:gmatch("/([^/]*)") do
    if segment == ".." then
      if #kept == 0 then
        return nil
      end
      kept[#kept] = nil
    elseif segment ~= "" and segment ~= "." then
      kept[#kept + 1] = segment
    end
    last = segment
  end
  if last == "" or last == "." or last == ".." then
    kept[#kept + 1] = ""
  end
  return (("/" .. table.concat(kept, "/")):gsub('[%z\1-\32\127-\255%%?#"<>\\^`{|}]', percent_encoded))
end

local SCOPE_HEADER, SCOPES = "x-pygress-scope", 64

-- Has an odd path matched again in its cleaned form. Returns the target as the client sent it.
local function clean_request(handle)
  local headers = handle:headers()
  local target = headers:get(":path")
  local scope = tonumber(headers:get(SCOPE_HEADER) or "") or 0
  if scope % (2 * SCOPES) >= SCOPES then
    local path = split_target(target)
    local clean = cleaned(path)
    if clean and not headers:get(":method"):find("[^A-Z_-]") then
      note(handle, "sent_target", target)
      headers:replace(":path", clean .. target:sub(#path + 1))
      headers:replace(SCOPE_HEADER, tostring(scope - SCOPES))
      handle:clearRouteCache()
    end
  end
  return target
end
