"""Differences from ingress-nginx that depend only on the request or the response."""

HEADING = "Differences from ingress-nginx that no manifest shows"

DIFFERENCES = (
    "`X-Accel-Redirect` in a response is passed to the client, and not followed.",
    "A URL with unescaped UTF-8 gets 400 over HTTP/1, as does `QUERY` without a `Content-Type`. An "
    "`https://` target on the plain port gets 403. A `#fragment` is dropped.",
    "A body of more than 8 MiB streams: if it has no length it stays chunked, and past 8 MiB it is not "
    "retried. An upload that is refused before its end may be reset, unless it is refused for its size.",
    "Upgrades other than WebSocket, SPDY, Docker's and Tailscale's get 403. One without "
    "`Connection: upgrade` is an ordinary request.",
    "A `Referer` with a fragment, a user or a space is dropped. Header names with dots pass. The headers "
    "that the gateway adds are in lower case.",
    "Request headers with underscores are dropped for class `higress` too, unless the gateway serves only "
    "that dialect or `enable-underscores-in-headers` is true.",
    "A response gets 502 if a header has a control byte or a name with `[` or `/`, or a 204 declares a body.",
    "A gRPC request gets the gateway's own errors as 200 with a `grpc-status`. A 413 has CORS headers.",
    "A pooled connection that the backend has closed uses up one of a request's tries.",
    "TLS has no DHE or X448, and a server name with a final dot gets the default certificate.",
)
