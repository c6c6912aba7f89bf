{{- $injector := .Values.sidecarInjectorWebhook }}
{{- if $injector.enabled }}
{{- $name := printf "%s-injector" (include "pygress.fullname" .) }}
{{- $role := list . "injector" }}
{{- $port := $injector.port | default 15017 | int }}
{{- $pod := dict "root" . "component" "injector" "values" $injector "lowPorts" (lt $port 1024) }}
{{- $native := include "pygress.switch" (list $injector.nativeSidecars (semverCompare ">=1.33.0-0" .Capabilities.KubeVersion.Version)) }}
{{ include "pygress.workload" $pod }}
  template:
    {{- include "pygress.podStart" $pod | nindent 4 }}
      automountServiceAccountToken: false
      containers:
        - name: injector
          {{- include "pygress.container" $pod | nindent 10 }}
          args:
            - webhook
            - --port={{ $port }}
            - --tls-cert=/etc/pygress/tls/tls.crt
            - --tls-key=/etc/pygress/tls/tls.key
            - --values=/etc/pygress/values/values.yaml
            - --native-sidecars={{ $native | default "false" }}
          env:
            - name: PYGRESS_BIND
              valueFrom:
                fieldRef:
                  fieldPath: status.podIP
            {{- include "pygress.items" $injector.extraEnvs | indent 12 }}
          ports:
            - name: https
              containerPort: {{ $port }}
          readinessProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            periodSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            timeoutSeconds: 5
            failureThreshold: 6
          lifecycle:
            # The API server keeps calling until it learns that this pod has left the Service.
            preStop:
              exec:
                command: [sleep, "5"]
          resources: {{- toYaml $injector.resources | nindent 12 }}
          volumeMounts:
            - {name: tls, mountPath: /etc/pygress/tls, readOnly: true}
            - {name: values, mountPath: /etc/pygress/values, readOnly: true}
            {{- include "pygress.items" $injector.extraVolumeMounts | indent 12 }}
        {{- include "pygress.items" $injector.extraContainers | indent 8 }}
      volumes:
        - name: tls
          secret:
            secretName: {{ $injector.certificate.secretName | default $name | quote }}
        - name: values
          configMap:
            name: {{ $name }}
        {{- include "pygress.items" $injector.extraVolumes | indent 8 }}
---
apiVersion: v1
kind: Service
metadata: {{- include "pygress.metadata" $role | nindent 2 }}
spec:
  selector: {{- include "pygress.selectorLabels" $role | nindent 4 }}
  ports:
    - {name: https, port: 443, targetPort: https}
{{ include "pygress.disruptionBudget" $pod }}
{{- end }}
