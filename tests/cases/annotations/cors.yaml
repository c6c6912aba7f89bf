the defaults:
  annotations: {enable-cors: true}
  requests:
    - OPTIONS /app: 204
      send: {origin: "https://x.example", access-control-request-method: PUT}
      response:
        access-control-allow-origin: "*"
        access-control-allow-credentials: "true"
        access-control-allow-methods: GET, PUT, POST, DELETE, PATCH, OPTIONS
        access-control-allow-headers: ~Authorization
        access-control-max-age: 1728000
    - OPTIONS /app: {nginx: 204, standard: a}
    - /app: a
      send: {origin: "https://x.example", x-echo-status: 500, x-echo-header: "access-control-allow-origin: own"}
      response: {access-control-allow-origin: "*"}
    - {/neighbour: c, send: {origin: "https://x.example"}, response: {access-control-allow-origin: null}}

origins:
  annotations: {enable-cors: true, cors-allow-origin: "https://one.example:8443, https://*.two.example"}
  requests:
    - /app: a
      send: {origin: "https://one.example:8443"}
      response: {access-control-allow-origin: "https://one.example:8443", vary: Origin}
    - {/app: a, send: {origin: "https://x.two.example"}, response: {access-control-allow-origin: "https://x.two.example"}}
    - {/app: a, send: {origin: "https://one.example"}, response: &none {access-control-allow-origin: null}}
    - {/app: a, send: {origin: "https://oneXexample:8443"}, response: *none}
    - {/app: a, send: {origin: "http://x.two.example"}, response: *none}
    - {/app: a, send: {origin: "https://y.x.two.example"}, response: *none}
    - {/app: a, send: {origin: "https://x.two.example.evil"}, response: *none}
    - {/app: a, send: {origin: "https://*.two.example"}, response: *none}
    - {OPTIONS /app: a, send: {origin: "https://evil", access-control-request-method: PUT}, response: *none}

the details:
  annotations:
    enable-cors: true
    cors-allow-methods: GET, PUT
    cors-allow-headers: X-One
    cors-expose-headers: "*, X-Two"
    cors-allow-credentials: false
    cors-max-age: 60
  requests:
    - OPTIONS /app: 204
      send: {origin: "https://x.example", access-control-request-method: PUT}
      response:
        access-control-allow-methods: GET, PUT
        access-control-allow-headers: X-One
        access-control-expose-headers: "*, X-Two"
        access-control-allow-credentials: null
        access-control-max-age: 60

a list folded over lines:
  annotations: {enable-cors: true, cors-allow-headers: "X-One,\nX-Two\n"}
  requests:
    - {/app: a, response: {access-control-allow-headers: "X-One, X-Two"}}

bad values do not open it wider:
  annotations: {enable-cors: true, cors-allow-origin: x.example, cors-allow-credentials: "no"}
  diagnostics: [bad-value, bad-value]
  requests:
    - {/app: a, send: {origin: "https://x.example"}, response: *none}

details without the switch:
  annotations: {cors-allow-origin: "*"}
  diagnostics: [inactive-annotation]
  requests:
    - {/app: a, send: {origin: "https://x.example"}, response: *none}

refusals and failures have the headers too:
  ingresses:
    - {paths: {/closed: a}, annotations: {enable-cors: true, allowlist-source-range: 192.0.2.0/24}}
    - {paths: {/small: a}, annotations: {enable-cors: true, cors-allow-origin: "https://x.example", proxy-body-size: 1k}}
  requests:
    - {/closed: 403, send: &x {origin: "https://X.example"}, response: {access-control-allow-origin: "*"}}
    - {POST /small: 413, body: 2000, send: *x, response: &echoed {access-control-allow-origin: "https://X.example", vary: Origin}}
    - {POST /small: a, body: 10, send: *x, response: *echoed}
    - {/small: a, response: {access-control-allow-origin: null, access-control-max-age: null, vary: Origin}}
