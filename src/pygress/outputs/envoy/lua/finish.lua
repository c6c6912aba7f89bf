-- The last filter before the router. It must not clear the route cache: the guards were this route's.
local function rewritten(rewrite, target, notes)
  local path, own_query = split_target(expand(rewrite.path, notes))
  local _, sent_query = split_target(target)
  local queries = {}
  for _, query in ipairs({ own_query, expand(rewrite.query, notes), rewrite.keep_query and sent_query or "" }) do
    queries[#queries + 1] = query ~= "" and query or nil
  end
  local query = (#queries > 0 and "?" or "") .. table.concat(queries, "&")
  local result = (starts_with(path, "/") and "" or "/") .. path .. query
  return (result:gsub("[%c \127-\255#]", percent_encoded))
end

-- Outside a path, as in a redirect, nginx leaves the punctuation of a path's parts decoded.
local function decode_punctuation(handle, notes)
  for key, value in pairs(notes) do
    if starts_with(key, "capture.") or key == "path." then
      local decoded = value:gsub("%%(%x%x)", function(hex)
        return string.char(tonumber(hex, 16)):match('["<>\\^`{|}]')
      end)
      note(handle, key, decoded)
    end
  end
end

function envoy_on_request(handle)
  local settings, headers, notes = handle:metadata(), handle:headers(), notes_of(handle)
  local rewrite, hash = settings:get("rewrite"), settings:get("hash")
  if rewrite then
    headers:replace(":path", rewritten(rewrite, headers:get(":path"), notes))
  elseif notes.sent_target and not settings:get("keep_clean") then
    headers:replace(":path", notes.sent_target)
  end
  if notes.sent_target then
    decode_punctuation(handle, notes)
  end
  if hash then
    local key = expand(hash.key, notes)
    headers:remove(hash.header)
    if key ~= "" then
      headers:add(hash.header, key .. "/" .. math.random(hash.spread))
    end
  end
end
