a key names its consumer:
  annotations: &named {pygress.io/policy: rules}
  secrets: &keys {keys: {mobile: "k1\nk1-next\n", batch: k2}}
  objects:
    - &policy
      apiVersion: pygress.io/v1alpha1
      kind: RoutePolicy
      metadata: {name: rules}
      spec: {apiKey: {secret: keys}}
  requests:
    - {/app: 401, send: {x-consumer: mobile}}
    - {/app: 401, send: {x-api-key: k}}
    - {/app: a, send: {x-api-key: k1, x-consumer: root}, upstream: {x-consumer: mobile, x-api-key: null}}
    - {/app: a, send: {x-api-key: k1-next}, upstream: {x-consumer: mobile}}
    - {/app: a, send: {x-api-key: k2}, upstream: {x-consumer: batch}}

a key in other places, for some consumers:
  annotations: *named
  secrets: {keys: {mobile: 012345678901234567890123456789012345678901234567890123456789, batch: k2}}
  objects:
    - <<: *policy
      spec:
        apiKey: {secret: keys, header: Authorization, prefix: "Key ", query: key, cookie: key, consumers: [mobile], forward: true}
  requests:
    - {/app: a, send: {authorization: key 012345678901234567890123456789012345678901234567890123456789}}
    - {/app: 401, send: {authorization: 012345678901234567890123456789012345678901234567890123456789}}
    - {/app: a, send: {cookie: a=1; key=012345678901234567890123456789012345678901234567890123456789}}
    - {"/app?a=1&key=012345678901234567890123456789012345678901234567890123456789": a}
    - {"/app?key=k2": 403}

only a valid token is admitted:
  annotations: *named
  secrets: &signing
    signing: {jwks: '{"keys": [{"kty": "oct", "alg": "HS256", "k": "YW4tZXhhbXBsZS1rZXktb2YtdGhpcnR5LXR3by1ieXRlcw"}]}'}
  objects:
    - <<: *policy
      spec:
        jwt:
          issuer: login
          jwksSecret: signing
          audiences: [shop]
          requireClaims: {groups: [staff], scope: [write], org.id: [7]}
          claimsToHeaders: {sub: X-User, groups: X-Groups, org.id: X-Org, email: X-Email, name: X-Name}
  requests:
    - {/app: 401, response: {www-authenticate: Bearer}}
    - /app: a
      send:
        authorization: &good Bearer eyJhbGciOiJIUzI1NiJ9.eyJpc3MiOiJsb2dpbiIsImF1ZCI6InNob3AiLCJleHAiOjQxMDI0NDQ4MDAsInN1YiI6InUxIiwiZ3JvdXBzIjpbIm9wcyIsInN0YWZmIl0sIm9yZyI6eyJpZCI6N30sInNjb3BlIjoicmVhZCB3cml0ZSIsIm5hbWUiOiJBXHJcbkIifQ.eg4J6u7YnuEcPDMewk-YDWlBJSlFLWsVhM5IC4EVaNk
        x-user: root
        x-email: forged
      upstream: {x-user: u1, x-groups: "ops,staff", x-org: 7, x-email: null, x-name: A%0D%0AB, authorization: *good}
    - /app: 403 # without the claims
      send: {authorization: &plain Bearer eyJhbGciOiJIUzI1NiJ9.eyJpc3MiOiJsb2dpbiIsImF1ZCI6InNob3AiLCJleHAiOjQxMDI0NDQ4MDAsInN1YiI6InUxIn0.z6J807n6EsXvWa7KeOW6Wi6zpOtfB5L1Onsha6xQ0SA}
    - /app: 401
      send: {authorization: bearer eyJhbGciOiJIUzI1NiJ9.eyJpc3MiOiJsb2dpbiIsImF1ZCI6InNob3AiLCJleHAiOjEwMDAsInN1YiI6InUxIn0.qPgt_GdKLT5fJCdsH4w3CgMR3HXSTUlQkbbTu7q5Ygg}
      text: "The token has expired.\n"
    - /app: 401 # unsigned
      send: {authorization: Bearer eyJhbGciOiJub25lIn0.eyJpc3MiOiJsb2dpbiIsImF1ZCI6InNob3AiLCJleHAiOjQxMDI0NDQ4MDAsInN1YiI6InUxIn0.}
    - /app: 401 # of another issuer
      send: {authorization: Bearer eyJhbGciOiJIUzI1NiJ9.eyJpc3MiOiJvdGhlciIsImF1ZCI6InNob3AiLCJleHAiOjQxMDI0NDQ4MDAsInN1YiI6InUxIn0.BIJVoXBVtNYsktXoStIGekcdU7lCzfVpthTr6TL04Ks}
    - /app: 401 # for another audience
      send: {authorization: Bearer eyJhbGciOiJIUzI1NiJ9.eyJpc3MiOiJsb2dpbiIsImF1ZCI6ImJhbmsiLCJleHAiOjQxMDI0NDQ4MDAsInN1YiI6InUxIn0.LPo5971FT0n-42v55odjw1VXz4N2a5JnkDwbyfGmfoU}
    - /app: 401 # signed with another key
      send: {authorization: Bearer eyJhbGciOiJIUzI1NiJ9.eyJpc3MiOiJsb2dpbiIsImF1ZCI6InNob3AiLCJleHAiOjQxMDI0NDQ4MDAsInN1YiI6InUxIn0.TUJj8ZXQl9-mgT6fOybF-ClDs_U9LNXSp6L9xfSlCC4}
    - {/app: 401, send: {authorization: Bearer a.b.c}, text: "The token is not valid.\n"}

