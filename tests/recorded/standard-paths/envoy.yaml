# Written by `make record`.
---
'@type': type.googleapis.com/envoy.config.listener.v3.Listener
name: http
address:
  socket_address:
    address: 127.0.0.1
    port_value: 8080
filter_chains:
- filters:
  - name: envoy.filters.network.http_connection_manager
    typed_config:
      '@type': type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
      stat_prefix: http
      rds:
        config_source:
          ads: {}
          initial_fetch_timeout: 120s
          resource_api_version: V3
        route_config_name: all
      http_filters:
      - '<as in base: pygress.prepare to envoy.filters.http.router>'
      http_protocol_options: <as in base>
      http2_protocol_options: <as in base>
      access_log: <as in base>
      use_remote_address: true
      generate_request_id: true
      skip_xff_append: true
      upgrade_configs:
      - upgrade_type: websocket
      - upgrade_type: spdy/3.1
      - upgrade_type: tcp
      - upgrade_type: derp
      - upgrade_type: tailscale-control-protocol
      stream_idle_timeout: 0s
      max_request_headers_kb: 60
      preserve_external_request_id: true
      server_header_transformation: PASS_THROUGH
      common_http_protocol_options:
        idle_timeout: 75s
        max_headers_count: 4096
        headers_with_underscores_action: DROP_HEADER
      local_reply_config: <as in base>
      request_headers_timeout: 60s
      strip_trailing_host_dot: true
      append_x_forwarded_port: true
      early_header_mutation_extensions:
      - name: headers
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.http.early_header_mutation.header_mutation.v3.HeaderMutation
          mutations:
          - remove_on_match:
              key_matcher:
                prefix: x-pygress-
          - append:
              header:
                key: x-pygress-scope
                value: '%CEL((request.url_path.matches(r''^(?:/[!$&--0-;=@-[\]_a-z~][!$&-.0-;=@-[\]_a-z~]*)*/?$'')
                  && (request.method == ''GET'' || request.method != ''TRACE'' && request.method.matches(''^[A-Z_-]+$''))
                  ? 0 : 64))%'
      add_proxy_protocol_connection_state: false
per_connection_buffer_limit_bytes: 32768
---
'@type': type.googleapis.com/envoy.config.listener.v3.Listener
name: https
address:
  socket_address:
    address: 127.0.0.1
    port_value: 8443
filter_chains:
- filters:
  - name: envoy.filters.network.http_connection_manager
    typed_config:
      '@type': type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
      stat_prefix: https
      rds:
        config_source:
          ads: {}
          initial_fetch_timeout: 120s
          resource_api_version: V3
        route_config_name: all
      http_filters:
      - '<as in base: pygress.prepare to envoy.filters.http.router>'
      http_protocol_options: <as in base>
      http2_protocol_options: <as in base>
      access_log: <as in base>
      use_remote_address: true
      generate_request_id: true
      skip_xff_append: true
      upgrade_configs:
      - upgrade_type: websocket
      - upgrade_type: spdy/3.1
      - upgrade_type: tcp
      - upgrade_type: derp
      - upgrade_type: tailscale-control-protocol
      stream_idle_timeout: 0s
      max_request_headers_kb: 60
      preserve_external_request_id: true
      server_header_transformation: PASS_THROUGH
      common_http_protocol_options:
        idle_timeout: 75s
        max_headers_count: 4096
        headers_with_underscores_action: DROP_HEADER
      local_reply_config: <as in base>
      request_headers_timeout: 60s
      strip_trailing_host_dot: true
      append_x_forwarded_port: true
      early_header_mutation_extensions:
      - name: headers
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.http.early_header_mutation.header_mutation.v3.HeaderMutation
          mutations:
          - remove_on_match:
              key_matcher:
                prefix: x-pygress-
          - append:
              header:
                key: x-pygress-scope
                value: '%CEL((request.url_path.matches(r''^(?:/[!$&--0-;=@-[\]_a-z~][!$&-.0-;=@-[\]_a-z~]*)*/?$'')
                  && (request.method == ''GET'' || request.method != ''TRACE'' && request.method.matches(''^[A-Z_-]+$''))
                  ? 0 : 64))%'
          - append:
              header:
                key: x-pygress-server
                value: tls
      add_proxy_protocol_connection_state: false
  transport_socket: <as in base>
  name: default/
  transport_socket_connect_timeout: 60s
