# Restated from Higress's go-wasm-custom-response test.
a custom response answers every request, or replaces a status:
  dialect: higress
  ingresses: [{host: bar.test}, {host: baz.test}, {host: qux.test}]
  plugins:
    go-custom-response:
      priority: 200
      matchRules:
        - {domain: [bar.test], config: {headers: [key2=value2], body: '{"hello":"bar"}'}}
        - {domain: [baz.test], config: {enable_on_status: [401], headers: [key3=value3], body: '{"hello":"baz"}'}}
        - {domain: [qux.test], config: {status_code: 201, headers: [key5=a=100%], body: 100% plain}}
    basic-auth:
      priority: 100
      defaultConfig: {consumers: [{credential: "admin:123456", name: mobile}], global_auth: false}
      matchRules: [{domain: [baz.test], config: {allow: [mobile]}}]
  requests:
    - http://bar.test/app: 200
      text: '{"hello":"bar"}'
      response: {key2: value2, content-type: application/json; charset=utf-8, x-backend: null}
    - http://baz.test/app: 200
      text: '{"hello":"baz"}'
      response: {key3: value3, content-type: application/json; charset=utf-8, www-authenticate: null}
      live: true
    - {"http://baz.test/app": a, user: "admin:123456", upstream: {x-mse-consumer: mobile}}
    - {"http://qux.test/app": 201, text: 100% plain, response: {key5: a=100%, content-type: text/plain; charset=utf-8}}

an exact status beats a pattern:
  dialect: higress
  plugins:
    custom-response:
      matchRules:
        - ingress: [web0]
          config:
            rules:
              - {enable_on_status: [4xx], status_code: 400, body: bad}
              - {enable_on_status: [404], status_code: 302, headers: [Location=/start]}
  requests:
    - {/app: a}
    - {/app: 400, send: {x-echo-status: 418}, text: bad, response: {x-backend: null}, live: true}
    - {HEAD /app: 400, send: {x-echo-status: 418}, text: "", live: true}
    - {/app: 302 /start, send: {x-echo-status: 404}, text: "", live: true}

preflights are answered before any guard:
  dialect: higress
  plugins:
    cors:
      matchRules:
        - ingress: [web0]
          config:
            allow_origins: ["https://shop.example/"]
            allow_origin_patterns: ["http://*.example.com:[8080,9090]", "https://*.example.org:[*]"]
            allow_headers: ["*"]
            expose_headers: [X-Total]
            allow_credentials: true
    key-auth:
      defaultConfig: {consumers: [{name: mobile, credential: k1}], keys: [key]}
      matchRules: [{ingress: [web0], config: {allow: [mobile]}}]
  requests:
    - OPTIONS /app: 204
      send: &preflight {origin: "http://a.b.example.com:9090", access-control-request-method: PUT, access-control-request-headers: key}
      response:
        access-control-allow-origin: http://a.b.example.com:9090
        access-control-allow-methods: ~PUT
        access-control-allow-headers: key
        access-control-allow-credentials: "true"
        access-control-max-age: 86400
    - {OPTIONS /app: 204, send: {<<: *preflight, origin: "http://a.example.com:81"}, response: &none {access-control-allow-origin: null}}
    - {/app: 401, send: {origin: "https://a.example.org"}, response: {access-control-allow-origin: "https://a.example.org"}}
    - /app?key=k1: a
      send: {origin: "https://shop.example"}
      response: {access-control-allow-origin: "https://shop.example", access-control-expose-headers: X-Total, vary: Origin}
    - /app?key=k1: a
      send: {origin: "https://a.example.org.other.example", x-echo-header: "access-control-allow-origin: *"}
      response: *none

what is no guard shuts nothing when it is broken:
  dialect: higress
  plugins:
    cors:
      failStrategy: FAIL_CLOSE
      matchRules: [{ingress: [web0], config: {allow_origins: ["*"], allow_credentials: true}}]
  diagnostics: [bad-plugin: NOT enforced]
  requests: [{/app: a, send: {origin: "https://shop.example"}, response: *none}]
