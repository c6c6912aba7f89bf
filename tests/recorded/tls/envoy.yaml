# Written by `make record`.
---
'@type': type.googleapis.com/envoy.config.listener.v3.Listener
name: https
address:
  socket_address:
    address: 127.0.0.1
    port_value: 8443
filter_chains:
- filters:
  - name: pygress.https/66b31c9f73862ba6
    config_discovery:
      config_source:
        ads: {}
        initial_fetch_timeout: 120s
        resource_api_version: V3
      type_urls:
      - type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
  transport_socket:
    name: envoy.transport_sockets.tls
    typed_config:
      '@type': type.googleapis.com/envoy.extensions.transport_sockets.tls.v3.DownstreamTlsContext
      common_tls_context:
        tls_params: <as in base>
        alpn_protocols:
        - h2
        - http/1.1
        tls_certificate_sds_secret_configs:
        - name: certificate/default/tls
          sds_config:
            ads: {}
            initial_fetch_timeout: 120s
            resource_api_version: V3
        combined_validation_context:
          default_validation_context:
            trust_chain_verification: ACCEPT_UNTRUSTED
            max_verify_depth: 2
          validation_context_sds_secret_config:
            name: authority/default/tls/7b60018bcdafa8625bec22dca51841a7
            sds_config:
              ads: {}
              initial_fetch_timeout: 120s
              resource_api_version: V3
      require_client_certificate: false
      disable_stateless_session_resumption: true
      disable_stateful_session_resumption: true
  name: certificate/default/tls/0d78b66f4a00444b
  transport_socket_connect_timeout: 60s
- '<as in base: default/>'
per_connection_buffer_limit_bytes: 32768
listener_filters: <as in base>
filter_chain_matcher:
  matcher_tree:
    input:
      name: server_name
      typed_config:
        '@type': type.googleapis.com/envoy.extensions.matching.common_inputs.network.v3.ServerNameInput
    custom_match:
      name: domains
      typed_config:
        '@type': type.googleapis.com/xds.type.matcher.v3.ServerNameMatcher
        domain_matchers:
        - domains:
          - ingress.local
          on_match:
            action:
              name: certificate/default/tls/0d78b66f4a00444b
              typed_config:
                '@type': type.googleapis.com/google.protobuf.StringValue
                value: certificate/default/tls/0d78b66f4a00444b
  on_no_match:
    action:
      name: default/
      typed_config:
        '@type': type.googleapis.com/google.protobuf.StringValue
        value: default/
