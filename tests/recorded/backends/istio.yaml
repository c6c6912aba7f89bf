# Written by `make record`.
---
apiVersion: networking.istio.io/v1
kind: DestinationRule
metadata:
  name: pygress-a-default-svc-cluster-local-926a660c7fa4
  namespace: istio-system
  labels:
    app.kubernetes.io/managed-by: pygress
spec:
  host: a.default.svc.cluster.local
  exportTo:
  - .
  subsets:
  - name: pygress-c3434d90cdf6
    trafficPolicy:
      loadBalancer:
        consistentHash:
          ringHash: {}
      connectionPool:
        tcp:
          connectTimeout: 5s
        http:
          h2UpgradePolicy: DO_NOT_UPGRADE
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
apiVersion: networking.istio.io/v1alpha3
kind: EnvoyFilter
metadata:
  name: pygress-route-dfd8a8b07398
  namespace: istio-system
  labels:
    app.kubernetes.io/managed-by: pygress
  annotations:
    envoyfilter.istio.io/referenced-services: pygress-copy-test-80-f61a43728358.pygress.internal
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
            name: pygress-route-dfd8a8b07398
    patch:
      operation: MERGE
      value:
        metadata:
          filter_metadata:
            pygress.prepare:
              response:
                affinity:
                  agent: ''
                  cookie: INGRESSCOOKIE
                  scheme: '%scheme.%'
                  secure: false
              variables:
                scheme.:
                - scheme
                - ''
        route:
          hash_policy:
          - cookie:
              name: INGRESSCOOKIE
              path: /app
              ttl: 0s
          idle_timeout: 5s
          request_mirror_policies:
          - cluster: outbound|80||pygress-copy-test-80-f61a43728358.pygress.internal
            disable_shadow_host_suffix_append: true
            host_rewrite_literal: copy.test
            runtime_fraction:
              default_value:
                denominator: TEN_THOUSAND
                numerator: 10000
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
apiVersion: networking.istio.io/v1
kind: ServiceEntry
metadata:
  name: pygress-pygress-copy-test-80-f61a43728358-pygress-6ea75573dec7
  namespace: istio-system
  labels:
    app.kubernetes.io/managed-by: pygress
spec:
  hosts:
  - pygress-copy-test-80-f61a43728358.pygress.internal
  exportTo:
  - .
  ports:
  - number: 80
    name: http-80
    protocol: HTTP
  resolution: DNS
  endpoints:
  - address: copy.test
    ports:
      http-80: 80
    weight: 1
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
        subset: pygress-c3434d90cdf6
        port:
          number: 80
    headers: <as in base>
    name: pygress-route-dfd8a8b07398
    retries:
      attempts: 1
      retryOn: connect-failure,refused-stream,reset-before-request
