# Written by `make record`.
---
apiVersion: networking.istio.io/v1alpha3
kind: EnvoyFilter
metadata:
  name: pygress-filters-be590cf0c289
  namespace: istio-system
  labels:
    app.kubernetes.io/managed-by: pygress
spec:
  workloadSelector:
    labels:
      istio: ingressgateway
  configPatches:
  - applyTo: HTTP_FILTER
    match:
      context: GATEWAY
      listener:
        filterChain:
          filter:
            name: envoy.filters.network.http_connection_manager
            subFilter:
              name: envoy.filters.http.fault
    patch:
      operation: INSERT_BEFORE
      value:
        name: pygress.prepare
        disabled: true
        config_discovery:
          config_source:
            ads: {}
          type_urls:
          - type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua
  - applyTo: HTTP_FILTER
    match:
      context: GATEWAY
      listener:
        filterChain:
          filter:
            name: envoy.filters.network.http_connection_manager
            subFilter:
              name: envoy.filters.http.fault
    patch:
      operation: INSERT_BEFORE
      value:
        name: pygress.marker
        disabled: true
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.filters.http.header_mutation.v3.HeaderMutation
          mutations:
            request_mutations:
            - append:
                header:
                  key: x-envoy-internal
                  value: pygress
                append_action: OVERWRITE_IF_EXISTS_OR_ADD
  - applyTo: HTTP_FILTER
    match:
      context: GATEWAY
      listener:
        filterChain:
          filter:
            name: envoy.filters.network.http_connection_manager
            subFilter:
              name: envoy.filters.http.fault
    patch:
      operation: INSERT_BEFORE
      value:
        name: pygress.subject
        disabled: true
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBAC
  - applyTo: HTTP_FILTER
    match:
      context: GATEWAY
      listener:
        filterChain:
          filter:
            name: envoy.filters.network.http_connection_manager
            subFilter:
              name: envoy.filters.http.fault
    patch:
      operation: INSERT_BEFORE
      value:
        name: pygress.captures
        disabled: true
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.filters.http.header_to_metadata.v3.Config
  - applyTo: HTTP_FILTER
    match:
      context: GATEWAY
      listener:
        filterChain:
          filter:
            name: envoy.filters.network.http_connection_manager
            subFilter:
              name: envoy.filters.http.fault
    patch:
      operation: INSERT_BEFORE
      value:
        name: pygress.declared_body
        disabled: true
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.filters.http.fault.v3.HTTPFault
  - applyTo: HTTP_FILTER
    match:
      context: GATEWAY
      listener:
        filterChain:
          filter:
            name: envoy.filters.network.http_connection_manager
            subFilter:
              name: envoy.filters.http.fault
    patch:
      operation: INSERT_BEFORE
      value:
        name: pygress.limit_exemption
        disabled: true
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBAC
  - applyTo: HTTP_FILTER
    match:
      context: GATEWAY
      listener:
        filterChain:
          filter:
            name: envoy.filters.network.http_connection_manager
            subFilter:
              name: envoy.filters.http.fault
    patch:
      operation: INSERT_BEFORE
      value:
        name: pygress.client_limit
        disabled: true
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit
          stat_prefix: client_limit
  - applyTo: HTTP_FILTER
    match:
      context: GATEWAY
      listener:
        filterChain:
          filter:
            name: envoy.filters.network.http_connection_manager
            subFilter:
              name: envoy.filters.http.fault
    patch:
      operation: INSERT_BEFORE
      value:
        name: pygress.shared_limit
        disabled: true
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit
          stat_prefix: shared_limit
  - applyTo: HTTP_FILTER
    match:
      context: GATEWAY
      listener:
        filterChain:
          filter:
            name: envoy.filters.network.http_connection_manager
            subFilter:
              name: envoy.filters.http.fault
    patch:
      operation: INSERT_BEFORE
      value:
        name: pygress.addresses
        disabled: true
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBAC
  - applyTo: HTTP_FILTER
    match:
      context: GATEWAY
      listener:
        filterChain:
          filter:
            name: envoy.filters.network.http_connection_manager
            subFilter:
              name: envoy.filters.http.fault
    patch:
      operation: INSERT_BEFORE
      value:
        name: pygress.auth_exemption
        disabled: true
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBAC
  - applyTo: HTTP_FILTER
    match:
      context: GATEWAY
      listener:
        filterChain:
          filter:
            name: envoy.filters.network.http_connection_manager
            subFilter:
              name: envoy.filters.http.fault
    patch:
      operation: INSERT_BEFORE
      value:
        name: pygress.auth
        disabled: true
        config_discovery:
          config_source:
            ads: {}
          type_urls:
          - type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua
  - applyTo: HTTP_FILTER
    match:
      context: GATEWAY
      listener:
        filterChain:
          filter:
            name: envoy.filters.network.http_connection_manager
            subFilter:
              name: envoy.filters.http.fault
    patch:
      operation: INSERT_BEFORE
      value:
        name: pygress.undeclared_body
        disabled: true
        config_discovery:
          config_source:
            ads: {}
          type_urls:
          - type.googleapis.com/envoy.extensions.common.matching.v3.ExtensionWithMatcher
  - applyTo: HTTP_FILTER
    match:
      context: GATEWAY
      listener:
        filterChain:
          filter:
            name: envoy.filters.network.http_connection_manager
            subFilter:
              name: envoy.filters.http.fault
    patch:
      operation: INSERT_BEFORE
      value:
        name: pygress.whole_body
        disabled: true
        config_discovery:
          config_source:
            ads: {}
          type_urls:
          - type.googleapis.com/envoy.extensions.common.matching.v3.ExtensionWithMatcher
  - applyTo: HTTP_FILTER
    match:
      context: GATEWAY
      listener:
        filterChain:
          filter:
            name: envoy.filters.network.http_connection_manager
            subFilter:
              name: envoy.filters.http.fault
    patch:
      operation: INSERT_BEFORE
      value:
        name: pygress.session
        disabled: true
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.filters.http.stateful_session.v3.StatefulSession
  - applyTo: HTTP_FILTER
    match:
      context: GATEWAY
      listener:
        filterChain:
          filter:
            name: envoy.filters.network.http_connection_manager
            subFilter:
              name: envoy.filters.http.fault
    patch:
      operation: INSERT_BEFORE
      value:
        name: pygress.bandwidth
        disabled: true
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.filters.http.bandwidth_limit.v3.BandwidthLimit
          limit_kbps: '1'
          stat_prefix: bandwidth
  - applyTo: HTTP_FILTER
    match:
      context: GATEWAY
      listener:
        filterChain:
          filter:
            name: envoy.filters.network.http_connection_manager
            subFilter:
              name: envoy.filters.http.fault
    patch:
      operation: INSERT_BEFORE
      value:
        name: pygress.finish
        disabled: true
        config_discovery:
          config_source:
            ads: {}
          type_urls:
          - type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua
  - applyTo: HTTP_FILTER
    match:
      context: GATEWAY
      listener:
        filterChain:
          filter:
            name: envoy.filters.network.http_connection_manager
            subFilter:
              name: envoy.filters.http.fault
    patch:
      operation: INSERT_BEFORE
      value:
        name: pygress.transcoder
        disabled: true
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.filters.http.grpc_json_transcoder.v3.GrpcJsonTranscoder
          proto_descriptor_bin: ''
  - applyTo: HTTP_FILTER
    match:
      context: GATEWAY
      listener:
        filterChain:
          filter:
            name: envoy.filters.network.http_connection_manager
            subFilter:
              name: envoy.filters.http.fault
    patch:
      operation: INSERT_BEFORE
      value:
        name: pygress.retries
        disabled: true
        config_discovery:
          config_source:
            ads: {}
          type_urls:
          - type.googleapis.com/envoy.extensions.common.matching.v3.ExtensionWithMatcher
  - applyTo: EXTENSION_CONFIG
    match:
      context: GATEWAY
    patch:
      operation: ADD
      value:
        name: pygress.undeclared_body
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.common.matching.v3.ExtensionWithMatcher
          extension_config:
            name: filter
            typed_config:
              '@type': type.googleapis.com/envoy.extensions.filters.http.buffer.v3.Buffer
              max_request_bytes: 1048576
          xds_matcher:
            matcher_list:
              matchers:
              - predicate:
                  single_predicate:
                    input:
                      name: upgrade
                      typed_config:
                        '@type': type.googleapis.com/envoy.type.matcher.v3.HttpRequestHeaderMatchInput
                        header_name: upgrade
                    value_match:
                      exact: websocket
                      ignore_case: true
                on_match:
                  action:
                    name: skip
                    typed_config:
                      '@type': type.googleapis.com/envoy.extensions.filters.common.matcher.action.v3.SkipFilter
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
                    name: skip
                    typed_config:
                      '@type': type.googleapis.com/envoy.extensions.filters.common.matcher.action.v3.SkipFilter
              - predicate:
                  single_predicate:
                    input:
                      name: content-type
                      typed_config:
                        '@type': type.googleapis.com/envoy.type.matcher.v3.HttpRequestHeaderMatchInput
                        header_name: content-type
                    value_match:
                      prefix: application/grpc
                on_match:
                  action:
                    name: skip
                    typed_config:
                      '@type': type.googleapis.com/envoy.extensions.filters.common.matcher.action.v3.SkipFilter
  - applyTo: EXTENSION_CONFIG
    match:
      context: GATEWAY
    patch:
      operation: ADD
      value:
        name: pygress.whole_body
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.common.matching.v3.ExtensionWithMatcher
          extension_config:
            name: filter
            typed_config:
              '@type': type.googleapis.com/envoy.extensions.filters.http.buffer.v3.Buffer
              max_request_bytes: 1048576
          xds_matcher:
            matcher_list:
              matchers:
              - predicate:
                  single_predicate:
                    input:
                      name: upgrade
                      typed_config:
                        '@type': type.googleapis.com/envoy.type.matcher.v3.HttpRequestHeaderMatchInput
                        header_name: upgrade
                    value_match:
                      exact: websocket
                      ignore_case: true
                on_match:
                  action:
                    name: skip
                    typed_config:
                      '@type': type.googleapis.com/envoy.extensions.filters.common.matcher.action.v3.SkipFilter
  - applyTo: EXTENSION_CONFIG
    match:
      context: GATEWAY
    patch:
      operation: ADD
      value:
        name: pygress.retries
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.common.matching.v3.ExtensionWithMatcher
          extension_config:
            name: filter
            typed_config:
              '@type': type.googleapis.com/envoy.extensions.filters.http.header_mutation.v3.HeaderMutation
          xds_matcher:
            matcher_list:
              matchers:
              - predicate:
                  single_predicate:
                    input:
                      name: :method
                      typed_config:
                        '@type': type.googleapis.com/envoy.type.matcher.v3.HttpRequestHeaderMatchInput
                        header_name: :method
                    value_match:
                      exact: POST
                on_match:
                  action:
                    name: skip
                    typed_config:
                      '@type': type.googleapis.com/envoy.extensions.filters.common.matcher.action.v3.SkipFilter
              - predicate:
                  single_predicate:
                    input:
                      name: :method
                      typed_config:
                        '@type': type.googleapis.com/envoy.type.matcher.v3.HttpRequestHeaderMatchInput
                        header_name: :method
                    value_match:
                      exact: PATCH
                on_match:
                  action:
                    name: skip
                    typed_config:
                      '@type': type.googleapis.com/envoy.extensions.filters.common.matcher.action.v3.SkipFilter
              - predicate:
                  single_predicate:
                    input:
                      name: :method
                      typed_config:
                        '@type': type.googleapis.com/envoy.type.matcher.v3.HttpRequestHeaderMatchInput
                        header_name: :method
                    value_match:
                      exact: LOCK
                on_match:
                  action:
                    name: skip
                    typed_config:
                      '@type': type.googleapis.com/envoy.extensions.filters.common.matcher.action.v3.SkipFilter
  - applyTo: EXTENSION_CONFIG
    match:
      context: GATEWAY
    patch:
      operation: ADD
      value:
        name: pygress.prepare
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua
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

              local ISTIO = { namespace = "pygress.istio", scope_header = "x-pygress-scope", scope_to_clean = "64",
              subject_header = "x-pygress-client-subject", mark_header = "x-envoy-internal", mark = "pygress", is_alone
              = false }

              <gate.lua>'
  - applyTo: HTTP_FILTER
    match:
      context: GATEWAY
      listener:
        portNumber: 443
        filterChain:
          filter:
            name: envoy.filters.network.http_connection_manager
            subFilter:
              name: pygress.prepare
    patch:
      operation: REPLACE
      value:
        name: pygress.prepare
        disabled: true
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua
          clear_route_cache: false
  - applyTo: HTTP_FILTER
    match:
      context: GATEWAY
      listener:
        portNumber: 8443
        filterChain:
          filter:
            name: envoy.filters.network.http_connection_manager
            subFilter:
              name: pygress.prepare
    patch:
      operation: REPLACE
      value:
        name: pygress.prepare
        disabled: true
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua
          clear_route_cache: false
  - applyTo: EXTENSION_CONFIG
    match:
      context: GATEWAY
    patch:
      operation: ADD
      value:
        name: pygress.auth
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua
          clear_route_cache: false
          default_source_code:
            inline_string: '<text.lua>

              <cache.lua>

              <passwords.lua>

              <auth_service.lua>

              <without_callers.lua>

              <auth.lua>'
  - applyTo: HTTP_FILTER
    match:
      context: GATEWAY
      listener:
        portNumber: 443
        filterChain:
          filter:
            name: envoy.filters.network.http_connection_manager
            subFilter:
              name: pygress.auth
    patch:
      operation: REPLACE
      value:
        name: pygress.auth
        disabled: true
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua
          clear_route_cache: false
  - applyTo: HTTP_FILTER
    match:
      context: GATEWAY
      listener:
        portNumber: 8443
        filterChain:
          filter:
            name: envoy.filters.network.http_connection_manager
            subFilter:
              name: pygress.auth
    patch:
      operation: REPLACE
      value:
        name: pygress.auth
        disabled: true
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua
          clear_route_cache: false
  - applyTo: EXTENSION_CONFIG
    match:
      context: GATEWAY
    patch:
      operation: ADD
      value:
        name: pygress.finish
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua
          clear_route_cache: false
          default_source_code:
            inline_string: '<text.lua>

              <finish.lua>'
  - applyTo: HTTP_FILTER
    match:
      context: GATEWAY
      listener:
        portNumber: 443
        filterChain:
          filter:
            name: envoy.filters.network.http_connection_manager
            subFilter:
              name: pygress.finish
    patch:
      operation: REPLACE
      value:
        name: pygress.finish
        disabled: true
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua
          clear_route_cache: false
  - applyTo: HTTP_FILTER
    match:
      context: GATEWAY
      listener:
        portNumber: 8443
        filterChain:
          filter:
            name: envoy.filters.network.http_connection_manager
            subFilter:
              name: pygress.finish
    patch:
      operation: REPLACE
      value:
        name: pygress.finish
        disabled: true
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua
          clear_route_cache: false
  - applyTo: ROUTE_CONFIGURATION
    match:
      context: GATEWAY
      routeConfiguration:
        portName: https-pygress-lua
    patch:
      operation: MERGE
      value:
        typed_per_filter_config:
          pygress.prepare:
            '@type': type.googleapis.com/xds.type.v3.TypedStruct
            type_url: type.googleapis.com/envoy.extensions.filters.http.lua.v3.LuaPerRoute
            value:
              source_code:
                inline_string: '<text.lua>

                  <clean.lua>

                  <variables.lua>

                  <cors.lua>

                  <cookies.lua>

                  <responses.lua>

                  <error_pages.lua>

                  <mcp.lua>

                  <prepare.lua>

                  local ISTIO = { namespace = "pygress.istio", scope_header = "x-pygress-scope", scope_to_clean
                  = "64", subject_header = "x-pygress-client-subject", mark_header = "x-envoy-internal", mark =
                  "pygress", is_alone = true }

                  <gate.lua>'
              shared_vm_id: pygress-lua-eadd289d89b5
  - applyTo: ROUTE_CONFIGURATION
    match:
      context: GATEWAY
      routeConfiguration:
        portName: https-pygress-all
    patch:
      operation: MERGE
      value:
        typed_per_filter_config:
          pygress.prepare:
            '@type': type.googleapis.com/xds.type.v3.TypedStruct
            type_url: type.googleapis.com/envoy.extensions.filters.http.lua.v3.LuaPerRoute
            value:
              source_code:
                inline_string: '<text.lua>

                  <clean.lua>

                  <variables.lua>

                  <cors.lua>

                  <cookies.lua>

                  <responses.lua>

                  <error_pages.lua>

                  <mcp.lua>

                  <prepare.lua>

                  local ISTIO = { namespace = "pygress.istio", scope_header = "x-pygress-scope", scope_to_clean
                  = "64", subject_header = "x-pygress-client-subject", mark_header = "x-envoy-internal", mark =
                  "pygress", is_alone = false }

                  <gate.lua>'
              shared_vm_id: pygress-lua-47353bb903f7
          pygress.auth:
            '@type': type.googleapis.com/xds.type.v3.TypedStruct
            type_url: type.googleapis.com/envoy.extensions.filters.http.lua.v3.LuaPerRoute
            value:
              source_code:
                inline_string: '<text.lua>

                  <cache.lua>

                  <passwords.lua>

                  <auth_service.lua>

                  <without_callers.lua>

                  <auth.lua>'
              shared_vm_id: pygress-lua-8b853d761770
          pygress.finish:
            '@type': type.googleapis.com/xds.type.v3.TypedStruct
            type_url: type.googleapis.com/envoy.extensions.filters.http.lua.v3.LuaPerRoute
            value:
              source_code:
                inline_string: '<text.lua>

                  <finish.lua>'
              shared_vm_id: pygress-lua-5efc440f6835
  - applyTo: ROUTE_CONFIGURATION
    match:
      context: GATEWAY
      routeConfiguration:
        portName: https-pygress-any
    patch:
      operation: MERGE
      value:
        typed_per_filter_config:
          pygress.prepare:
            '@type': type.googleapis.com/xds.type.v3.TypedStruct
            type_url: type.googleapis.com/envoy.extensions.filters.http.lua.v3.LuaPerRoute
            value:
              source_code:
                inline_string: '<text.lua>

                  <clean.lua>

                  <variables.lua>

                  <cors.lua>

                  <cookies.lua>

                  <responses.lua>

                  <error_pages.lua>

                  <mcp.lua>

                  <prepare.lua>

                  local ISTIO = { namespace = "pygress.istio", scope_header = "x-pygress-scope", scope_to_clean
                  = "64", subject_header = "x-pygress-client-subject", mark_header = "x-envoy-internal", mark =
                  "pygress", is_alone = false }

                  <gate.lua>'
              shared_vm_id: pygress-lua-47353bb903f7
          pygress.auth:
            '@type': type.googleapis.com/xds.type.v3.TypedStruct
            type_url: type.googleapis.com/envoy.extensions.filters.http.lua.v3.LuaPerRoute
            value:
              source_code:
                inline_string: '<text.lua>

                  <cache.lua>

                  <passwords.lua>

                  <auth_service.lua>

                  <without_callers.lua>

                  <auth.lua>'
              shared_vm_id: pygress-lua-8b853d761770
          pygress.finish:
            '@type': type.googleapis.com/xds.type.v3.TypedStruct
            type_url: type.googleapis.com/envoy.extensions.filters.http.lua.v3.LuaPerRoute
            value:
              source_code:
                inline_string: '<text.lua>

                  <finish.lua>'
              shared_vm_id: pygress-lua-5efc440f6835
  - applyTo: VIRTUAL_HOST
    match:
      context: GATEWAY
      routeConfiguration:
        portName: https-pygress
        vhost:
          name: blackhole:443
    patch:
      operation: REMOVE
  - applyTo: VIRTUAL_HOST
    match:
      context: GATEWAY
      routeConfiguration:
        portName: https-pygress
    patch:
      operation: ADD
      value:
        name: pygress-misdirected
        domains:
        - '*'
        routes:
        - match:
            prefix: /
          direct_response:
            status: 421
  - applyTo: VIRTUAL_HOST
    match:
      context: GATEWAY
      routeConfiguration:
        portName: https-pygress-lua
        vhost:
          name: blackhole:443
    patch:
      operation: REMOVE
  - applyTo: VIRTUAL_HOST
    match:
      context: GATEWAY
      routeConfiguration:
        portName: https-pygress-lua
    patch:
      operation: ADD
      value:
        name: pygress-misdirected
        domains:
        - '*'
        routes:
        - match:
            prefix: /
          direct_response:
            status: 421
  - applyTo: VIRTUAL_HOST
    match:
      context: GATEWAY
      routeConfiguration:
        portName: https-pygress-all
        vhost:
          name: blackhole:443
    patch:
      operation: REMOVE
  - applyTo: VIRTUAL_HOST
    match:
      context: GATEWAY
      routeConfiguration:
        portName: https-pygress-all
    patch:
      operation: ADD
      value:
        name: pygress-misdirected
        domains:
        - '*'
        routes:
        - match:
            prefix: /
          direct_response:
            status: 421
  - applyTo: CLUSTER
    match:
      context: GATEWAY
    patch:
      operation: ADD
      value:
        name: pygress-companion
        connect_timeout: 5s
        load_assignment:
          cluster_name: pygress-companion
          endpoints:
          - lb_endpoints:
            - endpoint:
                address:
                  pipe:
                    path: /run/companion.sock
