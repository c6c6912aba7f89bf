a refused connection is tried elsewhere, whatever the method:
  paths: {/app: flaky}
  requests:
    - {/app: a, times: 4}
    - {POST /app: a, body: 10, times: 4}

a 503 is retried by default in the standard dialect only:
  requests:
    - {/app/<namespace>/1: {nginx: 503, standard: a}, send: {x-echo-fail-times: 2}, once: true, live: true}
    - {POST /app/<namespace>/2: 503, send: {x-echo-fail-times: 1}, once: true, live: true}

tries are attempts for nginx and retries for Higress:
  annotations: {proxy-next-upstream: error http_503, proxy-next-upstream-tries: 2}
  requests:
    - {/app/<namespace>/3: a, send: {x-echo-fail-times: 1}, once: true}
    - {/app/<namespace>/4: {nginx: 503, standard: a}, send: {x-echo-fail-times: 2}, once: true, live: true}
    - {/app/<namespace>/5: 503, send: {x-echo-fail-times: 3}, once: true, live: true}
    - {PATCH /app/<namespace>/6: 503, send: {x-echo-fail-times: 1}, once: true, live: true}

every method is retried alike, in a route with many settings too:
  ingresses:
    - {paths: {/light: a}, annotations: {proxy-next-upstream: error http_503}}
    - {paths: {/heavy: a}, annotations: {proxy-next-upstream: error http_503, limit-rps: 1000}}
  requests:
    - {PUT /light/<namespace>/1: a, body: 10, send: &once {x-echo-fail-times: 1}, once: true}
    - {/heavy/<namespace>/1: a, send: *once, once: true, upstream: {x-envoy-retry-on: null}}
    - {PUT //heavy/<namespace>/2: a, body: 10, send: *once, once: true}
    - {POST /heavy/<namespace>/3: 503, send: *once, once: true, live: true}
    - {LOCK //heavy/<namespace>/4: 503, send: *once, once: true, live: true}
    - {POST /heavy/<namespace>/5: 503, send: {<<: *once, x-envoy-retry-on: 5xx}, once: true, live: true}

a POST is repeated when asked:
  annotations: {proxy-next-upstream: "http_503,non_idempotent"}
  requests:
    - {POST /app/<namespace>/7: a, body: 10, send: {x-echo-fail-times: 1}, once: true, upstream: {content-length: 10}}

no retries, whatever the client asks:
  annotations: {proxy-next-upstream: "off"}
  requests:
    - /app/<namespace>/8: 503
      send: {x-echo-fail-times: 1, x-envoy-retry-on: 5xx, x-envoy-max-retries: 3}
      once: true
      live: true

a silent backend:
  dialect: nginx
  annotations: {proxy-read-timeout: 1}
  requests:
    - {//app: 504, send: {x-echo-delay: 30}, live: true}

a whole exchange that takes too long:
  dialect: standard
  annotations: {higress.io/timeout: 1}
  requests:
    - {/app: 504, send: {x-echo-delay: 30}, once: true, live: true}

a try that takes too long:
  dialect: standard
  annotations: {proxy-next-upstream-timeout: 1}
  requests:
    - {POST /app: 504, send: {x-echo-delay: 30}, once: true, live: true}

a limit for each try holds without retries:
  dialect: standard
  annotations: {proxy-next-upstream-timeout: 1, proxy-next-upstream-tries: 0}
  requests:
    - {/app: 504, send: {x-echo-delay: 3}, once: true, live: true}

a timeout with a unit is reported:
  annotations: {proxy-read-timeout: 1s}
  diagnostics: [bad-value]
  requests:
    - /app: a

a Service stands in while there is no endpoint:
  annotations: {default-backend: b}
  paths: {/app: a, /vacant: empty}
  requests:
    - /app: a
    - /vacant/x: b

error pages:
  annotations: {default-backend: pages, custom-http-errors: "404,502, 403,413", denylist-source-range: 127.0.0.9, proxy-body-size: 1k}
  paths: {/app: a, /dead: dead}
  requests:
    - POST /app/x?q=1: 404
      live: true
      send: {x-echo-status: 404, accept: text/html, x-code: 200, x-request-id: mine}
      response: &page {x-backend: pages}
      upstream:
        x-code: 404
        x-format: text/html
        x-original-uri: /app/x?q=1
        x-namespace: <namespace>
        x-ingress-name: web0
        x-service-name: a
        x-service-port: 80
        x-request-id: mine
    - {HEAD /app: 404, live: true, send: {x-echo-status: 404}, response: *page}
    - {/app: a, send: {x-echo-status: 500}}
    - {/dead: 502, live: true, response: *page, upstream: {x-code: 502}}
    - {/app: 403, from: 127.0.0.9, response: *page, upstream: {x-code: 403}}
    - {POST /app: 413, body: 2000, response: *page}

an error page keeps the route's response headers:
  annotations: {default-backend: pages, custom-http-errors: 503, custom-headers: policy, enable-cors: true}
  configmaps: {policy: {x-frame-options: DENY}}
  tls: true
  requests:
    - https://app.test/app: 503
      live: true
      send: {x-echo-status: 503, x-echo-header: "content-encoding: gzip"}
      response:
        x-backend: pages
        x-frame-options: DENY
        access-control-allow-origin: "*"
        content-encoding: null
        x-envoy-upstream-service-time: null
        server: null

an error page for a refusal without a body keeps the challenge:
  annotations: {default-backend: pages, custom-http-errors: 401, auth-type: basic, auth-secret: users}
  secrets: {users: {auth: "ann:{PLAIN}secret"}}
  requests:
    - {/app: 401, response: {www-authenticate: ~Basic}, upstream: {x-code: 401}}

the original error stands when its page cannot be had:
  annotations: {default-backend: dead, custom-http-errors: 404}
  requests:
    - {/app: a, send: {x-echo-status: 404}}

pages for the gateway's own errors only:
  annotations: {default-backend: pages, custom-http-errors: "404,502", disable-proxy-intercept-errors: true}
  paths: {/app: a, /dead: dead}
  requests:
    - {/app: a, send: {x-echo-status: 404}, response: {x-pygress-source: null}}
    - {/app: a, send: {x-echo-status: 502}}
    - {/dead: 502, live: true, response: {x-backend: pages, x-pygress-source: null}}
