-- Notes the length of a body that ends while the next filter still holds the request.
function envoy_on_request(handle)
  local held, length = handle:filterContext():get("held"), 0
  for chunk in handle:bodyChunks() do
    length = length + chunk:length()
    if length > held then
      return
    end
  end
  handle:streamInfo():dynamicMetadata():set("pygress", "body_length", tostring(length))
end
