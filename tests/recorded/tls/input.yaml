# The certificate of the Secret `tls` is for this host.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: web
  annotations:
    nginx.ingress.kubernetes.io/auth-tls-secret: default/tls
    nginx.ingress.kubernetes.io/backend-protocol: HTTPS
    nginx.ingress.kubernetes.io/proxy-ssl-secret: default/tls
    nginx.ingress.kubernetes.io/proxy-ssl-verify: "on"
spec:
  ingressClassName: nginx
  tls: [{hosts: [ingress.local], secretName: tls}]
  rules:
    - host: ingress.local
      http:
        paths:
          - path: /app
            pathType: Prefix
            backend: {service: {name: a, port: {number: 80}}}
