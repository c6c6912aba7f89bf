# Written by `make record`.
# <stdin>:3: error[istio-unsupported] Ingress default/web: WasmPlugin default/stamp must see its requests, and cannot under Istio; its routes answer 503
# <stdin>:20: error[istio-unsupported] WasmPlugin default/stamp: Istio cannot run or configure a plugin for some requests only, as this rule does; its routes answer 503
---
apiVersion: networking.istio.io/v1alpha3
kind: EnvoyFilter
metadata:
  name: pygress-app-test-5d2918996420
  namespace: istio-system
  labels:
    app.kubernetes.io/managed-by: pygress
spec:
  workloadSelector:
    labels:
      istio: ingressgateway
  configPatches:
  - <as in base>
  - <as in base>
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata:
  name: pygress-app-test-5d2918996420
  namespace: istio-system
  labels:
    app.kubernetes.io/managed-by: pygress
spec:
  hosts:
  - app.test
  gateways:
  - pygress-app-test-5d2918996420
  exportTo:
  - .
  http:
  - '<as in base: pygress.odd_paths>'
  - name: default/web-bc69dba28880
    match:
    - uri:
        exact: /app
    - uri:
        prefix: /app/
    directResponse:
      status: 503
      body:
        string: 'This route is shut because of an error in its configuration.

          '
