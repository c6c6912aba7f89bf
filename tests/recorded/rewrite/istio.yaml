# Written by `make record`.
---
apiVersion: networking.istio.io/v1alpha3
kind: EnvoyFilter
metadata: <as in base>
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
            name: default/web-b8dde00cefba
    patch:
      operation: MERGE
      value:
        metadata:
          filter_metadata:
            pygress.finish:
              keep_clean: true
            pygress.gate:
              gate: {}
        route:
          idle_timeout: 60s
        typed_per_filter_config:
          pygress.declared_body: <as in base>
          pygress.undeclared_body:
            '@type': type.googleapis.com/envoy.extensions.filters.http.buffer.v3.BufferPerRoute
            buffer:
              max_request_bytes: 1048576
          envoy.filters.http.fault:
            '@type': type.googleapis.com/envoy.extensions.filters.http.fault.v3.HTTPFault
            abort:
              http_status: 503
              percentage:
                numerator: 100
            headers:
            - name: x-envoy-internal
              string_match:
                exact: pygress
              invert_match: true
              treat_missing_header_as_empty: true
          pygress.gate:
            '@type': type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBACPerRoute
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
  - name: default/web-b8dde00cefba
    match:
    - uri:
        regex: (?i)(?:/app(/|$)(.*)).*
      method:
        regex: POST|PATCH|LOCK
    route:
    - destination:
        host: a.default.svc.cluster.local
        port:
          number: 80
    rewrite:
      authority: inner.test
      uriRegexRewrite:
        match: ^(?:(?i)(?:/app(/|$)(.*)).*)$
        rewrite: /\2
    headers: <as in base>
    fault:
      abort:
        httpStatus: 503
        percentage:
          value: 100
    retries:
      attempts: 2
      retryOn: connect-failure,refused-stream,reset-before-request
  - name: default/web-b8dde00cefba
    match:
    - uri:
        regex: (?i)(?:/app(/|$)(.*)).*
    route:
    - destination:
        host: a.default.svc.cluster.local
        port:
          number: 80
    rewrite:
      authority: inner.test
      uriRegexRewrite:
        match: ^(?:(?i)(?:/app(/|$)(.*)).*)$
        rewrite: /\2
    headers: <as in base>
    fault:
      abort:
        httpStatus: 503
        percentage:
          value: 100
    retries:
      attempts: 2
      retryOn: connect-failure,refused-stream,reset-before-request,reset
