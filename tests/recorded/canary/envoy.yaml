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
      - name: x-canary
        string_match:
          exact: always
        treat_missing_header_as_empty: true
      path_separated_prefix: /app
    route:
      cluster: default/b:80
      timeout: 0s
      idle_timeout: 60s
    metadata:
      filter_metadata:
        pygress:
          primary: default/web
    name: default/web-canary
  - match:
      headers:
      - name: x-canary
        string_match:
          exact: never
        treat_missing_header_as_empty: true
      path_separated_prefix: /app
    route:
      cluster: default/a:80
      timeout: 0s
      idle_timeout: 60s
    name: default/web
  - match:
      path_separated_prefix: /app
    route:
      weighted_clusters:
        clusters:
        - name: default/a:80
          weight: 80
        - name: default/b:80
          weight: 20
      timeout: 0s
      idle_timeout: 60s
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
---
'@type': type.googleapis.com/envoy.config.cluster.v3.Cluster
name: default/b:80
type: EDS
eds_cluster_config:
  eds_config:
    ads: {}
    initial_fetch_timeout: 120s
    resource_api_version: V3
connect_timeout: 5s
per_connection_buffer_limit_bytes: 32768
circuit_breakers:
  thresholds:
  - max_connections: 1000000
    max_pending_requests: 1000000
    max_requests: 1000000
    max_retries: 1000000
typed_extension_protocol_options: <as in base>
---
'@type': type.googleapis.com/envoy.config.endpoint.v3.ClusterLoadAssignment
cluster_name: default/b:80
endpoints:
- lb_endpoints:
  - endpoint:
      address:
        socket_address:
          address: 127.0.0.1
          port_value: 8002
    load_balancing_weight: 1
