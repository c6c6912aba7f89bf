# Written by `make record`.
---
apiVersion: networking.istio.io/v1alpha3
kind: EnvoyFilter
metadata:
  name: pygress-route-8e451f404759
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
        portNumber: 80
        vhost:
          route:
            name: pygress-route-8e451f404759
    patch:
      operation: MERGE
      value:
        request_headers_to_add:
        - header:
            key: x-forwarded-for
            value: '%REQ(x-original-forwarded-for)%'
        - header:
            key: x-forwarded-for
            value: '%DOWNSTREAM_DIRECT_REMOTE_ADDRESS_WITHOUT_PORT%'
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
  - app.test.
  gateways:
  - pygress-http-c5b989e2f6f0
  exportTo:
  - .
  http:
  - '<as in base: pygress.dot_segments>'
  - name: pygress-route-8e451f404759
    match:
    - uri:
        regex: (?:/|%2[fF])+app(?:(?:/|%2[fF]).*)?
      method:
        regex: POST|PATCH|LOCK
    route:
    - destination:
        host: legacy.static
        port:
          number: 80
    headers:
      request:
        remove:
        - proxy
        - x-forwarded-port
        - x-envoy-internal
        - x-pygress-scope
        - x-pygress-client-subject
        - x-forwarded-for
        set:
          x-real-ip: '%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%'
          x-forwarded-scheme: '%REQ(x-forwarded-proto)%'
          x-scheme: '%REQ(x-forwarded-proto)%'
          x-forwarded-host: '%REQ(:authority)%'
    retries:
      attempts: 2
      retryOn: connect-failure,refused-stream,reset-before-request
  - name: pygress-route-8e451f404759
    match:
    - uri:
        regex: (?:/|%2[fF])+app(?:(?:/|%2[fF]).*)?
    route:
    - destination:
        host: legacy.static
        port:
          number: 80
    headers:
      request:
        remove:
        - proxy
        - x-forwarded-port
        - x-envoy-internal
        - x-pygress-scope
        - x-pygress-client-subject
        - x-forwarded-for
        set:
          x-real-ip: '%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%'
          x-forwarded-scheme: '%REQ(x-forwarded-proto)%'
          x-scheme: '%REQ(x-forwarded-proto)%'
          x-forwarded-host: '%REQ(:authority)%'
    retries:
      attempts: 2
      retryOn: connect-failure,refused-stream,reset-before-request,reset,503
