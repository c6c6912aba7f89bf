# Written by `make record`.
---
apiVersion: networking.istio.io/v1alpha3
kind: EnvoyFilter
metadata:
  name: pygress-route-18f88aca32a0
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
            name: pygress-route-18f88aca32a0
    patch:
      operation: MERGE
      value:
        metadata:
          filter_metadata:
            pygress.prepare:
              cors:
                all_options: true
                headers:
                  access-control-allow-credentials: 'true'
                  access-control-allow-headers: DNT,Keep-Alive,User-Agent,X-Requested-With,If-Modified-Since,Cache-Control,Content-Type,Range,Authorization
                  access-control-allow-methods: GET, PUT, POST, DELETE, PATCH, OPTIONS
                  access-control-max-age: '1728000'
                origins:
                  https://other.test: true
              response:
                errors:
                  authority:
                  - - header.~authority
                  cluster: outbound|80||b.default.svc.cluster.local
                  details:
                    x-format:
                    - - header.accept
                    x-forwarded-for:
                    - - client_address.
                    x-ingress-name:
                    - web
                    x-namespace:
                    - default
                    x-original-uri:
                    - - request_uri.
                    x-request-id:
                    - - request_id.
                    x-service-name:
                    - ''
                    x-service-port:
                    - ''
                  method:
                  - - method.
                  path:
                  - /
                  - - query_mark.
                  - - query.
                  relays_request: true
                  source_header: ''
                  statuses:
                    '404': true
              variables:
                client_address.:
                - client_address
                - ''
                header.accept:
                - header
                - accept
                header.~authority:
                - header
                - :authority
                method.:
                - method
                - ''
                query.:
                - query
                - ''
                query_mark.:
                - query_mark
                - ''
                request_id.:
                - request_id
                - ''
                request_uri.:
                - request_uri
                - ''
        typed_per_filter_config:
          pygress.prepare:
            '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
            config:
              '@type': type.googleapis.com/envoy.extensions.filters.http.router.v3.Router
            is_optional: true
---
apiVersion: networking.istio.io/v1alpha3
kind: EnvoyFilter
metadata:
  name: pygress-route-ab1cf2aa8314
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
            name: pygress-route-ab1cf2aa8314
    patch:
      operation: MERGE
      value:
        metadata:
          filter_metadata:
            pygress.prepare:
              cors:
                all_options: true
                headers:
                  access-control-allow-credentials: 'true'
                  access-control-allow-headers: DNT,Keep-Alive,User-Agent,X-Requested-With,If-Modified-Since,Cache-Control,Content-Type,Range,Authorization
                  access-control-allow-methods: GET, PUT, POST, DELETE, PATCH, OPTIONS
                  access-control-max-age: '1728000'
                origins:
                  https://other.test: true
              response:
                errors:
                  authority:
                  - - header.~authority
                  cluster: outbound|80||b.default.svc.cluster.local
                  details:
                    x-format:
                    - - header.accept
                    x-forwarded-for:
                    - - client_address.
                    x-ingress-name:
                    - web
                    x-namespace:
                    - default
                    x-original-uri:
                    - - request_uri.
                    x-request-id:
                    - - request_id.
                    x-service-name:
                    - a
                    x-service-port:
                    - '80'
                  method:
                  - - method.
                  path:
                  - /
                  - - query_mark.
                  - - query.
                  relays_request: true
                  source_header: ''
                  statuses:
                    '404': true
              variables:
                client_address.:
                - client_address
                - ''
                header.accept:
                - header
                - accept
                header.~authority:
                - header
                - :authority
                method.:
                - method
                - ''
                query.:
                - query
                - ''
                query_mark.:
                - query_mark
                - ''
                request_id.:
                - request_id
                - ''
                request_uri.:
                - request_uri
                - ''
        route:
          idle_timeout: 60s
        typed_per_filter_config:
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
---
apiVersion: networking.istio.io/v1alpha3
kind: EnvoyFilter
metadata:
  name: pygress-route-da402a6f5c0c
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
            name: pygress-route-da402a6f5c0c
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
  - name: pygress-route-da402a6f5c0c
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
    name: pygress-route-ab1cf2aa8314
    retries:
      attempts: 2
      retryOn: connect-failure,refused-stream,reset-before-request
  - match:
    - uri:
        prefix: /
    directResponse:
      status: 404
    name: pygress-route-18f88aca32a0
