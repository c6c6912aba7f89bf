# Written by `make record`.
---
apiVersion: v1
kind: Secret
metadata:
  name: pygress-default-tls-4dacbcaf58e5
  namespace: istio-system
  labels:
    app.kubernetes.io/managed-by: pygress
    pygress.io/copy-for: db6d6f0deb40
  annotations:
    pygress.io/copied-from: default/tls
data:
  tls.crt: <PEM>
  tls.key: <PEM>
  ca.crt: <PEM>
<more like this>: 1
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
  - name: pygress-49f528486df7
    trafficPolicy:
      loadBalancer:
        simple: ROUND_ROBIN
      connectionPool:
        tcp:
          connectTimeout: 5s
        http:
          h2UpgradePolicy: DO_NOT_UPGRADE
      tls:
        mode: MUTUAL
        credentialName: pygress-default-tls-4dacbcaf58e5
---
apiVersion: networking.istio.io/v1alpha3
kind: EnvoyFilter
metadata:
  name: pygress-route-b0b7d3f452e4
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
            name: pygress-route-b0b7d3f452e4
    patch:
      operation: MERGE
      value:
        direct_response:
          status: 308
        metadata:
          filter_metadata:
            pygress.prepare:
              variables:
                host.:
                - host
                - ''
                trimmed_request_uri.:
                - trimmed_request_uri
                - ''
        response_headers_to_add:
        - append_action: OVERWRITE_IF_EXISTS_OR_ADD
          header:
            key: location
            value: https://%DYNAMIC_METADATA(pygress:host.)%%DYNAMIC_METADATA(pygress:trimmed_request_uri.)%
        typed_per_filter_config:
          pygress.prepare:
            '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
            config:
              '@type': type.googleapis.com/envoy.extensions.filters.http.router.v3.Router
            is_optional: true
---
apiVersion: networking.istio.io/v1alpha3
kind: EnvoyFilter
metadata:
  name: pygress-route-c0c673c89474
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
            name: pygress-route-c0c673c89474
    patch:
      operation: MERGE
      value:
        metadata:
          filter_metadata:
            pygress.prepare:
              variables:
                certificate_status.:
                - certificate_status
                - ''
              gate:
                client:
                  required: true
                  error_page: ''
        request_headers_to_add:
        - append_action: OVERWRITE_IF_EXISTS_OR_ADD
          header:
            key: ssl-client-verify
            value: '%DYNAMIC_METADATA(pygress:certificate_status.)%'
        - append_action: OVERWRITE_IF_EXISTS_OR_ADD
          header:
            key: ssl-client-subject-dn
            value: '%DOWNSTREAM_PEER_SUBJECT%'
        - append_action: OVERWRITE_IF_EXISTS_OR_ADD
          header:
            key: ssl-client-issuer-dn
            value: '%DOWNSTREAM_PEER_ISSUER%'
        route:
          idle_timeout: 60s
        typed_per_filter_config:
          pygress.prepare:
            '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
            config:
              '@type': type.googleapis.com/envoy.extensions.filters.http.router.v3.Router
            is_optional: true
          pygress.declared_body: <as in base>
          pygress.undeclared_body:
            '@type': type.googleapis.com/envoy.extensions.filters.http.buffer.v3.BufferPerRoute
            buffer:
              max_request_bytes: 1048576
          pygress.retries: <as in base>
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
  - applyTo: FILTER_CHAIN
    match:
      context: GATEWAY
      listener:
        filterChain:
          sni: ingress.local
    patch:
      operation: MERGE
      value:
        transport_socket:
          name: envoy.transport_sockets.tls
          typed_config:
            '@type': type.googleapis.com/envoy.extensions.transport_sockets.tls.v3.DownstreamTlsContext
            common_tls_context:
              combined_validation_context:
                default_validation_context:
                  max_verify_depth: 2
---
apiVersion: networking.istio.io/v1alpha3
kind: EnvoyFilter
metadata:
  name: pygress-route-da402a6f5c0c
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
            name: pygress-route-da402a6f5c0c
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
          pygress.declared_body:
            '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
            config:
              '@type': type.googleapis.com/envoy.extensions.filters.http.router.v3.Router
            is_optional: true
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
          pygress.retries:
            '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
            config:
              '@type': type.googleapis.com/envoy.extensions.filters.http.router.v3.Router
            is_optional: true
          pygress.undeclared_body:
            '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
            config:
              '@type': type.googleapis.com/envoy.extensions.filters.http.router.v3.Router
            is_optional: true
---
apiVersion: networking.istio.io/v1
kind: Gateway
metadata:
  name: pygress-ingress-local-787a1c6733ed
  namespace: istio-system
  labels:
    app.kubernetes.io/managed-by: pygress
spec:
  selector:
    istio: ingressgateway
  servers:
  - port:
      number: 443
      name: https-pygress-lua
      protocol: HTTPS
    hosts:
    - ingress.local
    - ingress.local.
    tls:
      mode: OPTIONAL_MUTUAL
      credentialName: pygress-default-tls-4dacbcaf58e5
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata:
  name: pygress-ingress-local-787a1c6733ed
  namespace: istio-system
  labels:
    app.kubernetes.io/managed-by: pygress
spec:
  hosts:
  - ingress.local
  - ingress.local.
  gateways:
  - pygress-http-c5b989e2f6f0
  - pygress-ingress-local-787a1c6733ed
  exportTo:
  - .
  http:
  - name: pygress-route-da402a6f5c0c
    match:
    - withoutHeaders:
        :path:
          regex: (?:/[!$&--0-;=@-[\]_a-z~][!$&-.0-;=@-[\]_a-z~]*)*/?(?:\?.*)?
    directResponse:
      status: 503
  - match:
    - uri:
        exact: /app
      port: 443
      gateways:
      - pygress-ingress-local-787a1c6733ed
    - uri:
        prefix: /app/
      port: 443
      gateways:
      - pygress-ingress-local-787a1c6733ed
    route:
    - destination:
        host: a.default.svc.cluster.local
        subset: pygress-49f528486df7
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
        - ssl-client-verify
        - ssl-client-subject-dn
        - ssl-client-issuer-dn
        - ssl-client-cert
        set: <as in base>
      response:
        set:
          strict-transport-security: max-age=31536000; includeSubDomains
    fault:
      abort:
        httpStatus: 503
        percentage:
          value: 100
    name: pygress-route-c0c673c89474
    retries:
      attempts: 2
      retryOn: connect-failure,refused-stream,reset-before-request
  - name: pygress.misdirected
    match:
    - uri:
        exact: /app
      port: 80
    - uri:
        prefix: /app/
      port: 80
    directResponse:
      status: 421
  - match:
    - uri:
        prefix: /
      port: 80
    redirect:
      scheme: https
      redirectCode: 308
    name: pygress-route-b0b7d3f452e4
