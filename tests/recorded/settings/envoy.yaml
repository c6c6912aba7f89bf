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
      http_filters:
      - name: pygress.log
        typed_config:
          '@type': type.googleapis.com/xds.type.v3.TypedStruct
          type_url: type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua
          value:
            clear_route_cache: false
            default_source_code:
              inline_string: '<text.lua>

                <variables.lua>

                <log.lua>'
            filter_context:
              escaping: hex
              response_headers: {}
              variables:
                method.:
                - method
                - ''
                request_uri.:
                - request_uri
                - ''
            shared_vm_id: pygress.log
      - name: pygress.gzip
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.filters.http.compressor.v3.Compressor
          compressor_library:
            name: gzip
            typed_config:
              '@type': type.googleapis.com/envoy.extensions.compression.gzip.compressor.v3.Gzip
              memory_level: 5
              compression_level: BEST_SPEED
              window_bits: 12
              chunk_size: 4096
          response_direction_config:
            common_config:
              min_content_length: 256
              content_type:
              - text/html
              - text/css
              - text/javascript
              - text/plain
              - text/x-component
              - image/svg+xml
              - image/x-icon
              - font/opentype
              - application/atom+xml
              - application/javascript
              - application/x-javascript
              - application/json
              - application/rss+xml
              - application/vnd.ms-fontobject
              - application/x-font-ttf
              - application/x-web-app-manifest+json
              - application/xhtml+xml
              - application/xml
      - '<as in base: pygress.detour to envoy.filters.http.router>'
      http_protocol_options: <as in base>
      http2_protocol_options: <as in base>
      access_log:
      - name: access_log
        filter:
          metadata_filter:
            matcher:
              filter: pygress
              path:
              - key: quiet
              value:
                bool_match: false
            match_if_key_not_found: true
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.access_loggers.stream.v3.StdoutAccessLog
          log_format:
            text_format_source:
              inline_string: '%DYNAMIC_METADATA(pygress.log:method.)% %DYNAMIC_METADATA(pygress.log:request_uri.)%
                %PROTOCOL% %CEL(has(response.code) && response.code > 0 ? response.code : 499)%

                '
            formatters:
            - name: envoy.formatter.cel
              typed_config:
                '@type': type.googleapis.com/xds.type.v3.TypedStruct
                type_url: type.googleapis.com/envoy.extensions.formatter.cel.v3.Cel
                value:
                  cel_config:
                    enable_string_concat: true
                    enable_string_conversion: true
                    enable_string_functions: true
      - '<as in base: traffic>'
      generate_request_id: true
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
      original_ip_detection_extensions:
      - name: xff
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.http.original_ip_detection.xff.v3.XffConfig
          xff_trusted_cidrs:
            cidrs:
            - address_prefix: 0.0.0.0
              prefix_len: 0
            - address_prefix: '::'
              prefix_len: 0
          skip_xff_append: true
      strip_trailing_host_dot: true
      early_header_mutation_extensions:
      - name: headers
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.http.early_header_mutation.header_mutation.v3.HeaderMutation
          mutations:
          - remove_on_match:
              key_matcher:
                prefix: x-pygress-
          - <as in base>
          - remove: x-envoy-decorator-operation
          - remove: x-envoy-downstream-service-cluster
          - remove: x-envoy-downstream-service-node
          - remove: x-envoy-original-path
          - remove: x-envoy-original-host
          - remove: x-envoy-original-url
          - append:
              header:
                key: x-forwarded-port
                value: '8080'
              append_action: ADD_IF_ABSENT
          - append:
              header:
                key: x-forwarded-for
                value: '%CEL(''x-forwarded-for'' in request.headers && request.headers[''x-forwarded-for''].matches(r'',((?:\C*,){15})'')
                  ? re.extract(request.headers[''x-forwarded-for''], r''^(\C*),((?:\C*,){15})(\C*)$'', r''\2\3'')
                  : '''')%'
              append_action: OVERWRITE_IF_EXISTS_OR_ADD
          - append:
              header:
                key: x-forwarded-for
                value: '%CEL(''x-forwarded-for'' in request.headers && request.headers[''x-forwarded-for''].matches(r''(?:(\.\d+):\d+|\[([^\[\],]*)\](?::\d+)?)'')
                  ? re.extract(request.headers[''x-forwarded-for''], r''^(\C*)(?:(\.\d+):\d+|\[([^\[\],]*)\](?::\d+)?)(\C*)$'',
                  r''\1\2\3\4'') : '''')%'
              append_action: OVERWRITE_IF_EXISTS_OR_ADD
          - append:
              header:
                key: x-forwarded-for
                value: '%CEL(''x-forwarded-for'' in request.headers && request.headers[''x-forwarded-for''].matches(r''\B::[fF]{4}:(\d+\.)'')
                  ? re.extract(request.headers[''x-forwarded-for''], r''^(\C*)\B::[fF]{4}:(\d+\.)(\C*)$'', r''\1\2\3'')
                  : '''')%'
              append_action: OVERWRITE_IF_EXISTS_OR_ADD
          - append:
              header:
                key: x-forwarded-for
                value: '%CEL(''x-forwarded-for'' in request.headers && request.headers[''x-forwarded-for''].matches(r''(?:(\.\d+):\d+|\[([^\[\],]*)\](?::\d+)?)'')
                  ? re.extract(request.headers[''x-forwarded-for''], r''^(\C*)(?:(\.\d+):\d+|\[([^\[\],]*)\](?::\d+)?)(\C*)$'',
                  r''\1\2\3\4'') : '''')%'
              append_action: OVERWRITE_IF_EXISTS_OR_ADD
          - append:
              header:
                key: x-forwarded-for
                value: '%CEL(''x-forwarded-for'' in request.headers && request.headers[''x-forwarded-for''].matches(r''\B::[fF]{4}:(\d+\.)'')
                  ? re.extract(request.headers[''x-forwarded-for''], r''^(\C*)\B::[fF]{4}:(\d+\.)(\C*)$'', r''\1\2\3'')
                  : '''')%'
              append_action: OVERWRITE_IF_EXISTS_OR_ADD
          - append:
              header:
                key: x-forwarded-for
                value: '%CEL(''x-forwarded-for'' in request.headers && request.headers[''x-forwarded-for''].matches(r''(?:(\.\d+):\d+|\[([^\[\],]*)\](?::\d+)?)'')
                  ? re.extract(request.headers[''x-forwarded-for''], r''^(\C*)(?:(\.\d+):\d+|\[([^\[\],]*)\](?::\d+)?)(\C*)$'',
                  r''\1\2\3\4'') : '''')%'
              append_action: OVERWRITE_IF_EXISTS_OR_ADD
          - append:
              header:
                key: x-forwarded-for
                value: '%CEL(''x-forwarded-for'' in request.headers && request.headers[''x-forwarded-for''].matches(r''\B::[fF]{4}:(\d+\.)'')
                  ? re.extract(request.headers[''x-forwarded-for''], r''^(\C*)\B::[fF]{4}:(\d+\.)(\C*)$'', r''\1\2\3'')
                  : '''')%'
              append_action: OVERWRITE_IF_EXISTS_OR_ADD
          - append:
              header:
                key: x-forwarded-for
                value: '%CEL(''x-forwarded-for'' in request.headers && request.headers[''x-forwarded-for''].matches(r''(?:(\.\d+):\d+|\[([^\[\],]*)\](?::\d+)?)'')
                  ? re.extract(request.headers[''x-forwarded-for''], r''^(\C*)(?:(\.\d+):\d+|\[([^\[\],]*)\](?::\d+)?)(\C*)$'',
                  r''\1\2\3\4'') : '''')%'
              append_action: OVERWRITE_IF_EXISTS_OR_ADD
          - append:
              header:
                key: x-forwarded-for
                value: '%CEL(''x-forwarded-for'' in request.headers && request.headers[''x-forwarded-for''].matches(r''\B::[fF]{4}:(\d+\.)'')
                  ? re.extract(request.headers[''x-forwarded-for''], r''^(\C*)\B::[fF]{4}:(\d+\.)(\C*)$'', r''\1\2\3'')
                  : '''')%'
              append_action: OVERWRITE_IF_EXISTS_OR_ADD
      add_proxy_protocol_connection_state: false
per_connection_buffer_limit_bytes: 32768
listener_filters: <as in base>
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
      http_filters:
      - name: pygress.log
        typed_config:
          '@type': type.googleapis.com/xds.type.v3.TypedStruct
          type_url: type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua
          value:
            clear_route_cache: false
            default_source_code:
              inline_string: '<text.lua>

                <variables.lua>

                <log.lua>'
            filter_context:
              escaping: hex
              response_headers: {}
              variables:
                method.:
                - method
                - ''
                request_uri.:
                - request_uri
                - ''
            shared_vm_id: pygress.log
      - name: pygress.gzip
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.filters.http.compressor.v3.Compressor
          compressor_library:
            name: gzip
            typed_config:
              '@type': type.googleapis.com/envoy.extensions.compression.gzip.compressor.v3.Gzip
              memory_level: 5
              compression_level: BEST_SPEED
              window_bits: 12
              chunk_size: 4096
          response_direction_config:
            common_config:
              min_content_length: 256
              content_type:
              - text/html
              - text/css
              - text/javascript
              - text/plain
              - text/x-component
              - image/svg+xml
              - image/x-icon
              - font/opentype
              - application/atom+xml
              - application/javascript
              - application/x-javascript
              - application/json
              - application/rss+xml
              - application/vnd.ms-fontobject
              - application/x-font-ttf
              - application/x-web-app-manifest+json
              - application/xhtml+xml
              - application/xml
      - '<as in base: pygress.detour to envoy.filters.http.router>'
      http_protocol_options: <as in base>
      http2_protocol_options: <as in base>
      access_log:
      - name: access_log
        filter:
          metadata_filter:
            matcher:
              filter: pygress
              path:
              - key: quiet
              value:
                bool_match: false
            match_if_key_not_found: true
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.access_loggers.stream.v3.StdoutAccessLog
          log_format:
            text_format_source:
              inline_string: '%DYNAMIC_METADATA(pygress.log:method.)% %DYNAMIC_METADATA(pygress.log:request_uri.)%
                %PROTOCOL% %CEL(has(response.code) && response.code > 0 ? response.code : 499)%

                '
            formatters:
            - name: envoy.formatter.cel
              typed_config:
                '@type': type.googleapis.com/xds.type.v3.TypedStruct
                type_url: type.googleapis.com/envoy.extensions.formatter.cel.v3.Cel
                value:
                  cel_config:
                    enable_string_concat: true
                    enable_string_conversion: true
                    enable_string_functions: true
      - '<as in base: traffic>'
      generate_request_id: true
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
      original_ip_detection_extensions:
      - name: xff
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.http.original_ip_detection.xff.v3.XffConfig
          xff_trusted_cidrs:
            cidrs:
            - address_prefix: 0.0.0.0
              prefix_len: 0
            - address_prefix: '::'
              prefix_len: 0
          skip_xff_append: true
      strip_trailing_host_dot: true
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
          - remove: x-envoy-decorator-operation
          - remove: x-envoy-downstream-service-cluster
          - remove: x-envoy-downstream-service-node
          - remove: x-envoy-original-path
          - remove: x-envoy-original-host
          - remove: x-envoy-original-url
          - append:
              header:
                key: x-forwarded-port
                value: '8443'
              append_action: ADD_IF_ABSENT
          - append:
              header:
                key: x-forwarded-for
                value: '%CEL(''x-forwarded-for'' in request.headers && request.headers[''x-forwarded-for''].matches(r'',((?:\C*,){15})'')
                  ? re.extract(request.headers[''x-forwarded-for''], r''^(\C*),((?:\C*,){15})(\C*)$'', r''\2\3'')
                  : '''')%'
              append_action: OVERWRITE_IF_EXISTS_OR_ADD
          - append:
              header:
                key: x-forwarded-for
                value: '%CEL(''x-forwarded-for'' in request.headers && request.headers[''x-forwarded-for''].matches(r''(?:(\.\d+):\d+|\[([^\[\],]*)\](?::\d+)?)'')
                  ? re.extract(request.headers[''x-forwarded-for''], r''^(\C*)(?:(\.\d+):\d+|\[([^\[\],]*)\](?::\d+)?)(\C*)$'',
                  r''\1\2\3\4'') : '''')%'
              append_action: OVERWRITE_IF_EXISTS_OR_ADD
          - append:
              header:
                key: x-forwarded-for
                value: '%CEL(''x-forwarded-for'' in request.headers && request.headers[''x-forwarded-for''].matches(r''\B::[fF]{4}:(\d+\.)'')
                  ? re.extract(request.headers[''x-forwarded-for''], r''^(\C*)\B::[fF]{4}:(\d+\.)(\C*)$'', r''\1\2\3'')
                  : '''')%'
              append_action: OVERWRITE_IF_EXISTS_OR_ADD
          - append:
              header:
                key: x-forwarded-for
                value: '%CEL(''x-forwarded-for'' in request.headers && request.headers[''x-forwarded-for''].matches(r''(?:(\.\d+):\d+|\[([^\[\],]*)\](?::\d+)?)'')
                  ? re.extract(request.headers[''x-forwarded-for''], r''^(\C*)(?:(\.\d+):\d+|\[([^\[\],]*)\](?::\d+)?)(\C*)$'',
                  r''\1\2\3\4'') : '''')%'
              append_action: OVERWRITE_IF_EXISTS_OR_ADD
          - append:
              header:
                key: x-forwarded-for
                value: '%CEL(''x-forwarded-for'' in request.headers && request.headers[''x-forwarded-for''].matches(r''\B::[fF]{4}:(\d+\.)'')
                  ? re.extract(request.headers[''x-forwarded-for''], r''^(\C*)\B::[fF]{4}:(\d+\.)(\C*)$'', r''\1\2\3'')
                  : '''')%'
              append_action: OVERWRITE_IF_EXISTS_OR_ADD
          - append:
              header:
                key: x-forwarded-for
                value: '%CEL(''x-forwarded-for'' in request.headers && request.headers[''x-forwarded-for''].matches(r''(?:(\.\d+):\d+|\[([^\[\],]*)\](?::\d+)?)'')
                  ? re.extract(request.headers[''x-forwarded-for''], r''^(\C*)(?:(\.\d+):\d+|\[([^\[\],]*)\](?::\d+)?)(\C*)$'',
                  r''\1\2\3\4'') : '''')%'
              append_action: OVERWRITE_IF_EXISTS_OR_ADD
          - append:
              header:
                key: x-forwarded-for
                value: '%CEL(''x-forwarded-for'' in request.headers && request.headers[''x-forwarded-for''].matches(r''\B::[fF]{4}:(\d+\.)'')
                  ? re.extract(request.headers[''x-forwarded-for''], r''^(\C*)\B::[fF]{4}:(\d+\.)(\C*)$'', r''\1\2\3'')
                  : '''')%'
              append_action: OVERWRITE_IF_EXISTS_OR_ADD
          - append:
              header:
                key: x-forwarded-for
                value: '%CEL(''x-forwarded-for'' in request.headers && request.headers[''x-forwarded-for''].matches(r''(?:(\.\d+):\d+|\[([^\[\],]*)\](?::\d+)?)'')
                  ? re.extract(request.headers[''x-forwarded-for''], r''^(\C*)(?:(\.\d+):\d+|\[([^\[\],]*)\](?::\d+)?)(\C*)$'',
                  r''\1\2\3\4'') : '''')%'
              append_action: OVERWRITE_IF_EXISTS_OR_ADD
          - append:
              header:
                key: x-forwarded-for
                value: '%CEL(''x-forwarded-for'' in request.headers && request.headers[''x-forwarded-for''].matches(r''\B::[fF]{4}:(\d+\.)'')
                  ? re.extract(request.headers[''x-forwarded-for''], r''^(\C*)\B::[fF]{4}:(\d+\.)(\C*)$'', r''\1\2\3'')
                  : '''')%'
              append_action: OVERWRITE_IF_EXISTS_OR_ADD
      add_proxy_protocol_connection_state: false
  transport_socket:
    name: envoy.transport_sockets.tls
    typed_config:
      '@type': type.googleapis.com/envoy.extensions.transport_sockets.tls.v3.DownstreamTlsContext
      common_tls_context:
        tls_params:
          tls_minimum_protocol_version: TLSv1_3
          tls_maximum_protocol_version: TLSv1_3
          ecdh_curves:
          - X25519MLKEM768
          - X25519
          - P-256
          - P-384
          - P-521
          signature_algorithms: <as in base>
        alpn_protocols:
        - h2
        - http/1.1
        tls_certificate_sds_secret_configs:
        - '<as in base: default/>'
  name: default/
  transport_socket_connect_timeout: 60s
