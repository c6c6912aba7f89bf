{{- $monitors := (.Values.monitoring).podMonitors | default dict }}
{{- if $monitors.enabled }}
{{- $scrapes := dict "controller" (dict "admin" (list "/metrics")) "gateway" (dict "status" (list "/metrics" "/metrics/traffic")) }}
{{- if include "pygress.provisions" . }}{{ $_ := set $scrapes "proxy" $scrapes.gateway }}{{ end }}
{{- range $component, $pathsByPort := $scrapes }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata: {{- include "pygress.customMetadata" (list $ $component $monitors) | nindent 2 }}
spec:
  selector:
  {{- if eq $component "proxy" }}
    matchLabels: {{- include "pygress.proxyLabels" $ | nindent 6 }}
  namespaceSelector: {any: true}
  {{- else }}
    matchLabels: {{- include "pygress.selectorLabels" (list $ $component) | nindent 6 }}
  {{- end }}
  podMetricsEndpoints:
    {{- range $port, $paths := $pathsByPort }}
    {{- range $paths }}
    - port: {{ $port }}
      path: {{ . }}
      # A series' `namespace` is that of its Ingress or Secret, and not that of the pod.
      honorLabels: true
      {{- /* Two endpoints of one pod would otherwise write the same `up` series. */}}
      {{- $ownUp := dict "sourceLabels" (list "__metrics_path__") "targetLabel" "metrics_path" }}
      relabelings: {{ prepend ($monitors.relabelings | default list) $ownUp | toJson }}
      {{- include "pygress.given" (pick $monitors "interval" "scrapeTimeout" "metricRelabelings") | indent 6 }}
    {{- end }}
    {{- end }}
{{- end }}
{{- end }}
{{- $rules := (.Values.monitoring).rules | default dict }}
{{- if $rules.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- include "pygress.customMetadata" (list . "rules" $rules) | nindent 2 }}
spec:
  {{- $groups := list }}
  {{- range $path, $_ := .Files.Glob "rules/*.yaml" }}
  {{- $groups = concat $groups ($.Files.Get $path | fromYaml).groups }}
  {{- end }}
  groups: {{- concat $groups ($rules.extraGroups | default list) | default list | toYaml | nindent 4 }}
{{- end }}