---
apiVersion: networking.istio.io/v1alpha3
kind: EnvoyFilter
metadata:
  name: pygress-route-d03e6e71a5f0
  namespace: istio-system
  labels:
    app.kubernetes.io/managed-by: pygress
spec:
  workloadSelector:
    labels:
      istio: ingressgateway
  configPatches:
  - applyTo: HTTP_ROUTE
    match:
      context: GATEWAY
      routeConfiguration:
        vhost:
          route:
            name: pygress-route-d03e6e71a5f0
    patch:
      operation: MERGE
      value:
        route:
          idle_timeout: 60s
        typed_per_filter_config:
          pygress.declared_body:
            '@type': type.googleapis.com/envoy.extensions.filters.http.fault.v3.HTTPFault
            abort:
              http_status: 413
              percentage:
                numerator: 100
            headers:
            - name: content-length
              range_match:
                start: '1048577'
                end: '9223372036854775807'
          pygress.undeclared_body:
            '@type': type.googleapis.com/envoy.extensions.filters.http.buffer.v3.BufferPerRoute
            buffer:
              max_request_bytes: 1048576
          pygress.retries:
            '@type': type.googleapis.com/envoy.extensions.filters.http.header_mutation.v3.HeaderMutationPerRoute
            mutations:
              request_mutations:
              - append:
                  header:
                    key: x-envoy-retry-on
                    value: reset
                  append_action: OVERWRITE_IF_EXISTS_OR_ADD
