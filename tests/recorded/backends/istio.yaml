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
  name: pygress-app-test-5d2918996420
  namespace: istio-system
  labels:
    app.kubernetes.io/managed-by: pygress
  annotations:
    envoyfilter.istio.io/referenced-services: a.default.svc.cluster.local,pygress-copy-test-80-f61a43728358.pygress.internal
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
              response:
                affinity:
                  agent: []
                  cookie: INGRESSCOOKIE
                  scheme:
                  - - scheme.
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
            '@type': type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBACPerRoute
          pygress.declared_body: <as in base>
          pygress.undeclared_body:
            '@type': type.googleapis.com/envoy.extensions.filters.http.buffer.v3.BufferPerRoute
            buffer:
              max_request_bytes: 1048576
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
  gateways:
  - pygress-app-test-5d2918996420
  exportTo:
  - .
  http:
  - '<as in base: pygress.odd_paths>'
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
        subset: pygress-c3434d90cdf6
        port:
          number: 80
    headers: <as in base>
    retries:
      attempts: 1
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
        subset: pygress-c3434d90cdf6
        port:
          number: 80
    headers: <as in base>
    retries:
      attempts: 1
      retryOn: connect-failure,refused-stream,reset-before-request,reset
