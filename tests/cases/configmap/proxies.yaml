a trusted proxy names the client, the scheme, the host and the port:
  dialect: nginx
  settings: {use-forwarded-headers: true, proxy-real-ip-cidr: "127.0.0.2,192.168.0.0/16"}
  ingresses:
    - {}
    - {paths: {/office: b}, annotations: {allowlist-source-range: 10.0.0.1}}
    - {paths: {/secure: b}, annotations: {force-ssl-redirect: true}}
  requests:
    - /app: a
      from: 127.0.0.2
      send:
        x-forwarded-for: 10.9.9.9, 10.0.0.1, 192.168.1.1
        x-forwarded-proto: https
        x-forwarded-host: outer.example
        x-forwarded-port: 443
        x-envoy-original-path: /forged
        x-envoy-upstream-rq-timeout-ms: 1
        x-echo-delay: 0.02
      upstream:
        x-real-ip: 10.0.0.1
        x-forwarded-for: 10.0.0.1
        x-original-forwarded-for: 10.9.9.9, 10.0.0.1, 192.168.1.1
        x-forwarded-proto: https
        x-scheme: https
        x-forwarded-host: outer.example
        x-forwarded-port: 443
        x-envoy-original-path: null
        x-envoy-internal: null
      response: {strict-transport-security: null}
    - /app: a
      from: 127.0.0.2
      upstream: {x-real-ip: 127.0.0.2, x-forwarded-proto: http, x-forwarded-port: <http>}
    - {https://app.test/app: a, upstream: {x-forwarded-port: <https>}}
    - {/app: a, from: 127.0.0.2, send: {x-forwarded-for: junk}, upstream: {x-real-ip: 127.0.0.2}}
    - {/app: a, send: {x-forwarded-for: 10.0.0.1}, upstream: {x-real-ip: 127.0.0.1, x-forwarded-for: 127.0.0.1}}
    - {/office: b, from: 127.0.0.2, send: {x-forwarded-for: 10.0.0.1}}
    - {/office: 403, from: 127.0.0.2, send: {x-forwarded-for: "10.0.0.1, 10.0.0.2"}}
    - {/office: 403, send: {x-forwarded-for: 10.0.0.1}}
    - /secure: 308 https://app.test/secure
    - {/secure: b, from: 127.0.0.2, send: {x-forwarded-proto: https}}

trusting every peer gets a warning:
  dialect: nginx
  settings: {use-forwarded-headers: true, compute-full-forwarded-for: true}
  diagnostics: [differs: clients can choose their address]
  requests:
    - /app: a
      send: {x-forwarded-for: "10.0.0.1, 10.0.0.2"}
      # For a peer on loopback, Envoy appends its own address.
      upstream: {x-real-ip: 10.0.0.1, x-forwarded-for: "~^10.0.0.1, 10.0.0.2,[0-9.]+$"}

the chain of an untrusted peer is kept, but not believed:
  dialect: nginx
  settings: {use-forwarded-headers: true, compute-full-forwarded-for: true, proxy-real-ip-cidr: 127.0.0.2}
  requests:
    - /app: a
      send: {x-forwarded-for: 10.0.0.1}
      upstream: {x-real-ip: 127.0.0.1, x-forwarded-for: "~^10.0.0.1,[0-9.]+$"}

enable-real-ip believes the address alone, from the header that is named:
  dialect: nginx
  settings: {enable-real-ip: true, forwarded-for-header: CF-Connecting-IP, proxy-real-ip-cidr: 127.0.0.2}
  requests:
    - /app: a
      from: 127.0.0.2
      send: {cf-connecting-ip: "2001:db8::1", x-forwarded-for: 10.0.0.1, x-forwarded-proto: https, x-forwarded-host: x}
      upstream: {x-real-ip: "2001:db8::1", x-forwarded-proto: http, x-forwarded-host: app.test}
    - {/app: a, from: 127.0.0.2, send: {x-forwarded-for: 10.0.0.1}, upstream: {x-real-ip: 127.0.0.2}}
    - {/app: a, send: {cf-connecting-ip: 10.0.0.1}, upstream: {x-real-ip: 127.0.0.1}}
    - {https://app.test/app: a, send: {x-forwarded-proto: http}, upstream: {x-forwarded-proto: https}}

a broken list of proxies shuts every route:
  dialect: nginx
  settings: {use-forwarded-headers: true, proxy-real-ip-cidr: the-balancer}
  diagnostics: [bad-value: proxy-real-ip-cidr]
  neighbour: false
  requests:
    - /app: 503

underscores, request IDs and connection reuse:
  dialect: nginx
  settings: {enable-underscores-in-headers: true, generate-request-id: false, keep-alive: 0}
  requests:
    - /app: a
      send: {under_score: 1}
      upstream: {under_score: 1, x-request-id: null}
      response: {connection: close}
