local function with_prefix_replaced(text, old, new)
  return text and starts_with(text, old) and new .. text:sub(#old + 1) or nil
end

local function bare_domain(domain)
  return (domain:lower():gsub("^%.", ""))
end

local function edit_cookie_attributes(headers, name, edit)
  edit_cookies(headers, function(cookie)
    return edit_attribute(cookie, name, edit)
  end)
end

local REPLACERS = {
  cookie_domain = function(headers, old, new)
    edit_cookie_attributes(headers, "domain", function(domain)
      return bare_domain(domain) == bare_domain(old) and new
    end)
  end,
  cookie_path = function(headers, old, new)
    edit_cookie_attributes(headers, "path", function(path)
      return with_prefix_replaced(path, old, new)
    end)
  end,
  cookie_flags = function(headers, wanted, flags, flagged)
    edit_cookies(headers, function(cookie)
      local name = cookie:match("^[^=;]*"):lower()
      local rule = flagged[name] or ((wanted == "" or wanted:lower() == name) and wanted .. flags)
      flagged[name] = rule
      return rule == wanted .. flags and with_flags(cookie, flags) or cookie
    end)
  end,
  headers = function(headers, prefix, spared)
    local kept, doomed = " content-length transfer-encoding connection upgrade " .. spared .. " ", {}
    for name in pairs(headers) do
      if starts_with(name, prefix) and not (starts_with(name, ":") or kept:find(" " .. name .. " ", 1, true)) then
        doomed[#doomed + 1] = name
      end
    end
    for _, name in ipairs(doomed) do
      headers:remove(name)
    end
  end,
  location = function(headers, old, new)
    local location = with_prefix_replaced(headers:get("location"), old, new)
    if location then
      headers:replace("location", location)
    end
    local delay, url = (headers:get("refresh") or ""):match("^(.-[Uu][Rr][Ll]=)(.*)$")
    url = with_prefix_replaced(url, old, new)
    if url then
      headers:replace("refresh", delay .. url)
    end
  end,
}

local function edit_response(headers, response, notes)
  local flagged = {} -- a cookie gets the first flags that name it
  for _, replacement in ipairs(response.replacements or {}) do
    local old, new = expand(replacement.old, notes), expand(replacement.new, notes)
    REPLACERS[replacement.part](headers, old, new, flagged)
  end
  if response.affinity then
    finish_affinity_cookie(headers, response.affinity, notes)
  end
  local status = tonumber(headers:get(":status"))
  for _, edit in ipairs(response.headers or {}) do
    local value = expand(edit.value, notes)
    if has(edit.statuses, status) then
      if not edit.append then
        headers:remove(edit.name)
      end
      if value ~= "" then
        headers:add(edit.name, value)
      end
    end
  end
end
