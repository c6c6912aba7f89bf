# Written by `make record`.
---
apiVersion: networking.istio.io/v1alpha3
kind: EnvoyFilter
metadata:
  name: pygress-app-test-5d2918996420
  namespace: istio-system
  labels:
    app.kubernetes.io/managed-by: pygress
  annotations:
    envoyfilter.istio.io/referenced-services: a.default.svc.cluster.local
spec:
  workloadSelector:
    labels:
      istio: ingressgateway
  configPatches:
  - applyTo: VIRTUAL_HOST
    match:
      context: GATEWAY
      routeConfiguration:
        vhost:
          name: app.test:80
    patch:
      operation: MERGE
      value:
        domains:
        - app.test.
        request_headers_to_remove:
        - x-envoy-internal
        - x-pygress-scope
        - x-pygress-client-subject
        typed_per_filter_config:
          pygress.undeclared_body:
            '@type': type.googleapis.com/envoy.extensions.filters.http.buffer.v3.BufferPerRoute
            disabled: true
          pygress.whole_body:
            '@type': type.googleapis.com/envoy.extensions.filters.http.buffer.v3.BufferPerRoute
            disabled: true
  - applyTo: VIRTUAL_HOST
    match:
      context: GATEWAY
      routeConfiguration:
        vhost:
          name: app.test:443
    patch:
      operation: MERGE
      value:
        domains:
        - app.test.
        request_headers_to_remove:
        - x-envoy-internal
        - x-pygress-scope
        - x-pygress-client-subject
        response_headers_to_add:
        - append_action: OVERWRITE_IF_EXISTS_OR_ADD
          header:
            key: strict-transport-security
            value: max-age=31536000; includeSubDomains
        typed_per_filter_config:
          pygress.undeclared_body:
            '@type': type.googleapis.com/envoy.extensions.filters.http.buffer.v3.BufferPerRoute
            disabled: true
          pygress.whole_body:
            '@type': type.googleapis.com/envoy.extensions.filters.http.buffer.v3.BufferPerRoute
            disabled: true
  - applyTo: HTTP_ROUTE
    match:
      context: GATEWAY
      routeConfiguration:
        vhost:
          route:
            name: default/web-ce1e0ac34d70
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
        name: pygress.odd_paths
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
        name: pygress.gate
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
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.common.matching.v3.ExtensionWithMatcher
          extension_config:
            name: buffer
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
                      safe_regex:
                        google_re2: {}
                        regex: application/grpc.*
                on_match:
                  action:
                    name: skip
                    typed_config:
                      '@type': type.googleapis.com/envoy.extensions.filters.common.matcher.action.v3.SkipFilter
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
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.common.matching.v3.ExtensionWithMatcher
          extension_config:
            name: buffer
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
                      safe_regex:
                        google_re2: {}
                        regex: .+
                on_match:
                  action:
                    name: skip
                    typed_config:
                      '@type': type.googleapis.com/envoy.extensions.filters.common.matcher.action.v3.SkipFilter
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
  - applyTo: EXTENSION_CONFIG
    match:
      context: GATEWAY
    patch:
      operation: ADD
      value:
        name: pygress.odd_paths
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua
          default_source_code:
            inline_string: 'local NAMESPACE = "pygress.istio"

              local SCOPE_HEADER = "x-pygress-scope"

              local SCOPE_TO_CLEAN = "64"

              <odd_paths.lua>'
          clear_route_cache: false
  - applyTo: EXTENSION_CONFIG
    match:
      context: GATEWAY
    patch:
      operation: ADD
      value:
        name: pygress.gate
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua
          default_source_code:
            inline_string: 'local SUBJECT_HEADER = "x-pygress-client-subject"

              local MARK_HEADER = "x-envoy-internal"

              local MARK = "pygress"

              <gate.lua>'
          clear_route_cache: false
  - applyTo: EXTENSION_CONFIG
    match:
      context: GATEWAY
    patch:
      operation: ADD
      value:
        name: pygress.prepare
        typed_config:
          '@type': type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua
          default_source_code:
            inline_string: '<text.lua>

              <clean.lua>

              <variables.lua>

              <cors.lua>

              <cookies.lua>

              <responses.lua>

              <error_pages.lua>

              <mcp.lua>

              <prepare.lua>'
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
          default_source_code:
            inline_string: '<text.lua>

              <cache.lua>

              <passwords.lua>

              <auth_service.lua>

              <auth.lua>'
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
          default_source_code:
            inline_string: '<text.lua>

              <finish.lua>'
          clear_route_cache: false
  - applyTo: HTTP_ROUTE
    match:
      context: GATEWAY
      routeConfiguration:
        vhost:
          route:
            name: pygress.odd_paths
    patch:
      operation: MERGE
      value:
        match:
          dynamic_metadata:
          - filter: pygress.istio
            path:
            - key: cleaned
            value:
              bool_match: true
            invert: true
        direct_response:
          status: 400
        typed_per_filter_config:
          pygress.odd_paths:
            '@type': type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBACPerRoute
          pygress.prepare:
            '@type': type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBACPerRoute
          pygress.gate:
            '@type': type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBACPerRoute
          pygress.subject:
            '@type': type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBACPerRoute
          pygress.captures:
            '@type': type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBACPerRoute
          pygress.declared_body:
            '@type': type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBACPerRoute
          pygress.limit_exemption:
            '@type': type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBACPerRoute
          pygress.client_limit:
            '@type': type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBACPerRoute
          pygress.shared_limit:
            '@type': type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBACPerRoute
          pygress.addresses:
            '@type': type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBACPerRoute
          pygress.auth_exemption:
            '@type': type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBACPerRoute
          pygress.auth:
            '@type': type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBACPerRoute
          pygress.undeclared_body:
            '@type': type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBACPerRoute
          pygress.whole_body:
            '@type': type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBACPerRoute
          pygress.session:
            '@type': type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBACPerRoute
          pygress.bandwidth:
            '@type': type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBACPerRoute
          pygress.finish:
            '@type': type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBACPerRoute
          pygress.transcoder:
            '@type': type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBACPerRoute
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
apiVersion: networking.istio.io/v1
kind: Gateway
metadata:
  name: pygress-app-test-5d2918996420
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
    - app.test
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
  gateways:
  - pygress-app-test-5d2918996420
  exportTo:
  - .
  http:
  - name: pygress.odd_paths
    match:
    - withoutHeaders:
        :path:
          regex: (?:/[!-$&--0->@-~][!-$&-.0->@-~]*)*/?(?:\?.*)?
    directResponse:
      status: 503
  - name: default/web-ce1e0ac34d70
    match:
    - uri:
        exact: /app
      method:
        regex: POST|PATCH|LOCK
    - uri:
        prefix: /app/
      method:
        regex: POST|PATCH|LOCK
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
    retries:
      attempts: 2
      retryOn: connect-failure,refused-stream,reset-before-request
  - name: default/web-ce1e0ac34d70
    match:
    - uri:
        exact: /app
    - uri:
        prefix: /app/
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
    retries:
      attempts: 2
      retryOn: connect-failure,refused-stream,reset-before-request,reset
