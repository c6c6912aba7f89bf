local function edit_cookies(headers, edit)
  local cookies = {}
  for index = 1, headers:getNumValues("set-cookie") do
    cookies[index] = edit(headers:getAtIndex("set-cookie", index - 1))
  end
  headers:remove("set-cookie")
  for _, cookie in ipairs(cookies) do
    headers:add("set-cookie", cookie)
  end
end

local function edit_attribute(cookie, wanted, edit)
  return (cookie:gsub("(;%s*)([^=;]+)=([^;]*)", function(gap, name, value)
    local edited = name:lower() == wanted and edit(value)
    return edited and gap .. name .. "=" .. edited or nil
  end))
end

-- A flag is an attribute to set, or the name of one to remove after a dash.
local function with_flags(cookie, flags)
  for flag in flags:gmatch("%S+") do
    local wanted = flag:match("%a+"):lower()
    cookie = cookie:gsub(";%s*([^=;%s]+)[^;]*", function(name)
      return name:lower() == wanted and "" or nil
    end)
    cookie = starts_with(flag, "-") and cookie or cookie .. "; " .. flag
  end
  return cookie
end

-- These reject or misread SameSite=None: Chrome 51 to 66, UC Browser, iOS 12 and Safari on macOS 10.14.
local function mishandles_same_site(agent)
  local chrome = tonumber(agent:match("Chrom%a*/(%d+)") or "")
  if chrome then
    return chrome >= 51 and chrome <= 66
  end
  return agent:find("UCBrowser/") or agent:find("OS 12_") or agent:find("Mac OS X 10_14")
end

local function finish_affinity_cookie(headers, affinity, notes)
  local secure = affinity.secure or expand(affinity.scheme, notes) == "https"
  local old_browser = mishandles_same_site(expand(affinity.agent, notes))
  edit_cookies(headers, function(cookie)
    local name = cookie:match("^[^=]*")
    if name ~= affinity.cookie and name ~= affinity.cookie .. "-canary" then
      return cookie
    end
    if affinity.transient then
      cookie = cookie:gsub("; Max%-Age=%d+", "")
    end
    return (old_browser and cookie:gsub("; SameSite=None", "") or cookie) .. (secure and "; Secure" or "")
  end)
end
