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
    envoyfilter.istio.io/referenced-services: a.default.svc.cluster.local,b.default.svc.cluster.local
spec:
  workloadSelector:
    labels:
      istio: ingressgateway
  configPatches:
  - <as in base>
  - <as in base>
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
            '@type': type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBACPerRoute
          pygress.declared_body: <as in base>
          pygress.undeclared_body:
            '@type': type.googleapis.com/envoy.extensions.filters.http.buffer.v3.BufferPerRoute
            buffer:
              max_request_bytes: 1048576