per_connection_buffer_limit_bytes: 32768
listener_filters: <as in base>
filter_chain_matcher:
  on_no_match:
    action:
      name: default/
      typed_config:
        '@type': type.googleapis.com/google.protobuf.StringValue
        value: default/
---
'@type': type.googleapis.com/envoy.config.listener.v3.Listener
name: tcp-5000
address:
  socket_address:
    address: 127.0.0.1
    port_value: 5000
filter_chains:
- filters:
  - name: envoy.filters.network.tcp_proxy
    typed_config:
      '@type': type.googleapis.com/envoy.extensions.filters.network.tcp_proxy.v3.TcpProxy
      stat_prefix: tcp
      cluster: default/b:80/0c36692796f52703
per_connection_buffer_limit_bytes: 32768
---
'@type': type.googleapis.com/envoy.config.route.v3.RouteConfiguration
name: hosts-0
virtual_hosts: <as in base>
response_headers_to_remove:
- server
request_headers_to_add:
- header:
    key: x-original-forwarded-for
    value: '%REQ(x-forwarded-for)%'
  append_action: OVERWRITE_IF_EXISTS_OR_ADD
- header:
    key: x-original-forwarded-host
    value: '%REQ(x-forwarded-host)%'
  append_action: OVERWRITE_IF_EXISTS_OR_ADD
