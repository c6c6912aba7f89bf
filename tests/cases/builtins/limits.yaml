each listed key has its own amount:
  dialect: higress
  alone: true
  plugins:
    key-rate-limit:
      matchRules:
        - ingress: [web0]
          config: {limit_by_header: x-key, limit_keys: [{key: small, query_per_hour: 1}, {key: large, query_per_day: 50}]}
  requests:
    - {/app: a, send: {x-key: small}, once: true}
    - {/app: 429, send: {x-key: small}}
    - {/app: a, send: {x-key: large}}
    - {/app: a, send: {x-key: other}}

every item counts, and routes share a rule's name:
  dialect: higress
  alone: true
  ingresses: [{paths: {/app: a}}, {paths: {/other: b}}]
  plugins:
    cluster-key-rate-limit:
      matchRules:
        - ingress: [web0, web1]
          config:
            rule_name: shop
            redis: {service_name: redis.static}
            rejected_code: 418
            rejected_msg: later
            show_limit_quota_header: true
            rule_items:
              - {limit_by_per_param: user, limit_keys: [{key: "regexp:^guest", query_per_hour: 1}, {key: "*", query_per_hour: 9}]}
              - {limit_by_per_ip: from-remote-addr, limit_keys: [{key: 127.0.0.2/31, query_per_hour: 1}]}
              - {limit_by_consumer: "", limit_keys: [{key: batch, query_per_hour: 1}]}
    key-auth:
      defaultConfig: {consumers: [{name: batch, credential: k2}], keys: [key]}
      matchRules: [{ingress: [web1], config: {allow: [batch]}}]
  diagnostics: [limit-not-shared]
  requests:
    - {"/app?user=guest1": a, once: true, response: {x-ratelimit-limit: 1, x-ratelimit-remaining: 0}}
    - {"/app?user=guest1": 418, text: later, response: {x-ratelimit-reset: '~^\d+$'}, live: true}
    - {"/app?user=guest2": a, once: true}
    - {"/app?user=ada": a, response: {x-ratelimit-limit: 9}}
    - {/app: a, from: 127.0.0.2, once: true}
    - {/app: 418, from: 127.0.0.2, live: true}
    - {/app: a, send: {x-mse-consumer: batch}}
    - {"/other?key=k2": b, once: true}
    - {"/other?key=k2": 418, live: true}
