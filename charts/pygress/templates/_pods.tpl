{{/*
What the workloads share. Each template here takes a dict of:
  root       the chart's top scope
  component  controller, gateway or injector
  values     that component's values
  lowPorts   whether it listens below port 1024
*/}}

{{/* A Deployment or DaemonSet, but for its `template`. */}}
{{- define "pygress.workload" -}}
{{- $values := .values }}
{{- $role := list .root .component }}
{{- $isDaemonSet := eq (toString $values.kind) "DaemonSet" }}
{{- /* A pod that holds ports of its node must leave before its successor can start there. */}}
{{- $holdsPorts := or $values.hostNetwork ($values.hostPort).enabled }}
{{- $pace := empty $holdsPorts | ternary (dict "maxUnavailable" 0 "maxSurge" 1) (dict "maxUnavailable" 1 "maxSurge" 0) -}}
apiVersion: apps/v1
kind: {{ $values.kind | default "Deployment" }}
metadata: {{- include "pygress.customMetadata" (append $role $values) | nindent 2 }}
spec:
  {{- if not (or $isDaemonSet ($values.autoscaling).enabled (kindIs "invalid" $values.replicas)) }}
  replicas: {{ $values.replicas }}
  {{- end }}
  {{ $isDaemonSet | ternary "updateStrategy" "strategy" }}: {{ $values.updateStrategy | default (dict "rollingUpdate" $pace) | toJson }}
  {{- include "pygress.given" (pick $values "minReadySeconds" "progressDeadlineSeconds") | indent 2 }}
  {{- if not (kindIs "invalid" $values.revisionHistoryLimit) }}
  revisionHistoryLimit: {{ $values.revisionHistoryLimit }}
  {{- end }}
  selector:
    matchLabels: {{- include "pygress.selectorLabels" $role | nindent 6 }}
{{- end }}

{{/* A pod's metadata and the start of its spec. `annotations` may give more of those. */}}
{{- define "pygress.podStart" -}}
{{- $values := .values }}
{{- $role := list .root .component }}
{{- /* No injector touches these pods, so they can start while none runs. */}}
{{- $labels := merge (include "pygress.selectorLabels" $role | fromYaml) ($values.podLabels | default dict) (include "pygress.labels" $role | fromYaml) (dict "sidecar.istio.io/inject" "false") -}}
{{- if and (eq .component "controller") (include "pygress.controllerFlag" (list .root "mcp-port")) }}
{{- /* istiod needs this pod in order to start, so the pod must not need the ambient mesh. */}}
{{- $_ := merge $labels (dict "istio.io/dataplane-mode" "none") }}
{{- end -}}
metadata:
  labels: {{- include "pygress.strings" $labels | nindent 4 }}
  annotations: {{- include "pygress.strings" (merge dict ($values.podAnnotations | default dict) (.annotations | default dict)) | nindent 4 }}
spec:
  enableServiceLinks: false
  securityContext: {{ include "pygress.podSecurityContext" . }}
  {{- $placement := pick $values "priorityClassName" "runtimeClassName" "nodeSelector" "tolerations" "affinity" "dnsConfig" "hostAliases" }}
  {{- include "pygress.given" (set $placement "imagePullSecrets" .root.Values.imagePullSecrets) | indent 2 }}
  {{- if $values.hostNetwork }}
  hostNetwork: true
  {{- end }}
  dnsPolicy: {{ $values.dnsPolicy | default (empty $values.hostNetwork | ternary "ClusterFirst" "ClusterFirstWithHostNet") }}
  topologySpreadConstraints:
    {{- $ownPods := dict "matchLabels" (include "pygress.selectorLabels" $role | fromYaml) }}
    {{- $overNodes := dict "maxSkew" 1 "topologyKey" "kubernetes.io/hostname" "whenUnsatisfiable" "ScheduleAnyway" }}
    {{- range $values.topologySpreadConstraints | default (list $overNodes) }}
    - {{ include "pygress.overlay" (list (dict "labelSelector" $ownPods) .) }}
    {{- end }}
{{- end }}

