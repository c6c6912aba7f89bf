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
            name: default/web-canary-f4266d14e8e5
    patch:
      operation: MERGE
      value:
        metadata:
          filter_metadata:
            pygress:
              primary: default/web
        route:
          idle_timeout: 60s
        typed_per_filter_config: <as in base>
  - applyTo: HTTP_ROUTE
    match:
      context: GATEWAY
      routeConfiguration:
        vhost:
          route:
            name: default/web-a383b9dc4f91
    patch: <as in base>
  - <as in base>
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
  - name: default/web-canary-f4266d14e8e5
    match:
    - uri:
        exact: /app
      headers:
        x-canary:
          exact: always
      method:
        regex: POST|PATCH|LOCK
    - uri:
        prefix: /app/
      headers:
        x-canary:
          exact: always
      method:
        regex: POST|PATCH|LOCK
    route:
    - destination:
        host: b.default.svc.cluster.local
        port:
          number: 80
    headers: <as in base>
    retries:
      attempts: 2
      retryOn: connect-failure,refused-stream,reset-before-request
  - name: default/web-canary-f4266d14e8e5
    match:
    - uri:
        exact: /app
      headers:
        x-canary:
          exact: always
    - uri:
        prefix: /app/
      headers:
        x-canary:
          exact: always
    route:
    - destination:
        host: b.default.svc.cluster.local
        port:
          number: 80
    headers: <as in base>
    retries:
      attempts: 2
      retryOn: connect-failure,refused-stream,reset-before-request,reset
  - name: default/web-a383b9dc4f91
    match:
    - uri:
        exact: /app
      headers:
        x-canary:
          exact: never
      method:
        regex: POST|PATCH|LOCK
    - uri:
        prefix: /app/
      headers:
        x-canary:
          exact: never
      method:
        regex: POST|PATCH|LOCK
    route:
    - destination:
        host: a.default.svc.cluster.local
        port:
          number: 80
    headers: <as in base>
    retries:
      attempts: 2
      retryOn: connect-failure,refused-stream,reset-before-request
  - name: default/web-a383b9dc4f91
    match:
    - uri:
        exact: /app
      headers:
        x-canary:
          exact: never
    - uri:
        prefix: /app/
      headers:
        x-canary:
          exact: never
    route:
    - destination:
        host: a.default.svc.cluster.local
        port:
          number: 80
    headers: <as in base>
    retries:
      attempts: 2
      retryOn: connect-failure,refused-stream,reset-before-request,reset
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
      weight: 80
    - destination:
        host: b.default.svc.cluster.local
        port:
          number: 80
      weight: 20
    headers: <as in base>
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
      weight: 80
    - destination:
        host: b.default.svc.cluster.local
        port:
          number: 80
      weight: 20
    headers: <as in base>
    retries:
      attempts: 2
      retryOn: connect-failure,refused-stream,reset-before-request,reset
