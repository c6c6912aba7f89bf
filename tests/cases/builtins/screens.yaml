# Restated from Higress's go-wasm-ip-restriction tests.
addresses in a header are allowed:
  dialect: higress
  plugins:
    ip-restriction:
      matchRules:
        - ingress: [web0]
          config: {ip_source_type: header, ip_header_name: x-real-ip, allow: &ranges [192.168.0.1/16, 10.0.0.1, "2001:db8::/33"]}
  requests:
    - {/app: a, send: {x-real-ip: 10.0.0.1}}
    - {/app: 403, send: {x-real-ip: 10.0.0.2}, text: '{"message":"Your IP address is blocked."}'}
    - {/app: a, send: {x-real-ip: 192.168.5.0}}
    - {/app: 403, send: {x-real-ip: 192.169.5.0}}
    - {/app: a, send: {x-real-ip: "[2001:db8:7fff::1]:443"}}
    - {/app: 403, send: {x-real-ip: "2001:db8:8000::1"}}
    - {/app: 403}

addresses in a header are denied:
  dialect: higress
  plugins:
    ip-restriction:
      matchRules: [{ingress: [web0], config: {ip_source_type: header, deny: *ranges}}]
  requests:
    - {/app: 403, send: {x-forwarded-for: 10.0.0.1}}
    - {/app: a, send: {x-forwarded-for: 10.0.0.2}}
    - {/app: 403, send: {x-forwarded-for: 192.168.5.0}}
    - {/app: a, send: {x-forwarded-for: 192.169.5.0}}
    - {/app: 403, send: {x-forwarded-for: "10.0.0.1:4000, 10.0.0.2"}}
    - {/app: a, send: {x-forwarded-for: "10.0.0.2, 10.0.0.1"}}
    - {/app: 403, send: {x-forwarded-for: "::ffff:10.0.0.1"}}
    - {/app: 403, send: {x-forwarded-for: unknown}}
    - {/app: 403, send: {x-forwarded-for: "1::2::3"}}
    - {/app: a}

the peer's address counts by default:
  dialect: higress
  plugins:
    ip-restriction:
      matchRules: [{ingress: [web0], config: {allow: [127.0.0.2], status: 404, message: 'say "no"'}}]
  requests:
    - {/app: a, from: 127.0.0.2}
    - {/app: 404, send: {x-forwarded-for: 127.0.0.2}, text: '{"message":"say \"no\""}'}

allow beside deny shuts the routes:
  dialect: higress
  plugins:
    ip-restriction: {matchRules: [{ingress: [web0], config: {allow: [127.0.0.1], deny: [10.0.0.1]}}]}
  diagnostics: [bad-plugin: needs exactly one of allow]
  requests: [/app: 503]

# Restated from Higress's cpp-wasm-request-block and go-wasm-request-block tests.
listed URLs and bodies are blocked:
  dialect: higress
  paths: {/: a}
  plugins:
    go-request-block:
      matchRules:
        - ingress: [web0]
          config:
            block_urls: [swagger.html]
            block_regexp_urls: [/env.*]
            block_exact_urls: [/web/info]
            block_bodies: [xxxxx]
  requests:
    - {/swagger.html: 403}
    - {"/docs?page=SWAGGER%2Ehtml": 403}
    - {/env/info: 403}
    - {/web/info: 403}
    - {/web/info/more: a}
    - {POST /foo: 403, body: 5, live: true}
    - {POST /foo: 403, body: 5, chunked: true, live: true}
    - {POST /foo: a, body: 4}

headers and the path as it was sent are searched:
  dialect: higress
  plugins:
    request-block:
      matchRules:
        - ingress: [web0]
          config: {block_urls: [../], block_headers: [x-debug, Scanner], blocked_code: 404, blocked_message: gone}
  requests:
    - {/app/x/../y: 404, text: gone}
    - {/app: 404, send: {x-debug: 1}, once: true}
    - {/app: 404, send: {user-agent: A Scanner}, once: true}
    - {/app: a, send: {user-agent: a scanner}, once: true}