{{- define "pygress.podSecurityContext" -}}
{{- $context := dict "runAsNonRoot" true "seccompProfile" (dict "type" "RuntimeDefault") }}
{{- $isOpenShift := .root.Capabilities.APIVersions.Has "security.openshift.io/v1" }}
{{- if not (include "pygress.switch" (list .root.Values.platformAssignsUser $isOpenShift)) }}
{{- $_ := merge $context (dict "runAsUser" 65532 "runAsGroup" 65532 "fsGroup" 65532) }}
{{- end }}
{{- $given := deepCopy (.values.podSecurityContext | default dict) }}
{{- if and .lowPorts .values.hostNetwork }}
{{- /* A pod cannot change the node's sysctls, and Kubernetes gives an added capability to root alone. */}}
{{- $_ := set (set $context "runAsNonRoot" false) "runAsUser" 0 }}
{{- else if .lowPorts }}
{{- $sysctl := dict "name" "net.ipv4.ip_unprivileged_port_start" "value" "0" }}
{{- $sysctls := $given.sysctls | default list }}
{{- range $sysctls }}{{ if eq .name $sysctl.name }}{{ $sysctl = . }}{{ end }}{{ end }}
{{- $_ := set $given "sysctls" (append $sysctls $sysctl | uniq) }}
{{- end }}
{{- include "pygress.overlay" (list $context $given) }}
{{- end }}

{{/* `capabilities` may name some to add. */}}
{{- define "pygress.containerSecurityContext" -}}
{{- $capabilities := dict "drop" (list "ALL") }}
{{- with .capabilities }}{{ $_ := set $capabilities "add" . }}{{ end }}
{{- $context := dict "allowPrivilegeEscalation" false "readOnlyRootFilesystem" true "capabilities" $capabilities }}
{{- include "pygress.overlay" (list $context .values.containerSecurityContext) }}
{{- end }}

{{/* What every container of the pygress image has. `command` may replace the program. */}}
{{- define "pygress.container" -}}
image: {{ include "pygress.image" .root | quote }}
imagePullPolicy: {{ .root.Values.image.pullPolicy }}
command: [{{ .command | default "pygress" }}]
securityContext: {{ include "pygress.containerSecurityContext" . }}
{{- end }}

{{- define "pygress.disruptionBudget" -}}
{{- $budget := .values.podDisruptionBudget | default dict }}
{{- /* A drain skips the pods of a DaemonSet. */}}
{{- if and (ne (toString $budget.enabled) "false") (ne (toString .values.kind) "DaemonSet") -}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "pygress.metadata" (list .root .component) | nindent 2 }}
spec:
  {{- if not (kindIs "invalid" $budget.minAvailable) }}
  minAvailable: {{ toJson $budget.minAvailable }}
  {{- end }}
  {{- if not (kindIs "invalid" $budget.maxUnavailable) }}
  maxUnavailable: {{ toJson $budget.maxUnavailable }}
  {{- else if kindIs "invalid" $budget.minAvailable }}
  maxUnavailable: 1
  {{- end }}
  {{- include "pygress.given" (pick $budget "unhealthyPodEvictionPolicy") | indent 2 }}
  selector:
    matchLabels: {{- include "pygress.selectorLabels" (list .root .component) | nindent 6 }}
{{- end }}
{{- end }}

{{- /* The value of a flag in controller.extraArgs, given as --NAME=VALUE or as two items. */}}
{{- define "pygress.controllerFlag" -}}
{{- $flag := printf "--%s" (last .) }}
{{- $value := "" }}
{{- $previous := "" }}
{{- range (first .).Values.controller.extraArgs }}
{{- if hasPrefix (printf "%s=" $flag) (toString .) }}{{ $value = trimPrefix (printf "%s=" $flag) . }}{{ end }}
{{- if eq $previous $flag }}{{ $value = toString . }}{{ end }}
{{- $previous = toString . }}
{{- end }}
{{- $value }}
{{- end }}
