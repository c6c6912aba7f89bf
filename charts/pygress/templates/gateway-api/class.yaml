{{- $class := (.Values.gatewayAPI).gatewayClass | default dict }}
{{- if and (.Values.gatewayAPI).enabled (ne (toString $class.create) "false") (not (include "pygress.lacksGatewayApi" .)) }}
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata:
  name: {{ $class.name | default "pygress" | quote }}
  labels: {{- include "pygress.labels" (list . "controller") | nindent 4 }}
spec:
  controllerName: {{ include "pygress.gatewayController" . }}
{{- end }}
