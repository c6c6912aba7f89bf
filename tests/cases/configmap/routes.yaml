keys are the defaults of annotations:
  settings: {proxy-body-size: 1k, proxy-read-timeout: 1}
  dialect: standard
  ingresses:
    - {}
    - {paths: {/own: b}, annotations: {proxy-body-size: 4k}}
  requests:
    - {POST /app: a, body: 1024}
    - {POST /app: 413, body: 1025}
    - {POST /own: b, body: 4096}
    - {/app: 504, send: {x-echo-delay: 3}, live: true, once: true}

HSTS follows the settings, and only over TLS:
  settings: {hsts: true, hsts-max-age: 60, hsts-include-subdomains: false, hsts-preload: true, ssl-redirect: false}
  tls: true
  requests:
    - https://app.test/app: a
      send: {x-echo-header: "strict-transport-security: max-age=1"}
      response: {strict-transport-security: max-age=60; preload}
    - {https://app.test/nowhere: 404, response: {strict-transport-security: max-age=60; preload}}
    - {https://unknown.test/: 404, response: {strict-transport-security: max-age=60; preload}}
    - {/app: a, response: {strict-transport-security: null}}

HSTS can be turned off:
  settings: {hsts: false}
  tls: true
  requests:
    - {https://app.test/app: a, response: {strict-transport-security: null}}

the redirect to HTTPS can be forced, with another status:
  settings: {force-ssl-redirect: true, http-redirect-code: 301, no-tls-redirect-locations: /plain}
  ingresses:
    - {paths: {/app: a, /plain: b}}
    - {paths: {/own: b}, annotations: {force-ssl-redirect: false}}
  requests:
    - /app?x=1: 301 https://app.test/app?x=1
    - /plain: b
    - /own: b
    - https://app.test/app: a

headers are added, set and hidden everywhere:
  settings: {add-headers: default/out, proxy-set-headers: default/in, hide-headers: "X-Powered-By, x-debug"}
  configmaps:
    out: {X-Frame-Options: DENY, X-Sale: 100% "off"}
    in: {X-Edge: $host, X-Client: $remote_addr}
  requests:
    - /app: a
      send: {x-edge: forged, x-echo-header: "x-powered-by: php"}
      upstream: {x-edge: app.test, x-client: 127.0.0.1}
      response: {x-frame-options: DENY, x-sale: 100% "off", x-powered-by: null}
    - {/nowhere: 404, response: {x-frame-options: DENY}}
    - {http://unknown.test/: 404, response: {x-frame-options: DENY}}

a missing map of headers is reported:
  settings: {add-headers: default/absent}
  diagnostics: [missing-configmap: default/absent]
  requests:
    - /app: a

custom headers may be limited to a list:
  settings: {global-allowed-response-headers: x-one}
  configmaps: {one: {X-One: 1}, two: {X-Two: 2}}
  ingresses:
    - {annotations: {custom-headers: one}}
    - {paths: {/two: b}, annotations: {custom-headers: two}}
  diagnostics: [bad-value: does not list]
  requests:
    - {/app: a, response: {x-one: 1}}
    - /two: 503

the default backend takes what no rule does, and serves error pages:
  flags: [--default-backend-service, default/pages]
  settings: {custom-http-errors: "418"}
  requests:
    - /nowhere: pages
    - http://unknown.test/any: pages
    - {/app: 418, send: {x-echo-status: 418}, response: {x-backend: pages}, upstream: {x-code: 418}, live: true}

global auth guards the default backend:
  flags: [--default-backend-service, default/pages]
  settings: {global-auth-url: "http://127.0.0.1:<auth>/global"}
  neighbour: false
  requests:
    - /nowhere: 401
    - http://unknown.test/any: 401
    - {http://unknown.test/any: pages, send: {x-auth-status: 200}}

other keys are reported, and harm nothing:
  settings:
    use-gzpi: true
    auth-url: http://127.0.0.1:<auth>/
    keep-alive: soon
    log-format-stream: $remote_addr
    client-body-timeout: 5
    allow-cross-namespace-resources: true
    worker-processes: 4
    enable-modsecurity: true
    enable-opentelemetry: true
    proxy-real-ip-cidr: 10.0.0.0/8
  diagnostics:
    - unknown-setting: did you mean use-gzip
    - unknown-setting: NOT enforced
    - bad-value: keep-alive
    - unsupported-setting: log-format-stream
    - unsupported-setting: client-body-timeout
    - unsupported-setting: --shared-namespace
    - unsupported-setting: enable-modsecurity
    - needless-annotation: worker-processes
    - inactive-annotation: needs otlp-collector-host
    - inactive-annotation: needs use-forwarded-headers
  requests:
    - /app: a
