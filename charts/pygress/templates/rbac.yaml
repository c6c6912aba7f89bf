{{- define "pygress.rules.secrets" }}
  - {apiGroups: [""], resources: [secrets, configmaps], verbs: [get, list, watch]}
  {{- if .Values.events }}
  - {apiGroups: [""], resources: [events], verbs: [create]}
  {{- end }}
{{- end }}

{{- define "pygress.rules.services" }}
  - {apiGroups: [""], resources: [services], verbs: [list, watch]}
  - {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [list, watch]}
{{- end }}

{{- define "pygress.rules.ingresses" }}
  - {apiGroups: [networking.k8s.io], resources: [ingresses], verbs: [get, list, watch]}
  - {apiGroups: [pygress.io], resources: [routepolicies], verbs: [list, watch]}
  - {apiGroups: [pygress.io], resources: [routepolicies/status], verbs: [patch]}
  {{- include "pygress.rules.services" . }}
  {{- if or .Values.publishService .Values.publishAddresses }}
  - {apiGroups: [networking.k8s.io], resources: [ingresses/status], verbs: [patch]}
  {{- end }}
{{- end }}

{{- $name := include "pygress.fullname" . }}
{{- $home := .Release.Namespace }}
{{- $role := list . "controller" }}
{{- $watched := .Values.watchNamespaces | default list }}
{{- $subject := dict "kind" "ServiceAccount" "name" (printf "%s-controller" $name) "namespace" $home }}
{{- $published := include "pygress.publishedService" . | splitList "/" }}
{{- $secretsIn := list }}
{{- $backendIn := "" }}
{{- if $watched }}
{{- $certificateIn := .Values.defaultCertificate | default "" | splitList "/" | first }}
{{- $secretsIn = concat (list $home $certificateIn) $watched (.Values.sharedNamespaces | default list) }}
{{- $backendIn = .Values.defaultBackendService | default "" | splitList "/" | first }}
{{- end }}
{{- $namespaces := without (concat (list $home $backendIn (first $published)) $secretsIn) "" "*" | uniq }}
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "pygress.metadata" $role | nindent 2 }}
{{- if eq (toString .Values.clusterRole) "false" }}
{{- if or (not $watched) .Values.watchNamespaceLabels (.Values.gatewayAPI | default dict).enabled }}
{{- fail "clusterRole: false needs watchNamespaces, and works without watchNamespaceLabels and gatewayAPI" }}
{{- end }}
{{- else }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}-{{ $home }}
  labels: {{- include "pygress.labels" $role | nindent 4 }}
rules:
  - {apiGroups: [networking.k8s.io], resources: [ingressclasses], verbs: [list, watch]}
  {{- if .Values.watchNamespaceLabels }}
  - {apiGroups: [""], resources: [namespaces], verbs: [list, watch]}
  {{- end }}
  {{- if not $watched }}
  {{- include "pygress.rules.ingresses" . }}
  {{- include "pygress.rules.secrets" . }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name }}-{{ $home }}
  labels: {{- include "pygress.labels" $role | nindent 4 }}
subjects: [{{ toJson $subject }}]
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}-{{ $home }}}
{{- end }}
{{- range $namespace := $namespaces }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}-{{ $home }}
  namespace: {{ quote $namespace }}
  labels: {{- include "pygress.labels" $role | nindent 4 }}
rules:
  {{- if has $namespace $secretsIn }}
  {{- include "pygress.rules.secrets" $ }}
  {{- end }}
  {{- if has $namespace $watched }}
  {{- include "pygress.rules.ingresses" $ }}
  {{- else if eq $namespace $backendIn }}
  {{- include "pygress.rules.services" $ }}
  {{- end }}
  {{- if eq $namespace (first $published) }}
  - {apiGroups: [""], resources: [services], resourceNames: [{{ last $published }}], verbs: [list, watch]}
  {{- end }}
  {{- if eq $namespace $home }}
  - {apiGroups: [networking.higress.io], resources: [mcpbridges, http2rpcs], verbs: [list, watch]}
  - {apiGroups: [extensions.higress.io], resources: [wasmplugins], verbs: [list, watch]}
  {{- if or $.Values.publishService $.Values.publishAddresses }}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [{{ $name }}-leader], verbs: [get, update]}
  {{- end }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $name }}-{{ $home }}
  namespace: {{ quote $namespace }}
  labels: {{- include "pygress.labels" $role | nindent 4 }}
subjects: [{{ toJson $subject }}]
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}-{{ $home }}}
{{- end }}
