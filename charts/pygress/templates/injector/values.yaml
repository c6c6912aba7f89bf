{{- if .Values.sidecarInjectorWebhook.enabled }}
{{- $settings := pick (deepCopy .Values.sidecarInjectorWebhook) "rewriteAppHTTPProbe" "policy" "neverInjectSelector" "alwaysInjectSelector" "sidecar" }}
{{- $_ := set $settings.sidecar "image" ($settings.sidecar.image | default (include "pygress.image" .)) }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "pygress.fullname" . }}-injector
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "pygress.labels" (list . "injector") | nindent 4 }}
data:
  values.yaml: |
    sidecarInjectorWebhook: {{- toYaml $settings | nindent 6 }}
{{- end }}
