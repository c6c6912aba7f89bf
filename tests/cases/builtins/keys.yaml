# The first three restate Higress's cpp-wasm-key-auth, go-wasm-key-auth and both basic-auth tests.
without rules every consumer is admitted:
  dialect: higress
  alone: true
  neighbour: false
  plugins:
    key-auth:
      defaultConfig:
        consumers: &consumers [{name: mobile, credential: k1}, {name: batch, credentials: [k2, k3]}]
        keys: [apikey]
        in_query: true
  requests:
    - /app: 401
      text: Request denied by Key Auth check. Invalid API key
      response: {www-authenticate: Key realm=MSE Gateway}
    - {"/app?apikey=k1": a, upstream: {x-mse-consumer: mobile}}
    - {/app: a, send: {apikey: k3, x-mse-consumer: root}, upstream: {x-mse-consumer: batch, apikey: k3}}
    - {"/app?apikey=k1": a, send: {apikey: unknown}}
    - {"/app?apikey=k": 401}

the Go build of key-auth has other statuses:
  dialect: higress
  plugins:
    go-key-auth:
      defaultConfig: {consumers: *consumers, global_auth: false, keys: [x-api-key, apikey], in_header: true}
      matchRules: &mobile [{ingress: [<namespace>/web0], config: {allow: [mobile]}}]
  requests:
    - {/app: a, send: {x-api-key: k1}, upstream: {x-mse-consumer: mobile}}
    - {/app: 401}
    - {/app: 403, send: {x-api-key: unknown}}
    - {/app: 403, send: {x-api-key: k2}}
    - {/app: 401, send: {x-api-key: k1, apikey: k1}}
    - {"/app?apikey=k1": 401}

basic-auth admits the listed consumer:
  dialect: higress
  secrets: {guest: {password: abc}}
  plugins:
    basic-auth:
      defaultConfig:
        global_auth: false
        consumers: [{name: mobile, credential: "admin:123456"}, {name: batch, credential: "guest:${secret.guest.password}"}]
      matchRules: *mobile
  requests:
    - {/app: a, user: "admin:123456", upstream: {x-mse-consumer: mobile}}
    - {/app: 401, response: &challenge {www-authenticate: Basic realm=MSE Gateway}}
    - {/app: 401, user: "admin:qwer", response: *challenge}
    - {/app: 403, user: "guest:abc", response: *challenge}

the console writes the places on each consumer:
  dialect: higress
  plugins:
    key-auth:
      defaultConfig:
        global_auth: false
        allow: []
        keys: [x-higress-dummy-key]
        consumers:
          - {name: mobile, credentials: [Bearer sk-1], keys: [Authorization], in_header: true, in_query: false}
          - {name: batch, credentials: [k2], keys: [key], in_header: false, in_query: true}
      matchRules: [{ingress: [web0], config: {allow: [mobile, batch]}}]
  requests:
    - {/app: a, send: {authorization: Bearer sk-1}}
    - {"/app?key=k2": a}
    - {/app: 401, send: {key: k2}}
    - {/app: 401, send: {authorization: k2}}

the first rule that fits decides:
  dialect: higress
  ingresses:
    - {paths: {/first: a}}
    - {paths: {/second: a}}
    - {paths: {/own: a}}
    - {paths: {/nobody: a}}
    - {paths: {/service: b}, host: other.test}
    - {paths: {/open: a}, host: other.test}
  plugins:
    key-auth:
      defaultConfig: &default {consumers: *consumers, keys: [key]}
      matchRules:
        - {ingress: [web1], config: {allow: [mobile]}, configDisable: true}
        - {ingress: [web0], config: {allow: [mobile]}}
        - {ingress: [web2], config: {credentials: [mine], keys: [own]}}
        - {ingress: [web3], config: {allow: []}}
        - {domain: [app.test], config: {allow: [batch]}}
        - {service: ["b.<namespace>.svc.cluster.local:80"], config: {allow: [batch]}}
  requests:
    - {"/first?key=k1": a}
    - {"/first?key=k2": 403}
    - {"/second?key=k1": 403}
    - {"/second?key=k2": a}
    - {"/own?key=k1": 401}
    - {"/own?own=mine": a, send: {x-mse-consumer: root}, upstream: {x-mse-consumer: null}}
    - {"/nobody?key=k1": 403}
    - {"http://other.test/service": 401}
    - {"http://other.test/open": a}

global_auth guards what fits no rule:
  dialect: higress
  alone: true
  ingresses: [{paths: {/app: a}}, {paths: {/rest: b}}]
  plugins:
    key-auth: {defaultConfig: {<<: *default, global_auth: true}, matchRules: *mobile}
  requests: [{/rest: 401}, {"/rest?key=k2": b}, {"/app?key=k2": 403}]

domains are told apart within a wildcard host:
  dialect: higress
  host: "*.shop.test"
  neighbour: false
  plugins:
    key-auth:
      defaultConfig: *default
      matchRules:
        - {domain: [open.eu.shop.test], config: {_disable_: true}}
        - {domain: [api.shop.test], config: {allow: [mobile]}}
        - {domain: ["*.eu.shop.test", "admin-<namespace>.*"], config: {allow: [batch]}}
  requests:
    - {"http://www.shop.test/app": a}
    - {"http://API.shop.test:80/app": 401}
    - {"http://api.shop.test/app?key=k1": a}
    - {"http://x.eu.shop.test/app?key=k1": 403}
    - {"http://open.eu.shop.test/app": a}
    - {"http://admin-<namespace>.shop.test/app": 401}

a rule covers aliases and canaries, beside the route's own guards:
  dialect: nginx
  ingresses:
    - {annotations: {server-alias: alias.test, allowlist-source-range: 127.0.0.1}}
    - {annotations: {canary: true, canary-by-header: x-canary}, paths: {/app: b}}
  plugins:
    key-auth: {defaultConfig: *default, matchRules: *mobile}
  requests:
    - {"http://alias.test/app": 401}
    - {/app: 401, send: {x-canary: always}}
    - {"/app?key=k1": b, send: {x-canary: always}}
    - {"/app?key=k1": 403, from: 127.0.0.2}

no password is asked for before the redirect to HTTPS:
  dialect: nginx
  tls: true
  plugins:
    basic-auth: {defaultConfig: {consumers: [{name: mobile, credential: "a:b"}]}, matchRules: *mobile}
  requests: [{/app: 308}, {"https://app.test/app": 401}]

a broken rule shuts only what it covers:
  dialect: higress
  ingresses: [{paths: {/misspelt: a}}, {paths: {/good: a}}, {paths: {/open: a}}]
  plugins:
    key-auth:
      defaultConfig: *default
      matchRules: [{ingress: [web0], config: {alow: [mobile]}}, {ingress: [web1], config: {allow: [mobile]}}]
  diagnostics: [bad-plugin: did you mean allow]
  requests: [{"/misspelt?key=k1": 503}, {"/good?key=k1": a}, {/open: a}]

broken consumers shut only the routes that need them:
  dialect: higress
  plugins:
    key-auth:
      defaultConfig: {keys: [key], consumers: [{name: mobile, credential: "${secret.absent.key}"}]}
      matchRules: *mobile
  diagnostics: [missing-secret]
  requests: [/app: 503]

a key that YAML has read as a fraction is not guessed:
  dialect: higress
  plugins:
    key-auth:
      defaultConfig: {keys: [key], consumers: [{name: mobile, credential: 12.50}]}
      matchRules: *mobile
  diagnostics: [bad-plugin: must be in quotes]
  requests: [{"/app?key=12.5": 503}]
