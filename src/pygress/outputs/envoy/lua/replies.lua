local function remove_headers(headers, pattern)
  local names = {}
  for name in pairs(headers) do
    names[#names + 1] = name:find(pattern) and name or nil
  end
  for _, name in ipairs(names) do
    headers:remove(name)
  end
end

function CHECKS.pages(handle, step)
  local status = handle:headers():get(":status")
  for _, page in ipairs(status ~= "101" and step.pages or {}) do
    if status:find(page.pattern) then
      local body = handle:body(true) -- waits for the end of the backend's own
      local headers = handle:headers()
      remove_headers(headers, "^[^:]")
      headers:replace(":status", page.status)
      for _, header in ipairs(page.headers) do
        headers:add(header[1], header[2])
      end
      headers:replace("content-length", tostring(#page.body))
      body:setBytes(notes_of(handle)[step.method] ~= "HEAD" and page.body or "")
      return
    end
  end
end

-- Envoy's CORS filter has answered the preflight, or adds its headers after this.
function CHECKS.cross_origin(handle, step)
  local headers, notes = handle:headers(), notes_of(handle)
  local is_preflight = notes[step.method] == "OPTIONS" and notes[step.origin] ~= "" and notes[step.asked] ~= ""
  if not is_preflight then
    remove_headers(headers, "^access%-control%-")
  elseif headers:get(":status") == "200" then
    headers:replace(":status", "204")
  end
  headers:add("vary", "Origin")
end
