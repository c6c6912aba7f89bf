the service's answer decides:
  annotations: {auth-url: "http://127.0.0.1:<auth>/check"}
  requests:
    - {/app: a, send: {x-auth-status: 200}}
    - {/app: a, send: {x-auth-status: 204}}
    - /app: 401
      send: {x-auth-header: "www-authenticate: Bearer|x-private: 1"}
      response: {www-authenticate: Bearer, x-private: null}
      text: ""
    - {/app: 403, send: {x-auth-status: 403}}
    - {/app: 500, send: {x-auth-status: 302}}
    - {/app: 500, send: {x-auth-status: 404}}
    - {/app: 500, send: {x-auth-status: 503}}
    - {/app: 401, send: {connection: upgrade, upgrade: websocket}}

what the service is asked:
  annotations: {auth-url: "http://127.0.0.1:<auth>/check?x=1", proxy-body-size: 8m}
  requests:
    - POST /app/x?y=%2F: a
      body: 10
      send: {x-auth-status: 200, cookie: s=1, x-original-url: forged, x-original-method: GET, x-real-ip: 1.1.1.1}
      upstream: {content-length: 10}
      asked:
        ":method": GET
        ":path": /check?x=1
        ":body": ""
        host: {nginx: 127.0.0.1, standard: "127.0.0.1:<auth>"}
        cookie: s=1
        x-original-url: http://app.test/app/x?y=%2F
        x-original-method: POST
        x-auth-request-redirect: /app/x?y=%2F
        x-real-ip: 127.0.0.1
        x-forwarded-for: 127.0.0.1
        x-pygress-scope: null
    - {PUT /app: a, body: 4000000, once: true, send: {x-auth-status: 200}}
    - {PUT /app: a, body: 4000000, chunked: true, once: true, send: {x-auth-status: 200}}

the call can be shaped:
  annotations:
    auth-url: http://127.0.0.1:<auth>/$namespace/$host$request_uri
    auth-method: post
    auth-request-redirect: https://$host/back
    auth-proxy-set-headers: <namespace>/extra
  configmaps: {extra: {X-Policy: "100% \"strict\" ]]", X-Token: $http_x_key, X-Sent-From: us}}
  requests:
    - /app?x=1: a
      send: {x-auth-status: 200, x-policy: lax, x-token: forged}
      upstream: {x-policy: lax}
      asked:
        ":method": POST
        ":path": /<namespace>/app.test/app?x=1
        x-auth-request-redirect: https://app.test/back
        x-policy: 100% "strict" ]]
        x-token: null
        x-sent-from: us

the path's groups reach the call:
  annotations: {auth-url: "http://127.0.0.1:<auth>/team/$1", use-regex: true}
  paths: {"/app/([^/]+)": a}
  requests:
    - {/app/blue/x: a, send: {x-auth-status: 200}, asked: {":path": /team/blue}}

a Service's name leads to its endpoints:
  annotations: {auth-url: "http://auth.<namespace>.svc.cluster.local/check"}
  requests:
    - {/app: a, send: {x-auth-status: 200}, asked: {host: auth.<namespace>.svc.cluster.local}}

identity comes from the service, never from the client:
  annotations: {auth-url: "http://127.0.0.1:<auth>", auth-response-headers: "X-User, X-Groups"}
  requests:
    - /app: a
      send: {x-auth-status: 200, x-user: root, x-groups: root, x-auth-header: "x-user: ann|x-other: 1"}
      upstream: {x-user: ann, x-groups: null, x-other: null}
    - /app: a
      send: {x-auth-status: 200, x-auth-header: "x-groups: one|x-groups: two"}
      upstream: {x-groups: "one, two"}
    - /app: a
      send: {x-auth-status: 200, x-auth-header: "x-user: ann", connection: x-user}
      upstream: {x-user: ann}

a client admitted by its address cannot claim an identity:
  annotations:
    auth-url: http://127.0.0.1:<auth>/
    auth-response-headers: X-User
    allowlist-source-range: 127.0.0.2
    satisfy: any
  requests:
    - {/app: a, from: 127.0.0.2, send: {x-user: root}, upstream: {x-user: null}}
    - /app: 401
    - {/app: a, send: {x-auth-status: 200}}

a password or the service:
  annotations: {auth-url: "http://127.0.0.1:<auth>/", auth-type: basic, auth-secret: users, satisfy: any}
  secrets: {users: {auth: "ann:{PLAIN}secret"}}
  requests:
    - {/app: a, user: "ann:secret"}
    - {/app: a, send: {x-auth-status: 200}}
    - {/app: 401, user: "ann:wrong"}

a password and the service:
  annotations: {auth-url: "http://127.0.0.1:<auth>/", auth-type: basic, auth-secret: users}
  secrets: {users: {auth: "ann:{PLAIN}secret"}}
  requests:
    - {/app: 401, user: "ann:secret"}
    - {/app: 401, send: {x-auth-status: 200}}
    - {/app: a, user: "ann:secret", send: {x-auth-status: 200}}