per_connection_buffer_limit_bytes: 32768
listener_filters:
- '<as in base: envoy.filters.listener.tls_inspector>'
filter_chain_matcher:
  on_no_match:
    action:
      name: default/
      typed_config:
        '@type': type.googleapis.com/google.protobuf.StringValue
        value: default/
---
'@type': type.googleapis.com/envoy.config.route.v3.RouteConfiguration
name: all
virtual_hosts:
- name: '*'
  domains:
  - '*'
  routes:
  - match:
      prefix: /
      headers:
      - name: x-pygress-scope
        range_match:
          start: '64'
          end: '128'
    direct_response:
      status: 400
    typed_per_filter_config:
      pygress.addresses:
        '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
        config:
          '@type': type.googleapis.com/xds.type.v3.TypedStruct
      pygress.auth:
        '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
        config:
          '@type': type.googleapis.com/xds.type.v3.TypedStruct
      pygress.auth_exemption:
        '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
        config:
          '@type': type.googleapis.com/xds.type.v3.TypedStruct
      pygress.authorization:
        '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
        config:
          '@type': type.googleapis.com/xds.type.v3.TypedStruct
      pygress.bandwidth:
        '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
        config:
          '@type': type.googleapis.com/xds.type.v3.TypedStruct
      pygress.body_length:
        '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
        config:
          '@type': type.googleapis.com/xds.type.v3.TypedStruct
      pygress.captures:
        '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
        config:
          '@type': type.googleapis.com/xds.type.v3.TypedStruct
      pygress.client_limit:
        '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
        config:
          '@type': type.googleapis.com/xds.type.v3.TypedStruct
      pygress.cors:
        '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
        config:
          '@type': type.googleapis.com/xds.type.v3.TypedStruct
      pygress.finish:
        '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
        config:
          '@type': type.googleapis.com/xds.type.v3.TypedStruct
      pygress.get_body:
        '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
        disabled: true
      pygress.kept_client_limit_429:
        '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
        config:
          '@type': type.googleapis.com/xds.type.v3.TypedStruct
      pygress.kept_client_limit_503:
        '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
        config:
          '@type': type.googleapis.com/xds.type.v3.TypedStruct
      pygress.kept_shared_limit:
        '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
        config:
          '@type': type.googleapis.com/xds.type.v3.TypedStruct
      pygress.limit_exemption:
        '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
        config:
          '@type': type.googleapis.com/xds.type.v3.TypedStruct
      pygress.login:
        '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
        config:
          '@type': type.googleapis.com/xds.type.v3.TypedStruct
      pygress.prepare:
        '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
        config:
          '@type': type.googleapis.com/xds.type.v3.TypedStruct
      pygress.session:
        '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
        config:
          '@type': type.googleapis.com/xds.type.v3.TypedStruct
      pygress.shared_limit:
        '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
        config:
          '@type': type.googleapis.com/xds.type.v3.TypedStruct
      pygress.tokens:
        '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
        config:
          '@type': type.googleapis.com/xds.type.v3.TypedStruct
      pygress.transcoder:
        '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
        config:
          '@type': type.googleapis.com/xds.type.v3.TypedStruct
    name: '-'
  - '<as in base: - to ->'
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
- name: app.test
  domains:
  - app.test
  routes:
  - match:
      prefix: /
      headers:
      - name: x-pygress-scope
        range_match:
          start: '64'
          end: '128'
    direct_response:
      status: 400
    typed_per_filter_config:
      pygress.addresses:
        '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
        config:
          '@type': type.googleapis.com/xds.type.v3.TypedStruct
      pygress.auth:
        '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
        config:
          '@type': type.googleapis.com/xds.type.v3.TypedStruct
      pygress.auth_exemption:
        '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
        config:
          '@type': type.googleapis.com/xds.type.v3.TypedStruct
      pygress.authorization:
        '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
        config:
          '@type': type.googleapis.com/xds.type.v3.TypedStruct
      pygress.bandwidth:
        '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
        config:
          '@type': type.googleapis.com/xds.type.v3.TypedStruct
      pygress.body_length:
        '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
        config:
          '@type': type.googleapis.com/xds.type.v3.TypedStruct
      pygress.captures:
        '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
        config:
          '@type': type.googleapis.com/xds.type.v3.TypedStruct
      pygress.client_limit:
        '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
        config:
          '@type': type.googleapis.com/xds.type.v3.TypedStruct
      pygress.cors:
        '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
        config:
          '@type': type.googleapis.com/xds.type.v3.TypedStruct
      pygress.finish:
        '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
        config:
          '@type': type.googleapis.com/xds.type.v3.TypedStruct
      pygress.kept_client_limit_429:
        '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
        config:
          '@type': type.googleapis.com/xds.type.v3.TypedStruct
      pygress.kept_client_limit_503:
        '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
        config:
          '@type': type.googleapis.com/xds.type.v3.TypedStruct
      pygress.kept_shared_limit:
        '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
        config:
          '@type': type.googleapis.com/xds.type.v3.TypedStruct
      pygress.limit_exemption:
        '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
        config:
          '@type': type.googleapis.com/xds.type.v3.TypedStruct
      pygress.login:
        '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
        config:
          '@type': type.googleapis.com/xds.type.v3.TypedStruct
      pygress.prepare:
        '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
        config:
          '@type': type.googleapis.com/xds.type.v3.TypedStruct
      pygress.session:
        '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
        config:
          '@type': type.googleapis.com/xds.type.v3.TypedStruct
      pygress.shared_limit:
        '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
        config:
          '@type': type.googleapis.com/xds.type.v3.TypedStruct
      pygress.tokens:
        '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
        config:
          '@type': type.googleapis.com/xds.type.v3.TypedStruct
      pygress.transcoder:
        '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
        config:
          '@type': type.googleapis.com/xds.type.v3.TypedStruct
    name: '-'
  - match:
      path: /exact
      headers:
      - name: :method
        invert_match: true
        string_match:
          exact: POST
      - name: :method
        invert_match: true
        string_match:
          exact: PATCH
      - name: :method
        invert_match: true
        string_match:
          exact: LOCK
    route:
      cluster: default/b:80
      timeout: 0s
      retry_policy:
        retry_on: connect-failure,refused-stream,reset-before-request,reset,retriable-status-codes
        num_retries: 2
        retry_host_predicate:
        - '<as in base: previous_hosts>'
        host_selection_retry_max_attempts: '40'
        retriable_status_codes:
        - 503
    typed_per_filter_config:
      pygress.body:
        '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
        disabled: true
    name: default/web
  - match:
      path: /exact
    route:
      cluster: default/b:80
      timeout: 0s
      retry_policy:
        retry_on: connect-failure,refused-stream,reset-before-request
        num_retries: 2
        retry_host_predicate:
        - '<as in base: previous_hosts>'
        host_selection_retry_max_attempts: '40'
        retriable_status_codes:
        - 503
    typed_per_filter_config:
      pygress.body:
        '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
        disabled: true
    name: default/web
  - match:
      headers:
      - name: :method
        invert_match: true
        string_match:
          exact: POST
      - name: :method
        invert_match: true
        string_match:
          exact: PATCH
      - name: :method
        invert_match: true
        string_match:
          exact: LOCK
      path_separated_prefix: /app
    route:
      cluster: default/a:80
      timeout: 0s
      retry_policy:
        retry_on: connect-failure,refused-stream,reset-before-request,reset,retriable-status-codes
        num_retries: 2
        retry_host_predicate:
        - '<as in base: previous_hosts>'
        host_selection_retry_max_attempts: '40'
        retriable_status_codes:
        - 503
    typed_per_filter_config:
      pygress.body:
        '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
        disabled: true
    name: default/web
  - match:
      path_separated_prefix: /app
    route:
      cluster: default/a:80
      timeout: 0s
      retry_policy:
        retry_on: connect-failure,refused-stream,reset-before-request
        num_retries: 2
        retry_host_predicate:
        - '<as in base: previous_hosts>'
        host_selection_retry_max_attempts: '40'
        retriable_status_codes:
        - 503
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