all guards must pass:
  annotations: {pygress.io/policy: "rules, tokens", allowlist-source-range: 127.0.0.2}
  secrets: &both {<<: [*keys, *signing]}
  objects: &two
    - *policy
    - <<: *policy
      metadata: {name: tokens}
      spec: {jwt: {issuer: login, jwksSecret: signing, claimsToHeaders: {sub: X-User}}}
  requests:
    - {/app: a, from: 127.0.0.2, send: {x-api-key: k1, authorization: *plain}, upstream: {x-user: u1}}
    - {/app: 403, send: {x-api-key: k1, authorization: *plain}}
    - {/app: 401, from: 127.0.0.2, send: {x-api-key: k1}}
    - {/app: 401, from: 127.0.0.2, send: {authorization: *plain}}

any guard suffices:
  annotations:
    pygress.io/policy: rules,tokens
    satisfy: any
    allowlist-source-range: 127.0.0.2
    auth-url: http://127.0.0.1:<auth>/
  secrets: *both
  objects: *two
  requests:
    - {/app: 401}
    - {/app: a, from: 127.0.0.2, send: &forged {x-user: root, x-consumer: root}, upstream: {x-user: null, x-consumer: null}}
    - {/app: a, send: {<<: *forged, x-api-key: k1}, upstream: {x-user: null, x-consumer: mobile}}
    - {/app: a, send: {<<: *forged, authorization: *plain}, upstream: {x-user: u1, x-consumer: null}}
    - {/app: a, send: {<<: *forged, x-auth-status: 200}, upstream: {x-user: null}, asked: {x-user: null}}

a login gives way to the other guards:
  annotations: {pygress.io/policy: rules, satisfy: any, allowlist-source-range: 127.0.0.2}
  secrets: {<<: *keys, login: {client-id: shop, client-secret: s}}
  objects:
    - <<: *policy
      spec:
        apiKey: {secret: keys}
        oidc:
          issuer: http://127.0.0.1:<dead>
          clientSecret: login
          claimsToHeaders: {sub: X-User}
          endpoints: {authorization: "https://login.example/in", token: &dead "http://127.0.0.1:<dead>/", jwks: *dead}
  requests:
    - {/app: 302, response: {location: "~^https://login.example/in.*code_challenge_method=S256"}}
    - {/app: 401, send: {sec-fetch-mode: cors}}
    - {/app: a, send: {x-api-key: k1, x-user: root}, upstream: {x-user: null}}
    - {/app: 401, send: {x-api-key: wrong}}
    - {/app: a, from: 127.0.0.2, send: {x-user: root, x-pygress-id-token: x}, upstream: {x-user: null, x-pygress-id-token: null}}

