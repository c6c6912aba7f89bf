# Written by `make record`.
---
apiVersion: networking.istio.io/v1alpha3
kind: EnvoyFilter
metadata:
  name: pygress-route-955aecb5056d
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
            name: pygress-route-955aecb5056d
    patch:
      operation: MERGE
      value:
        typed_per_filter_config:
          pygress.retries:
            '@type': type.googleapis.com/envoy.extensions.filters.http.header_mutation.v3.HeaderMutationPerRoute
            mutations:
              request_mutations:
              - append:
                  header:
                    key: x-envoy-retry-on
                    value: reset
                  append_action: OVERWRITE_IF_EXISTS_OR_ADD
              - append:
                  header:
                    key: x-envoy-retriable-status-codes
                    value: '503'
                  append_action: OVERWRITE_IF_EXISTS_OR_ADD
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
        regex: (?:/|%2[fF])+exact
    route:
    - destination:
        host: b.default.svc.cluster.local
        port:
          number: 80
    headers: <as in base>
    name: pygress-route-955aecb5056d
    retries:
      attempts: 2
      retryOn: connect-failure,refused-stream,reset-before-request,retriable-status-codes
  - match:
    - uri:
        regex: (?:/|%2[fF])+app(?:(?:/|%2[fF]).*)?
    route:
    - destination:
        host: a.default.svc.cluster.local
        port:
          number: 80
    headers: <as in base>
    name: pygress-route-955aecb5056d
    retries:
      attempts: 2
      retryOn: connect-failure,refused-stream,reset-before-request,retriable-status-codes