---
'@type': type.googleapis.com/envoy.config.route.v3.RouteConfiguration
name: hosts-62
virtual_hosts:
- '<as in base: *>'
- name: ingress.local
  domains:
  - ingress.local
  routes:
  - match:
      headers:
      - name: x-forwarded-proto
        string_match:
          exact: http
        treat_missing_header_as_empty: true
      path_separated_prefix: /app
    metadata:
      filter_metadata:
        pygress.prepare:
          variables:
            host.:
            - host
            - ''
            trimmed_request_uri.:
            - trimmed_request_uri
            - ''
    direct_response:
      status: 308
    response_headers_to_add:
    - header:
        key: location
        value: https://%DYNAMIC_METADATA(pygress:host.)%%DYNAMIC_METADATA(pygress:trimmed_request_uri.)%
      append_action: OVERWRITE_IF_EXISTS_OR_ADD
    typed_per_filter_config:
      pygress.prepare:
        '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
        config:
          '@type': type.googleapis.com/xds.type.v3.TypedStruct
    name: default/web
  - match:
      headers:
      - name: x-pygress-client-ca
        invert_match: true
        string_match:
          exact: authority/default/tls/7b60018bcdafa8625bec22dca51841a7/1
        treat_missing_header_as_empty: true
      path_separated_prefix: /app
    metadata:
      filter_metadata:
        pygress.labels:
          refusal: client-certificate
    direct_response:
      status: 421
      body:
        inline_string: 'Misdirected request

          '
    name: default/web
  - match:
      tls_context:
        presented: false
      path_separated_prefix: /app
    metadata:
      filter_metadata:
        pygress.labels:
          refusal: client-certificate
    direct_response:
      status: 400
      body:
        inline_string: 'No client certificate was sent

          '
    name: default/web
  - match:
      tls_context:
        presented: true
        validated: false
      path_separated_prefix: /app
    metadata:
      filter_metadata:
        pygress.labels:
          refusal: client-certificate
    direct_response:
      status: 400
      body:
        inline_string: 'The client certificate is not valid

          '
    name: default/web
  - match:
      path_separated_prefix: /app
    route:
      cluster: default/a:80/9faf1300cec0c05e
      timeout: 0s
      idle_timeout: 60s
    metadata:
      filter_metadata:
        pygress.prepare:
          of_host: 9a44fcb57668bb7c
    request_headers_to_add:
    - header:
        key: ssl-client-verify
        value: '%DYNAMIC_METADATA(pygress:certificate_status.)%'
      append_action: OVERWRITE_IF_EXISTS_OR_ADD
    - header:
        key: ssl-client-subject-dn
        value: '%DOWNSTREAM_PEER_SUBJECT%'
      append_action: OVERWRITE_IF_EXISTS_OR_ADD
    - header:
        key: ssl-client-issuer-dn
        value: '%DOWNSTREAM_PEER_ISSUER%'
      append_action: OVERWRITE_IF_EXISTS_OR_ADD
    request_headers_to_remove:
    - ssl-client-verify
    - ssl-client-subject-dn
    - ssl-client-issuer-dn
    - ssl-client-cert
    typed_per_filter_config:
      pygress.prepare:
        '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
        config:
          '@type': type.googleapis.com/xds.type.v3.TypedStruct
    name: default/web
  - match:
      prefix: /
      headers:
      - name: x-forwarded-proto
        string_match:
          exact: http
        treat_missing_header_as_empty: true
    metadata:
      filter_metadata:
        pygress.prepare:
          variables:
            host.:
            - host
            - ''
            trimmed_request_uri.:
            - trimmed_request_uri
            - ''
    direct_response:
      status: 308
    response_headers_to_add:
    - header:
        key: location
        value: https://%DYNAMIC_METADATA(pygress:host.)%%DYNAMIC_METADATA(pygress:trimmed_request_uri.)%
      append_action: OVERWRITE_IF_EXISTS_OR_ADD
    typed_per_filter_config:
      pygress.prepare:
        '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
        config:
          '@type': type.googleapis.com/xds.type.v3.TypedStruct
    name: default/web
  - '<as in base: ->'
  retry_policy: <as in base>
  metadata:
    filter_metadata:
      pygress.prepare:
        9a44fcb57668bb7c.variables:
          certificate_status.:
          - certificate_status
          - ''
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
name: default/a:80/9faf1300cec0c05e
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
transport_socket:
  name: envoy.transport_sockets.tls
  typed_config:
    '@type': type.googleapis.com/envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
    common_tls_context:
      tls_params:
        tls_minimum_protocol_version: TLSv1_2
        tls_maximum_protocol_version: TLSv1_3
        cipher_suites:
        - ECDHE-ECDSA-AES128-GCM-SHA256
        - ECDHE-RSA-AES128-GCM-SHA256
        - ECDHE-ECDSA-AES256-GCM-SHA384
        - ECDHE-RSA-AES256-GCM-SHA384
        - ECDHE-ECDSA-CHACHA20-POLY1305
        - ECDHE-RSA-CHACHA20-POLY1305
        - ECDHE-ECDSA-AES128-SHA
        - ECDHE-RSA-AES128-SHA
        - ECDHE-ECDSA-AES256-SHA
        - ECDHE-RSA-AES256-SHA
        - AES128-GCM-SHA256
        - AES256-GCM-SHA384
        - AES128-SHA
        - AES256-SHA
        ecdh_curves:
        - X25519
        - P-256
        - P-384
        - P-521
        signature_algorithms: <as in base>
      tls_certificate_sds_secret_configs:
      - name: certificate/default/tls
        sds_config:
          ads: {}
          initial_fetch_timeout: 120s
          resource_api_version: V3
      combined_validation_context:
        default_validation_context: {}
        validation_context_sds_secret_config:
          name: authority/default/tls
          sds_config:
            ads: {}
            initial_fetch_timeout: 120s
            resource_api_version: V3
    allow_renegotiation: true
typed_extension_protocol_options: <as in base>
---
'@type': type.googleapis.com/envoy.config.endpoint.v3.ClusterLoadAssignment
cluster_name: default/a:80/9faf1300cec0c05e
endpoints:
- lb_endpoints:
  - endpoint:
      address:
        socket_address:
          address: 127.0.0.1
          port_value: 8001
    load_balancing_weight: 1
---
'@type': type.googleapis.com/envoy.extensions.transport_sockets.tls.v3.Secret
name: authority/default/tls
validation_context:
  trusted_ca:
    inline_bytes: <PEM>
---
'@type': type.googleapis.com/envoy.extensions.transport_sockets.tls.v3.Secret
name: authority/default/tls/7b60018bcdafa8625bec22dca51841a7
validation_context:
  trusted_ca:
    inline_bytes: <PEM>
---
'@type': type.googleapis.com/envoy.extensions.transport_sockets.tls.v3.Secret
name: certificate/default/tls
tls_certificate:
  certificate_chain:
    inline_bytes: <PEM>
  private_key:
    inline_bytes: W3JlZGFjdGVkXQ==
---
'@type': type.googleapis.com/envoy.config.core.v3.TypedExtensionConfig
name: pygress.https/66b31c9f73862ba6
typed_config:
  '@type': type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
  stat_prefix: https
  http_filters:
  - '<as in base: pygress.detour to pygress.transcoder>'
  - name: pygress.removals
    typed_config:
      '@type': type.googleapis.com/envoy.extensions.filters.http.header_mutation.v3.HeaderMutation
      mutations:
        request_mutations:
        - remove: x-pygress-client-ca
        - remove: x-pygress-client-subject
        - remove: x-pygress-server
  - '<as in base: envoy.filters.http.router>'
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
  scoped_routes: <as in base>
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
      - <as in base>
      - append:
          header:
            key: x-pygress-server
            value: tls
      - append:
          header:
            key: x-pygress-client-ca
            value: authority/default/tls/7b60018bcdafa8625bec22dca51841a7/1
      - append:
          header:
            key: x-pygress-client-subject
            value: '%DOWNSTREAM_PEER_SUBJECT%'
  add_proxy_protocol_connection_state: false