---
apiVersion: networking.istio.io/v1
kind: Gateway
metadata:
  name: pygress-http-c5b989e2f6f0
  namespace: istio-system
  labels:
    app.kubernetes.io/managed-by: pygress
spec:
  selector:
    istio: ingressgateway
  servers:
  - port:
      number: 80
      name: http
      protocol: HTTP
    hosts:
    - ./*
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata:
  name: pygress-app-test-5d2918996420
  namespace: istio-system
  labels:
    app.kubernetes.io/managed-by: pygress
spec:
  hosts:
  - app.test
  - app.test.
  gateways:
  - pygress-http-c5b989e2f6f0
  exportTo:
  - .
  http:
  - name: pygress.dot_segments
    match:
    - uri:
        regex: .*(?:/|%2[fF])(?:\.|%2[eE]){1,2}(?:(?:/|%2[fF]).*)?
    directResponse:
      status: 400
  - match:
    - uri:
        regex: (?:/|%2[fF])+app(?:(?:/|%2[fF]).*)?
    route:
    - destination:
        host: a.default.svc.cluster.local
        port:
          number: 80
    headers:
      request:
        set:
          x-real-ip: '%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%'
          x-forwarded-scheme: '%REQ(x-forwarded-proto)%'
          x-scheme: '%REQ(x-forwarded-proto)%'
          x-forwarded-host: '%REQ(:authority)%'
          x-forwarded-for: '%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%'
        remove:
        - proxy
        - x-forwarded-port
        - x-envoy-internal
        - x-pygress-scope
        - x-pygress-client-subject
    name: pygress-route-d03e6e71a5f0
    retries:
      attempts: 2
      retryOn: connect-failure,refused-stream,reset-before-request
