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
  - applyTo: VIRTUAL_HOST
    match:
      context: GATEWAY
      routeConfiguration:
        vhost:
          name: app.test:443
    patch: <as in base>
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
  - name: default/web-f8a2aa768dc7
    match:
    - uri:
        exact: /exact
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
  - name: default/web-f8a2aa768dc7
    match:
    - uri:
        exact: /exact
    route:
    - destination:
        host: b.default.svc.cluster.local
        port:
          number: 80
    headers: <as in base>
    retries:
      attempts: 2
      retryOn: connect-failure,refused-stream,reset-before-request,reset,503
  - '<as in base: default/web-ce1e0ac34d70>'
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
    headers: <as in base>
    retries:
      attempts: 2
      retryOn: connect-failure,refused-stream,reset-before-request,reset,503
