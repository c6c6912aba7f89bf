apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: web
spec:
  ingressClassName: nginx
  rules:
    - host: app.test
      http:
        paths:
          - path: /app
            pathType: Prefix
            backend: {service: {name: a, port: {number: 80}}}
