-- Model Context Protocol sessions. Clients get the id as `ID.ENDPOINT`, and backends get their own back.
-- The session filter reads and writes ENDPOINT_HEADER, and picks only among the route's own endpoints.
local ENDPOINT_HEADER, SESSION_HEADER = "x-pygress-endpoint", "mcp-session-id"
local EVENT_STREAM = "text/event-stream"
local MAX_FIRST_EVENT = 16384
local TO_URL, FROM_URL = { ["+"] = "-", ["/"] = "_", ["="] = "" }, { ["-"] = "+", ["_"] = "/" }

local function sealed(id, endpoint)
  return id .. ".ep-" .. endpoint:gsub("[+/=]", TO_URL)
end

local function unsealed(text)
  local id, endpoint = text:match("^(.*)%.ep%-([%w_-]+)$")
  if not id then
    return text, nil
  end
  return id, endpoint:gsub("[_-]", FROM_URL) .. string.rep("=", -#endpoint % 4)
end

local function edit_parameters(text, names, edit)
  return (text:gsub("([?&])([^?&=%s]+)=([^&#%s\"]*)", function(separator, name, value)
    return has(names, name) and separator .. name .. "=" .. edit(value) or nil
  end))
end

local function follow_session(handle, parameters)
  local headers, endpoint = handle:headers(), nil
  local function opened(text)
    local id, found = unsealed(text)
    endpoint = found or endpoint
    return id
  end
  headers:replace(":path", edit_parameters(headers:get(":path"), parameters, opened))
  local sent_target, session = notes_of(handle).sent_target, headers:get(SESSION_HEADER)
  if sent_target then
    note(handle, "sent_target", edit_parameters(sent_target, parameters, opened))
  end
  if session then
    headers:replace(SESSION_HEADER, opened(session))
  end
  headers:remove(ENDPOINT_HEADER)
  if endpoint then
    headers:add(ENDPOINT_HEADER, endpoint)
    note(handle, "endpoint", endpoint)
  elseif headers:get(":method") == "GET" then
    note(handle, "may_open_stream", true)
    if (headers:get("accept") or ""):find(EVENT_STREAM, 1, true) then
      headers:remove("accept-encoding") -- the stream has to be read
    end
  end
end

-- Only whole lines are passed on until the endpoint event has been, since it may arrive in pieces.
local function seal_stream(handle, parameters, endpoint)
  local pending, seen, is_sealed = "", 0, false
  for chunk in handle:bodyChunks() do
    local text = pending .. (chunk:length() > 0 and chunk:getBytes(0, chunk:length()) or "")
    seen = seen + chunk:length()
    local lines = text:sub(1, MAX_FIRST_EVENT):match("^.*[\r\n]") or ""
    local edited = edit_parameters(lines, parameters, function(id)
      is_sealed = true
      return sealed(id, endpoint)
    end)
    pending = text:sub(#lines + 1)
    if is_sealed or seen > MAX_FIRST_EVENT then
      return chunk:setBytes(edited .. pending)
    end
    chunk:setBytes(edited)
  end
end

local function is_readable_stream(headers)
  return starts_with((headers:get("content-type") or ""):lower(), EVENT_STREAM) and not headers:get("content-encoding")
end

-- The last step of a response: it may wait for the body.
local function mark_session(handle, parameters, notes)
  local headers = handle:headers()
  local endpoint, session = headers:get(ENDPOINT_HEADER) or notes.endpoint, headers:get(SESSION_HEADER)
  headers:remove(ENDPOINT_HEADER)
  if endpoint and session then
    headers:replace(SESSION_HEADER, sealed(session, endpoint))
  elseif endpoint and notes.may_open_stream and is_readable_stream(headers) then
    headers:remove("content-length")
    seal_stream(handle, parameters, endpoint)
  end
end
