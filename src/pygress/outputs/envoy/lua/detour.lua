-- Chooses the route table for a request that has met the cleaner or a detour. See layout.py.
-- The key that it leaves still leads to the cleaner, so the request is refused unless the next script runs.
local HEADER, COUNT = "x-pygress-scope", 64
local WHOLE, WHOLE_CLEANED, WILDCARDS = 128, 129, 130

-- The twin of scope_of in scopes.py.
local function scope_of(authority, bit_sets)
  local host, scope = authority:lower():match("^[^:]*"), 0
  for index, members in ipairs(bit_sets) do
    local _, count = host:gsub("[" .. members .. "]", "")
    scope = scope + count % 2 * 2 ^ (index - 1)
  end
  return scope
end

local function choose(handle, key)
  handle:headers():replace(HEADER, tostring(key))
  handle:clearRouteCache()
end

function envoy_on_request(handle)
  local key = tonumber(handle:headers():get(HEADER))
  if key == WHOLE then
    if handle:streamInfo():routeName() ~= "pygress.to_shards" then
      return choose(handle, WHOLE_CLEANED + COUNT)
    end
    key = scope_of(handle:headers():get(":authority"), handle:filterContext():get("bit_sets"))
  end
  key = key % COUNT
  choose(handle, key)
  -- Asking for the metadata has the request matched again, which works only once in a script.
  choose(handle, (handle:metadata():get("to_wildcards") and WILDCARDS or key) + COUNT)
end
