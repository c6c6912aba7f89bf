a global allow list guards every route and the default backend:
  settings: {whitelist-source-range: "127.0.0.2, 127.0.0.3"}
  ingresses:
    - {}
    - {paths: {/own: b}, annotations: {allowlist-source-range: 127.0.0.4}}
  requests:
    - /app: 403
    - {/app: a, from: 127.0.0.3}
    - {/own: 403, from: 127.0.0.2}
    - {/own: b, from: 127.0.0.4}
    - /nowhere: 403
    - http://unknown.test/: 403
    - {http://unknown.test/: 404, from: 127.0.0.2}
    - http://unknown.test/healthz: 200

an Ingress replaces the global deny list, but not the block list:
  settings: {denylist-source-range: 127.0.0.2, block-cidrs: 127.0.0.4/31}
  ingresses:
    - {}
    - {paths: {/own: b}, annotations: {denylist-source-range: 127.0.0.3, allowlist-source-range: 127.0.0.0/8}}
  requests:
    - /app: a
    - {/app: 403, from: 127.0.0.2}
    - {/app: 403, from: 127.0.0.5}
    - {/own: b, from: 127.0.0.2}
    - {/own: 403, from: 127.0.0.4}
    - {http://unknown.test/: 403, from: 127.0.0.4}

a password does not get a blocked client in:
  settings: {block-cidrs: 127.0.0.4}
  annotations: {satisfy: any, auth-type: basic, auth-secret: users, allowlist-source-range: 127.0.0.4}
  secrets: {users: {auth: "ann:{PLAIN}word"}}
  requests:
    - {/app: a, user: "ann:word"}
    - {/app: 403, user: "ann:word", from: 127.0.0.4}

agents and referers are blocked by text or regex:
  settings:
    block-user-agents: |
      curl/7.0,
      "~*badbot",
      ~^Exact\d
    block-referers: ~*spam\.example
  requests:
    - {/app: 403, send: {user-agent: CURL/7.0}}
    - {/app: a, send: {user-agent: curl/7.01}}
    - {/app: 403, send: {user-agent: Mozilla (BadBot 2)}}
    - {/app: 403, send: {user-agent: "badbot \xff"}}
    - {/app: 403, send: {user-agent: "\xff badbot"}}
    - {/app: 403, send: {user-agent: Exact1}}
    - {/app: a, send: {user-agent: exact1}}
    - {/app: 403, send: {referer: "https://SPAM.example/x"}}
    - {http://unknown.test/: 403, send: {user-agent: badbot}}

a broken allow list shuts the routes that rely on it:
  settings: {whitelist-source-range: 10.0.0.0/33}
  diagnostics: [bad-value: not an address range]
  ingresses:
    - {}
    - {paths: {/own: b}, annotations: {allowlist-source-range: 127.0.0.1}}
  requests:
    - /app: 503
    - /own: b
    - http://unknown.test/: 503

a broken block list shuts every route:
  settings: {block-user-agents: "~(?<=a)b"}
  diagnostics: [bad-value: not an RE2 regex]
  neighbour: false
  requests:
    - /app: 503
    - http://unknown.test/: 503

so does a misspelt one:
  settings: {block-cidr: 10.0.0.0/8}
  diagnostics: [unknown-setting: did you mean block-cidrs]
  neighbour: false
  requests:
    - /app: 503

global auth guards all but those that opt out or bring their own:
  settings:
    global-auth-url: http://127.0.0.1:<auth>/global
    global-auth-method: POST
    global-auth-response-headers: x-user
    global-auth-request-redirect: /back
  ingresses:
    - {paths: {/app: a, /.well-known/acme-challenge/t: c}}
    - {paths: {/open: b}, annotations: {enable-global-auth: false}}
    - {paths: {/own: b}, annotations: {auth-url: "http://127.0.0.1:<auth>/own"}}
    - {paths: {/unsure: b}, annotations: {enable-global-auth: nope}}
    - {paths: {/partial: b}, annotations: {auth-response-headers: x-other}}
  diagnostics: [bad-value: enable-global-auth, inactive-annotation: auth-response-headers]
  requests:
    - /app: 401
    - /app: a
      send: {x-auth-status: 200, x-auth-header: "x-user: ann", x-user: root}
      upstream: {x-user: ann}
      asked: {":path": /global, ":method": POST, x-auth-request-redirect: /back}
    - /open: b
    - {/own: 401, asked: {":path": /own, ":method": GET}}
    - /unsure: 401
    - {/partial: b, send: {x-auth-status: 200, x-user: root}, upstream: {x-user: null}}
    - /.well-known/acme-challenge/t: c
    - {/nowhere: 401, live: true}
    - {http://unknown.test/: 401, live: true}

global auth redirects to its sign-in page, except under the listed paths:
  settings:
    global-auth-url: http://127.0.0.1:<auth>/global
    global-auth-signin: https://login.test/start
    global-auth-signin-redirect-param: next
    no-auth-locations: /public,/neighbour
  paths: {/app: a, /public/docs: b, /.well-known/acme-challenge/t: c}
  requests:
    - /app: 302 https://login.test/start?next=http://app.test%2Fapp
      once: true
    - /public/docs: b
    - /.well-known/acme-challenge/t: 302

a broken global auth URL shuts the routes that rely on it:
  settings: {global-auth-url: "ftp://user:secret@auth"}
  diagnostics: [bad-value: global-auth-url is not]
  ingresses:
    - {}
    - {paths: {/open: b}, annotations: {enable-global-auth: false}}
  requests:
    - /app: 503
    - /open: b
    - http://unknown.test/: 503

the status of a rate limit is the operator's:
  settings: {limit-req-status-code: 429}
  annotations: {limit-rpm: 1, limit-burst-multiplier: 1}
  dialect: nginx
  requests:
    - {/app: a, times: 2}
    - {/app: 429, live: true}