- header:
    key: x-real-ip
    value: '%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%'
  append_action: OVERWRITE_IF_EXISTS_OR_ADD
- header:
    key: x-forwarded-for
    value: '%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%'
  append_action: OVERWRITE_IF_EXISTS_OR_ADD
- header:
    key: x-forwarded-host
    value: '%REQ(x-forwarded-host?:authority)%'
  append_action: OVERWRITE_IF_EXISTS_OR_ADD
- header:
    key: x-forwarded-scheme
    value: '%REQ(x-forwarded-proto)%'
  append_action: OVERWRITE_IF_EXISTS_OR_ADD
- header:
    key: x-scheme
    value: '%REQ(x-forwarded-proto)%'
  append_action: OVERWRITE_IF_EXISTS_OR_ADD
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
<more like this>: 63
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
      path_separated_prefix: /app
    route:
      cluster: default/a:80
      timeout: 0s
      idle_timeout: 60s
    metadata:
      filter_metadata:
        pygress.labels:
          ingress: web
          namespace: default
          path: /app
          port: '80'
          service: a
    name: default/web
  - '<as in base: ->'
  retry_policy: <as in base>
  request_body_buffer_limit: '1048576'
response_headers_to_remove:
- server
request_headers_to_add:
- header:
    key: x-original-forwarded-for
    value: '%REQ(x-forwarded-for)%'
  append_action: OVERWRITE_IF_EXISTS_OR_ADD
