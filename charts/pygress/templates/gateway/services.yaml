{{- $gateway := .Values.gateway }}
{{- $services := dict }}
{{- if include "pygress.hasGatewayService" . }}
{{- $_ := set $services "gateway" $gateway.service }}
{{- end }}
{{- if ($gateway.internalService).enabled }}
{{- $internal := include "pygress.overlay" (list (pick $gateway.service "type" "externalTrafficPolicy" "httpPort" "httpsPort") $gateway.internalService) | fromJson }}
{{- if and (eq $internal.type "LoadBalancer") (not (or $internal.annotations $internal.loadBalancerClass)) }}
{{- fail "gateway.internalService would be public: give it your cloud's annotations, or a loadBalancerClass" }}
{{- end }}
{{- $_ := set $services "gateway-internal" $internal }}
{{- end }}
{{- $listening := include "pygress.gatewayPorts" $gateway | fromJson }}
{{- range $component, $service := $services }}
{{- $nodePorts := $service.nodePorts | default dict }}
---
apiVersion: v1
kind: Service
metadata: {{- include "pygress.customMetadata" (list $ $component $service) | nindent 2 }}
spec:
  type: {{ $service.type }}
  {{- if or (ne $service.type "ClusterIP") $service.externalIPs }}
  {{- include "pygress.given" (pick $service "externalTrafficPolicy") | indent 2 }}
  {{- end }}
  {{- include "pygress.given" (pick $service "loadBalancerClass" "loadBalancerIP" "loadBalancerSourceRanges" "externalIPs" "clusterIP" "ipFamilies" "ipFamilyPolicy" "sessionAffinity" "trafficDistribution" "healthCheckNodePort") | indent 2 }}
  selector: {{- include "pygress.selectorLabels" (list $ "gateway") | nindent 4 }}
  ports:
    {{- range $name := list "http" "https" }}
    {{- if ne (get $service (printf "enable%s" (title $name)) | toString) "false" }}
    - name: {{ $name }}
      port: {{ get $service (printf "%sPort" $name) }}
      targetPort: {{ get $listening (get ($service.targetPorts | default dict) $name | default $name) }}
      {{- include "pygress.given" (dict "nodePort" (get $nodePorts $name | int)) | indent 6 }}
    {{- end }}
    {{- end }}
    {{- range include "pygress.otherPorts" $ | fromJsonArray }}
    - name: {{ .name }}
      port: {{ .port }}
      protocol: {{ .protocol }}
      {{- include "pygress.given" (dict "nodePort" (get (get $nodePorts (lower .protocol) | default dict) (toString .port) | int)) | indent 6 }}
    {{- end }}
{{- end }}
