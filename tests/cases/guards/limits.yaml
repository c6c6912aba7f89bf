a body limit:
  annotations: {proxy-body-size: 1K}
  requests:
    - {POST /app: a, body: 1024}
    - {POST /app: 413, body: 1025}
    - {POST /app: 413, body: 2000, chunked: true, live: true}
    - {POST /app: 413, body: 2000, send: {upgrade: websocket}}
    - {POST /app: 413, body: 2000, send: {upgrade: h2c, connection: upgrade}}
    - {POST /neighbour: c, body: 2000}

no body limit:
  annotations: {proxy-body-size: 0}
  requests:
    - {POST /app: a, body: 2000000}
    - {POST /neighbour: {nginx: 413, standard: c}, body: 1048577}

a bad size leaves the default:
  annotations: {proxy-body-size: 10MB}
  diagnostics: [bad-value]
  requests:
    - {POST /app: {nginx: 413, standard: a}, body: 1048577, once: true}

a buffered body arrives with its length:
  annotations: {proxy-request-buffering: "on", proxy-body-size: 2m}
  requests:
    - {POST /app: a, body: 1500000, chunked: true, upstream: {content-length: 1500000, transfer-encoding: null}}
    - {POST /app: 413, body: 2097153, once: true}
    - {POST /neighbour: c, body: 10, chunked: true, upstream: {transfer-encoding: {nginx: null, standard: chunked}}}

a rate for each client, shared by the Ingress's paths and their spellings:
  annotations: {limit-rpm: 1, limit-burst-multiplier: 3}
  paths: {/app: a, /other: b}
  requests:
    - {/app: a, once: true}
    - POST //app: a
    - {/other: b, times: {nginx: 2, standard: 1}, once: true}
    - /app: 503
    - {/app: 503, send: {x-forwarded-for: 10.0.0.1}}
    - {/app: a, from: 127.0.0.2, times: 3}

a rate leaves the neighbour alone:
  annotations: {limit-rpm: 1}
  requests:
    - {/app: a, times: {nginx: 6, standard: 5}}
    - /app: 503

exempt clients:
  ingresses:
    - {annotations: {limit-rpm: 1, limit-burst-multiplier: 1, limit-whitelist: 127.0.0.2}}
    - {paths: {/new: b}, annotations: {limit-rpm: 1, limit-burst-multiplier: 1, limit-allowlist: 127.0.0.2}}
  requests:
    - {/app: a, from: 127.0.0.2}
    - {/new: b, from: 127.0.0.2}
    - {/app: a, times: {nginx: 2, standard: 1}, once: true}
    - /app: 503
    - {/new: b, times: {nginx: 2, standard: 1}, once: true}
    - /new: 503

a rate for all clients together:
  annotations: {higress.io/route-limit-rpm: 1, higress.io/route-limit-rps: 1000, higress.io/route-limit-burst-multiplier: 2}
  requests:
    - {/app: a, times: 2}
    - {/app: 429, from: 127.0.0.2, response: {x-local-rate-limit: "true"}}

both kinds of rate, and the largest values:
  annotations: {limit-rps: 10000000, limit-burst-multiplier: 400, higress.io/route-limit-rpm: 1, limit-rate: 2147483647}
  requests:
    - {/app: a, times: 5}
    - /app: 429

a canary counts towards its primary's rate:
  ingresses:
    - {annotations: {limit-rpm: 1, limit-burst-multiplier: 1}}
    - {paths: {/app: b}, annotations: {canary: true, canary-by-header: x-new}}
  requests:
    - {/app: a, times: {nginx: 2, standard: 1}, once: true}
    - {/app: 503, send: {x-new: always}}
