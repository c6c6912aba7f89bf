"""What Istio's gateway answers otherwise than our own, whatever the manifests say."""

DIFFERENCES = (
    "Under Istio, `TRACE` is forwarded, a backend that refuses connections gives 503, and headers with "
    "underscores pass on routes without scripts.",
    "Under Istio, the backend gets the path as the mesh normalised it. On a host without scripts, a dot "
    "segment behind an encoded slash can get 400.",
    "Under Istio, endpoints, the client's address, logs, metrics and the `Server`, `X-Request-Id` and "
    "`x-envoy-*` headers are the mesh's. Rate limits start afresh when istiod changes a route table.",
    "Under Istio, the Service for error pages gets the client's headers only if the proxy is built on "
    "Envoy 1.40 or later, which that of Istio 1.30 is not.",
    "Under Istio, Gateways and their routes are not served by pygress, so their annotations and policies "
    "have no effect. Automatic certificates are unsupported: nothing waits until istiod serves a challenge.",
)
