# flags: --layout single
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: web
spec:
  ingressClassName: pygress
  rules:
    - host: app.test
      http:
        paths:
          - path: /app
            pathType: Prefix
            backend: {service: {name: a, port: {number: 80}}}
          - path: /exact
            pathType: Exact
            backend: {service: {name: b, port: {number: 80}}}
