# Written by `make record`.
---
apiVersion: networking.istio.io/v1alpha3
kind: EnvoyFilter
metadata: <as in base>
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
          pygress.client_limit:
            '@type': type.googleapis.com/envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit
            always_consume_default_token_bucket: false
            descriptors:
            - entries:
              - key: 1s/1
                value: 7ff3ab667e063b56
              - key: remote_address
              token_bucket:
                fill_interval: 1s
                max_tokens: 25
                tokens_per_fill: 5
            filter_enabled:
              default_value:
                numerator: 100
            filter_enforced:
              default_value:
                numerator: 100
            max_dynamic_descriptors: 20000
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
            stat_prefix: client_limit
            status:
              code: ServiceUnavailable
            token_bucket:
              fill_interval: 1s
              max_tokens: 2147483648
              tokens_per_fill: 2147483648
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
          pygress.client_limit:
            '@type': type.googleapis.com/envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit
            always_consume_default_token_bucket: false
            descriptors:
            - entries:
              - key: 1s/1
                value: 7ff3ab667e063b56
              - key: remote_address
              token_bucket:
                fill_interval: 1s
                max_tokens: 25
                tokens_per_fill: 5
            filter_enabled:
              default_value:
                numerator: 100
            filter_enforced:
              default_value:
                numerator: 100
            max_dynamic_descriptors: 20000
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
            stat_prefix: client_limit
            status:
              code: ServiceUnavailable
            token_bucket:
              fill_interval: 1s
              max_tokens: 2147483648
              tokens_per_fill: 2147483648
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
            name: default/web-4b119678cd75
    patch:
      operation: MERGE
      value:
        metadata:
          filter_metadata:
            pygress.client_limit:
              1s/1: 7ff3ab667e063b56
            pygress.gate:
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
                start: '8388609'
                end: '9223372036854775807'
          pygress.undeclared_body:
            '@type': type.googleapis.com/envoy.extensions.filters.http.buffer.v3.BufferPerRoute
            buffer:
              max_request_bytes: 8388608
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
          pygress.gate:
            '@type': type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBACPerRoute
  - applyTo: HTTP_ROUTE
    match:
      context: GATEWAY
      routeConfiguration:
        vhost:
          route:
            name: default/web-12a03c18bb83
    patch:
      operation: MERGE
      value:
        direct_response:
          status: 404
        metadata:
          filter_metadata:
            pygress.client_limit:
              1s/1: 7ff3ab667e063b56
            pygress.gate:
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
          pygress.gate:
            '@type': type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBACPerRoute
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
  - '<as in base: pygress.odd_paths>'
  - name: default/web-4b119678cd75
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
    headers: <as in base>
    fault:
      abort:
        httpStatus: 503
        percentage:
          value: 100
    retries:
      attempts: 2
      retryOn: connect-failure,refused-stream,reset-before-request
  - name: default/web-4b119678cd75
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
    headers: <as in base>
    fault:
      abort:
        httpStatus: 503
        percentage:
          value: 100
    retries:
      attempts: 2
      retryOn: connect-failure,refused-stream,reset-before-request,reset
  - name: default/web-12a03c18bb83
    match:
    - uri:
        prefix: /
    directResponse:
      status: 503
