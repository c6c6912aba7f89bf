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
      - '<as in base: pygress.detour to pygress.addresses>'
      - name: pygress.early_plugins
        config_discovery:
          config_source:
            ads: {}
            initial_fetch_timeout: 120s
            resource_api_version: V3
          type_urls:
          - type.googleapis.com/envoy.extensions.filters.http.filter_chain.v3.FilterChainConfig
      - '<as in base: pygress.auth_exemption to pygress.authorization>'
      - name: pygress.late_plugins
        config_discovery:
          config_source:
            ads: {}
            initial_fetch_timeout: 120s
            resource_api_version: V3
          type_urls:
          - type.googleapis.com/envoy.extensions.filters.http.filter_chain.v3.FilterChainConfig
      - '<as in base: pygress.session to envoy.filters.http.router>'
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
      early_header_mutation_extensions: <as in base>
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
      - '<as in base: pygress.detour to pygress.cors>'
      - name: pygress.hsts
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.filters.http.header_mutation.v3.HeaderMutation
          most_specific_header_mutations_wins: true
      - '<as in base: pygress.captures to pygress.addresses>'
      - name: pygress.early_plugins
        config_discovery:
          config_source:
            ads: {}
            initial_fetch_timeout: 120s
            resource_api_version: V3
          type_urls:
          - type.googleapis.com/envoy.extensions.filters.http.filter_chain.v3.FilterChainConfig
      - '<as in base: pygress.auth_exemption to pygress.authorization>'
      - name: pygress.late_plugins
        config_discovery:
          config_source:
            ads: {}
            initial_fetch_timeout: 120s
            resource_api_version: V3
          type_urls:
          - type.googleapis.com/envoy.extensions.filters.http.filter_chain.v3.FilterChainConfig
      - '<as in base: pygress.session to pygress.transcoder>'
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
      early_header_mutation_extensions: <as in base>
      add_proxy_protocol_connection_state: false
  transport_socket: <as in base>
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
'@type': type.googleapis.com/envoy.config.core.v3.TypedExtensionConfig
name: pygress.early_plugins
typed_config:
  '@type': type.googleapis.com/xds.type.v3.TypedStruct
  type_url: type.googleapis.com/envoy.extensions.filters.http.filter_chain.v3.FilterChainConfig
  value:
    default_filter_chain:
      filters:
      - name: pygress.plugins.facts
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.filters.http.header_mutation.v3.HeaderMutation
          mutations:
            request_mutations:
            - append:
                append_action: OVERWRITE_IF_EXISTS_OR_ADD
                header:
                  key: x-pygress-route
                  value: '%ROUTE_NAME%|%METADATA(ROUTE:pygress:primary)%|%METADATA(ROUTE:pygress:bridged)%|%UPSTREAM_CLUSTER%'
      - name: pygress.plugins.choose
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua
          clear_route_cache: false
          default_source_code:
            inline_string: 'local PLUGINS = {{["key"] = "pygress.plugin.default/stamp", ["rules"] = {{["choice"]
              = "skip", ["domains"] = {"app.test"}}}}}

              <text.lua>

              <plugins_choose.lua>'
          shared_vm_id: efbf099af11b06e0
---
'@type': type.googleapis.com/envoy.config.core.v3.TypedExtensionConfig
name: pygress.late_plugins
typed_config:
  '@type': type.googleapis.com/xds.type.v3.TypedStruct
  type_url: type.googleapis.com/envoy.extensions.filters.http.filter_chain.v3.FilterChainConfig
  value:
    default_filter_chain:
      filters:
      - name: pygress.plugins.facts
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.filters.http.header_mutation.v3.HeaderMutation
          mutations:
            request_mutations:
            - append:
                append_action: OVERWRITE_IF_EXISTS_OR_ADD
                header:
                  key: x-pygress-route
                  value: '%ROUTE_NAME%|%METADATA(ROUTE:pygress:primary)%|%METADATA(ROUTE:pygress:bridged)%|%UPSTREAM_CLUSTER%'
      - name: pygress.plugins.choose
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua
          clear_route_cache: false
          default_source_code:
            inline_string: 'local PLUGINS = {{["key"] = "pygress.plugin.default/stamp", ["rules"] = {{["choice"]
              = "secret/default/stamp/962f0750b32dfc1d", ["domains"] = {"app.test"}}}}}

              <text.lua>

              <plugins_choose.lua>'
          shared_vm_id: 77b7f0a2f4afd9a4
      - name: pygress.plugin.default/stamp
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.common.matching.v3.ExtensionWithMatcher
          extension_config:
            name: composite
            typed_config:
              '@type': type.googleapis.com/envoy.extensions.filters.http.composite.v3.Composite
          xds_matcher:
            matcher_tree:
              exact_match_map:
                map:
                  secret/default/stamp/962f0750b32dfc1d:
                    action:
                      name: '[redacted]'
                      typed_config:
                        '@type': '[redacted]'
                        typed_config:
                          name: '[redacted]'
                          typed_config:
                            '@type': '[redacted]'
                            config:
                              configuration:
                                '@type': '[redacted]'
                                value: '[redacted]'
                              failure_policy: '[redacted]'
                              name: '[redacted]'
                              root_id: '[redacted]'
                              vm_config:
                                code:
                                  local:
                                    inline_bytes: '[redacted]'
                                environment_variables:
                                  host_env_keys: []
                                  key_values: {}
                                runtime: '[redacted]'
                                vm_id: '[redacted]'
              input:
                name: choice
                typed_config:
                  '@type': type.googleapis.com/envoy.extensions.matching.common_inputs.network.v3.FilterStateInput
                  key: pygress.plugin.default/stamp
            on_no_match:
              action:
                name: skip
                typed_config:
                  '@type': type.googleapis.com/envoy.extensions.filters.common.matcher.action.v3.SkipFilter
      - name: pygress.plugins.hold
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua
          clear_route_cache: false
          default_source_code:
            inline_string: '<text.lua>

              <plugins_hold.lua>'
          shared_vm_id: a5a9010d841479d8
