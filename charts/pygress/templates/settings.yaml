{{- $config := deepCopy (.Values.config | default dict) }}
{{- $maps := dict "config" $config "tcp" .Values.tcp "udp" .Values.udp }}
{{- range $key, $headers := dict "add-headers" .Values.addHeaders "proxy-set-headers" .Values.proxySetHeaders }}
{{- if $headers }}
{{- if hasKey $config $key }}
{{- fail (printf "config.%s names a ConfigMap, and %s would replace it: keep one" $key (camelcase $key | untitle)) }}
{{- end }}
{{- $_ := set $maps $key $headers }}
{{- $_ := set $config $key (printf "%s/%s-%s" $.Release.Namespace (include "pygress.fullname" $) $key) }}
{{- end }}
{{- end }}
{{- range $part, $data := $maps }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "pygress.metadata" (list $ $part) | nindent 2 }}
data: {{- include "pygress.strings" $data | nindent 2 }}
{{- end }}
{{- if .Values.ingressClass.create }}
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata:
  name: {{ include "pygress.ingressClass" . | quote }}
  labels: {{- include "pygress.labels" (list . "controller") | nindent 4 }}
  annotations:
    ingressclass.kubernetes.io/is-default-class: {{ .Values.ingressClass.default | quote }}
spec:
  controller: pygress.io/ingress-controller
{{- end }}