- header:
    key: x-original-forwarded-host
    value: '%REQ(x-forwarded-host)%'
  append_action: OVERWRITE_IF_EXISTS_OR_ADD
- header:
    key: x-real-ip
    value: '%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%'
  append_action: OVERWRITE_IF_EXISTS_OR_ADD
- header:
    key: x-forwarded-for
    value: '%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%'
  append_action: OVERWRITE_IF_EXISTS_OR_ADD
- header:
    key: x-forwarded-host
    value: '%REQ(x-forwarded-host?:authority)%'
  append_action: OVERWRITE_IF_EXISTS_OR_ADD
- header:
    key: x-forwarded-scheme
    value: '%REQ(x-forwarded-proto)%'
  append_action: OVERWRITE_IF_EXISTS_OR_ADD
- header:
    key: x-scheme
    value: '%REQ(x-forwarded-proto)%'
  append_action: OVERWRITE_IF_EXISTS_OR_ADD
- <as in base>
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
'@type': type.googleapis.com/envoy.config.route.v3.RouteConfiguration
name: small
virtual_hosts: <as in base>
response_headers_to_remove:
- server
request_headers_to_add:
- header:
    key: x-original-forwarded-for
    value: '%REQ(x-forwarded-for)%'
  append_action: OVERWRITE_IF_EXISTS_OR_ADD
