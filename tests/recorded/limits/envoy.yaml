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
      path_separated_prefix: /app
    route:
      cluster: default/a:80
      timeout: 0s
      idle_timeout: 60s
    metadata:
      filter_metadata:
        pygress.client_limit:
          1s/1: d0f7e79bde6872fe
        pygress.kept_client_limit_503:
          bucket0: 05bf5286d2f456e6
          price0: '20000000'
          refill0: '10'
    typed_per_filter_config:
      pygress.addresses:
        '@type': type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBACPerRoute
        rbac:
          rules:
            policies:
              addresses:
                permissions:
                - any: true
                principals:
                - and_ids:
                    ids:
                    - or_ids:
                        ids:
                        - remote_ip:
                            address_prefix: 10.0.0.0
                            prefix_len: 8
      pygress.kept_client_limit_503:
        '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
        config:
          '@type': type.googleapis.com/xds.type.v3.TypedStruct
    name: default/web
  - match:
      prefix: /
    metadata:
      filter_metadata:
        pygress.client_limit:
          1s/1: d0f7e79bde6872fe
        pygress.kept_client_limit_503:
          bucket0: 05bf5286d2f456e6
          price0: '20000000'
          refill0: '10'
    direct_response:
      status: 404
    typed_per_filter_config:
      pygress.addresses:
        '@type': type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBACPerRoute
        rbac:
          rules:
            policies:
              addresses:
                permissions:
                - any: true
                principals:
                - and_ids:
                    ids:
                    - or_ids:
                        ids:
                        - remote_ip:
                            address_prefix: 10.0.0.0
                            prefix_len: 8
      pygress.kept_client_limit_503:
        '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
        config:
          '@type': type.googleapis.com/xds.type.v3.TypedStruct
    name: default/web
  typed_per_filter_config:
    pygress.body:
      '@type': type.googleapis.com/envoy.extensions.common.matching.v3.ExtensionWithMatcherPerRoute
      xds_matcher:
        matcher_list:
          matchers:
          - <as in base>
          - predicate: <as in base>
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
                        max_request_bytes: '52428800'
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
                    regex: 0*(?:[1-9].{8,}|[6-9].{7}|5[3-9].{6}|52[5-9].{5}|524[3-9].{4}|5242[9-9].{3}|52428[9-9].{2}|524288[1-9].{1}|5242880[1-9].{0})
            on_match: <as in base>
          - predicate: <as in base>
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
                        max_request_bytes: '52428800'
          - predicate: <as in base>
            on_match:
              action:
                name: run
                typed_config:
                  '@type': type.googleapis.com/envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
                  filter_chain:
                    typed_config:
                    - name: limit
                      typed_config:
                        '@type': type.googleapis.com/xds.type.v3.TypedStruct
                        type_url: type.googleapis.com/envoy.extensions.filters.http.body_size_limit.v3.BodySizeLimit
                        value:
                          max_request_bytes: '52428800'
                    - name: buffer
                      typed_config:
                        '@type': type.googleapis.com/envoy.extensions.filters.http.buffer.v3.Buffer
                        max_request_bytes: 9437184
        on_no_match:
          action:
            name: run
            typed_config:
              '@type': type.googleapis.com/envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
              filter_chain:
                typed_config:
                - name: limit
                  typed_config:
                    '@type': type.googleapis.com/xds.type.v3.TypedStruct
                    type_url: type.googleapis.com/envoy.extensions.filters.http.body_size_limit.v3.BodySizeLimit
                    value:
                      max_request_bytes: '52428800'
                - name: body_length
                  typed_config:
                    '@type': type.googleapis.com/xds.type.v3.TypedStruct
                    type_url: type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua
                    value:
                      clear_route_cache: false
                      default_source_code:
                        inline_string: <body_length.lua>
                      filter_context:
                        held: 8388608.0
                      shared_vm_id: body_length
                - name: hold
                  typed_config:
                    '@type': type.googleapis.com/envoy.extensions.filters.http.ext_authz.v3.ExtAuthz
                    failure_mode_allow: true
                    http_service:
                      server_uri:
                        uri: '-'
                        cluster: pygress.none
                        timeout: 1s
                    with_request_body:
                      max_request_bytes: 8388608
                      allow_partial_message: true
    pygress.body_length:
      '@type': type.googleapis.com/envoy.extensions.filters.http.header_mutation.v3.HeaderMutationPerRoute
      mutations:
        request_mutations:
        - append:
            header:
              key: content-length
              value: '%DYNAMIC_METADATA(pygress:body_length)%'
            append_action: OVERWRITE_IF_EXISTS_OR_ADD
    pygress.client_limit:
      '@type': type.googleapis.com/envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit
      stat_prefix: client_limit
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
        - key: 1s/1
          value: d0f7e79bde6872fe
        - key: remote_address
        token_bucket:
          max_tokens: 26
          tokens_per_fill: 5
          fill_interval: 1s
      always_consume_default_token_bucket: false
      rate_limits:
      - actions:
        - metadata:
            descriptor_key: 1s/1
            metadata_key:
              key: pygress.client_limit
              path:
              - key: 1s/1
            source: ROUTE_ENTRY
        - remote_address: {}
      max_dynamic_descriptors: 20000
  retry_policy: <as in base>
  request_body_buffer_limit: '9437184'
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
