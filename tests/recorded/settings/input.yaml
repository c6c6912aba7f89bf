# flags: --configmap default/settings --tcp-services-configmap default/ports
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
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data: {use-gzip: "true", use-forwarded-headers: "true", ssl-protocols: TLSv1.3, log-format-upstream: $request $status}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: ports}
data: {"5000": "default/b:80"}
