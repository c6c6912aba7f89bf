{{/* "true" when Gateways get pods of their own. */}}
{{- define "pygress.provisions" -}}
{{- if and (.Values.gatewayAPI).enabled (ne (toString .Values.gatewayAPI.provision) "false") }}true{{ end }}
{{- end }}

{{/* "true" in a cluster without the definitions. `helm template` sees no cluster, and assumes them. */}}
{{- define "pygress.lacksGatewayApi" -}}
{{- $isReal := lookup "v1" "Namespace" "" "kube-system" }}
{{- if and $isReal (not (.Capabilities.APIVersions.Has "gateway.networking.k8s.io/v1/GatewayClass")) }}true{{ end }}
{{- end }}

{{- define "pygress.gatewayController" -}}
{{ .Values.gatewayAPI.controllerName | default "pygress.io/gateway-controller" }}
{{- end }}

{{/* The controller's flags, each on a new line. */}}
{{- define "pygress.gatewayApiArgs" -}}
{{- $api := .Values.gatewayAPI | default dict }}
{{- if $api.enabled }}
- --gateway-api
- --gateway-controller={{ include "pygress.gatewayController" . }}
{{- range $api.attach }}
- --gateway={{ . }}
{{- end }}
{{- if and $api.attach (include "pygress.hasGatewayService" .) }}
- --gateway-service={{ .Release.Namespace }}/{{ include "pygress.fullname" . }}-gateway
{{- end }}
{{- if include "pygress.provisions" . }}
- --proxy-template=/run/proxy/template.yaml
{{- end }}
{{- else if $api.attach }}
{{- fail "gatewayAPI.attach needs gatewayAPI.enabled" }}
{{- end }}
{{- end }}

{{/* What marks this release's provisioned objects, in whatever namespace they are. */}}
{{- define "pygress.proxyLabels" -}}
{{ include "pygress.selectorLabels" (list . "proxy") }}
pygress.io/controller-namespace: {{ .Release.Namespace | quote }}
{{- end }}

{{/* What each provisioned Gateway gets. The controller adds names, ports and what the Gateway asks for. */}}
{{- define "pygress.proxyTemplate" -}}
{{- $api := .Values.gatewayAPI }}
{{- /* These may name or hold what belongs to this namespace, or would give a tenant's pod the host. */}}
{{- $inherited := omit .Values.gateway "labels" "annotations" "podLabels" "podAnnotations" "extraEnvs" "extraVolumes" "extraVolumeMounts" "extraContainers" "kind" "replicas" "autoscaling" "hostNetwork" "hostPort" "containerPort" }}
{{- $values := mergeOverwrite (deepCopy $inherited) (deepCopy ($api.proxy | default dict)) }}
{{- /* Always, so that a new listener on a low port restarts no pod. */}}
{{- $_ := set $values "lowPorts" (ne (toString $values.lowPorts) "false") }}
{{- $pod := dict "root" . "component" "proxy" "values" $values "serviceAccount" "proxy" "otherPorts" list }}
{{- $_ := set $pod "bootstrapArgs" (list "--required-listeners=") }}
{{- $deployment := include "pygress.workload" $pod | fromYaml }}
{{- $_ := set $deployment.spec "template" (include "pygress.gatewayPod" $pod | fromYaml) }}
{{- $_ := set $deployment.spec.selector "matchLabels" (include "pygress.proxyLabels" . | fromYaml) }}
{{- $service := merge (deepCopy ($api.service | default dict)) (dict "type" "LoadBalancer" "externalTrafficPolicy" "Local") -}}
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "pygress.metadata" (list . "proxy") | nindent 2 }}
automountServiceAccountToken: false
---
{{ toYaml $deployment }}
---
apiVersion: v1
kind: Service
metadata: {{- include "pygress.customMetadata" (list . "proxy" $service) | nindent 2 }}
spec: {{- include "pygress.given" (omit $service "labels" "annotations") | indent 2 }}
{{- end }}
