apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: web
  annotations:
    nginx.ingress.kubernetes.io/auth-type: basic
    nginx.ingress.kubernetes.io/auth-secret: users
    nginx.ingress.kubernetes.io/auth-url: http://b.default.svc.cluster.local/check
    nginx.ingress.kubernetes.io/auth-response-headers: x-user
spec:
  ingressClassName: nginx
  rules:
    - host: app.test
      http:
        paths:
          - path: /app
            pathType: Prefix
            backend: {service: {name: a, port: {number: 80}}}
---
apiVersion: v1
kind: Secret
metadata: {name: users}
stringData: {auth: "ann:{PLAIN}word"}
