{{/* The ports on which Envoy listens, as JSON. Takes the gateway's values. */}}
{{- define "pygress.gatewayPorts" -}}
{{- $ports := dict "http" 8080 "https" 8443 "status" 15021 }}
{{- if .hostNetwork }}
{{- $_ := set (set $ports "http" .service.httpPort) "https" .service.httpsPort }}
{{- end }}
{{- range $name, $port := .containerPort }}
{{- if $port }}{{ $_ := set $ports $name $port }}{{ end }}
{{- end }}
{{- toJson $ports }}
{{- end }}

{{/* The ports besides HTTP and HTTPS, as a JSON list of name, port and protocol. */}}
{{- define "pygress.otherPorts" -}}
{{- $ports := list }}
{{- range $protocol := list "tcp" "udp" }}
{{- range $port, $_ := get $.Values $protocol | default dict }}
{{- $ports = append $ports (dict "name" (printf "%s-%s" $protocol $port) "port" (int $port) "protocol" (upper $protocol)) }}
{{- end }}
{{- end }}
{{- range .Values.gateway.extraPorts }}
{{- $ports = append $ports (merge dict . (dict "protocol" "TCP")) }}
{{- end }}
{{- toJson $ports }}
{{- end }}

{{/*
The template of a pod that runs Envoy: its `metadata` and `spec`. Takes a dict of:
  root, component  as in _pods.tpl
  values           shaped like .Values.gateway
  otherPorts       as pygress.otherPorts gives them
  serviceAccount   a name
  xdsSecret        the Secret with its client certificate. Without one, it shows its ServiceAccount's token
  bootstrapArgs    more flags for `pygress bootstrap`, if any
*/}}
{{- define "pygress.gatewayPod" -}}
{{- $values := .values }}
{{- $ports := include "pygress.gatewayPorts" $values | fromJson }}
{{- $lowest := min $ports.http $ports.https $ports.status }}
{{- range .otherPorts }}{{ $lowest = min $lowest .port }}{{ end }}
{{- $pod := pick . "root" "component" "values" }}
{{- $_ := set $pod "lowPorts" (include "pygress.switch" (list $values.lowPorts (lt $lowest 1024))) }}
{{- $_ := set $pod "annotations" (dict "kubectl.kubernetes.io/default-container" "envoy") }}
{{- $capabilities := and $pod.lowPorts $values.hostNetwork (list "NET_BIND_SERVICE") }}
{{- $drain := $values.drain }}
{{- $hostPort := $values.hostPort | default dict }}
{{- $adminSocket := "--envoy-admin-socket=/run/pygress/admin.sock" }}
{{- include "pygress.podStart" $pod }}
  serviceAccountName: {{ .serviceAccount }}
  automountServiceAccountToken: false
  terminationGracePeriodSeconds: {{ add $drain.delaySeconds $drain.timeoutSeconds 10 }}
  initContainers:
    - name: bootstrap
      {{- include "pygress.container" $pod | nindent 6 }}
      args:
        - bootstrap
        - --server={{ include "pygress.controllerHost" .root }}:{{ empty .xdsSecret | ternary 15012 15010 }}
        - "--bind={{ include "pygress.bind" .root }}"
        {{- if .xdsSecret }}
        - --xds-cert=/run/xds/tls.crt
        - --xds-key=/run/xds/tls.key
        {{- else }}
        - --xds-token=/run/xds/token
        {{- end }}
        - --xds-ca=/run/xds/ca.crt
        - --companion-socket=/run/pygress/companion.sock
        - {{ $adminSocket }}
        - --status-port={{ $ports.status }}
        - --node-id=$(POD_NAME)
        - --output=/run/pygress/bootstrap.json
        {{- include "pygress.items" .bootstrapArgs | indent 8 }}
      env:
        - name: POD_NAME
          valueFrom:
            fieldRef:
              fieldPath: metadata.name
        # Without a limit, the kubelet gives 0 for a native sidecar.
        - name: PYGRESS_MAX_MEMORY
          valueFrom:
            resourceFieldRef: {containerName: envoy, resource: limits.memory, divisor: "1"}
        {{- include "pygress.items" $values.extraEnvs | indent 8 }}
      resources: {{ toJson $values.companionResources }}
      volumeMounts:
        - {name: run, mountPath: /run/pygress}
        - {name: xds, mountPath: /run/xds, readOnly: true}
    # As native sidecars, Envoy and the companion are stopped only after `drain`.
    - name: envoy
      restartPolicy: Always
      image: {{ $values.image | quote }}
      args:
        - --config-path
        - /run/pygress/bootstrap.json
        - --disable-hot-restart
        - --drain-strategy
        - immediate
        # Envoy keeps each replaced listener in memory for this long: by default, ten minutes.
        - --drain-time-s
        - {{ $drain.timeoutSeconds | quote }}
        - --concurrency
        - {{ $values.concurrency | quote }}
        - --log-level
        - {{ $values.logLevel | quote }}
        # Or each update of the HTTPS listener warns once for every certificate.
        - --component-log-level
        - misc:error
        {{- range $values.extraArgs }}
        - {{ quote . }}
        {{- end }}
      env: {{ toJson ($values.extraEnvs | default list) }}
      startupProbe:
        httpGet: {path: /started, port: {{ $ports.status }}}
        periodSeconds: 1
        timeoutSeconds: 5
        failureThreshold: 600
      readinessProbe:
        httpGet: {path: /ready, port: {{ $ports.status }}}
        periodSeconds: 5
        timeoutSeconds: 5
      livenessProbe:
        httpGet: {path: /ready, port: {{ $ports.status }}}
        timeoutSeconds: 10
        failureThreshold: 6
      resources: {{ toJson $values.resources }}
      securityContext: {{ include "pygress.containerSecurityContext" (dict "values" $values "capabilities" $capabilities) }}
      volumeMounts:
        - {name: run, mountPath: /run/pygress}
        - {name: xds, mountPath: /run/xds, readOnly: true}
        {{- include "pygress.items" $values.extraVolumeMounts | indent 8 }}
    - name: companion
      restartPolicy: Always
      {{- include "pygress.container" $pod | nindent 6 }}
      args: [companion, --socket=/run/pygress/companion.sock]
      env:
        {{- with (.root.Values.redis).url }}
        - {name: PYGRESS_REDIS, value: {{ quote . }}}
        {{- end }}
        {{- with (.root.Values.redis).secret }}
        - {name: PYGRESS_REDIS_PASSWORD, valueFrom: {secretKeyRef: {name: {{ quote . }}, key: password, optional: true}}}
        - {name: PYGRESS_REDIS_CA, valueFrom: {secretKeyRef: {name: {{ quote . }}, key: ca.crt, optional: true}}}
        {{- end }}
        - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
        - {name: POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
        {{- include "pygress.items" $values.extraEnvs | indent 8 }}
      # Its probes pass through Envoy. While Envoy is away, this keeps it from being restarted over and over.
      startupProbe:
        httpGet: {path: /companion/healthz, port: {{ $ports.status }}}
        periodSeconds: 1
        timeoutSeconds: 5
        failureThreshold: 600
      readinessProbe:
        httpGet: {path: /companion/healthz, port: {{ $ports.status }}}
        periodSeconds: 5
        timeoutSeconds: 5
      livenessProbe:
        httpGet: {path: /companion/healthz, port: {{ $ports.status }}}
        periodSeconds: 5
        timeoutSeconds: 5
        failureThreshold: 6
        terminationGracePeriodSeconds: 2
      resources: {{ toJson $values.companionResources }}
      volumeMounts:
        - {name: run, mountPath: /run/pygress}
        {{- include "pygress.items" $values.extraVolumeMounts | indent 8 }}
  containers:
    # A failed probe runs a container's preStop too. This one has no probe, so it drains only a pod that ends.
    - name: drain
      {{- include "pygress.container" (merge (dict "command" "sh") $pod) | nindent 6 }}
      args: [-c, 'trap exit TERM; sleep infinity & wait']
      # They are Envoy's, but the kubelet maps no host port for a native sidecar.
      ports:
        - {name: status, containerPort: {{ $ports.status }}}
        {{- range $name, $default := dict "http" 80 "https" 443 }}
        - name: {{ $name }}
          containerPort: {{ get $ports $name }}
          {{- if and $hostPort.enabled (not $values.hostNetwork) }}
          hostPort: {{ get ($hostPort.ports | default dict) $name | default $default }}
          {{- end }}
        {{- end }}
        {{- /* Declared only when needed, so that a new relayed port restarts no pod. */}}
        {{- if or $hostPort.enabled $values.hostNetwork }}
        {{- range .otherPorts }}
        - {name: {{ .name }}, containerPort: {{ .port }}, hostPort: {{ .port }}, protocol: {{ .protocol }}}
        {{- end }}
        {{- end }}
      lifecycle:
        preStop:
          exec:
            command:
              - pygress
              - drain
              - {{ $adminSocket }}
              - --delay={{ $drain.delaySeconds }}
              - --timeout={{ $drain.timeoutSeconds }}
      resources: {{ toJson $values.companionResources }}
      volumeMounts:
        - {name: run, mountPath: /run/pygress}
    {{- include "pygress.items" $values.extraContainers | indent 4 }}
  volumes:
    - name: run
      emptyDir: {}
    - name: xds
      {{- if .xdsSecret }}
      secret:
        secretName: {{ .xdsSecret | quote }}
      {{- else }}
      projected:
        sources:
          # With this audience, the token is of no use at the API server.
          - serviceAccountToken: {path: token, audience: xds.pygress.io}
          - downwardAPI:
              items:
                - path: ca.crt
                  fieldRef: {fieldPath: "metadata.annotations['pygress.io/xds-authority']"}
      {{- end }}
    {{- include "pygress.items" $values.extraVolumes | indent 4 }}
{{- end }}
