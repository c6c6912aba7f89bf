{{- define "pygress.rules.gateways" }}
  {{- $reported := list "gateways" "listenersets" "httproutes" "grpcroutes" "tlsroutes" "tcproutes" "udproutes" "backendtlspolicies" }}
  - {apiGroups: [gateway.networking.k8s.io], resources: [{{ join ", " $reported }}, referencegrants], verbs: [list, watch]}
  - {apiGroups: [gateway.networking.k8s.io], resources: [{{ join "/status, " $reported }}/status], verbs: [patch]}
  {{- if include "pygress.provisions" . }}
  - {apiGroups: [""], resources: [services, serviceaccounts], verbs: [get, list, watch, create, patch, delete]}
  - {apiGroups: [apps], resources: [deployments], verbs: [get, list, watch, create, patch, delete]}
  {{- end }}
{{- end }}

{{- if (.Values.gatewayAPI).enabled }}
{{- $name := include "pygress.fullname" . }}
{{- $home := .Release.Namespace }}
{{- $own := printf "%s-%s-gateway-api" $name $home }}
{{- $watched := .Values.watchNamespaces | default list }}
{{- /* The empty namespace stands for the cluster. */}}
{{- range $namespace := concat (list "" $home) $watched | uniq }}
{{- $kind := empty $namespace | ternary "ClusterRole" "Role" }}
{{- $metadata := dict "name" $own "labels" (include "pygress.labels" (list $ "controller") | fromYaml) }}
{{- if $namespace }}{{ $_ := set $metadata "namespace" $namespace }}{{ end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata: {{ toJson $metadata }}
rules:
  {{- if not $namespace }}
  - {apiGroups: [gateway.networking.k8s.io], resources: [gatewayclasses], verbs: [list, watch]}
  - {apiGroups: [gateway.networking.k8s.io], resources: [gatewayclasses/status], verbs: [patch]}
  - {apiGroups: [""], resources: [namespaces], verbs: [list, watch]}
  {{- if include "pygress.provisions" $ }}
  - {apiGroups: [authentication.k8s.io], resources: [tokenreviews], verbs: [create]}
  {{- end }}
  {{- end }}
  {{- if has $namespace ($watched | default (list "")) }}
  {{- include "pygress.rules.gateways" $ }}
  {{- end }}
  {{- if eq $namespace $home }}
  {{- include "pygress.rules.services" $ }}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [{{ $name }}-leader], verbs: [get, update]}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata: {{ toJson $metadata }}
subjects: [{kind: ServiceAccount, name: {{ $name }}-controller, namespace: {{ quote $home }}}]
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $own }}}
{{- end }}
{{- end }}
