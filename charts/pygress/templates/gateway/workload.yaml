{{- $name := printf "%s-gateway" (include "pygress.fullname" .) }}
{{- $role := list . "gateway" }}
{{- $values := .Values.gateway }}
{{- $pod := dict "root" . "component" "gateway" "values" $values "serviceAccount" $name }}
{{- $_ := set $pod "otherPorts" (include "pygress.otherPorts" . | fromJsonArray) }}
{{- $_ := set $pod "xdsSecret" (.Values.xds.gatewaySecret | default (printf "%s-xds" $name)) }}
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "pygress.metadata" $role | nindent 2 }}
automountServiceAccountToken: false
---
{{ include "pygress.workload" $pod }}
  template: {{- include "pygress.gatewayPod" $pod | nindent 4 }}
{{ include "pygress.disruptionBudget" $pod }}
{{- $scaling := $values.autoscaling | default dict }}
{{- if $scaling.enabled }}
{{- if eq (toString $values.kind) "DaemonSet" }}
{{- fail "gateway.autoscaling needs a Deployment: a DaemonSet has one pod on each node" }}
{{- end }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {{- include "pygress.metadata" $role | nindent 2 }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ $name }}}
  minReplicas: {{ $scaling.minReplicas | default 2 }}
  maxReplicas: {{ $scaling.maxReplicas | default 10 }}
  {{- include "pygress.given" (pick $scaling "behavior") | indent 2 }}
  metrics:
    {{- range $resource, $percent := dict "cpu" $scaling.targetCPUUtilizationPercentage "memory" $scaling.targetMemoryUtilizationPercentage }}
    {{- if $percent }}
    - type: Resource
      resource: {name: {{ $resource }}, target: {type: Utilization, averageUtilization: {{ $percent }}}}
    {{- end }}
    {{- end }}
    {{- include "pygress.items" $scaling.metrics | indent 4 }}
{{- end }}
