# What ingress-nginx does beyond its manual, and what the standard dialect does in its place.

a rewrite escapes what nginx escapes:
  dialect: nginx
  paths: {ImplementationSpecific /f/(.*): a}
  annotations: {rewrite-target: /$1}
  requests:
    - /f/a%7Cb%7Bc%7D%22%3C%3E%5E%60: a /a%7Cb%7Bc%7D%22%3C%3E%5E%60
    - /f/..%5Csecret: a /..%5Csecret
    - /f/a|b^c: a /a%7Cb%5Ec

a redirect does not:
  dialect: nginx
  paths: {ImplementationSpecific /f/(.*): a}
  annotations: {rewrite-target: "https://new.example/$1"}
  requests:
    - /f/a%7Cb%20c: 302 https://new.example/a|b%20c

both spellings of punctuation meet a guard:
  ingresses:
    - {paths: {/: a}}
    - {paths: {"/a<b": b}, annotations: {allowlist-source-range: 127.0.0.2}}
  requests:
    - /a<b: 403
    - /a%3cb: 403
    - {/a<b: b, from: 127.0.0.2}

a regex takes an escape as one byte:
  paths:
    'ImplementationSpecific /words/[\w\s]+$': a
    'ImplementationSpecific /three/.{3}$': a
    'ImplementationSpecific /solid/\S+$': a
    'ImplementationSpecific /year/.*20$': a
    'ImplementationSpecific /bar/[a|]+$': a
    'ImplementationSpecific /no/[^a-z]+$': a
    /: b
  annotations: {use-regex: true}
  requests:
    - /words/my%20file: {nginx: a, standard: b}
    - /three/a%20b: {nginx: a, standard: b}
    - /three/%20: {nginx: b, standard: a}
    - /solid/a%20b: {nginx: b, standard: a}
    - /solid/%C3%A9: a
    - /year/a%20: {nginx: b, standard: a}
    - /bar/a%7Ca|: a
    - /no/1%20: a
    - /no/x: b

an escape in a rule's path is reported:
  dialect: nginx
  paths: {ImplementationSpecific /a%20b: a}
  diagnostics: [differs: "%25"]

unmatched paths are rewritten too:
  dialect: nginx
  paths: {ImplementationSpecific /api/(.*): a}
  default: b
  annotations: {rewrite-target: /$1}
  requests:
    - /other/x?q=1: b /?q=1

unmatched paths have CORS too:
  dialect: nginx
  annotations: {enable-cors: true}
  requests:
    - OPTIONS /other: 204
    - {/other: 404, response: {access-control-allow-origin: "*"}}

TRACE:
  requests:
    - TRACE /app: {nginx: 405, standard: a}

the user's HSTS wins, and the backend's does not:
  dialect: nginx
  configmaps: {own: {strict-transport-security: max-age=60}}
  ingresses:
    - {tls: true, annotations: {custom-headers: own}}
    - {paths: {/plain: b}}
  requests:
    - {https://app.test/app: a, response: {strict-transport-security: max-age=60}}
    - https://app.test/plain: b
      send: {x-echo-header: "strict-transport-security: max-age=1"}
      response: {strict-transport-security: max-age=31536000; includeSubDomains}

a wildcard's certificate brings the redirect to HTTPS:
  dialect: nginx
  ingresses:
    - {host: "*.app.test", tls: true}
    - {host: api.app.test, paths: {/app: b}}
    - {host: deep.api.app.test, paths: {/app: c}}
  requests:
    - http://api.app.test/app: 308 https://api.app.test/app
    - http://deep.api.app.test/app: c

the fallback Service is told why:
  paths: {/app: a, /vacant: empty}
  annotations: {default-backend: b}
  requests:
    - {/app: a, upstream: {x-code: null}}
    - /vacant?q=1: b
      send: {accept: text/html}
      upstream:
        x-code: {nginx: 503, standard: null}
        x-format: {nginx: text/html, standard: null}
        x-service-name: {nginx: empty, standard: null}

the error Service gets the query and the cookies:
  dialect: nginx
  annotations: {default-backend: pages, custom-http-errors: 404}
  requests:
    - /app/x?q=1: pages /?q=1
      live: true
      send: {x-echo-status: 404, cookie: s=1}
      upstream: {cookie: s=1, x-code: 404, x-pygress-scope: null}

a canary's cookie in any case:
  ingresses:
    - {}
    - {paths: {/app: b}, annotations: {canary: true, canary-by-cookie: beta}}
  requests:
    - {/app: {nginx: b, standard: a}, send: {cookie: BETA=always}}

a canary whose Service has other paths is reported:
  dialect: nginx
  ingresses:
    - {}
    - {host: two.test}
    - {paths: {/app: b}, annotations: {canary: true, canary-weight: 100}}
  diagnostics: [differs: which has the same Service]
  requests:
    - /app: b
    - http://two.test/app: a

an unknown backend protocol:
  annotations: {backend-protocol: WS}
  diagnostics: [bad-value: WS]
  requests:
    - /app: {nginx: a, standard: 503}

EndpointSlices written by hand:
  paths: {/renamed: renamed, /portless: portless, /unnamed: unnamed, "/target": "target:web", /unknown: unknown}
  objects:
    - {apiVersion: v1, kind: Service, metadata: {name: renamed}, spec: {ports: [{name: http, port: 80, targetPort: <a>}]}}
    - {apiVersion: v1, kind: Service, metadata: {name: portless}, spec: {ports: [{name: http, port: 80, targetPort: <b>}]}}
    - {apiVersion: v1, kind: Service, metadata: {name: unnamed}, spec: {ports: [{port: 80}]}}
    - {apiVersion: v1, kind: Service, metadata: {name: target}, spec: {ports: [{name: http, port: 80, targetPort: web}]}}
    - {apiVersion: v1, kind: Service, metadata: {name: unknown}, spec: {ports: [{name: http, port: 80, targetPort: web}]}}
    - &slice
      apiVersion: discovery.k8s.io/v1
      kind: EndpointSlice
      metadata: {name: renamed, labels: {kubernetes.io/service-name: renamed}}
      addressType: IPv4
      endpoints: [{addresses: [127.0.0.1]}]
      ports: [{name: other, port: 1}]
    - {<<: *slice, metadata: {name: portless, labels: {kubernetes.io/service-name: portless}}, ports: []}
    - {<<: *slice, metadata: {name: unnamed, labels: {kubernetes.io/service-name: unnamed}}, ports: [{name: any, port: <c>}]}
    - {<<: *slice, metadata: {name: target, labels: {kubernetes.io/service-name: target}}, ports: [{name: http, port: <a>}]}
    - {<<: *slice, metadata: {name: unknown, labels: {kubernetes.io/service-name: unknown}}, ports: [{name: other, port: <a>}]}
  requests:
    - {/renamed: a, live: true}
    - {/portless: b, live: true}
    - {/unnamed: c, live: true}
    - {/target: a, live: true}
    - {/unknown: 503, live: true}
