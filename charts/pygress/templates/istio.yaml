{{- /* What the Istio flags in controller.extraArgs need around them. See docs/istio.md. */}}
{{- $name := include "pygress.fullname" . }}
{{- $role := list . "controller" }}
{{- $port := include "pygress.controllerFlag" (list . "mcp-port") | int }}
{{- $gatewayNamespace := include "pygress.controllerFlag" (list . "istio-namespace") | default "istio-system" }}
{{- if $port }}
{{- if eq (toString .Values.controller.replicas) "0" }}
{{- fail "istiod cannot start without its config source: remove pygress from Istio's configSources and --mcp-port from controller.extraArgs before you set controller.replicas to 0" }}
{{- end }}
apiVersion: v1
kind: Service
metadata: {{- include "pygress.metadata" (list . "mcp") | nindent 2 }}
spec:
  selector: {{- include "pygress.selectorLabels" $role | nindent 4 }}
  ports:
    - {name: grpc-mcp, port: {{ $port }}}
{{- if or .Values.networkPolicy.enabled (ne (toString .Values.networkPolicy.guardMcp) "false") }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "pygress.metadata" (list . "mcp") | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "pygress.selectorLabels" $role | nindent 6 }}
  ingress:
    - ports: [{port: {{ $port }}}]
      from:
        - podSelector:
            matchLabels: {app: istiod}
          namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: {{ .Values.networkPolicy.istiodNamespace | default "istio-system" | quote }}
    {{- if not .Values.networkPolicy.enabled }}
    {{- /* A policy shuts every port that it does not name, and only that one is to be guarded. */}}
    - ports: [{port: xds}, {port: proxy-xds}, {port: admin}, {port: webhook}]
    {{- end }}
{{- end }}
{{- if has "--istio-copy-secrets" .Values.controller.extraArgs }}
{{- $copier := printf "%s-%s-copies" .Release.Namespace $name }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: {{ $copier }}, namespace: {{ quote $gatewayNamespace }}}
rules:
  - {apiGroups: [""], resources: [secrets], verbs: [list, create, update, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: {{ $copier }}, namespace: {{ quote $gatewayNamespace }}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $copier }}}
subjects:
  - {kind: ServiceAccount, name: {{ $name }}-controller, namespace: {{ .Release.Namespace }}}
{{- end }}
{{- end }}
