{{/* With --reuse-values, Helm takes the defaults of the installed version. So a newer value may be absent. */}}

{{/* The start of every object's name. It leaves room for a suffix within 63 characters. */}}
{{- define "pygress.fullname" -}}
{{- $name := contains .Chart.Name .Release.Name | ternary .Release.Name (printf "%s-%s" .Release.Name .Chart.Name) -}}
{{- $name | trunc 40 | trimSuffix "-" -}}
{{- end }}

{{/* Takes (list $ "component"). */}}
{{- define "pygress.selectorLabels" -}}
app.kubernetes.io/name: {{ (first .).Chart.Name }}
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{/* Takes (list $ "component"). */}}
{{- define "pygress.labels" -}}
{{- $root := first . }}
{{- $own := include "pygress.selectorLabels" . | fromYaml }}
{{- $release := dict "app.kubernetes.io/version" $root.Chart.AppVersion "app.kubernetes.io/managed-by" $root.Release.Service }}
{{- include "pygress.strings" (merge $own $release ($root.Values.commonLabels | default dict)) }}
{{- end }}

{{- define "pygress.image" -}}
{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
{{- with .Values.image.digest }}@{{ . }}{{ end }}
{{- end }}

{{/* The metadata of a namespaced object. Takes (list $ "component"). */}}
{{- define "pygress.metadata" -}}
name: {{ include "pygress.fullname" (first .) }}-{{ last . }}
namespace: {{ (first .).Release.Namespace | quote }}
labels: {{- include "pygress.labels" . | nindent 2 }}
{{- end }}

{{- define "pygress.controllerHost" -}}
{{ include "pygress.fullname" . }}-controller.{{ .Release.Namespace }}.svc
{{- end }}

{{/* A map of labels as a selector on the command line. */}}
{{- define "pygress.selector" -}}
{{- $terms := list }}
{{- range $key, $value := . }}
{{- $terms = append $terms (printf "%s=%v" $key $value) }}
{{- end }}
{{- join "," $terms }}
{{- end }}

{{/* A map with its keys and values as strings. */}}
{{- define "pygress.strings" -}}
{{- $strings := dict }}
{{- range $key, $value := . }}
{{- $_ := set $strings (toString $key) (kindIs "string" $value | ternary $value (toJson $value)) }}
{{- end }}
{{- toYaml $strings }}
{{- end }}

{{/* The metadata of an object whose values have `labels` and `annotations`. Takes (list $ "component" values). */}}
{{- define "pygress.customMetadata" -}}
{{- $metadata := include "pygress.metadata" (initial .) | fromYaml }}
{{- range $key, $given := pick (last .) "labels" "annotations" }}
{{- $_ := set $metadata $key (merge (include "pygress.strings" $given | fromYaml) (get $metadata $key | default dict)) }}
{{- end }}
{{- toYaml $metadata }}
{{- end }}

{{/* Those entries of a map that are not empty, each on a new line. */}}
{{- define "pygress.given" -}}
{{- range $key, $value := . }}
{{- if $value }}
{{ $key }}: {{ toJson $value }}
{{- end }}
{{- end }}
{{- end }}

{{/* Defaults with the user's entries in their place, where null removes one. Takes (list defaults entries). */}}
{{- define "pygress.overlay" -}}
{{- $result := deepCopy (first .) }}
{{- range $key, $value := last . }}
{{- $_ := set $result $key $value }}
{{- if kindIs "invalid" $value }}{{ $_ := unset $result $key }}{{ end }}
{{- end }}
{{- toJson $result }}
{{- end }}

{{/* Settles a value that is true, false or auto: "true" or nothing. Takes (list value whatAutoMeans). */}}
{{- define "pygress.switch" -}}
{{- $value := toString (first .) }}
{{- if or (eq $value "true") (and (ne $value "false") (last .)) }}true{{ end }}
{{- end }}

{{/* The address on which pods listen. */}}
{{- define "pygress.bind" -}}
{{- $asked := false }}
{{- range $service := compact (list .Values.gateway.service .Values.gateway.internalService) }}
{{- $asked = or $asked (has "IPv6" ($service.ipFamilies | default list)) (contains "Dual" ($service.ipFamilyPolicy | default "")) }}
{{- end }}
{{- if include "pygress.switch" (list .Values.ipv6 $asked) }}::{{ else }}0.0.0.0{{ end }}
{{- end }}

{{/* The release's own class: pygress, unless another release has that one. */}}
{{- define "pygress.ingressClass" -}}
{{- $own := printf "%s-%s" (include "pygress.fullname" .) .Release.Namespace }}
{{- $kind := list "networking.k8s.io/v1" "IngressClass" }}
{{- if .Values.ingressClass.name }}
{{- .Values.ingressClass.name }}
{{- else if lookup (first $kind) (last $kind) "" $own }}
{{- $own }}
{{- else }}
{{- $notes := dig "metadata" "annotations" dict (lookup (first $kind) (last $kind) "" "pygress") }}
{{- $holder := list (get $notes "meta.helm.sh/release-name") (get $notes "meta.helm.sh/release-namespace") }}
{{- has $holder (list (list "" "") (list .Release.Name .Release.Namespace)) | ternary "pygress" $own }}
{{- end }}
{{- end }}

{{/* NAMESPACE/NAME of the Service whose addresses go to the status of Ingresses, or nothing. */}}
{{- define "pygress.publishedService" -}}
{{- $own := printf "%s/%s" .Release.Namespace (include "pygress.fullname" .) }}
{{- if contains "/" (toString .Values.publishService) }}
{{- .Values.publishService }}
{{- else if not .Values.publishService }}
{{- else if include "pygress.hasGatewayService" . }}
{{- $own }}-gateway
{{- else if (.Values.gateway.internalService).enabled }}
{{- $own }}-gateway-internal
{{- else }}
{{- fail "publishService: this release has no gateway Service. Name another as NAMESPACE/NAME, or set publishAddresses" }}
{{- end }}
{{- end }}

{{/* The items of a list, each on a new line. */}}
{{- define "pygress.items" -}}
{{- range . }}
- {{ toJson . }}
{{- end }}
{{- end }}

{{- define "pygress.hasGatewayService" -}}
{{- $values := .Values.gateway }}
{{- $hasPods := or (ne (toString $values.replicas) "0") (eq (toString $values.kind) "DaemonSet") ($values.autoscaling).enabled }}
{{- include "pygress.switch" (list $values.service.enabled $hasPods) }}
{{- end }}
