# Written by `make record`.
# <stdin>:5: warning[istio-differs] Ingress default/web: under Istio, a body limit above 32 MiB holds only for requests that declare their length; traffic is served
---
apiVersion: networking.istio.io/v1alpha3
kind: EnvoyFilter
metadata:
  name: pygress-rate-limits-eb252bd5baa2
  namespace: istio-system
  labels:
    app.kubernetes.io/managed-by: pygress
spec:
  workloadSelector:
    labels:
      istio: ingressgateway
  configPatches:
  - applyTo: ROUTE_CONFIGURATION
    match:
      context: GATEWAY
      routeConfiguration:
        portNumber: 80
    patch:
      operation: MERGE
      value:
        typed_per_filter_config:
          pygress.client_limit:
            '@type': type.googleapis.com/envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit
            always_consume_default_token_bucket: false
            descriptors:
            - entries:
              - key: 1s/1
                value: 0c271236b64a921e
              - key: remote_address
              - key: host
              token_bucket:
                fill_interval: 1s
                max_tokens: 26
                tokens_per_fill: 5
            filter_enabled:
              default_value:
                numerator: 100
            filter_enforced:
              default_value:
                numerator: 100
            max_dynamic_descriptors: 200000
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
              - metadata:
                  descriptor_key: host
                  metadata_key:
                    key: istio
                    path:
                    - key: config
                  source: ROUTE_ENTRY
            stat_prefix: client_limit
            status:
              code: ServiceUnavailable
            token_bucket:
              fill_interval: 1s
              max_tokens: 2147483648
              tokens_per_fill: 2147483648
  - applyTo: ROUTE_CONFIGURATION
    match:
      context: GATEWAY
      routeConfiguration:
        portName: https-pygress-lua
    patch:
      operation: MERGE
      value:
        typed_per_filter_config:
          pygress.client_limit:
            '@type': type.googleapis.com/envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit
            always_consume_default_token_bucket: false
            descriptors:
            - entries:
              - key: 1s/1
                value: 0c271236b64a921e
              - key: remote_address
              - key: host
              token_bucket:
                fill_interval: 1s
                max_tokens: 26
                tokens_per_fill: 5
            filter_enabled:
              default_value:
                numerator: 100
            filter_enforced:
              default_value:
                numerator: 100
            max_dynamic_descriptors: 200000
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
              - metadata:
                  descriptor_key: host
                  metadata_key:
                    key: istio
                    path:
                    - key: config
                  source: ROUTE_ENTRY
            stat_prefix: client_limit
            status:
              code: ServiceUnavailable
            token_bucket:
              fill_interval: 1s
              max_tokens: 2147483648
              tokens_per_fill: 2147483648
  - applyTo: ROUTE_CONFIGURATION
    match:
      context: GATEWAY
      routeConfiguration:
        portName: https-pygress-all
    patch:
      operation: MERGE
      value:
        typed_per_filter_config:
          pygress.client_limit:
            '@type': type.googleapis.com/envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit
            always_consume_default_token_bucket: false
            descriptors:
            - entries:
              - key: 1s/1
                value: 0c271236b64a921e
              - key: remote_address
              - key: host
              token_bucket:
                fill_interval: 1s
                max_tokens: 26
                tokens_per_fill: 5
            filter_enabled:
              default_value:
                numerator: 100
            filter_enforced:
              default_value:
                numerator: 100
            max_dynamic_descriptors: 200000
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
              - metadata:
                  descriptor_key: host
                  metadata_key:
                    key: istio
                    path:
                    - key: config
                  source: ROUTE_ENTRY
            stat_prefix: client_limit
            status:
              code: ServiceUnavailable
            token_bucket:
              fill_interval: 1s
              max_tokens: 2147483648
              tokens_per_fill: 2147483648
  - applyTo: ROUTE_CONFIGURATION
    match:
      context: GATEWAY
      routeConfiguration:
        portName: https-pygress-any
    patch:
      operation: MERGE
      value:
        typed_per_filter_config:
          pygress.client_limit:
            '@type': type.googleapis.com/envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit
            always_consume_default_token_bucket: false
            descriptors:
            - entries:
              - key: 1s/1
                value: 0c271236b64a921e
              - key: remote_address
              - key: host
              token_bucket:
                fill_interval: 1s
                max_tokens: 26
                tokens_per_fill: 5
            filter_enabled:
              default_value:
                numerator: 100
            filter_enforced:
              default_value:
                numerator: 100
            max_dynamic_descriptors: 200000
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
              - metadata:
                  descriptor_key: host
                  metadata_key:
                    key: istio
                    path:
                    - key: config
                  source: ROUTE_ENTRY
            stat_prefix: client_limit
            status:
              code: ServiceUnavailable
            token_bucket:
              fill_interval: 1s
              max_tokens: 2147483648
              tokens_per_fill: 2147483648
