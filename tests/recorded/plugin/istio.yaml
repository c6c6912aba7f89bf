# Written by `make record`.
# <stdin>:3: error[istio-unsupported] Ingress default/web: WasmPlugin default/stamp must see its requests, and cannot under Istio; its routes answer 503
# <stdin>:20: error[istio-unsupported] WasmPlugin default/stamp: Istio cannot run or configure a plugin for some requests only, as this rule does; its routes answer 503
---
apiVersion: networking.istio.io/v1alpha3
kind: EnvoyFilter
metadata:
  name: pygress-route-588bc46b7437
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
            name: pygress-route-588bc46b7437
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
  - name: pygress-route-588bc46b7437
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
    directResponse:
      status: 503
      body:
        string: 'This route is shut because of an error in its configuration.

          '
    name: default/web
