{{- if (.Values.acme).email }}
{{- $name := include "pygress.fullname" . }}
{{- $home := .Release.Namespace }}
{{- $watched := .Values.watchNamespaces | default list }}
{{- /* The empty namespace stands for the whole cluster. */}}
{{- range $namespace := append ($watched | default (list "")) $home | uniq }}
{{- $kind := ternary "ClusterRole" "Role" (empty $namespace) }}
{{- $labels := include "pygress.labels" (list $ "controller") | fromYaml }}
{{- $metadata := dict "name" (printf "%s-%s-acme" $name $home) "labels" $labels }}
{{- if $namespace }}
{{- $_ := set $metadata "namespace" $namespace }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata: {{ toJson $metadata }}
rules:
  - {apiGroups: [""], resources: [secrets], verbs: [create, update]}
  {{- if eq $namespace $home }}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [{{ $name }}-leader, {{ $name }}-leader-acme]
    verbs: [get, update, patch]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata: {{ toJson $metadata }}
subjects: [{kind: ServiceAccount, name: {{ $name }}-controller, namespace: {{ quote $home }}}]
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $metadata.name }}}
{{- end }}
{{- end }}
