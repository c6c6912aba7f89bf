{{- $name := include "pygress.fullname" . }}
{{- $namespace := .Release.Namespace }}
{{- $role := list . "controller" }}
{{- $webhook := .Values.validatingWebhook }}
{{- $webhookPort := $webhook.port | default 15017 | int }}
{{- $values := .Values.controller }}
{{- $pod := dict "root" . "component" "controller" "values" $values "lowPorts" (and $webhook.enabled (lt $webhookPort 1024)) }}
{{- $gatewayPorts := include "pygress.gatewayPorts" .Values.gateway | fromJson }}
{{- $provisions := include "pygress.provisions" . }}
{{- if $provisions }}
{{- $_ := set $pod "annotations" (dict "pygress.io/proxy-template" (include "pygress.proxyTemplate" . | sha256sum)) }}
{{- end }}
{{- if and .Values.publishService .Values.publishAddresses }}
{{- fail "publishService and publishAddresses exclude each other" }}
{{- end }}
{{- if not (or .Values.ingressClass.create .Values.ingressClasses) }}
{{- fail "no class to serve: set ingressClass.create or ingressClasses" }}
{{- end }}
{{ include "pygress.workload" $pod }}
  template:
    {{- include "pygress.podStart" $pod | nindent 4 }}
      serviceAccountName: {{ $name }}-controller
      containers:
        - name: controller
          {{- include "pygress.container" $pod | nindent 10 }}
          args:
            - serve
            - --kubernetes
            - "--bind={{ include "pygress.bind" . }}"
            - --controller-namespace={{ $namespace }}
            - --election-id={{ $name }}-leader
            - --configmap={{ $namespace }}/{{ $name }}-config
            - --tcp-services-configmap={{ $namespace }}/{{ $name }}-tcp
            - --udp-services-configmap={{ $namespace }}/{{ $name }}-udp
            - --xds-cert=/run/xds/tls.crt
            - --xds-key=/run/xds/tls.key
            - --xds-ca=/run/xds/ca.crt
            {{- if .Values.ingressClass.create }}
            - --ingress-class={{ include "pygress.ingressClass" . }}
            {{- end }}
            {{- range .Values.ingressClasses }}
            - {{ printf "--ingress-class=%s" . | quote }}
            {{- end }}
            {{- if .Values.watchIngressWithoutClass }}
            - --watch-ingress-without-class
            {{- end }}
            {{- range .Values.watchNamespaces }}
            - --watch-namespace={{ . }}
            {{- end }}
            - --http-port={{ $gatewayPorts.http }}
            - --https-port={{ $gatewayPorts.https }}
            - --public-http-port={{ .Values.gateway.service.httpPort }}
            - --public-https-port={{ .Values.gateway.service.httpsPort }}
            {{- range .Values.sharedNamespaces }}
            - --shared-namespace={{ . }}
            {{- end }}
            {{- with .Values.watchNamespaceLabels }}
            - --watch-namespace-selector={{ include "pygress.selector" . }}
            {{- end }}
            {{- with .Values.ingressLabels }}
            - --ingress-selector={{ include "pygress.selector" . }}
            {{- end }}
            {{- with include "pygress.publishedService" . }}
            - --publish-service={{ . }}
            {{- end }}
            {{- range .Values.publishAddresses }}
            - {{ printf "--publish-address=%s" . | quote }}
            {{- end }}
            {{- if not .Values.events }}
            - --no-events
            {{- end }}
            {{- with .Values.defaultCertificate }}
            - --default-ssl-certificate={{ . }}
            {{- end }}
            {{- with .Values.defaultBackendService }}
            - --default-backend-service={{ . }}
            {{- end }}
            {{- range .Values.remoteClusters }}
            - --remote-cluster={{ .name }}=/run/clusters/{{ .name }}/kubeconfig
            {{- if .domains }}
            - {{ printf "--remote-ingresses=%s=%s" .name (join "," .domains) | quote }}
            {{- end }}
            {{- end }}
            {{- with (.Values.acme).email }}
            - {{ printf "--acme-email=%s" . | quote }}
            {{- end }}
            {{- with (.Values.acme).directory }}
            - {{ printf "--acme-directory=%s" . | quote }}
            {{- end }}
            {{- with (.Values.redis).url }}
            - {{ printf "--redis=%s" . | quote }}
            {{- end }}
            {{- if .Values.nginxMetrics }}
            - --nginx-metrics
            {{- end }}
            {{- if .Values.sslPassthrough }}
            - --enable-ssl-passthrough
            {{- end }}
            {{- if .Values.onDemandCertificates }}
            - --on-demand-certificates
            {{- end }}
            {{- if $webhook.enabled }}
            - --validating-webhook-port={{ $webhookPort }}
            - --validating-webhook-certificate=/run/webhook/tls.crt
            - --validating-webhook-key=/run/webhook/tls.key
            {{- end }}
            {{- include "pygress.gatewayApiArgs" . | indent 12 }}
            {{- range $values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env: {{ toJson ($values.extraEnvs | default list) }}
          ports:
            - {name: xds, containerPort: 15010}
            {{- if $provisions }}
            - {name: proxy-xds, containerPort: 15012}
            {{- end }}
            - {name: admin, containerPort: 15014}
            - {name: webhook, containerPort: {{ $webhookPort }}}
          readinessProbe:
            httpGet: {path: /readyz, port: admin}
            periodSeconds: 2
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: admin}
            timeoutSeconds: 10
            failureThreshold: 6
          lifecycle:
            # The API server calls the webhook until it learns that this pod has left the Service.
            preStop:
              exec:
                command: [sleep, "5"]
          resources: {{- toYaml $values.resources | nindent 12 }}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            - {name: xds, mountPath: /run/xds, readOnly: true}
            {{- if $webhook.enabled }}
            - {name: webhook, mountPath: /run/webhook, readOnly: true}
            {{- end }}
            {{- if $provisions }}
            - {name: proxy-template, mountPath: /run/proxy, readOnly: true}
            {{- end }}
            {{- range .Values.remoteClusters }}
            - {name: cluster-{{ .name }}, mountPath: /run/clusters/{{ .name }}, readOnly: true}
            {{- end }}
            {{- include "pygress.items" $values.extraVolumeMounts | indent 12 }}
        {{- include "pygress.items" $values.extraContainers | indent 8 }}
      volumes:
        - name: tmp
          emptyDir: {}
        - name: xds
          secret:
            secretName: {{ .Values.xds.controllerSecret | default (printf "%s-controller-xds" $name) | quote }}
        {{- if $webhook.enabled }}
        - name: webhook
          secret:
            secretName: {{ $webhook.secretName | default (printf "%s-webhook" $name) | quote }}
        {{- end }}
        {{- if $provisions }}
        - name: proxy-template
          configMap: {name: {{ $name }}-proxy}
        {{- end }}
        {{- range .Values.remoteClusters }}
        - name: cluster-{{ .name }}
          # A missing one must not keep the controller from starting.
          secret: {secretName: {{ quote .secretName }}, optional: true}
        {{- end }}
        {{- include "pygress.items" $values.extraVolumes | indent 8 }}
{{ include "pygress.disruptionBudget" $pod }}
---
apiVersion: v1
kind: Service
metadata: {{- include "pygress.metadata" $role | nindent 2 }}
spec:
  selector: {{- include "pygress.selectorLabels" $role | nindent 4 }}
  ports:
    - {name: tls-xds, port: 15010, targetPort: xds}
    {{- if $provisions }}
    - {name: tls-proxy-xds, port: 15012, targetPort: proxy-xds}
    {{- end }}
    - {name: https-webhook, port: 443, targetPort: webhook}
{{- if .Values.networkPolicy.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "pygress.metadata" $role | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "pygress.selectorLabels" $role | nindent 6 }}
  ingress:
    - ports: [{port: webhook}]
    - ports: [{port: xds}]
      {{- /* No selector matches a pod on the host's network, so then xDS relies on mutual TLS alone. */}}
      {{- if not .Values.gateway.hostNetwork }}
      from:
        - podSelector:
            matchLabels: {{- include "pygress.selectorLabels" (list . "gateway") | nindent 14 }}
      {{- end }}
    {{- if $provisions }}
    - ports: [{port: proxy-xds}]
      from:
        - namespaceSelector: {}
          podSelector:
            matchLabels: {{- include "pygress.proxyLabels" . | nindent 14 }}
    {{- end }}
    {{- with .Values.networkPolicy.adminFrom }}
    - ports: [{port: admin}]
      from: {{ toJson . }}
    {{- end }}
{{- end }}
