a slip in a harmless name gets a hint:
  annotations: {proxy-read-timout: 5, made-up: 1, example.com/anything: 1}
  diagnostics: [unknown-annotation: did you mean proxy-read-timeout, unknown-annotation: it is ignored]
  requests:
    - /app: a

an unknown name that looks like a guard shuts the route:
  ingresses:
    - {paths: {/: b}}
    - {paths: {/1: a}, annotations: {auth-jwt-key: x}}
    - {paths: {/2: a}, annotations: {higress.io/blacklist-source-range: 127.0.0.1}}
    - {paths: {/3: a}, annotations: {whitelist-source-ranges: 127.0.0.2}}
    - {paths: {/4: a}, annotations: {Auth_URL: "http://127.0.0.1:1"}}
    - {paths: {/5: a}, annotations: {rewrite-traget: /x}}
    - {paths: {/6: a}, annotations: {aut-url: "http://127.0.0.1:1"}}
  diagnostics: [unknown-annotation: did you mean denylist-source-range, unknown-annotation,
                unknown-annotation, unknown-annotation, unknown-annotation, unknown-annotation]
  requests:
    - /1: 503
    - /2: 503
    - /3: 503
    - /4: 503
    - /5: 503
    - /6: 503

a guard under a prefix that is not read is reported:
  annotations:
    ingress.kubernetes.io/whitelist-source-range: 127.0.0.2
    example.com/destination: elsewhere
  diagnostics: [unknown-annotation: NOT enforced]
  requests:
    - /app: a

a firewall that only detects keeps serving:
  annotations:
    enable-modsecurity: true
    enable-owasp-core-rules: true
    modsecurity-snippet: "# SecRuleEngine On\nSecRuleEngine DetectionOnly"
  diagnostics: [unsupported-annotation: NOT enforced, unsupported-annotation: NOT enforced,
                unsupported-annotation: NOT enforced]
  requests:
    - /app: a

a firewall that blocks shuts the route:
  annotations: {modsecurity-snippet: "secruleengine on"}
  diagnostics: [unsupported-annotation: answer 503]
  requests:
    - /app: 503

a firewall that is off is no matter:
  annotations: {enable-modsecurity: "False", enable-owasp-core-rules: f}
  requests:
    - /app: a

a limit that cannot be enforced keeps serving:
  annotations: {limit-connections: 5, limit-rps: lots}
  diagnostics: [unsupported-annotation: NOT enforced, bad-value: NOT enforced]
  requests:
    - /app: a

needless tuning:
  annotations: {proxy-buffering: "on", client-body-buffer-size: 16k}
  diagnostics: [needless-annotation, needless-annotation]
  requests:
    - /app: a

FastCGI shuts the route:
  annotations: {backend-protocol: FCGI}
  diagnostics: [unsupported-annotation: FastCGI]
  requests:
    - /app: 503

a backend check that cannot be made shuts the route:
  ingresses:
    - {paths: {/1: a}, annotations: {backend-protocol: HTTPS, proxy-ssl-verify: "on"}}
    - {paths: {/2: a}, annotations: {backend-protocol: HTTPS, proxy-ssl-secret: absent}}
    - {paths: {/3: a}, annotations: {backend-protocol: HTPS, proxy-ssl-secret: absent}}
  diagnostics: [bad-value: needs a proxy-ssl-secret, missing-secret, bad-value: HTPS, inactive-annotation]
  requests:
    - /1: 503
    - /2: 503
    - /3: 503

a limit on the backend's chain is reported:
  annotations: {backend-protocol: HTTPS, proxy-ssl-secret: absent, proxy-ssl-verify: "on", proxy-ssl-verify-depth: 0}
  diagnostics: [missing-secret, unsupported-annotation: NOT enforced]

TLS settings that cannot be honoured are reported:
  tls: true
  annotations: {ssl-ciphers: "HIGH:!aNULL", tls-min-protocol-version: "1.3"}
  diagnostics: [bad-value: NOT enforced, bad-value: NOT enforced]
  requests:
    - https://app.test/app: a

a backend check without TLS is reported:
  annotations: {proxy-ssl-verify: "on"}
  diagnostics: [inactive-annotation: NOT enforced]

a missing client authority shuts the host and its aliases:
  ingresses:
    - {paths: {/open: b}, annotations: {server-alias: other.test}}
    - {annotations: {auth-tls-secret: absent}}
  diagnostics: [missing-secret: the whole host]
  requests:
    - https://app.test/app: 503
    - /open: 503

passthrough without its flag is reported:
  dialect: nginx
  paths: {/: a}
  annotations: {ssl-passthrough: true}
  diagnostics: [inactive-annotation: NOT enforced]
  requests:
    - https://app.test/x: a

passthrough does not get round a password:
  dialect: standard
  ingresses:
    - {paths: {/: a}, annotations: {ssl-passthrough: true}}
    - {paths: {/admin: a}, annotations: {auth-type: basic, auth-secret: users}}
  secrets: {users: {auth: "ann:{PLAIN}secret"}}
  diagnostics: [bad-value: would bypass]
  requests:
    - https://app.test/admin: 503
