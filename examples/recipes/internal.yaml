apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: shop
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
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: stock
spec:
  ingressClassName: internal
  rules:
    - host: stock.corp.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: stock, port: {number: 80}}
