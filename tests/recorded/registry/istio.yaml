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
    envoyfilter.istio.io/referenced-services: legacy.static
spec:
  workloadSelector:
    labels:
      istio: ingressgateway
  configPatches:
  - <as in base>
  - applyTo: VIRTUAL_HOST
    match:
      context: GATEWAY
      routeConfiguration:
        vhost:
          name: app.test:443
    patch: <as in base>
---
apiVersion: networking.istio.io/v1
kind: ServiceEntry
metadata:
  name: pygress-legacy-static-823216a95c34
  namespace: istio-system
  labels:
    app.kubernetes.io/managed-by: pygress
spec:
  hosts:
  - legacy.static
  exportTo:
  - .
  ports:
  - number: 80
    name: http-80
    protocol: HTTP
  resolution: STATIC
  endpoints:
  - address: 10.0.0.5
    ports:
      http-80: 8080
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
        host: legacy.static
        port:
          number: 80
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
        host: legacy.static
        port:
          number: 80
    headers: <as in base>
    retries:
      attempts: 2
      retryOn: connect-failure,refused-stream,reset-before-request,reset,503
