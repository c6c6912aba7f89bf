-- Keeps a request on its route, whose guards are the ones that run, whatever plugins did to its headers.
-- Envoy is shown the headers that it first matched for just as long as it takes to match again.
local function collect(headers, name, value)
  headers[name] = headers[name] or {}
  table.insert(headers[name], value)
end

local function same(one, other)
  return one and other and table.concat(one, "\n") == table.concat(other, "\n")
end

local function exchange(headers, present, wanted)
  for name, values in pairs(present) do
    if not same(values, wanted[name]) then
      headers:remove(name)
    end
  end
  for name, values in pairs(wanted) do
    if not same(values, present[name]) then
      for _, value in ipairs(values) do
        headers:add(name, value)
      end
    end
  end
end

local function hold(handle)
  local notes = notes_of(handle)
  if not notes.matched_headers then
    return
  end
  local headers, matched, edited = handle:headers(), {}, {}
  for name, value in notes.matched_headers:gmatch("([^\n]*)\n([^\n]*)\n") do
    collect(matched, name, value)
  end
  for name, value in pairs(headers) do
    collect(edited, name, value)
  end
  exchange(headers, edited, matched)
  handle:clearRouteCache()
  handle:metadata() -- which needs the route
  exchange(headers, matched, edited)
  if notes.sent_target and edited[":path"] and not same(edited[":path"], matched[":path"]) then
    note(handle, "sent_target", edited[":path"][1]) -- or the client's odd path would be put back
  end
end

-- After an error in a script Envoy would carry on, on whichever route it finds.
function envoy_on_request(handle)
  if not pcall(hold, handle) then
    handle:respond({ [":status"] = "500" }, nil)
  end
end