a limit for each consumer:
  annotations: *named
  secrets: *keys
  objects:
    - <<: *policy
      spec: {apiKey: {secret: keys}, rateLimit: {requests: 2, per: 1h, by: consumer, shared: true}}
  diagnostics: [limit-not-shared]
  requests:
    - {/app: 401}
    - {/app: a, once: true, send: {x-api-key: k1}, response: {x-ratelimit-limit: 2, x-ratelimit-remaining: 1}}
    - {/app: a, once: true, send: {x-api-key: k1-next}, response: {x-ratelimit-remaining: 0}}
    - {/app: 429, send: {x-api-key: k1}, response: {x-ratelimit-remaining: 0, retry-after: "~^3[56]..$"}}
    - {/app: a, once: true, send: {x-api-key: k2}}

a request without the header is limited by its address:
  annotations: *named
  objects:
    - <<: *policy
      spec: {rateLimit: {requests: 1, per: 1h, by: "header:X-Team"}}
  requests:
    - {/app: a, once: true, send: {x-team: 127.0.0.1}}
    - {/app: 429, send: {x-team: 127.0.0.1}}
    - {/app: a, once: true}
    - {/app: 429}
    - {/app: a, once: true, from: 127.0.0.2}

a path that is spared the guards still loses a forged name:
  annotations: *named
  paths: {/.well-known/acme-challenge: a}
  secrets: *keys
  objects: [*policy]
  requests:
    - {/.well-known/acme-challenge/x: a, send: {x-consumer: root}, upstream: {x-consumer: null}}

a password's user is the consumer:
  annotations: {<<: *named, auth-type: basic, auth-secret: users, auth-secret-type: auth-map}
  secrets: {users: {ada: &hash "{SHA}W6ph5Mm5Pz8GgiULbPgzG37mj9g=", bob: *hash}}
  objects: [{<<: *policy, spec: {rateLimit: {requests: 1, per: 1h, by: consumer}}}]
  requests:
    - {/app: a, user: "ada:password", once: true}
    - {/app: 429, user: "ada:password"}
    - {/app: a, user: "bob:password", once: true}

a missing policy shuts its routes:
  annotations: *named
  diagnostics: [missing-resource]
  requests: &shut [/app: 503]

a misspelt annotation shuts its routes:
  annotations: {pygress.io/policies: rules}
  diagnostics: [unknown-annotation: did you mean pygress.io/policy]
  requests: *shut

a misspelt section shuts its routes:
  annotations: *named
  objects: [{<<: *policy, spec: {apikey: {secret: keys}}}]
  diagnostics: [bad-value: did you mean apiKey, missing-resource: is not in force]
  requests: *shut

a missing Secret shuts its routes:
  annotations: *named
  objects: [*policy]
  diagnostics: [missing-secret, missing-secret]
  requests: *shut

keys that two consumers share shut their routes:
  annotations: *named
  secrets: {keys: {one: same, other: same}}
  objects: [*policy]
  diagnostics: [bad-secret: gives one and other the same key, missing-resource]
  requests: *shut

a bad health check shuts nothing:
  annotations: *named
  secrets: *keys
  objects: [{<<: *policy, spec: {healthCheck: {interval: soon}, apiKey: {secret: keys}}}]
  diagnostics: [bad-value: spec.healthCheck.interval must be a duration]
  requests: [/app: 401, {/app: a, send: {x-api-key: k1}}]