signing in:
  ingresses:
    - annotations: {auth-url: &url "http://127.0.0.1:<auth>/", auth-signin: "https://$host/start"}
    - paths: {/named: a}
      annotations: {auth-url: *url, auth-signin: "https://sso.test/?a=1", auth-signin-redirect-param: next}
    - paths: {/own: a}
      annotations: {auth-url: *url, auth-signin: "https://sso.test/?rd=$escaped_request_uri"}
  requests:
    - /app/x?y=1&z=2: 302 https://app.test/start?rd=http://app.test%2Fapp%2Fx%3Fy%3D1%26z%3D2
    - /named: 302 https://sso.test/?a=1&next=http://app.test%2Fnamed
    - /own: 302 https://sso.test/?rd=%2Fown
    - {/app: 403, send: {x-auth-status: 403}}
    - {/app: 302, send: {x-auth-header: "set-cookie: state=1"}, response: {set-cookie: state=1}}

the service's cookies:
  ingresses:
    - {annotations: {auth-url: *url}}
    - {paths: {/always: a}, annotations: {auth-url: *url, auth-always-set-cookie: true}}
  requests:
    - /app: a
      send: {x-auth-status: 200, x-auth-header: "set-cookie: s=1|set-cookie: t=2", x-echo-header: "set-cookie: own=1"}
      response: {set-cookie: "own=1, s=1, t=2"}
    - /app: a
      send: &failing {x-auth-status: 200, x-auth-header: "set-cookie: s=1", x-echo-status: 404}
      response: {set-cookie: null}
    - {/always: a, send: *failing, response: {set-cookie: s=1}}

answers are reused for one key on one path:
  annotations: {auth-url: *url, auth-cache-key: $http_x_key, auth-cache-duration: "200 10m, 403 1h"}
  paths: {/app: a, /admin: b}
  requests:
    - {/app: a, send: {x-key: one, x-auth-status: 200}}
    - {/app: a, send: {x-key: one, x-auth-status: 401}}
    - {/admin: 401, send: {x-key: one}}
    - {/app: 401, send: {x-key: two}}
    - {/app: 403, send: {x-key: two, x-auth-status: 403}}
    - {/app: 403, send: {x-key: two, x-auth-status: 200}}

bytes that are not UTF-8 break no script:
  annotations:
    auth-url: http://127.0.0.1:<auth>/$http_x_key/$remote_user
    auth-signin: https://sso.test/$cookie_s
    auth-cache-key: $http_x_key
  requests:
    - {/app: 302, send: {x-key: "\xff\xfe x#", cookie: "s=%0d%0a"}, user: "a\r\nb\0:x"}

an answer that forbids it is not reused:
  annotations: {auth-url: *url, auth-cache-key: $http_x_key}
  requests:
    - {/app: a, send: {x-key: one, x-auth-status: 200, x-auth-header: "cache-control: No-Store"}}
    - {/app: 401, send: {x-key: one}}
    - {/app: a, send: {x-key: two, x-auth-status: 200, x-auth-header: "set-cookie: s=1"}}
    - {/app: 401, send: {x-key: two}}

a service that is down admits nobody:
  ingresses:
    - {annotations: {auth-url: "http://127.0.0.1:<dead>/"}}
    - {paths: {/vacant: a}, annotations: {auth-url: "http://empty.<namespace>.svc/"}}
  requests:
    - /app: 500
    - /vacant: 500

a call that cannot be made shuts the route:
  ingresses:
    - {paths: {/: b}}
    - {paths: {/bare: a}, annotations: {auth-url: "sso/check"}}
    - {paths: {/chosen: a}, annotations: {auth-url: "http://$http_x_where/check"}}
    - {paths: {/unknown: a}, annotations: {auth-url: "http://127.0.0.1/$geoip_country"}}
    - {paths: {/lines: a}, annotations: {auth-url: "http://127.0.0.1/\nx: y"}}
    - {paths: {/headers: a}, annotations: {auth-url: *url, auth-proxy-set-headers: absent}}
    - {paths: {/copied: a}, annotations: {auth-url: *url, auth-response-headers: "x user:"}}
    - {host: "*.app.test", annotations: {auth-url: "https://$host/check"}}
  diagnostics:
    - bad-value: not an http or https URL
    - bad-value: takes its host from the request
    - bad-value: $geoip_country
    - bad-value: one line
    - missing-configmap
    - bad-value: header name
    - bad-value: a client could choose
  requests:
    - /bare: 503
    - /chosen: 503
    - /unknown: 503
    - /lines: 503
    - /headers: 503
    - /copied: 503
    - http://x.app.test/app: 503

an Ingress may leave the global service:
  settings: {global-auth-url: "http://127.0.0.1:<auth>/global"}
  ingresses:
    - {paths: {/app: a}}
    - {paths: {/open: b}, annotations: {enable-global-auth: false}}
    - {paths: {/unsure: b}, annotations: {enable-global-auth: nope}}
  diagnostics: [bad-value]
  requests:
    - {/app: 401, asked: {":path": /global}}
    - /open: b
    - /unsure: 401
