apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: web
  annotations:
    nginx.ingress.kubernetes.io/allowlist-source-range: 10.0.0.0/8
    nginx.ingress.kubernetes.io/limit-rps: "5"
    nginx.ingress.kubernetes.io/proxy-body-size: 50m
spec:
  ingressClassName: nginx
  rules:
    - host: app.test
      http:
        paths:
          - path: /app
            pathType: Prefix
            backend: {service: {name: a, port: {number: 80}}}
