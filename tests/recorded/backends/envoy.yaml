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
      headers:
      - name: x-forwarded-proto
        string_match:
          exact: https
      path_separated_prefix: /app
    route:
      cluster: default/a:80/2e4d1e05410df932
      timeout: 0s
      hash_policy:
      - cookie:
          name: INGRESSCOOKIE
          ttl: 0s
          path: /app
          attributes:
          - name: Secure
      idle_timeout: 5s
      request_mirror_policies:
      - cluster: fixed/copy.test:80
        runtime_fraction:
          default_value:
            numerator: 10000
            denominator: TEN_THOUSAND
        disable_shadow_host_suffix_append: true
        host_rewrite_literal: copy.test
    name: default/web
  - match:
      path_separated_prefix: /app
    route:
      cluster: default/a:80/2e4d1e05410df932
      timeout: 0s
      hash_policy:
      - cookie:
          name: INGRESSCOOKIE
          ttl: 0s
          path: /app
      idle_timeout: 5s
      request_mirror_policies:
      - cluster: fixed/copy.test:80
        runtime_fraction:
          default_value:
            numerator: 10000
            denominator: TEN_THOUSAND
        disable_shadow_host_suffix_append: true
        host_rewrite_literal: copy.test
    name: default/web
  - '<as in base: ->'
  retry_policy:
    retry_on: connect-failure,refused-stream,reset-before-request
    num_retries: 1
    retry_host_predicate:
    - '<as in base: previous_hosts>'
    host_selection_retry_max_attempts: '40'
    retry_back_off:
      base_interval: 0.001s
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
---
'@type': type.googleapis.com/envoy.config.cluster.v3.Cluster
name: default/a:80/2e4d1e05410df932
type: EDS
eds_cluster_config:
  eds_config:
    ads: {}
    initial_fetch_timeout: 120s
    resource_api_version: V3
connect_timeout: 5s
per_connection_buffer_limit_bytes: 32768
lb_policy: RING_HASH
circuit_breakers:
  thresholds:
  - max_connections: 1000000
    max_pending_requests: 1000000
    max_requests: 1000000
    max_retries: 1000000
typed_extension_protocol_options: <as in base>
---
'@type': type.googleapis.com/envoy.config.cluster.v3.Cluster
name: fixed/copy.test:80
type: STRICT_DNS
connect_timeout: 5s
per_connection_buffer_limit_bytes: 32768
circuit_breakers:
  thresholds:
  - max_connections: 1000000
    max_pending_requests: 1000000
    max_requests: 1000000
    max_retries: 1000000
dns_lookup_family: V4_PREFERRED
load_assignment:
  cluster_name: fixed/copy.test:80
  endpoints:
  - lb_endpoints:
    - endpoint:
        address:
          socket_address:
            address: copy.test
            port_value: 80
      load_balancing_weight: 1
typed_extension_protocol_options: <as in base>
respect_dns_ttl: true
wait_for_warm_on_init: false
---
'@type': type.googleapis.com/envoy.config.endpoint.v3.ClusterLoadAssignment
cluster_name: default/a:80/2e4d1e05410df932
endpoints:
- lb_endpoints:
  - endpoint:
      address:
        socket_address:
          address: 127.0.0.1
          port_value: 8001
    load_balancing_weight: 1
