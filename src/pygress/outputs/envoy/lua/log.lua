-- Notes what a custom log line needs before any filter changes it, escaped as nginx does.
local LOG = "pygress.log"
local JSON_ESCAPES = { ['"'] = '\\"', ["\\"] = "\\\\", ["\t"] = "\\t" }

local ESCAPERS = {
  hex = function(value)
    return (value:gsub('[%c"\\\128-\255]', function(character)
      return string.format("\\x%02X", character:byte())
    end))
  end,
  json = function(value)
    return (value:gsub('[%c"\\]', function(character)
      return JSON_ESCAPES[character] or string.format("\\u%04X", character:byte())
    end))
  end,
  none = function(value)
    return value
  end,
}

local function note_for_log(handle, settings, key, value)
  if value and value ~= "" then
    handle:streamInfo():dynamicMetadata():set(LOG, key, ESCAPERS[settings:get("escaping")](value))
  end
end

function envoy_on_request(handle)
  local settings = handle:filterContext()
  local request = request_of(handle, handle:headers():get(":path") or "")
  for key, variable in pairs(settings:get("variables") or {}) do
    note_for_log(handle, settings, key, SOURCES[variable[1]](request, variable[2]))
  end
end

function envoy_on_response(handle)
  local settings = handle:filterContext()
  for key, name in pairs(settings:get("response_headers") or {}) do
    note_for_log(handle, settings, key, handle:headers():get(name))
  end
end
