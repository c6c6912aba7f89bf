-- Each worker has its own. When the young half fills, the old half is dropped, which bounds the memory.
local HALF_SIZE, MAX_KEY_BYTES = 5000, 4096
local young, old, young_count = {}, {}, 0

local function remember(key, value, seconds)
  if #key > MAX_KEY_BYTES then
    return
  end
  if young_count >= HALF_SIZE then
    young, old, young_count = {}, young, 0
  end
  young[key], young_count = { value = value, expires = os.time() + seconds }, young_count + 1
end

local function recall(key)
  local entry = young[key] or old[key]
  return entry and entry.expires > os.time() and entry.value or nil
end
