# Written by `make record`.
---
'@type': type.googleapis.com/envoy.config.route.v3.RouteConfiguration
name: hosts-23
virtual_hosts:
- '<as in base: *>'
- name: app.test
  domains:
  - app.test
  routes:
  - match:
      safe_regex:
        regex: (?i)(?:/app(/|$)(.*)).*
    route:
      cluster: default/a:80
      host_rewrite_literal: inner.test
      timeout: 0s
      idle_timeout: 60s
      regex_rewrite:
        pattern:
          regex: ^(?:(?i)(?:/app(/|$)(.*)).*)$
        substitution: /\2
    metadata:
      filter_metadata:
        pygress.finish:
          keep_clean: true
    name: default/web
  - '<as in base: ->'
  retry_policy: <as in base>
  request_body_buffer_limit: '1048576'
response_headers_to_remove:
- server
request_headers_to_add: <as in base>
request_headers_to_remove:
- x-pygress-scope
- x-envoy-external-address
- proxy
- x-original-forwarded-for
- x-original-forwarded-host
most_specific_header_mutations_wins: true
max_direct_response_body_size_bytes: 1048576
ignore_port_in_host_matching: true
typed_per_filter_config: <as in base>
