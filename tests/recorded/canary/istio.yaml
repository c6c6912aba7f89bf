# Written by `make record`.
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
  - '<as in base: pygress.dot_segments>'
  - match:
    - uri:
        regex: (?:/|%2[fF])+app(?:(?:/|%2[fF]).*)?
      headers:
        x-canary:
          exact: always
    route:
    - destination:
        host: b.default.svc.cluster.local
        port:
          number: 80
    headers: <as in base>
    name: pygress-route-d03e6e71a5f0
    retries:
      attempts: 2
      retryOn: connect-failure,refused-stream,reset-before-request
  - match:
    - uri:
        regex: (?:/|%2[fF])+app(?:(?:/|%2[fF]).*)?
      headers:
        x-canary:
          exact: never
    route:
    - destination:
        host: a.default.svc.cluster.local
        port:
          number: 80
    headers: <as in base>
    name: pygress-route-d03e6e71a5f0
    retries:
      attempts: 2
      retryOn: connect-failure,refused-stream,reset-before-request
  - match:
    - uri:
        regex: (?:/|%2[fF])+app(?:(?:/|%2[fF]).*)?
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
    name: pygress-route-d03e6e71a5f0
    retries:
      attempts: 2
      retryOn: connect-failure,refused-stream,reset-before-request
