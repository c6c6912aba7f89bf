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
      - name: pygress.detour
        config_discovery:
          config_source:
            ads: {}
            initial_fetch_timeout: 120s
            resource_api_version: V3
          type_urls:
          - type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua
        disabled: true
      - name: pygress.prepare
        config_discovery:
          config_source:
            ads: {}
            initial_fetch_timeout: 120s
            resource_api_version: V3
          type_urls:
          - type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua
        disabled: true
      - name: pygress.cors
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.filters.http.cors.v3.Cors
        disabled: true
      - name: pygress.captures
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.filters.http.header_to_metadata.v3.Config
        disabled: true
      - name: pygress.get_body
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.filters.http.buffer.v3.Buffer
          max_request_bytes: 1048576
        disabled: true
      - name: pygress.body
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.common.matching.v3.ExtensionWithMatcher
          extension_config:
            name: composite
            typed_config:
              '@type': type.googleapis.com/envoy.extensions.filters.http.composite.v3.Composite
          xds_matcher:
            matcher_list:
              matchers:
              - predicate:
                  and_matcher:
                    predicate:
                    - single_predicate:
                        input:
                          name: upgrade
                          typed_config:
                            '@type': type.googleapis.com/envoy.type.matcher.v3.HttpRequestHeaderMatchInput
                            header_name: upgrade
                        value_match:
                          safe_regex:
                            google_re2: {}
                            regex: .+
                    - not_matcher:
                        or_matcher:
                          predicate:
                          - single_predicate:
                              input:
                                name: content-length
                                typed_config:
                                  '@type': type.googleapis.com/envoy.type.matcher.v3.HttpRequestHeaderMatchInput
                                  header_name: content-length
                              value_match:
                                safe_regex:
                                  google_re2: {}
                                  regex: 0*(?:[1-9].{1,}|[1-9].{0})
                          - single_predicate:
                              input:
                                name: transfer-encoding
                                typed_config:
                                  '@type': type.googleapis.com/envoy.type.matcher.v3.HttpRequestHeaderMatchInput
                                  header_name: transfer-encoding
                              value_match:
                                safe_regex:
                                  google_re2: {}
                                  regex: .+
                on_match:
                  action:
                    name: skip
                    typed_config:
                      '@type': type.googleapis.com/envoy.extensions.filters.common.matcher.action.v3.SkipFilter
              - predicate:
                  not_matcher:
                    single_predicate:
                      input:
                        name: :method
                        typed_config:
                          '@type': type.googleapis.com/envoy.type.matcher.v3.HttpRequestHeaderMatchInput
                          header_name: :method
                      value_match:
                        prefix: P
                on_match:
                  action:
                    name: run
                    typed_config:
                      '@type': type.googleapis.com/envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
                      typed_config:
                        name: buffer
                        typed_config:
                          '@type': type.googleapis.com/envoy.extensions.filters.http.buffer.v3.Buffer
                          max_request_bytes: 1048576
              - predicate:
                  single_predicate:
                    input:
                      name: content-length
                      typed_config:
                        '@type': type.googleapis.com/envoy.type.matcher.v3.HttpRequestHeaderMatchInput
                        header_name: content-length
                    value_match:
                      safe_regex:
                        google_re2: {}
                        regex: 0*(?:[1-9].{7,}|[2-9].{6}|1[1-9].{5}|10[5-9].{4}|104[9-9].{3}|1048[6-9].{2}|10485[8-9].{1}|104857[7-9].{0})
                on_match:
                  action:
                    name: run
                    typed_config:
                      '@type': type.googleapis.com/envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
                      filter_chain:
                        typed_config:
                        - name: oversize_unpad
                          typed_config:
                            '@type': type.googleapis.com/xds.type.v3.TypedStruct
                            type_url: type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua
                            value:
                              clear_route_cache: false
                              default_source_code:
                                inline_string: <oversize_unpad.lua>
                              filter_context: {}
                              shared_vm_id: oversize_unpad
                        - name: trickle
                          typed_config:
                            '@type': type.googleapis.com/envoy.extensions.filters.http.fault.v3.HTTPFault
                            response_rate_limit:
                              fixed_limit:
                                limit_kbps: '1'
                              percentage:
                                numerator: 100
                        - name: oversize_refuse
                          typed_config:
                            '@type': type.googleapis.com/xds.type.v3.TypedStruct
                            type_url: type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua
                            value:
                              clear_route_cache: false
                              default_source_code:
                                inline_string: <oversize_refuse.lua>
                              filter_context: {}
                              shared_vm_id: oversize_refuse
              - predicate:
                  single_predicate:
                    input:
                      name: content-length
                      typed_config:
                        '@type': type.googleapis.com/envoy.type.matcher.v3.HttpRequestHeaderMatchInput
                        header_name: content-length
                    value_match:
                      safe_regex:
                        google_re2: {}
                        regex: 0*(?:[1-9].{6,})
                on_match:
                  action:
                    name: run
                    typed_config:
                      '@type': type.googleapis.com/envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
                      typed_config:
                        name: limit
                        typed_config:
                          '@type': type.googleapis.com/xds.type.v3.TypedStruct
                          type_url: type.googleapis.com/envoy.extensions.filters.http.body_size_limit.v3.BodySizeLimit
                          value:
                            max_request_bytes: '1048576'
              - predicate:
                  single_predicate:
                    input:
                      name: content-length
                      typed_config:
                        '@type': type.googleapis.com/envoy.type.matcher.v3.HttpRequestHeaderMatchInput
                        header_name: content-length
                    value_match:
                      safe_regex:
                        google_re2: {}
                        regex: .+
                on_match:
                  action:
                    name: run
                    typed_config:
                      '@type': type.googleapis.com/envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
                      typed_config:
                        name: buffer
                        typed_config:
                          '@type': type.googleapis.com/envoy.extensions.filters.http.buffer.v3.Buffer
                          max_request_bytes: 1048576
            on_no_match:
              action:
                name: run
                typed_config:
                  '@type': type.googleapis.com/envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
                  filter_chain:
                    typed_config:
                    - name: oversize_drain
                      typed_config:
                        '@type': type.googleapis.com/xds.type.v3.TypedStruct
                        type_url: type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua
                        value:
                          clear_route_cache: false
                          default_source_code:
                            inline_string: <oversize_drain.lua>
                          filter_context:
                            limit: 1048576.0
                          shared_vm_id: oversize_drain
                    - name: limit
                      typed_config:
                        '@type': type.googleapis.com/xds.type.v3.TypedStruct
                        type_url: type.googleapis.com/envoy.extensions.filters.http.body_size_limit.v3.BodySizeLimit
                        value:
                          max_request_bytes: '1048576'
                    - name: buffer
                      typed_config:
                        '@type': type.googleapis.com/envoy.extensions.filters.http.buffer.v3.Buffer
                        max_request_bytes: 1048576
      - name: pygress.body_length
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.filters.http.header_mutation.v3.HeaderMutation
        disabled: true
      - name: pygress.limit_exemption
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBAC
        disabled: true
      - name: pygress.client_limit
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit
          stat_prefix: client_limit
        disabled: true
      - name: pygress.kept_client_limit_429
        config_discovery:
          config_source:
            ads: {}
            initial_fetch_timeout: 120s
            resource_api_version: V3
          type_urls:
          - type.googleapis.com/envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit
        disabled: true
      - name: pygress.kept_client_limit_503
        config_discovery:
          config_source:
            ads: {}
            initial_fetch_timeout: 120s
            resource_api_version: V3
          type_urls:
          - type.googleapis.com/envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit
        disabled: true
      - name: pygress.shared_limit
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit
          stat_prefix: shared_limit
        disabled: true
      - name: pygress.kept_shared_limit
        config_discovery:
          config_source:
            ads: {}
            initial_fetch_timeout: 120s
            resource_api_version: V3
          type_urls:
          - type.googleapis.com/envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit
        disabled: true
      - name: pygress.addresses
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBAC
        disabled: true
      - name: pygress.auth_exemption
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBAC
        disabled: true
      - name: pygress.login
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.common.matching.v3.ExtensionWithMatcher
          extension_config:
            name: composite
            typed_config:
              '@type': type.googleapis.com/envoy.extensions.filters.http.composite.v3.Composite
          xds_matcher:
            on_no_match:
              action:
                name: skip
                typed_config:
                  '@type': type.googleapis.com/envoy.extensions.filters.common.matcher.action.v3.SkipFilter
        disabled: true
      - name: pygress.tokens
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.common.matching.v3.ExtensionWithMatcher
          extension_config:
            name: composite
            typed_config:
              '@type': type.googleapis.com/envoy.extensions.filters.http.composite.v3.Composite
          xds_matcher:
            on_no_match:
              action:
                name: skip
                typed_config:
                  '@type': type.googleapis.com/envoy.extensions.filters.common.matcher.action.v3.SkipFilter
        disabled: true
      - name: pygress.auth
        config_discovery:
          config_source:
            ads: {}
            initial_fetch_timeout: 120s
            resource_api_version: V3
          type_urls:
          - type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua
        disabled: true
      - name: pygress.authorization
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.common.matching.v3.ExtensionWithMatcher
          extension_config:
            name: composite
            typed_config:
              '@type': type.googleapis.com/envoy.extensions.filters.http.composite.v3.Composite
          xds_matcher:
            on_no_match:
              action:
                name: skip
                typed_config:
                  '@type': type.googleapis.com/envoy.extensions.filters.common.matcher.action.v3.SkipFilter
        disabled: true
      - name: pygress.session
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.filters.http.stateful_session.v3.StatefulSession
        disabled: true
      - name: pygress.bandwidth
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.filters.http.bandwidth_limit.v3.BandwidthLimit
          stat_prefix: bandwidth
          limit_kbps: '1'
        disabled: true
      - name: pygress.finish
        config_discovery:
          config_source:
            ads: {}
            initial_fetch_timeout: 120s
            resource_api_version: V3
          type_urls:
          - type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua
        disabled: true
      - name: pygress.transcoder
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.filters.http.grpc_json_transcoder.v3.GrpcJsonTranscoder
          proto_descriptor_bin: ''
        disabled: true
      - name: envoy.filters.http.router
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.filters.http.router.v3.Router
          dynamic_stats: true
          suppress_envoy_headers: true
      http_protocol_options:
        accept_http_10: true
        default_host_for_http_10: _
        header_key_format:
          stateful_formatter:
            name: preserve_case
            typed_config:
              '@type': type.googleapis.com/envoy.extensions.http.header_formatters.preserve_case.v3.PreserveCaseFormatterConfig
              forward_reason_phrase: true
        allow_custom_methods: true
        ignore_http_11_upgrade:
        - prefix: TLS/
      http2_protocol_options:
        max_concurrent_streams: 128
        initial_stream_window_size: 65536
        initial_connection_window_size: 1048576
        override_stream_error_on_invalid_http_message: true
      access_log:
      - name: access_log
        filter:
          and_filter:
            filters:
            - status_code_filter:
                comparison:
                  op: LE
                  value:
                    default_value: 299
                    runtime_key: '-'
            - metadata_filter:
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
            json_format:
              backend: '%UPSTREAM_CLUSTER%'
              bytes_in: '%BYTES_RECEIVED%'
              bytes_out: '%BYTES_SENT%'
              client: '%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%'
              detail: '%RESPONSE_CODE_DETAILS%'
              duration_ms: '%DURATION%'
              endpoint: '%UPSTREAM_HOST%'
              flags: '%RESPONSE_FLAGS%'
              host: '%REQ(x-forwarded-host?:authority)%'
              ingress: '%ROUTE_NAME%'
              method: '%REQ(:method)%'
              path: '%REQ(:path)%'
              protocol: '%PROTOCOL%'
              request_id: '%REQ(x-request-id)%'
              status: '%RESPONSE_CODE%'
              time: '%START_TIME%'
              user_agent: '%REQ(user-agent)%'
      - name: access_log
        filter:
          and_filter:
            filters:
            - status_code_filter:
                comparison:
                  op: GE
                  value:
                    default_value: 300
                    runtime_key: '-'
            - metadata_filter:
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
            json_format:
              backend: '%UPSTREAM_CLUSTER%'
              bytes_in: '%BYTES_RECEIVED%'
              bytes_out: '%BYTES_SENT%'
              client: '%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%'
              detail: '%RESPONSE_CODE_DETAILS%'
              duration_ms: '%DURATION%'
              endpoint: '%UPSTREAM_HOST%'
              flags: '%RESPONSE_FLAGS%'
              host: '%REQ(x-forwarded-host?:authority)%'
              ingress: '%ROUTE_NAME%'
              method: '%REQ(:method)%'
              path: '%REQ(:path)%'
              protocol: '%PROTOCOL%'
              refusal: '%CEL(''pygress'' in metadata.filter_metadata && ''refusal'' in metadata.filter_metadata[''pygress'']
                ? metadata.filter_metadata[''pygress''][''refusal''] : response.code_details.startsWith(''rbac_access_denied'')
                ? ''address-list'' : response.code_details.startsWith(''oauth.missing_credentials'') ? ''login''
                : response.code_details.startsWith(''local_rate_limited'') ? ''rate-limit'' : response.code_details.startsWith(''request_payload_too_large'')
                ? ''body-size'' : response.code_details.startsWith(''body_size_limit'') ? ''body-size'' : xds.route_metadata.filter_metadata[''pygress.labels''][''refusal''])%'
              request_id: '%REQ(x-request-id)%'
              status: '%RESPONSE_CODE%'
              time: '%START_TIME%'
              user_agent: '%REQ(user-agent)%'
      - name: traffic
        typed_config:
          '@type': type.googleapis.com/xds.type.v3.TypedStruct
          type_url: type.googleapis.com/envoy.extensions.access_loggers.stats.v3.Config
          value:
            histograms:
            - stat:
                name: requests
                tags:
                - name: series
                  value_format: "%RESPONSE_CODE%\t%ROUTE_NAME%\t%METADATA(ROUTE:pygress.labels:source)%\t%UPSTREAM_CLUSTER%"
              unit: Milliseconds
              value_format: '%DURATION%'
            stats_scope:
              max_histograms: 50000.0
              prefix: traffic
              sharing_name: traffic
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
      scoped_routes:
        name: hosts
        scope_key_builder:
          fragments:
          - header_value_extractor:
              name: x-pygress-scope
              index: 0
        rds_config_source:
          ads: {}
          initial_fetch_timeout: 120s
          resource_api_version: V3
        scoped_rds:
          scoped_rds_config_source:
            ads: {}
            initial_fetch_timeout: 120s
            resource_api_version: V3
      preserve_external_request_id: true
      server_header_transformation: PASS_THROUGH
      common_http_protocol_options:
        idle_timeout: 75s
        max_headers_count: 4096
        headers_with_underscores_action: DROP_HEADER
      local_reply_config:
        mappers:
        - filter:
            and_filter:
              filters:
              - response_flag_filter:
                  flags:
                  - UF
                  - UC
                  - UR
              - status_code_filter:
                  comparison:
                    value:
                      default_value: 503
                      runtime_key: '-'
          status_code: 502
          body:
            inline_string: 'Bad gateway

              '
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
                value: '%COALESCE({"operators": [{"command": "FILTER_STATE", "param": "pygress.scope:PLAIN"}, {"command":
                  "CEL", "param": "(request.url_path.matches(r''^(?:/[!$&--0-;=@-[\\]_a-z~][!$&-.0-;=@-[\\]_a-z~]*\u0029*/?$''\u0029
                  && (request.method == ''GET'' || request.method != ''TRACE'' && request.method.matches(''^[A-Z_-]+$''\u0029\u0029
                  ? 0 : 64\u0029 + (request.host.matches(''^[^:abcfhjklopqrtvz12356789ABCFHJKLOPQRTVZ]*(?:[abcfhjklopqrtvz12356789ABCFHJKLOPQRTVZ][^:abcfhjklopqrtvz12356789ABCFHJKLOPQRTVZ]*[abcfhjklopqrtvz12356789ABCFHJKLOPQRTVZ][^:abcfhjklopqrtvz12356789ABCFHJKLOPQRTVZ]*\u0029*(?::.*\u0029?$''\u0029
                  ? (request.host.matches(''^[^:acefgjkmnpqstuxyz0456789ACEFGJKMNPQSTUXYZ]*(?:[acefgjkmnpqstuxyz0456789ACEFGJKMNPQSTUXYZ][^:acefgjkmnpqstuxyz0456789ACEFGJKMNPQSTUXYZ]*[acefgjkmnpqstuxyz0456789ACEFGJKMNPQSTUXYZ][^:acefgjkmnpqstuxyz0456789ACEFGJKMNPQSTUXYZ]*\u0029*(?::.*\u0029?$''\u0029
                  ? 0 : 2\u0029 : (request.host.matches(''^[^:acefgjkmnpqstuxyz0456789ACEFGJKMNPQSTUXYZ]*(?:[acefgjkmnpqstuxyz0456789ACEFGJKMNPQSTUXYZ][^:acefgjkmnpqstuxyz0456789ACEFGJKMNPQSTUXYZ]*[acefgjkmnpqstuxyz0456789ACEFGJKMNPQSTUXYZ][^:acefgjkmnpqstuxyz0456789ACEFGJKMNPQSTUXYZ]*\u0029*(?::.*\u0029?$''\u0029
                  ? 1 : 3\u0029\u0029 + (request.host.matches(''^[^:abhjkoruvwxyz0129ABHJKORUVWXYZ]*(?:[abhjkoruvwxyz0129ABHJKORUVWXYZ][^:abhjkoruvwxyz0129ABHJKORUVWXYZ]*[abhjkoruvwxyz0129ABHJKORUVWXYZ][^:abhjkoruvwxyz0129ABHJKORUVWXYZ]*\u0029*(?::.*\u0029?$''\u0029
                  ? (request.host.matches(''^[^:bcdghilmnotuwxy023789BCDGHILMNOTUWXY]*(?:[bcdghilmnotuwxy023789BCDGHILMNOTUWXY][^:bcdghilmnotuwxy023789BCDGHILMNOTUWXY]*[bcdghilmnotuwxy023789BCDGHILMNOTUWXY][^:bcdghilmnotuwxy023789BCDGHILMNOTUWXY]*\u0029*(?::.*\u0029?$''\u0029
                  ? 0 : 8\u0029 : (request.host.matches(''^[^:bcdghilmnotuwxy023789BCDGHILMNOTUWXY]*(?:[bcdghilmnotuwxy023789BCDGHILMNOTUWXY][^:bcdghilmnotuwxy023789BCDGHILMNOTUWXY]*[bcdghilmnotuwxy023789BCDGHILMNOTUWXY][^:bcdghilmnotuwxy023789BCDGHILMNOTUWXY]*\u0029*(?::.*\u0029?$''\u0029
                  ? 4 : 12\u0029\u0029 + (request.host.matches(''^[^:efijklntuvx0479EFIJKLNTUVX]*(?:[efijklntuvx0479EFIJKLNTUVX][^:efijklntuvx0479EFIJKLNTUVX]*[efijklntuvx0479EFIJKLNTUVX][^:efijklntuvx0479EFIJKLNTUVX]*\u0029*(?::.*\u0029?$''\u0029
                  ? (request.host.matches(''^[^:bcdgijmnoqtuvxz02489BCDGIJMNOQTUVXZ]*(?:[bcdgijmnoqtuvxz02489BCDGIJMNOQTUVXZ][^:bcdgijmnoqtuvxz02489BCDGIJMNOQTUVXZ]*[bcdgijmnoqtuvxz02489BCDGIJMNOQTUVXZ][^:bcdgijmnoqtuvxz02489BCDGIJMNOQTUVXZ]*\u0029*(?::.*\u0029?$''\u0029
                  ? 0 : 32\u0029 : (request.host.matches(''^[^:bcdgijmnoqtuvxz02489BCDGIJMNOQTUVXZ]*(?:[bcdgijmnoqtuvxz02489BCDGIJMNOQTUVXZ][^:bcdgijmnoqtuvxz02489BCDGIJMNOQTUVXZ]*[bcdgijmnoqtuvxz02489BCDGIJMNOQTUVXZ][^:bcdgijmnoqtuvxz02489BCDGIJMNOQTUVXZ]*\u0029*(?::.*\u0029?$''\u0029
                  ? 16 : 48\u0029\u0029"}]})%'
      add_proxy_protocol_connection_state: false
per_connection_buffer_limit_bytes: 32768
listener_filters:
- name: pygress.layout/
  config_discovery:
    config_source:
      ads: {}
      initial_fetch_timeout: 120s
      resource_api_version: V3
    type_urls:
    - type.googleapis.com/envoy.extensions.filters.listener.set_filter_state.v3.Config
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
      - name: pygress.detour
        config_discovery:
          config_source:
            ads: {}
            initial_fetch_timeout: 120s
            resource_api_version: V3
          type_urls:
          - type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua
        disabled: true
      - name: pygress.prepare
        config_discovery:
          config_source:
            ads: {}
            initial_fetch_timeout: 120s
            resource_api_version: V3
          type_urls:
          - type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua
        disabled: true
      - name: pygress.cors
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.filters.http.cors.v3.Cors
        disabled: true
      - name: pygress.hsts
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.filters.http.header_mutation.v3.HeaderMutation
          mutations:
            request_mutations:
            - remove: x-pygress-server
          most_specific_header_mutations_wins: true
      - name: pygress.captures
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.filters.http.header_to_metadata.v3.Config
        disabled: true
      - name: pygress.get_body
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.filters.http.buffer.v3.Buffer
          max_request_bytes: 1048576
        disabled: true
      - name: pygress.body
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.common.matching.v3.ExtensionWithMatcher
          extension_config:
            name: composite
            typed_config:
              '@type': type.googleapis.com/envoy.extensions.filters.http.composite.v3.Composite
          xds_matcher:
            matcher_list:
              matchers:
              - predicate:
                  and_matcher:
                    predicate:
                    - single_predicate:
                        input:
                          name: upgrade
                          typed_config:
                            '@type': type.googleapis.com/envoy.type.matcher.v3.HttpRequestHeaderMatchInput
                            header_name: upgrade
                        value_match:
                          safe_regex:
                            google_re2: {}
                            regex: .+
                    - not_matcher:
                        or_matcher:
                          predicate:
                          - single_predicate:
                              input:
                                name: content-length
                                typed_config:
                                  '@type': type.googleapis.com/envoy.type.matcher.v3.HttpRequestHeaderMatchInput
                                  header_name: content-length
                              value_match:
                                safe_regex:
                                  google_re2: {}
                                  regex: 0*(?:[1-9].{1,}|[1-9].{0})
                          - single_predicate:
                              input:
                                name: transfer-encoding
                                typed_config:
                                  '@type': type.googleapis.com/envoy.type.matcher.v3.HttpRequestHeaderMatchInput
                                  header_name: transfer-encoding
                              value_match:
                                safe_regex:
                                  google_re2: {}
                                  regex: .+
                on_match:
                  action:
                    name: skip
                    typed_config:
                      '@type': type.googleapis.com/envoy.extensions.filters.common.matcher.action.v3.SkipFilter
              - predicate:
                  not_matcher:
                    single_predicate:
                      input:
                        name: :method
                        typed_config:
                          '@type': type.googleapis.com/envoy.type.matcher.v3.HttpRequestHeaderMatchInput
                          header_name: :method
                      value_match:
                        prefix: P
                on_match:
                  action:
                    name: run
                    typed_config:
                      '@type': type.googleapis.com/envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
                      typed_config:
                        name: buffer
                        typed_config:
                          '@type': type.googleapis.com/envoy.extensions.filters.http.buffer.v3.Buffer
                          max_request_bytes: 1048576
              - predicate:
                  single_predicate:
                    input:
                      name: content-length
                      typed_config:
                        '@type': type.googleapis.com/envoy.type.matcher.v3.HttpRequestHeaderMatchInput
                        header_name: content-length
                    value_match:
                      safe_regex:
                        google_re2: {}
                        regex: 0*(?:[1-9].{7,}|[2-9].{6}|1[1-9].{5}|10[5-9].{4}|104[9-9].{3}|1048[6-9].{2}|10485[8-9].{1}|104857[7-9].{0})
                on_match:
                  action:
                    name: run
                    typed_config:
                      '@type': type.googleapis.com/envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
                      filter_chain:
                        typed_config:
                        - name: oversize_unpad
                          typed_config:
                            '@type': type.googleapis.com/xds.type.v3.TypedStruct
                            type_url: type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua
                            value:
                              clear_route_cache: false
                              default_source_code:
                                inline_string: <oversize_unpad.lua>
                              filter_context: {}
                              shared_vm_id: oversize_unpad
                        - name: trickle
                          typed_config:
                            '@type': type.googleapis.com/envoy.extensions.filters.http.fault.v3.HTTPFault
                            response_rate_limit:
                              fixed_limit:
                                limit_kbps: '1'
                              percentage:
                                numerator: 100
                        - name: oversize_refuse
                          typed_config:
                            '@type': type.googleapis.com/xds.type.v3.TypedStruct
                            type_url: type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua
                            value:
                              clear_route_cache: false
                              default_source_code:
                                inline_string: <oversize_refuse.lua>
                              filter_context: {}
                              shared_vm_id: oversize_refuse
              - predicate:
                  single_predicate:
                    input:
                      name: content-length
                      typed_config:
                        '@type': type.googleapis.com/envoy.type.matcher.v3.HttpRequestHeaderMatchInput
                        header_name: content-length
                    value_match:
                      safe_regex:
                        google_re2: {}
                        regex: 0*(?:[1-9].{6,})
                on_match:
                  action:
                    name: run
                    typed_config:
                      '@type': type.googleapis.com/envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
                      typed_config:
                        name: limit
                        typed_config:
                          '@type': type.googleapis.com/xds.type.v3.TypedStruct
                          type_url: type.googleapis.com/envoy.extensions.filters.http.body_size_limit.v3.BodySizeLimit
                          value:
                            max_request_bytes: '1048576'
              - predicate:
                  single_predicate:
                    input:
                      name: content-length
                      typed_config:
                        '@type': type.googleapis.com/envoy.type.matcher.v3.HttpRequestHeaderMatchInput
                        header_name: content-length
                    value_match:
                      safe_regex:
                        google_re2: {}
                        regex: .+
                on_match:
                  action:
                    name: run
                    typed_config:
                      '@type': type.googleapis.com/envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
                      typed_config:
                        name: buffer
                        typed_config:
                          '@type': type.googleapis.com/envoy.extensions.filters.http.buffer.v3.Buffer
                          max_request_bytes: 1048576
            on_no_match:
              action:
                name: run
                typed_config:
                  '@type': type.googleapis.com/envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
                  filter_chain:
                    typed_config:
                    - name: oversize_drain
                      typed_config:
                        '@type': type.googleapis.com/xds.type.v3.TypedStruct
                        type_url: type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua
                        value:
                          clear_route_cache: false
                          default_source_code:
                            inline_string: <oversize_drain.lua>
                          filter_context:
                            limit: 1048576.0
                          shared_vm_id: oversize_drain
                    - name: limit
                      typed_config:
                        '@type': type.googleapis.com/xds.type.v3.TypedStruct
                        type_url: type.googleapis.com/envoy.extensions.filters.http.body_size_limit.v3.BodySizeLimit
                        value:
                          max_request_bytes: '1048576'
                    - name: buffer
                      typed_config:
                        '@type': type.googleapis.com/envoy.extensions.filters.http.buffer.v3.Buffer
                        max_request_bytes: 1048576
      - name: pygress.body_length
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.filters.http.header_mutation.v3.HeaderMutation
        disabled: true
      - name: pygress.limit_exemption
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBAC
        disabled: true
      - name: pygress.client_limit
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit
          stat_prefix: client_limit
        disabled: true
      - name: pygress.kept_client_limit_429
        config_discovery:
          config_source:
            ads: {}
            initial_fetch_timeout: 120s
            resource_api_version: V3
          type_urls:
          - type.googleapis.com/envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit
        disabled: true
      - name: pygress.kept_client_limit_503
        config_discovery:
          config_source:
            ads: {}
            initial_fetch_timeout: 120s
            resource_api_version: V3
          type_urls:
          - type.googleapis.com/envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit
        disabled: true
      - name: pygress.shared_limit
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit
          stat_prefix: shared_limit
        disabled: true
      - name: pygress.kept_shared_limit
        config_discovery:
          config_source:
            ads: {}
            initial_fetch_timeout: 120s
            resource_api_version: V3
          type_urls:
          - type.googleapis.com/envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit
        disabled: true
      - name: pygress.addresses
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBAC
        disabled: true
      - name: pygress.auth_exemption
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBAC
        disabled: true
      - name: pygress.login
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.common.matching.v3.ExtensionWithMatcher
          extension_config:
            name: composite
            typed_config:
              '@type': type.googleapis.com/envoy.extensions.filters.http.composite.v3.Composite
          xds_matcher:
            on_no_match:
              action:
                name: skip
                typed_config:
                  '@type': type.googleapis.com/envoy.extensions.filters.common.matcher.action.v3.SkipFilter
        disabled: true
      - name: pygress.tokens
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.common.matching.v3.ExtensionWithMatcher
          extension_config:
            name: composite
            typed_config:
              '@type': type.googleapis.com/envoy.extensions.filters.http.composite.v3.Composite
          xds_matcher:
            on_no_match:
              action:
                name: skip
                typed_config:
                  '@type': type.googleapis.com/envoy.extensions.filters.common.matcher.action.v3.SkipFilter
        disabled: true
      - name: pygress.auth
        config_discovery:
          config_source:
            ads: {}
            initial_fetch_timeout: 120s
            resource_api_version: V3
          type_urls:
          - type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua
        disabled: true
      - name: pygress.authorization
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.common.matching.v3.ExtensionWithMatcher
          extension_config:
            name: composite
            typed_config:
              '@type': type.googleapis.com/envoy.extensions.filters.http.composite.v3.Composite
          xds_matcher:
            on_no_match:
              action:
                name: skip
                typed_config:
                  '@type': type.googleapis.com/envoy.extensions.filters.common.matcher.action.v3.SkipFilter
        disabled: true
      - name: pygress.session
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.filters.http.stateful_session.v3.StatefulSession
        disabled: true
      - name: pygress.bandwidth
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.filters.http.bandwidth_limit.v3.BandwidthLimit
          stat_prefix: bandwidth
          limit_kbps: '1'
        disabled: true
      - name: pygress.finish
        config_discovery:
          config_source:
            ads: {}
            initial_fetch_timeout: 120s
            resource_api_version: V3
          type_urls:
          - type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua
        disabled: true
      - name: pygress.transcoder
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.filters.http.grpc_json_transcoder.v3.GrpcJsonTranscoder
          proto_descriptor_bin: ''
        disabled: true
      - name: envoy.filters.http.router
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.filters.http.router.v3.Router
          dynamic_stats: true
          suppress_envoy_headers: true
      http_protocol_options:
        accept_http_10: true
        default_host_for_http_10: _
        header_key_format:
          stateful_formatter:
            name: preserve_case
            typed_config:
              '@type': type.googleapis.com/envoy.extensions.http.header_formatters.preserve_case.v3.PreserveCaseFormatterConfig
              forward_reason_phrase: true
        allow_custom_methods: true
        ignore_http_11_upgrade:
        - prefix: TLS/
      http2_protocol_options:
        max_concurrent_streams: 128
        initial_stream_window_size: 65536
        initial_connection_window_size: 1048576
        override_stream_error_on_invalid_http_message: true
      access_log:
      - name: access_log
        filter:
          and_filter:
            filters:
            - status_code_filter:
                comparison:
                  op: LE
                  value:
                    default_value: 299
                    runtime_key: '-'
            - metadata_filter:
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
            json_format:
              backend: '%UPSTREAM_CLUSTER%'
              bytes_in: '%BYTES_RECEIVED%'
              bytes_out: '%BYTES_SENT%'
              client: '%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%'
              detail: '%RESPONSE_CODE_DETAILS%'
              duration_ms: '%DURATION%'
              endpoint: '%UPSTREAM_HOST%'
              flags: '%RESPONSE_FLAGS%'
              host: '%REQ(x-forwarded-host?:authority)%'
              ingress: '%ROUTE_NAME%'
              method: '%REQ(:method)%'
              path: '%REQ(:path)%'
              protocol: '%PROTOCOL%'
              request_id: '%REQ(x-request-id)%'
              status: '%RESPONSE_CODE%'
              time: '%START_TIME%'
              user_agent: '%REQ(user-agent)%'
      - name: access_log
        filter:
          and_filter:
            filters:
            - status_code_filter:
                comparison:
                  op: GE
                  value:
                    default_value: 300
                    runtime_key: '-'
            - metadata_filter:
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
            json_format:
              backend: '%UPSTREAM_CLUSTER%'
              bytes_in: '%BYTES_RECEIVED%'
              bytes_out: '%BYTES_SENT%'
              client: '%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%'
              detail: '%RESPONSE_CODE_DETAILS%'
              duration_ms: '%DURATION%'
              endpoint: '%UPSTREAM_HOST%'
              flags: '%RESPONSE_FLAGS%'
              host: '%REQ(x-forwarded-host?:authority)%'
              ingress: '%ROUTE_NAME%'
              method: '%REQ(:method)%'
              path: '%REQ(:path)%'
              protocol: '%PROTOCOL%'
              refusal: '%CEL(''pygress'' in metadata.filter_metadata && ''refusal'' in metadata.filter_metadata[''pygress'']
                ? metadata.filter_metadata[''pygress''][''refusal''] : response.code_details.startsWith(''rbac_access_denied'')
                ? ''address-list'' : response.code_details.startsWith(''oauth.missing_credentials'') ? ''login''
                : response.code_details.startsWith(''local_rate_limited'') ? ''rate-limit'' : response.code_details.startsWith(''request_payload_too_large'')
                ? ''body-size'' : response.code_details.startsWith(''body_size_limit'') ? ''body-size'' : xds.route_metadata.filter_metadata[''pygress.labels''][''refusal''])%'
              request_id: '%REQ(x-request-id)%'
              status: '%RESPONSE_CODE%'
              time: '%START_TIME%'
              user_agent: '%REQ(user-agent)%'
      - name: traffic
        typed_config:
          '@type': type.googleapis.com/xds.type.v3.TypedStruct
          type_url: type.googleapis.com/envoy.extensions.access_loggers.stats.v3.Config
          value:
            histograms:
            - stat:
                name: requests
                tags:
                - name: series
                  value_format: "%RESPONSE_CODE%\t%ROUTE_NAME%\t%METADATA(ROUTE:pygress.labels:source)%\t%UPSTREAM_CLUSTER%"
              unit: Milliseconds
              value_format: '%DURATION%'
            stats_scope:
              max_histograms: 50000.0
              prefix: traffic
              sharing_name: traffic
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
      scoped_routes:
        name: hosts
        scope_key_builder:
          fragments:
          - header_value_extractor:
              name: x-pygress-scope
              index: 0
        rds_config_source:
          ads: {}
          initial_fetch_timeout: 120s
          resource_api_version: V3
        scoped_rds:
          scoped_rds_config_source:
            ads: {}
            initial_fetch_timeout: 120s
            resource_api_version: V3
      preserve_external_request_id: true
      server_header_transformation: PASS_THROUGH
      common_http_protocol_options:
        idle_timeout: 75s
        max_headers_count: 4096
        headers_with_underscores_action: DROP_HEADER
      local_reply_config:
        mappers:
        - filter:
            and_filter:
              filters:
              - response_flag_filter:
                  flags:
                  - UF
                  - UC
                  - UR
              - status_code_filter:
                  comparison:
                    value:
                      default_value: 503
                      runtime_key: '-'
          status_code: 502
          body:
            inline_string: 'Bad gateway

              '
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
                value: '%COALESCE({"operators": [{"command": "FILTER_STATE", "param": "pygress.scope:PLAIN"}, {"command":
                  "CEL", "param": "(request.url_path.matches(r''^(?:/[!$&--0-;=@-[\\]_a-z~][!$&-.0-;=@-[\\]_a-z~]*\u0029*/?$''\u0029
                  && (request.method == ''GET'' || request.method != ''TRACE'' && request.method.matches(''^[A-Z_-]+$''\u0029\u0029
                  ? 0 : 64\u0029 + (request.host.matches(''^[^:abcfhjklopqrtvz12356789ABCFHJKLOPQRTVZ]*(?:[abcfhjklopqrtvz12356789ABCFHJKLOPQRTVZ][^:abcfhjklopqrtvz12356789ABCFHJKLOPQRTVZ]*[abcfhjklopqrtvz12356789ABCFHJKLOPQRTVZ][^:abcfhjklopqrtvz12356789ABCFHJKLOPQRTVZ]*\u0029*(?::.*\u0029?$''\u0029
                  ? (request.host.matches(''^[^:acefgjkmnpqstuxyz0456789ACEFGJKMNPQSTUXYZ]*(?:[acefgjkmnpqstuxyz0456789ACEFGJKMNPQSTUXYZ][^:acefgjkmnpqstuxyz0456789ACEFGJKMNPQSTUXYZ]*[acefgjkmnpqstuxyz0456789ACEFGJKMNPQSTUXYZ][^:acefgjkmnpqstuxyz0456789ACEFGJKMNPQSTUXYZ]*\u0029*(?::.*\u0029?$''\u0029
                  ? 0 : 2\u0029 : (request.host.matches(''^[^:acefgjkmnpqstuxyz0456789ACEFGJKMNPQSTUXYZ]*(?:[acefgjkmnpqstuxyz0456789ACEFGJKMNPQSTUXYZ][^:acefgjkmnpqstuxyz0456789ACEFGJKMNPQSTUXYZ]*[acefgjkmnpqstuxyz0456789ACEFGJKMNPQSTUXYZ][^:acefgjkmnpqstuxyz0456789ACEFGJKMNPQSTUXYZ]*\u0029*(?::.*\u0029?$''\u0029
                  ? 1 : 3\u0029\u0029 + (request.host.matches(''^[^:abhjkoruvwxyz0129ABHJKORUVWXYZ]*(?:[abhjkoruvwxyz0129ABHJKORUVWXYZ][^:abhjkoruvwxyz0129ABHJKORUVWXYZ]*[abhjkoruvwxyz0129ABHJKORUVWXYZ][^:abhjkoruvwxyz0129ABHJKORUVWXYZ]*\u0029*(?::.*\u0029?$''\u0029
                  ? (request.host.matches(''^[^:bcdghilmnotuwxy023789BCDGHILMNOTUWXY]*(?:[bcdghilmnotuwxy023789BCDGHILMNOTUWXY][^:bcdghilmnotuwxy023789BCDGHILMNOTUWXY]*[bcdghilmnotuwxy023789BCDGHILMNOTUWXY][^:bcdghilmnotuwxy023789BCDGHILMNOTUWXY]*\u0029*(?::.*\u0029?$''\u0029
                  ? 0 : 8\u0029 : (request.host.matches(''^[^:bcdghilmnotuwxy023789BCDGHILMNOTUWXY]*(?:[bcdghilmnotuwxy023789BCDGHILMNOTUWXY][^:bcdghilmnotuwxy023789BCDGHILMNOTUWXY]*[bcdghilmnotuwxy023789BCDGHILMNOTUWXY][^:bcdghilmnotuwxy023789BCDGHILMNOTUWXY]*\u0029*(?::.*\u0029?$''\u0029
                  ? 4 : 12\u0029\u0029 + (request.host.matches(''^[^:efijklntuvx0479EFIJKLNTUVX]*(?:[efijklntuvx0479EFIJKLNTUVX][^:efijklntuvx0479EFIJKLNTUVX]*[efijklntuvx0479EFIJKLNTUVX][^:efijklntuvx0479EFIJKLNTUVX]*\u0029*(?::.*\u0029?$''\u0029
                  ? (request.host.matches(''^[^:bcdgijmnoqtuvxz02489BCDGIJMNOQTUVXZ]*(?:[bcdgijmnoqtuvxz02489BCDGIJMNOQTUVXZ][^:bcdgijmnoqtuvxz02489BCDGIJMNOQTUVXZ]*[bcdgijmnoqtuvxz02489BCDGIJMNOQTUVXZ][^:bcdgijmnoqtuvxz02489BCDGIJMNOQTUVXZ]*\u0029*(?::.*\u0029?$''\u0029
                  ? 0 : 32\u0029 : (request.host.matches(''^[^:bcdgijmnoqtuvxz02489BCDGIJMNOQTUVXZ]*(?:[bcdgijmnoqtuvxz02489BCDGIJMNOQTUVXZ][^:bcdgijmnoqtuvxz02489BCDGIJMNOQTUVXZ]*[bcdgijmnoqtuvxz02489BCDGIJMNOQTUVXZ][^:bcdgijmnoqtuvxz02489BCDGIJMNOQTUVXZ]*\u0029*(?::.*\u0029?$''\u0029
                  ? 16 : 48\u0029\u0029"}]})%'
          - append:
              header:
                key: x-pygress-server
                value: tls
      add_proxy_protocol_connection_state: false
  transport_socket:
    name: envoy.transport_sockets.tls
    typed_config:
      '@type': type.googleapis.com/envoy.extensions.transport_sockets.tls.v3.DownstreamTlsContext
      common_tls_context:
        tls_params:
          tls_minimum_protocol_version: TLSv1_2
          tls_maximum_protocol_version: TLSv1_3
          ecdh_curves:
          - X25519MLKEM768
          - X25519
          - P-256
          - P-384
          - P-521
          signature_algorithms:
          - ecdsa_secp256r1_sha256
          - ecdsa_secp384r1_sha384
          - ecdsa_secp521r1_sha512
          - ed25519
          - rsa_pss_rsae_sha256
          - rsa_pss_rsae_sha384
          - rsa_pss_rsae_sha512
          - rsa_pkcs1_sha256
          - rsa_pkcs1_sha384
          - rsa_pkcs1_sha512
          - rsa_pkcs1_sha1
        alpn_protocols:
        - h2
        - http/1.1
        tls_certificate_sds_secret_configs:
        - name: default/
          sds_config:
            ads: {}
            initial_fetch_timeout: 120s
            resource_api_version: V3
  name: default/
  transport_socket_connect_timeout: 60s
per_connection_buffer_limit_bytes: 32768
listener_filters:
- name: pygress.layout/
  config_discovery:
    config_source:
      ads: {}
      initial_fetch_timeout: 120s
      resource_api_version: V3
    type_urls:
    - type.googleapis.com/envoy.extensions.filters.listener.set_filter_state.v3.Config
- name: envoy.filters.listener.tls_inspector
  typed_config:
    '@type': type.googleapis.com/envoy.extensions.filters.listener.tls_inspector.v3.TlsInspector
filter_chain_matcher:
  on_no_match:
    action:
      name: default/
      typed_config:
        '@type': type.googleapis.com/google.protobuf.StringValue
        value: default/
---
'@type': type.googleapis.com/envoy.config.route.v3.ScopedRouteConfiguration
name: '0'
route_configuration_name: hosts-0
key:
  fragments:
  - string_key: '0'
<more like this>: 63
---
'@type': type.googleapis.com/envoy.config.route.v3.ScopedRouteConfiguration
name: '100'
route_configuration_name: cleaner
key:
  fragments:
  - string_key: '100'
<more like this>: 65
---
'@type': type.googleapis.com/envoy.config.route.v3.ScopedRouteConfiguration
name: '128'
route_configuration_name: small
key:
  fragments:
  - string_key: '128'
<more like this>: 1
---
'@type': type.googleapis.com/envoy.config.route.v3.ScopedRouteConfiguration
name: '130'
route_configuration_name: wildcards
key:
  fragments:
  - string_key: '130'
---
'@type': type.googleapis.com/envoy.config.route.v3.RouteConfiguration
name: cleaner
virtual_hosts:
- name: '*'
  domains:
  - '*'
  routes:
  - match:
      prefix: /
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
      pygress.detour:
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
  metadata:
    filter_metadata:
      pygress.prepare:
        routes_trace: true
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
    value: '%REQ(:authority)%'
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
---
'@type': type.googleapis.com/envoy.config.route.v3.RouteConfiguration
name: hosts-0
virtual_hosts:
- name: '*'
  domains:
  - '*'
  routes:
  - match:
      path: /healthz
    direct_response:
      status: 200
    name: '-'
  - match:
      prefix: /
    direct_response:
      status: 404
    name: '-'
  metadata:
    filter_metadata:
      pygress.prepare:
        routes_trace: true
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
    value: '%REQ(:authority)%'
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
typed_per_filter_config:
  pygress.hsts:
    '@type': type.googleapis.com/envoy.extensions.filters.http.header_mutation.v3.HeaderMutationPerRoute
    mutations:
      response_mutations:
      - append:
          header:
            key: strict-transport-security
            value: max-age=31536000; includeSubDomains
          append_action: OVERWRITE_IF_EXISTS_OR_ADD
<more like this>: 63
---
'@type': type.googleapis.com/envoy.config.route.v3.RouteConfiguration
name: hosts-23
virtual_hosts:
- name: '*'
  domains:
  - '*'
  routes:
  - match:
      path: /healthz
    direct_response:
      status: 200
    name: '-'
  - match:
      prefix: /
    direct_response:
      status: 404
    name: '-'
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
      cluster: default/a:80
      timeout: 0s
      idle_timeout: 60s
    name: default/web
  - match:
      prefix: /
    direct_response:
      status: 404
    name: '-'
  retry_policy:
    retry_on: connect-failure,refused-stream,reset-before-request
    num_retries: 2
    retry_host_predicate:
    - name: previous_hosts
      typed_config:
        '@type': type.googleapis.com/envoy.extensions.retry.host.previous_hosts.v3.PreviousHostsPredicate
    host_selection_retry_max_attempts: '40'
    retry_back_off:
      base_interval: 0.001s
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
    value: '%REQ(:authority)%'
  append_action: OVERWRITE_IF_EXISTS_OR_ADD
- header:
    key: x-forwarded-scheme
    value: '%REQ(x-forwarded-proto)%'
  append_action: OVERWRITE_IF_EXISTS_OR_ADD
- header:
    key: x-scheme
    value: '%REQ(x-forwarded-proto)%'
  append_action: OVERWRITE_IF_EXISTS_OR_ADD
- header:
    key: x-envoy-retry-on
    value: '%CEL(request.method.matches(''^(?:POST|PATCH|LOCK)$'') ? '''' : ''reset,retriable-status-codes'')%'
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
typed_per_filter_config:
  pygress.hsts:
    '@type': type.googleapis.com/envoy.extensions.filters.http.header_mutation.v3.HeaderMutationPerRoute
    mutations:
      response_mutations:
      - append:
          header:
            key: strict-transport-security
            value: max-age=31536000; includeSubDomains
          append_action: OVERWRITE_IF_EXISTS_OR_ADD
---
'@type': type.googleapis.com/envoy.config.route.v3.RouteConfiguration
name: small
virtual_hosts:
- name: '*'
  domains:
  - '*'
  routes:
  - match:
      prefix: /
      headers:
      - name: :path
        invert_match: true
        string_match:
          safe_regex:
            regex: (?:/[!$&--0-;=@-[\]_a-z~][!$&-.0-;=@-[\]_a-z~]*)*/?(?:\?\C*)?
      - name: x-pygress-scope
        invert_match: true
        string_match:
          exact: '129'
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
      pygress.detour:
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
  - match:
      prefix: /
      headers:
      - name: :method
        invert_match: true
        string_match:
          exact: GET
      - name: :method
        invert_match: true
        string_match:
          safe_regex:
            regex: '[A-Z_-]+'
    direct_response:
      status: 400
    typed_per_filter_config:
      pygress.get_body:
        '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
        disabled: true
    name: '-'
  - match:
      path: /healthz
    direct_response:
      status: 200
    typed_per_filter_config:
      pygress.get_body:
        '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
        disabled: true
    name: '-'
  - match:
      prefix: /
    direct_response:
      status: 404
    typed_per_filter_config:
      pygress.get_body:
        '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
        disabled: true
    name: '-'
  typed_per_filter_config:
    pygress.get_body:
      '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
      config:
        '@type': type.googleapis.com/xds.type.v3.TypedStruct
  metadata:
    filter_metadata:
      pygress.prepare:
        routes_trace: true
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
    value: '%REQ(:authority)%'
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
typed_per_filter_config:
  pygress.hsts:
    '@type': type.googleapis.com/envoy.extensions.filters.http.header_mutation.v3.HeaderMutationPerRoute
    mutations:
      response_mutations:
      - append:
          header:
            key: strict-transport-security
            value: max-age=31536000; includeSubDomains
          append_action: OVERWRITE_IF_EXISTS_OR_ADD
---
'@type': type.googleapis.com/envoy.config.cluster.v3.Cluster
name: default/a:80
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
typed_extension_protocol_options:
  envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
    '@type': type.googleapis.com/envoy.extensions.upstreams.http.v3.HttpProtocolOptions
    common_http_protocol_options:
      idle_timeout: 60s
      max_headers_count: 4096
      max_response_headers_kb: 1024
    explicit_http_config:
      http_protocol_options:
        header_key_format:
          stateful_formatter:
            name: preserve_case
            typed_config:
              '@type': type.googleapis.com/envoy.extensions.http.header_formatters.preserve_case.v3.PreserveCaseFormatterConfig
              forward_reason_phrase: true
---
'@type': type.googleapis.com/envoy.config.endpoint.v3.ClusterLoadAssignment
cluster_name: default/a:80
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
name: default/
tls_certificate:
  certificate_chain:
    inline_bytes: <PEM>
  private_key:
    inline_bytes: W3JlZGFjdGVkXQ==
---
'@type': type.googleapis.com/envoy.config.core.v3.TypedExtensionConfig
name: pygress.auth
typed_config:
  '@type': type.googleapis.com/xds.type.v3.TypedStruct
  type_url: type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua
  value:
    clear_route_cache: false
    default_source_code:
      inline_string: '<text.lua>

        <cache.lua>

        <passwords.lua>

        <auth_service.lua>

        <sha256.lua>

        <request_fields.lua>

        <callers.lua>

        <api_keys.lua>

        <tokens.lua>

        <quotas.lua>

        <screens.lua>

        <consent.lua>

        <transform.lua>

        <replies.lua>

        <auth.lua>'
    shared_vm_id: pygress.auth
---
'@type': type.googleapis.com/envoy.config.core.v3.TypedExtensionConfig
name: pygress.detour
typed_config:
  '@type': type.googleapis.com/xds.type.v3.TypedStruct
  type_url: type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua
  value:
    clear_route_cache: false
    default_source_code:
      inline_string: <detour.lua>
    filter_context:
      bit_sets:
      - abcfhjklopqrtvz12356789
      - acefgjkmnpqstuxyz0456789
      - abhjkoruvwxyz0129
      - bcdghilmnotuwxy023789
      - efijklntuvx0479
      - bcdgijmnoqtuvxz02489
    shared_vm_id: pygress.detour
---
'@type': type.googleapis.com/envoy.config.core.v3.TypedExtensionConfig
name: pygress.finish
typed_config:
  '@type': type.googleapis.com/xds.type.v3.TypedStruct
  type_url: type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua
  value:
    clear_route_cache: false
    default_source_code:
      inline_string: '<text.lua>

        <finish.lua>'
    shared_vm_id: pygress.finish
---
'@type': type.googleapis.com/envoy.config.core.v3.TypedExtensionConfig
name: pygress.kept_client_limit_429
typed_config:
  '@type': type.googleapis.com/envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit
  stat_prefix: kept_client_limit_429
  status:
    code: TooManyRequests
  token_bucket:
    max_tokens: 2147483648
    tokens_per_fill: 2147483648
    fill_interval: 1s
  filter_enabled:
    default_value:
      numerator: 100
  filter_enforced:
    default_value:
      numerator: 100
  descriptors:
  - entries:
    - key: refill
      value: '1'
    - key: bucket
    - key: remote_address
    - key: exemption
      value: denied
    token_bucket:
      max_tokens: 1001000000
      tokens_per_fill: 1000000000
      fill_interval: 1s
  - entries:
    - key: refill
      value: '2'
    - key: bucket
    - key: remote_address
    - key: exemption
      value: denied
    token_bucket:
      max_tokens: 1001000000
      tokens_per_fill: 1000000000
      fill_interval: 2s
  - entries:
    - key: refill
      value: '3'
    - key: bucket
    - key: remote_address
    - key: exemption
      value: denied
    token_bucket:
      max_tokens: 1001000000
      tokens_per_fill: 1000000000
      fill_interval: 3s
  - entries:
    - key: refill
      value: '5'
    - key: bucket
    - key: remote_address
    - key: exemption
      value: denied
    token_bucket:
      max_tokens: 1001000000
      tokens_per_fill: 1000000000
      fill_interval: 5s
  - entries:
    - key: refill
      value: '10'
    - key: bucket
    - key: remote_address
    - key: exemption
      value: denied
    token_bucket:
      max_tokens: 1001000000
      tokens_per_fill: 1000000000
      fill_interval: 10s
  - entries:
    - key: refill
      value: '30'
    - key: bucket
    - key: remote_address
    - key: exemption
      value: denied
    token_bucket:
      max_tokens: 1001000000
      tokens_per_fill: 1000000000
      fill_interval: 30s
  - entries:
    - key: refill
      value: '60'
    - key: bucket
    - key: remote_address
    - key: exemption
      value: denied
    token_bucket:
      max_tokens: 1001000000
      tokens_per_fill: 1000000000
      fill_interval: 60s
  - entries:
    - key: refill
      value: '120'
    - key: bucket
    - key: remote_address
    - key: exemption
      value: denied
    token_bucket:
      max_tokens: 1001000000
      tokens_per_fill: 1000000000
      fill_interval: 120s
  - entries:
    - key: refill
      value: '180'
    - key: bucket
    - key: remote_address
    - key: exemption
      value: denied
    token_bucket:
      max_tokens: 1001000000
      tokens_per_fill: 1000000000
      fill_interval: 180s
  - entries:
    - key: refill
      value: '300'
    - key: bucket
    - key: remote_address
    - key: exemption
      value: denied
    token_bucket:
      max_tokens: 1001000000
      tokens_per_fill: 1000000000
      fill_interval: 300s
  - entries:
    - key: refill
      value: '600'
    - key: bucket
    - key: remote_address
    - key: exemption
      value: denied
    token_bucket:
      max_tokens: 1001000000
      tokens_per_fill: 1000000000
      fill_interval: 600s
  - entries:
    - key: refill
      value: '1800'
    - key: bucket
    - key: remote_address
    - key: exemption
      value: denied
    token_bucket:
      max_tokens: 1001000000
      tokens_per_fill: 1000000000
      fill_interval: 1800s
  - entries:
    - key: refill
      value: '3600'
    - key: bucket
    - key: remote_address
    - key: exemption
      value: denied
    token_bucket:
      max_tokens: 1001000000
      tokens_per_fill: 1000000000
      fill_interval: 3600s
  - entries:
    - key: refill
      value: '86400'
    - key: bucket
    - key: remote_address
    - key: exemption
      value: denied
    token_bucket:
      max_tokens: 1001000000
      tokens_per_fill: 1000000000
      fill_interval: 86400s
  always_consume_default_token_bucket: false
  rate_limits:
  - actions:
    - metadata:
        descriptor_key: refill
        metadata_key:
          key: pygress.kept_client_limit_429
          path:
          - key: refill0
        source: ROUTE_ENTRY
    - metadata:
        descriptor_key: bucket
        metadata_key:
          key: pygress.kept_client_limit_429
          path:
          - key: bucket0
        source: ROUTE_ENTRY
    - remote_address: {}
    - metadata:
        descriptor_key: exemption
        metadata_key:
          key: envoy.filters.http.rbac
          path:
          - key: limit_shadow_engine_result
        default_value: denied
    hits_addend:
      format: '%METADATA(ROUTE:pygress.kept_client_limit_429:price0)%'
  - actions:
    - metadata:
        descriptor_key: refill
        metadata_key:
          key: pygress.kept_client_limit_429
          path:
          - key: refill1
        source: ROUTE_ENTRY
    - metadata:
        descriptor_key: bucket
        metadata_key:
          key: pygress.kept_client_limit_429
          path:
          - key: bucket1
        source: ROUTE_ENTRY
    - remote_address: {}
    - metadata:
        descriptor_key: exemption
        metadata_key:
          key: envoy.filters.http.rbac
          path:
          - key: limit_shadow_engine_result
        default_value: denied
    hits_addend:
      format: '%METADATA(ROUTE:pygress.kept_client_limit_429:price1)%'
  max_dynamic_descriptors: 20000
---
'@type': type.googleapis.com/envoy.config.core.v3.TypedExtensionConfig
name: pygress.kept_client_limit_503
typed_config:
  '@type': type.googleapis.com/envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit
  stat_prefix: kept_client_limit_503
  status:
    code: ServiceUnavailable
  token_bucket:
    max_tokens: 2147483648
    tokens_per_fill: 2147483648
    fill_interval: 1s
  filter_enabled:
    default_value:
      numerator: 100
  filter_enforced:
    default_value:
      numerator: 100
  descriptors:
  - entries:
    - key: refill
      value: '1'
    - key: bucket
    - key: remote_address
    - key: exemption
      value: denied
    token_bucket:
      max_tokens: 1001000000
      tokens_per_fill: 1000000000
      fill_interval: 1s
  - entries:
    - key: refill
      value: '2'
    - key: bucket
    - key: remote_address
    - key: exemption
      value: denied
    token_bucket:
      max_tokens: 1001000000
      tokens_per_fill: 1000000000
      fill_interval: 2s
  - entries:
    - key: refill
      value: '3'
    - key: bucket
    - key: remote_address
    - key: exemption
      value: denied
    token_bucket:
      max_tokens: 1001000000
      tokens_per_fill: 1000000000
      fill_interval: 3s
  - entries:
    - key: refill
      value: '5'
    - key: bucket
    - key: remote_address
    - key: exemption
      value: denied
    token_bucket:
      max_tokens: 1001000000
      tokens_per_fill: 1000000000
      fill_interval: 5s
  - entries:
    - key: refill
      value: '10'
    - key: bucket
    - key: remote_address
    - key: exemption
      value: denied
    token_bucket:
      max_tokens: 1001000000
      tokens_per_fill: 1000000000
      fill_interval: 10s
  - entries:
    - key: refill
      value: '30'
    - key: bucket
    - key: remote_address
    - key: exemption
      value: denied
    token_bucket:
      max_tokens: 1001000000
      tokens_per_fill: 1000000000
      fill_interval: 30s
  - entries:
    - key: refill
      value: '60'
    - key: bucket
    - key: remote_address
    - key: exemption
      value: denied
    token_bucket:
      max_tokens: 1001000000
      tokens_per_fill: 1000000000
      fill_interval: 60s
  - entries:
    - key: refill
      value: '120'
    - key: bucket
    - key: remote_address
    - key: exemption
      value: denied
    token_bucket:
      max_tokens: 1001000000
      tokens_per_fill: 1000000000
      fill_interval: 120s
  - entries:
    - key: refill
      value: '180'
    - key: bucket
    - key: remote_address
    - key: exemption
      value: denied
    token_bucket:
      max_tokens: 1001000000
      tokens_per_fill: 1000000000
      fill_interval: 180s
  - entries:
    - key: refill
      value: '300'
    - key: bucket
    - key: remote_address
    - key: exemption
      value: denied
    token_bucket:
      max_tokens: 1001000000
      tokens_per_fill: 1000000000
      fill_interval: 300s
  - entries:
    - key: refill
      value: '600'
    - key: bucket
    - key: remote_address
    - key: exemption
      value: denied
    token_bucket:
      max_tokens: 1001000000
      tokens_per_fill: 1000000000
      fill_interval: 600s
  - entries:
    - key: refill
      value: '1800'
    - key: bucket
    - key: remote_address
    - key: exemption
      value: denied
    token_bucket:
      max_tokens: 1001000000
      tokens_per_fill: 1000000000
      fill_interval: 1800s
  - entries:
    - key: refill
      value: '3600'
    - key: bucket
    - key: remote_address
    - key: exemption
      value: denied
    token_bucket:
      max_tokens: 1001000000
      tokens_per_fill: 1000000000
      fill_interval: 3600s
  - entries:
    - key: refill
      value: '86400'
    - key: bucket
    - key: remote_address
    - key: exemption
      value: denied
    token_bucket:
      max_tokens: 1001000000
      tokens_per_fill: 1000000000
      fill_interval: 86400s
  always_consume_default_token_bucket: false
  rate_limits:
  - actions:
    - metadata:
        descriptor_key: refill
        metadata_key:
          key: pygress.kept_client_limit_503
          path:
          - key: refill0
        source: ROUTE_ENTRY
    - metadata:
        descriptor_key: bucket
        metadata_key:
          key: pygress.kept_client_limit_503
          path:
          - key: bucket0
        source: ROUTE_ENTRY
    - remote_address: {}
    - metadata:
        descriptor_key: exemption
        metadata_key:
          key: envoy.filters.http.rbac
          path:
          - key: limit_shadow_engine_result
        default_value: denied
    hits_addend:
      format: '%METADATA(ROUTE:pygress.kept_client_limit_503:price0)%'
  - actions:
    - metadata:
        descriptor_key: refill
        metadata_key:
          key: pygress.kept_client_limit_503
          path:
          - key: refill1
        source: ROUTE_ENTRY
    - metadata:
        descriptor_key: bucket
        metadata_key:
          key: pygress.kept_client_limit_503
          path:
          - key: bucket1
        source: ROUTE_ENTRY
    - remote_address: {}
    - metadata:
        descriptor_key: exemption
        metadata_key:
          key: envoy.filters.http.rbac
          path:
          - key: limit_shadow_engine_result
        default_value: denied
    hits_addend:
      format: '%METADATA(ROUTE:pygress.kept_client_limit_503:price1)%'
  max_dynamic_descriptors: 20000
---
'@type': type.googleapis.com/envoy.config.core.v3.TypedExtensionConfig
name: pygress.kept_shared_limit
typed_config:
  '@type': type.googleapis.com/envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit
  stat_prefix: kept_shared_limit
  status:
    code: TooManyRequests
  token_bucket:
    max_tokens: 2147483648
    tokens_per_fill: 2147483648
    fill_interval: 1s
  filter_enabled:
    default_value:
      numerator: 100
  filter_enforced:
    default_value:
      numerator: 100
  response_headers_to_add:
  - header:
      key: x-local-rate-limit
      value: 'true'
    append_action: OVERWRITE_IF_EXISTS_OR_ADD
  descriptors:
  - entries:
    - key: refill
      value: '1'
    - key: bucket
    token_bucket:
      max_tokens: 1001000000
      tokens_per_fill: 1000000000
      fill_interval: 1s
  - entries:
    - key: refill
      value: '2'
    - key: bucket
    token_bucket:
      max_tokens: 1001000000
      tokens_per_fill: 1000000000
      fill_interval: 2s
  - entries:
    - key: refill
      value: '3'
    - key: bucket
    token_bucket:
      max_tokens: 1001000000
      tokens_per_fill: 1000000000
      fill_interval: 3s
  - entries:
    - key: refill
      value: '5'
    - key: bucket
    token_bucket:
      max_tokens: 1001000000
      tokens_per_fill: 1000000000
      fill_interval: 5s
  - entries:
    - key: refill
      value: '10'
    - key: bucket
    token_bucket:
      max_tokens: 1001000000
      tokens_per_fill: 1000000000
      fill_interval: 10s
  - entries:
    - key: refill
      value: '30'
    - key: bucket
    token_bucket:
      max_tokens: 1001000000
      tokens_per_fill: 1000000000
      fill_interval: 30s
  - entries:
    - key: refill
      value: '60'
    - key: bucket
    token_bucket:
      max_tokens: 1001000000
      tokens_per_fill: 1000000000
      fill_interval: 60s
  - entries:
    - key: refill
      value: '120'
    - key: bucket
    token_bucket:
      max_tokens: 1001000000
      tokens_per_fill: 1000000000
      fill_interval: 120s
  - entries:
    - key: refill
      value: '180'
    - key: bucket
    token_bucket:
      max_tokens: 1001000000
      tokens_per_fill: 1000000000
      fill_interval: 180s
  - entries:
    - key: refill
      value: '300'
    - key: bucket
    token_bucket:
      max_tokens: 1001000000
      tokens_per_fill: 1000000000
      fill_interval: 300s
  - entries:
    - key: refill
      value: '600'
    - key: bucket
    token_bucket:
      max_tokens: 1001000000
      tokens_per_fill: 1000000000
      fill_interval: 600s
  - entries:
    - key: refill
      value: '1800'
    - key: bucket
    token_bucket:
      max_tokens: 1001000000
      tokens_per_fill: 1000000000
      fill_interval: 1800s
  - entries:
    - key: refill
      value: '3600'
    - key: bucket
    token_bucket:
      max_tokens: 1001000000
      tokens_per_fill: 1000000000
      fill_interval: 3600s
  - entries:
    - key: refill
      value: '86400'
    - key: bucket
    token_bucket:
      max_tokens: 1001000000
      tokens_per_fill: 1000000000
      fill_interval: 86400s
  always_consume_default_token_bucket: false
  rate_limits:
  - actions:
    - metadata:
        descriptor_key: refill
        metadata_key:
          key: pygress.kept_shared_limit
          path:
          - key: refill0
        source: ROUTE_ENTRY
    - metadata:
        descriptor_key: bucket
        metadata_key:
          key: pygress.kept_shared_limit
          path:
          - key: bucket0
        source: ROUTE_ENTRY
    hits_addend:
      format: '%METADATA(ROUTE:pygress.kept_shared_limit:price0)%'
  - actions:
    - metadata:
        descriptor_key: refill
        metadata_key:
          key: pygress.kept_shared_limit
          path:
          - key: refill1
        source: ROUTE_ENTRY
    - metadata:
        descriptor_key: bucket
        metadata_key:
          key: pygress.kept_shared_limit
          path:
          - key: bucket1
        source: ROUTE_ENTRY
    hits_addend:
      format: '%METADATA(ROUTE:pygress.kept_shared_limit:price1)%'
  max_dynamic_descriptors: 20000
---
'@type': type.googleapis.com/envoy.config.core.v3.TypedExtensionConfig
name: pygress.layout/
typed_config:
  '@type': type.googleapis.com/xds.type.v3.TypedStruct
  type_url: type.googleapis.com/envoy.extensions.filters.listener.set_filter_state.v3.Config
  value:
    on_accept:
    - factory_key: envoy.string
      format_string:
        text_format_source:
          inline_string: '128'
      object_key: pygress.scope
---
'@type': type.googleapis.com/envoy.config.core.v3.TypedExtensionConfig
name: pygress.prepare
typed_config:
  '@type': type.googleapis.com/xds.type.v3.TypedStruct
  type_url: type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua
  value:
    clear_route_cache: false
    default_source_code:
      inline_string: '<text.lua>

        <clean.lua>

        <variables.lua>

        <cors.lua>

        <cookies.lua>

        <responses.lua>

        <error_pages.lua>

        <mcp.lua>

        <prepare.lua>

        <trace.lua>'
    shared_vm_id: pygress.prepare
