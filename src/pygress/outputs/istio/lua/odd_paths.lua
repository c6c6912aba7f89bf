-- Runs only on the route for odd paths. It asks the next filter to clean the path, and keeps the second
-- match off that route. An Envoy without clearRouteCache would match again after every header change.
function envoy_on_request(handle)
  if handle.clearRouteCache then
    handle:headers():replace(SCOPE_HEADER, SCOPE_TO_CLEAN)
    handle:streamInfo():dynamicMetadata():set(NAMESPACE, "cleaned", true)
  end
end
