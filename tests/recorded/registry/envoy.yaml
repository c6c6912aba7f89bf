# Written by `make record`.
---
'@type': type.googleapis.com/envoy.config.route.v3.RouteConfiguration
name: hosts-23
virtual_hosts:
- name: '*'
  domains:
  - '*'
  routes:
  - '<as in base: - to ->'
  typed_per_filter_config: <as in base>
  metadata:
    filter_metadata:
      pygress.prepare:
        routes_trace: true
  request_body_buffer_limit: '1048576'
- name: app.test
  domains:
  - app.test
  routes:
  - match:
      path_separated_prefix: /app
    route:
      cluster: legacy.static:80
      timeout: 0s
    request_headers_to_add:
    - header:
        key: x-forwarded-for
        value: '%REQ(x-original-forwarded-for)%'
    - header:
        key: x-forwarded-for
        value: '%DOWNSTREAM_DIRECT_REMOTE_ADDRESS_WITHOUT_PORT%'
    request_headers_to_remove:
    - x-forwarded-for
    typed_per_filter_config:
      pygress.body:
        '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
        disabled: true
    name: default/web
  typed_per_filter_config:
    pygress.body:
      '@type': type.googleapis.com/envoy.extensions.common.matching.v3.ExtensionWithMatcherPerRoute
      xds_matcher:
        on_no_match:
          action:
            name: skip
            typed_config:
              '@type': type.googleapis.com/envoy.extensions.filters.common.matcher.action.v3.SkipFilter
  retry_policy:
    retry_on: connect-failure,refused-stream,reset-before-request
    num_retries: 2
    retry_host_predicate:
    - '<as in base: previous_hosts>'
    host_selection_retry_max_attempts: '40'
    retriable_status_codes:
    - 503
  metadata:
    filter_metadata:
      pygress.prepare:
        routes_trace: true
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
---
'@type': type.googleapis.com/envoy.config.route.v3.RouteConfiguration
name: small
virtual_hosts:
- name: '*'
  domains:
  - '*'
  routes: <as in base>
  typed_per_filter_config:
    pygress.get_body:
      '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
      config:
        '@type': type.googleapis.com/xds.type.v3.TypedStruct
    pygress.hsts: <as in base>
  metadata:
    filter_metadata:
      pygress.prepare:
        routes_trace: true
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
---
'@type': type.googleapis.com/envoy.config.cluster.v3.Cluster
name: legacy.static:80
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
cluster_name: legacy.static:80
endpoints:
- lb_endpoints:
  - endpoint:
      address:
        socket_address:
          address: 10.0.0.5
          port_value: 8080
    load_balancing_weight: 1
