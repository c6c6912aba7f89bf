port, case and a final dot do not matter:
  requests:
    - http://APP.test:8080/app: a
      upstream: {host: "APP.test:8080", x-forwarded-host: "APP.test:8080"}
    - http://app.test./app: a
    - http://app.test.:80/app: a
    - http://other.test/app: 404

a rule's host may have capitals:
  host: App.test
  requests:
    - http://app.test/app: a

a wildcard covers one label:
  host: "*.app.test"
  paths: {/: a}
  requests:
    - http://x.app.test/p: a
    - http://X.App.test:80/p: a
    - http://x.app.test./p: a
    - http://y.x.app.test/p: 404
    - http://app.test/p: 404

an exact host and its wildcard:
  ingresses:
    - {host: "*.app.test", paths: {/: a}}
    - {host: x.app.test, paths: {/own: b}}
  requests:
    - http://x.app.test/own: b
    - http://x.app.test/other: {nginx: 404, standard: a}
    - http://y.app.test/own: a

a deeper wildcard:
  ingresses:
    - {host: "*.app.test", paths: {/: a}}
    - {host: "*.x.app.test", paths: {/: b}}
  requests:
    - http://x.app.test/p: a
    - http://y.x.app.test/p: b

host-less rules take unknown hosts only:
  alone: true
  ingresses:
    - {host: "", paths: {/any: a}}
    - {paths: {/own: b}}
    - {host: "*.wild.test", paths: {/: c}}
  requests:
    - http://unknown.test/any: a
    - http://127.0.0.1/any: a
    - http://y.x.wild.test/any: a
    - http://x.wild.test/any: c
    - /any: 404
    - http://unknown.test/else: 404

an Ingress's default backend:
  alone: true
  paths: {/app: a}
  default: b
  requests:
    - /app: a
    - /else: b
    - http://unknown.test/else: {nginx: 404, standard: b}

an Ingress without rules serves unknown hosts:
  alone: true
  ingresses:
    - {paths: {}, default: b}
    - {paths: {}, default: c}
  requests:
    - http://unknown.test/x: b

the default backend also takes a known host's unmatched paths:
  alone: true
  ingresses:
    - {paths: {}, default: b}
    - {paths: {/app: a}}
  dialect: standard
  requests:
    - /else: b

the gateway's default backend:
  flags: [--default-backend-service, default/pages]
  annotations: {custom-http-errors: 418}
  requests:
    - http://unknown.test/x: pages
    - /else: pages
    - /app: 418
      live: true
      send: {x-echo-status: 418}
      response: {x-backend: pages}

a health check on an unknown host:
  alone: true
  dialect: nginx
  requests:
    - http://10.1.2.3/healthz: 200
    - /healthz: 404

a host-less rule takes the health check only by naming it:
  alone: true
  dialect: nginx
  host: ""
  paths: {/: dead}
  requests:
    - http://10.1.2.3/healthz: 200

a host-less rule for the health check:
  alone: true
  host: ""
  paths: {/healthz: a}
  requests:
    - http://10.1.2.3/healthz: a

a bad host costs only its rule:
  ingresses:
    - {host: "a b.test"}
    - {host: "x.*.test"}
    - {host: "app.test:80"}
    - {paths: {/app: b}}
  diagnostics: [bad-host, bad-host, bad-host]
  requests:
    - /app: b

another controller's Ingress is left alone:
  class: traefik
  paths: {/app: a}
  requests:
    - /app: 404

the oldest Ingress picks a shared host's dialect:
  dialect: nginx
  ingresses:
    - {class: pygress, paths: {/foo: a}}
    - {paths: {"/r[0-9]+": b}, annotations: {use-regex: true}}
  diagnostics: [mixed-dialects]
  requests:
    - /food: 404
    - /R12: b

aliases:
  ingresses:
    - {annotations: {server-alias: "one.test, *.many.test,real.test"}}
    - {host: real.test, paths: {/app: b}}
  requests:
    - http://one.test/app: a
      upstream: {host: one.test}
    - http://x.many.test/app: a
    - http://y.x.many.test/app: {nginx: a, standard: 404}
    - http://real.test/app: b

a bad alias does not cost the others:
  annotations: {server-alias: "~^r.*$, one.test"}
  diagnostics: [bad-value: "'~^r.*$'"]
  requests:
    - http://one.test/app: a

the www twin is redirected:
  ingresses:
    - {annotations: {from-to-www-redirect: true}}
    - {host: www.other.test, annotations: {from-to-www-redirect: true}}
    - {host: real.test, annotations: {from-to-www-redirect: true}}
    - {host: www.real.test, paths: {/app: b}}
  requests:
    - http://www.app.test/app?x=1: 308 http://app.test/app?x=1
    - https://other.test/p: 308 https://www.other.test/p
    - http://www.real.test/app: b