---
apiVersion: networking.istio.io/v1alpha3
kind: EnvoyFilter
metadata:
  name: pygress-route-2a56dc5bab3c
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
            name: pygress-route-2a56dc5bab3c
    patch:
      operation: MERGE
      value:
        metadata:
          filter_metadata:
            pygress.client_limit:
              1s/1: 0c271236b64a921e
            pygress.prepare:
              gate: {}
        route:
          idle_timeout: 60s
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
          pygress.declared_body:
            '@type': type.googleapis.com/envoy.extensions.filters.http.fault.v3.HTTPFault
            abort:
              http_status: 413
              percentage:
                numerator: 100
            headers:
            - name: content-length
              range_match:
                start: '52428801'
                end: '9223372036854775807'
          pygress.retries: <as in base>
          envoy.filters.http.fault:
            '@type': type.googleapis.com/envoy.extensions.filters.http.fault.v3.HTTPFault
            abort:
              http_status: 503
              percentage:
                numerator: 100
            headers:
            - name: x-envoy-internal
              string_match:
                exact: pygress
              invert_match: true
              treat_missing_header_as_empty: true
          pygress.prepare:
            '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
            config:
              '@type': type.googleapis.com/envoy.extensions.filters.http.router.v3.Router
            is_optional: true
---
apiVersion: networking.istio.io/v1alpha3
kind: EnvoyFilter
metadata:
  name: pygress-route-b999bb3047c6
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
            name: pygress-route-b999bb3047c6
    patch:
      operation: MERGE
      value:
        direct_response:
          status: 404
        metadata:
          filter_metadata:
            pygress.client_limit:
              1s/1: 0c271236b64a921e
            pygress.prepare:
              gate: {}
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
          envoy.filters.http.fault:
            '@type': type.googleapis.com/envoy.extensions.filters.http.fault.v3.HTTPFault
            abort:
              http_status: 503
              percentage:
                numerator: 100
            headers:
            - name: x-envoy-internal
              string_match:
                exact: pygress
              invert_match: true
              treat_missing_header_as_empty: true
          pygress.prepare:
            '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
            config:
              '@type': type.googleapis.com/envoy.extensions.filters.http.router.v3.Router
            is_optional: true
---
apiVersion: networking.istio.io/v1alpha3
kind: EnvoyFilter
metadata:
  name: pygress-route-c60d83d2d910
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
            name: pygress-route-c60d83d2d910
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
        metadata:
          filter_metadata:
            pygress.prepare:
              odd: true
        typed_per_filter_config:
          pygress.addresses:
            '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
            config:
              '@type': type.googleapis.com/envoy.extensions.filters.http.router.v3.Router
            is_optional: true
          pygress.declared_body:
            '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
            config:
              '@type': type.googleapis.com/envoy.extensions.filters.http.router.v3.Router
            is_optional: true
          pygress.finish:
            '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
            config:
              '@type': type.googleapis.com/envoy.extensions.filters.http.router.v3.Router
            is_optional: true
          pygress.prepare:
            '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
            config:
              '@type': type.googleapis.com/envoy.extensions.filters.http.router.v3.Router
            is_optional: true
          pygress.retries:
            '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
            config:
              '@type': type.googleapis.com/envoy.extensions.filters.http.router.v3.Router
            is_optional: true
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
  - name: pygress-route-c60d83d2d910
    match:
    - withoutHeaders:
        :path:
          regex: (?:/[!$&--0-;=@-[\]_a-z~][!$&-.0-;=@-[\]_a-z~]*)*/?(?:\?.*)?
    directResponse:
      status: 503
  - match:
    - uri:
        exact: /app
    - uri:
        prefix: /app/
    route:
    - destination:
        host: a.default.svc.cluster.local
        port:
          number: 80
    headers: <as in base>
    fault:
      abort:
        httpStatus: 503
        percentage:
          value: 100
    name: pygress-route-2a56dc5bab3c
    retries:
      attempts: 2
      retryOn: connect-failure,refused-stream,reset-before-request
  - match:
    - uri:
        prefix: /
    directResponse:
      status: 503
    name: pygress-route-b999bb3047c6
