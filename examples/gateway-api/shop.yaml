# python -m http.server 3000 &
# pygress run examples/gateway-api --backend shop=127.0.0.1:3000
# curl -H 'host: shop.example.com' localhost:8080/
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata:
  name: web
spec:
  gatewayClassName: pygress
  listeners:
    - {name: http, port: 80, protocol: HTTP}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: shop
spec:
  parentRefs: [{name: web}]
  hostnames: [shop.example.com]
  rules:
    - backendRefs: [{name: shop, port: 80}]
    - matches:
        - path: {type: PathPrefix, value: /v1}
      filters:
        - type: URLRewrite
          urlRewrite:
            path: {type: ReplacePrefixMatch, replacePrefixMatch: /}
      backendRefs: [{name: shop, port: 80}]
      timeouts: {request: 10s}
---
# Annotations that guard an Ingress guard a route in the same way.
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: shop-admin
  annotations:
    nginx.ingress.kubernetes.io/allowlist-source-range: 10.0.0.0/8
spec:
  parentRefs: [{name: web}]
  hostnames: [shop.example.com]
  rules:
    - matches:
        - path: {type: PathPrefix, value: /admin}
      backendRefs: [{name: shop, port: 80}]
