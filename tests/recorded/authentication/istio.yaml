# Written by `make record`.
---
apiVersion: networking.istio.io/v1alpha3
kind: EnvoyFilter
metadata:
  name: pygress-route-241e460ec43f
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
            name: pygress-route-241e460ec43f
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
          pygress.auth:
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
          pygress.undeclared_body:
            '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
            config:
              '@type': type.googleapis.com/envoy.extensions.filters.http.router.v3.Router
            is_optional: true
---
apiVersion: networking.istio.io/v1alpha3
kind: EnvoyFilter
metadata:
  name: pygress-route-bb766f05ab66
  namespace: istio-system
  labels:
    app.kubernetes.io/managed-by: pygress
  annotations:
    envoyfilter.istio.io/referenced-services: b.default.svc.cluster.local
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
            name: pygress-route-bb766f05ab66
    patch:
      operation: MERGE
      value:
        metadata:
          filter_metadata:
            pygress.auth:
              auth:
                any: false
                passwords:
                  challenge: Basic realm=""
                  cluster: pygress-companion
                service:
                  always_set_cookie: false
                  authority: b.default.svc.cluster.local
                  cluster: outbound|80||b.default.svc.cluster.local
                  copied:
                  - x-user
                  headers:
                    x-auth-request-redirect: '%request_uri.%'
                    x-forwarded-for: '%client_address.%'
                    x-forwarded-host: '%header.~authority%'
                    x-original-method: '%method.%'
                    x-original-uri: '%request_uri.%'
                    x-original-url: '%scheme.%://%header.~authority%%request_uri.%'
                    x-real-ip: '%client_address.%'
                    x-scheme: '%scheme.%'
                    x-sent-from: nginx-ingress-controller
                  method: GET
                  path: /check
                  timeout_ms: 60000.0
              secret:ann: '{PLAIN}word'
            pygress.prepare:
              variables:
                client_address.:
                - client_address
                - ''
                header.~authority:
                - header
                - :authority
                method.:
                - method
                - ''
                request_uri.:
                - request_uri
                - ''
                scheme.:
                - scheme
                - ''
              gate:
                all_scripts: true
        route:
          idle_timeout: 60s
        typed_per_filter_config:
          pygress.auth:
            '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
            config:
              '@type': type.googleapis.com/envoy.extensions.filters.http.router.v3.Router
            is_optional: true
          pygress.prepare:
            '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
            config:
              '@type': type.googleapis.com/envoy.extensions.filters.http.router.v3.Router
            is_optional: true
          pygress.declared_body: <as in base>
          pygress.undeclared_body:
            '@type': type.googleapis.com/envoy.extensions.filters.http.buffer.v3.BufferPerRoute
            buffer:
              max_request_bytes: 1048576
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
---
apiVersion: networking.istio.io/v1alpha3
kind: EnvoyFilter
metadata:
  name: pygress-route-e6d93ede4974
  namespace: istio-system
  labels:
    app.kubernetes.io/managed-by: pygress
  annotations:
    envoyfilter.istio.io/referenced-services: b.default.svc.cluster.local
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
            name: pygress-route-e6d93ede4974
    patch:
      operation: MERGE
      value:
        direct_response:
          status: 404
        metadata:
          filter_metadata:
            pygress.auth:
              auth:
                any: false
                passwords:
                  challenge: Basic realm=""
                  cluster: pygress-companion
                service:
                  always_set_cookie: false
                  authority: b.default.svc.cluster.local
                  cluster: outbound|80||b.default.svc.cluster.local
                  copied:
                  - x-user
                  headers:
                    x-auth-request-redirect: '%request_uri.%'
                    x-forwarded-for: '%client_address.%'
                    x-forwarded-host: '%header.~authority%'
                    x-original-method: '%method.%'
                    x-original-uri: '%request_uri.%'
                    x-original-url: '%scheme.%://%header.~authority%%request_uri.%'
                    x-real-ip: '%client_address.%'
                    x-scheme: '%scheme.%'
                    x-sent-from: nginx-ingress-controller
                  method: GET
                  path: /check
                  timeout_ms: 60000.0
              secret:ann: '{PLAIN}word'
            pygress.prepare:
              variables:
                client_address.:
                - client_address
                - ''
                header.~authority:
                - header
                - :authority
                method.:
                - method
                - ''
                request_uri.:
                - request_uri
                - ''
                scheme.:
                - scheme
                - ''
              gate:
                all_scripts: true
        typed_per_filter_config:
          pygress.auth:
            '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
            config:
              '@type': type.googleapis.com/envoy.extensions.filters.http.router.v3.Router
            is_optional: true
          pygress.prepare:
            '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
            config:
              '@type': type.googleapis.com/envoy.extensions.filters.http.router.v3.Router
            is_optional: true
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
  - name: pygress-route-241e460ec43f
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
    name: pygress-route-bb766f05ab66
    retries:
      attempts: 2
      retryOn: connect-failure,refused-stream,reset-before-request
  - match:
    - uri:
        prefix: /
    directResponse:
      status: 503
    name: pygress-route-e6d93ede4974
