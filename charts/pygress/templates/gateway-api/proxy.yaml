{{- if include "pygress.provisions" . }}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "pygress.metadata" (list . "proxy") | nindent 2 }}
data:
  template.yaml: | {{- include "pygress.proxyTemplate" . | nindent 4 }}
{{- end }}
