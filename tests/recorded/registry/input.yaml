apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: web
  annotations:
    higress.io/destination: legacy.static
spec:
  ingressClassName: higress
  rules:
    - host: app.test
      http:
        paths:
          - path: /app
            pathType: Prefix
            backend: {resource: {apiGroup: networking.higress.io, kind: McpBridge, name: default}}
---
apiVersion: networking.higress.io/v1
kind: McpBridge
metadata: {name: default}
spec:
  registries: [{type: static, name: legacy, domain: "10.0.0.5:8080", port: 80}]
