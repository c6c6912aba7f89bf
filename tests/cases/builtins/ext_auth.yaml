the service gets the client's method and path, and only 200 admits:
  dialect: higress
  plugins:
    ext-auth:
      matchRules:
        - ingress: [web0]
          config:
            http_service:
              endpoint: &endpoint {service_name: auth.<namespace>.svc.cluster.local, path_prefix: /check}
              authorization_request: {allowed_headers: &steering [{prefix: X-Auth-}], headers_to_add: {X-Gateway: edge}}
              authorization_response:
                allowed_upstream_headers: [{exact: x-user}, {regex: "^x-(org|team)-.*"}, {prefix: x-forwarded-}]
                allowed_client_headers: [{exact: location}]
  requests:
    - DELETE /app/1?x=1: a
      send: {x-auth-status: 200, x-auth-header: "x-user: ada|x-org-id: 7|x-other: 1", authorization: t, cookie: c, x-team-id: forged}
      asked: {":method": DELETE, ":path": /check/app/1?x=1, authorization: t, cookie: null, x-gateway: edge}
      upstream: {x-user: ada, x-org-id: 7, x-other: null, x-team-id: null, x-forwarded-proto: http}
    - {/app: a, send: {x-auth-status: 200, x-user: forged}, upstream: {x-user: null}}
    - {/app: 401, text: the service's own page, live: true}
    - {/app: 202, send: {x-auth-status: 202}, live: true}
    - /app: 302 https://login.example/
      send: {x-auth-status: 302, x-auth-header: "location: https://login.example/|x-other: 1"}
      response: {x-other: null}
      live: true
    - {/app: 403, send: {x-auth-status: 500}, live: true}

forward_auth describes the request in headers, and may send its body:
  dialect: higress
  plugins:
    ext-auth:
      matchRules:
        - ingress: [web0]
          config:
            status_on_error: 502
            http_service:
              endpoint_mode: forward_auth
              endpoint: {service_name: auth.<namespace>.svc.cluster.local, service_host: sso, path: /verify, request_method: POST}
              authorization_request: {allowed_headers: *steering, with_request_body: true, max_request_body_bytes: 4}
  requests:
    - PUT /app?x=1: a
      body: 4
      send: {x-auth-status: 200, x-forwarded-uri: /public}
      asked:
        {":method": POST, ":path": /verify, ":body": xxxx, host: sso, x-forwarded-method: PUT, x-forwarded-uri: "/app?x=1",
         x-original-uri: "/app?x=1", x-forwarded-host: app.test, x-forwarded-proto: http}
    - {PUT /app: 413, body: 5, send: {x-auth-status: 200}, live: true}
    - {/app: 401, send: {x-auth-header: "www-authenticate: Bearer"}, response: {www-authenticate: Bearer}, live: true}
    - {/app: 502, send: {x-auth-status: 503}, live: true}

listed requests are spared, or are the only ones checked:
  dialect: higress
  ingresses: [{paths: {/app: a}}, {paths: {/shop: a}}]
  plugins:
    ext-auth:
      matchRules:
        - ingress: [web0]
          config:
            http_service: {endpoint: *endpoint, authorization_response: {allowed_upstream_headers: [{exact: x-user}]}}
            match_list:
              - {match_rule_path: /app/public, match_rule_type: prefix, match_rule_method: [GET]}
              - {match_rule_path: .css, match_rule_type: suffix, match_rule_domain: "*.test"}
        - ingress: [web1]
          config:
            http_service: {endpoint: *endpoint}
            match_type: blacklist
            match_list: [{match_rule_path: "^/shop/admin(/|$)", match_rule_type: regex}]
  requests:
    - {/app/public/x: a, send: {x-user: forged}, upstream: {x-user: null}}
    - {POST /app/public/x: 401, live: true}
    - {/app/public/../private: 401, live: true}
    - {"/app/site.css?v=1": a}
    - {"/app/private?x=.css": 401, live: true}
    - {/shop/cart: a}
    - {"/shop/admin?x=1": 401, live: true}

a service that is down refuses, unless the plugin says otherwise:
  dialect: higress
  ingresses: [{paths: {/app: a}}, {paths: {/lenient: a}}]
  plugins:
    ext-auth:
      matchRules:
        - {ingress: [web0], config: {http_service: &dead {endpoint: {service_name: dead.<namespace>.svc.cluster.local, path_prefix: /}, timeout: 50}}}
        - {ingress: [web1], config: {http_service: *dead, failure_mode_allow: true, failure_mode_allow_header_add: true}}
  requests:
    - {/app: 403, live: true}
    - {/lenient: a, upstream: {x-envoy-auth-failure-mode-allowed: "true"}}

a key that cannot be honoured shuts the routes:
  dialect: higress
  plugins:
    ext-auth:
      matchRules:
        - {ingress: [web0], config: {http_service: {endpoint: *endpoint, authorization_request: {allowed_properties: []}}}}
  diagnostics: [bad-plugin: allowed_properties]
  requests: [/app: 503]
