# Written by `make record`.
# warning[istio-unsupported] the gateway-wide setting for compression does not reach Istio; use an EnvoyFilter with Envoy's compressor; it is ignored
# warning[istio-unsupported] the gateway-wide setting for forwarding does not reach Istio; use gatewayTopology beside it, which decides whose address the lists and limits see; it is ignored
# warning[istio-unsupported] the gateway-wide setting for log format does not reach Istio; use the mesh's accessLogFormat; it is ignored
---
apiVersion: networking.istio.io/v1
kind: Gateway
metadata:
  name: pygress-port-5000-7184435a4ba8
  namespace: istio-system
  labels:
    app.kubernetes.io/managed-by: pygress
spec:
  selector:
    istio: ingressgateway
  servers:
  - port:
      number: 5000
      name: tcp
      protocol: TCP
    hosts:
    - '*'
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
    route:
    - destination:
        host: a.default.svc.cluster.local
        port:
          number: 80
    headers:
      request:
        set:
          x-real-ip: '%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%'
          x-forwarded-scheme: '%REQ(x-forwarded-proto)%'
          x-scheme: '%REQ(x-forwarded-proto)%'
          x-forwarded-for: '%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%'
        remove:
        - proxy
        - x-envoy-internal
        - x-pygress-scope
        - x-pygress-client-subject
    name: pygress-route-d03e6e71a5f0
    retries:
      attempts: 2
      retryOn: connect-failure,refused-stream,reset-before-request
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata:
  name: pygress-port-5000-7184435a4ba8
  namespace: istio-system
  labels:
    app.kubernetes.io/managed-by: pygress
spec:
  hosts:
  - '*'
  gateways:
  - pygress-port-5000-7184435a4ba8
  exportTo:
  - .
  tcp:
  - route:
    - destination:
        host: b.default.svc.cluster.local
        port:
          number: 80