- header:
    key: x-original-forwarded-host
    value: '%REQ(x-forwarded-host)%'
  append_action: OVERWRITE_IF_EXISTS_OR_ADD
- header:
    key: x-real-ip
    value: '%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%'
  append_action: OVERWRITE_IF_EXISTS_OR_ADD
- header:
    key: x-forwarded-for
    value: '%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%'
  append_action: OVERWRITE_IF_EXISTS_OR_ADD
- header:
    key: x-forwarded-host
    value: '%REQ(x-forwarded-host?:authority)%'
  append_action: OVERWRITE_IF_EXISTS_OR_ADD
- header:
    key: x-forwarded-scheme
    value: '%REQ(x-forwarded-proto)%'
  append_action: OVERWRITE_IF_EXISTS_OR_ADD
- header:
    key: x-scheme
    value: '%REQ(x-forwarded-proto)%'
  append_action: OVERWRITE_IF_EXISTS_OR_ADD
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
name: default/b:80/0c36692796f52703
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
---
'@type': type.googleapis.com/envoy.config.endpoint.v3.ClusterLoadAssignment
cluster_name: default/b:80/0c36692796f52703
endpoints:
- lb_endpoints:
  - endpoint:
      address:
        socket_address:
          address: 127.0.0.1
          port_value: 8002
    load_balancing_weight: 1
