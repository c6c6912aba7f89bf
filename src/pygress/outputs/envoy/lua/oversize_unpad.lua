-- Takes the padding out of a refusal, so that the client has all of it at once.
function envoy_on_response(handle)
  handle:headers():replace("content-length", "0")
  for chunk in handle:bodyChunks() do
    chunk:setBytes("")
  end
end
