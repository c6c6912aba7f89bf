a redirect keeps the query, and the path unless it names one:
  dialect: higress
  ingresses:
    - {paths: {/bare: a}, annotations: {permanent-redirect: "https://new.example:8443"}}
    - {paths: {/page: a}, annotations: {temporal-redirect: "https://new.example/there?lost=1", app-root: /start}}
  diagnostics: [{bad-value: loses its query}]
  requests:
    - /bare/x?id=4: 301 https://new.example:8443/bare/x?id=4
    - /page/x?id=4: 302 https://new.example/there?id=4
    - /?id=4: 302 http://app.test/start?id=4

CORS echoes the origin, and a wildcard covers many labels:
  dialect: higress
  ingresses:
    - {paths: {/any: a}, annotations: {enable-cors: true}}
    - {paths: {/some: a}, annotations: {enable-cors: true, cors-allow-origin: "https://*.shop.example"}}
  requests:
    - {/any: a, send: {origin: "https://x.example"}, response: {access-control-allow-origin: "https://x.example", vary: Origin}}
    - {/any: a, response: {access-control-allow-origin: null}}
    - OPTIONS /some: 200
      send: {origin: "https://a.b.shop.example", access-control-request-method: PUT}
      response: {access-control-allow-origin: "https://a.b.shop.example"}
    - {/some: a, send: {origin: "http://a.shop.example"}, response: {access-control-allow-origin: null}}
    - {/some: a, send: {origin: "https://a.shop.example.evil"}, response: {access-control-allow-origin: null}}

a star admits everyone in this dialect only:
  dialect: higress
  ingresses:
    - {paths: {/open: a}, annotations: {whitelist-source-range: "10.0.0.1, *"}}
    - {paths: {/shut: a}, class: pygress, annotations: {whitelist-source-range: "*"}}
  diagnostics: [bad-value, mixed-dialects]
  requests:
    - /open: a
    - /shut: 503

the peer is appended to X-Forwarded-For:
  dialect: higress
  ingresses:
    - {paths: {/app: a}}
    - {paths: {/own: a}, annotations: {higress.io/request-header-control-update: X-Forwarded-For hidden}}
  requests:
    - {/app: a, from: 127.0.0.2, send: {x-forwarded-for: 203.0.113.9}, upstream: {x-forwarded-for: "203.0.113.9,127.0.0.2"}}
    - {/app: a, send: {x-original-forwarded-for: 203.0.113.9}, upstream: {x-forwarded-for: 127.0.0.1}}
    - {/own: a, send: {x-forwarded-for: 203.0.113.9}, upstream: {x-forwarded-for: hidden}}

a wildcard host covers many labels:
  dialect: higress
  ingresses:
    - {host: "*.app.test", paths: {/: a}}
    - {host: x.y.app.test, paths: {/own: b}}
  requests:
    - http://p.q.app.test/: a
    - http://x.y.app.test/own: b
    - http://x.y.app.test/other: a

values that Higress reads in its own way:
  dialect: higress
  ingresses:
    - paths: {/app: a}
      tls: true
      annotations:
        higress.io/ssl-cipher: ECDHE-RSA-AES128-GCM-SHA256,ECDHE-RSA-AES256-GCM-SHA384
        affinity: anything
        proxy-body-size: 1k
    - {paths: {/app: b}, annotations: {canary: true, canary-by-header: x-beta, canary-by-cookie: beta}}
  diagnostics:
    - inactive-annotation: needs colons
    - inactive-annotation: unused beside canary-by-header
    - differs: Higress does not honour it
  requests:
    - {https://app.test/app: a, response: {set-cookie: ~^INGRESSCOOKIE=}}
    - {/app: a, send: {cookie: beta=always}}
    - {/app: b, send: {x-beta: always}}
    - {POST /app: 413, body: 2000}

underscores are dropped on a gateway that serves other classes too:
  dialect: higress
  requests:
    - {/app: a, send: {x_user: ada}, upstream: {x_user: null}}

and pass on one that does not:
  dialect: higress
  flags: [--ingress-class, edge=higress]
  ingresses: [{class: edge}]
  requests:
    - {/app: a, send: {x_user: ada}, upstream: {x_user: ada}}
