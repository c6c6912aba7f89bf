apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: shop
  annotations:
    nginx.ingress.kubernetes.io/auth-url: http://auth.default.svc.cluster.local/check
    nginx.ingress.kubernetes.io/auth-signin: https://login.example.com/start
    nginx.ingress.kubernetes.io/auth-response-headers: X-User
spec:
  ingressClassName: pygress
  rules:
    - host: shop.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: shop, port: {number: 80}}
