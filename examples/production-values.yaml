# Chart values for a private GKE cluster that takes over from ingress-nginx, and relays GitLab's SSH port.
commonLabels: {team: platform}
ingressClasses: [nginx]
watchIngressWithoutClass: true
sslPassthrough: true
config:
  proxy-body-size: 20m
addHeaders:
  X-Frame-Options: DENY
tcp:
  "22": gitlab/gitlab-shell:22
validatingWebhook: {port: 10250}
sidecarInjectorWebhook: {enabled: true, port: 443}
networkPolicy:
  enabled: true
  adminFrom:
    - namespaceSelector:
        matchLabels: {kubernetes.io/metadata.name: monitoring}
monitoring:
  podMonitors:
    enabled: true
    labels: {release: prometheus}

gateway:
  autoscaling: {enabled: true, minReplicas: 3, maxReplicas: 20, targetCPUUtilizationPercentage: 70}
  podDisruptionBudget: {minAvailable: 50%}
  updateStrategy:
    rollingUpdate: {maxSurge: 25%, maxUnavailable: 0}
  nodeSelector: {role: edge}
  tolerations:
    - {key: edge, operator: Exists}
  topologySpreadConstraints:
    - {maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule}
  extraEnvs:
    - {name: TZ, value: Europe/Berlin}
  extraVolumes:
    - {name: logs, emptyDir: {}}
  extraVolumeMounts:
    - {name: logs, mountPath: /var/log/envoy}
  service:
    loadBalancerIP: 203.0.113.7
    loadBalancerSourceRanges: [198.51.100.0/24]
    externalIPs: [203.0.113.8]
    ipFamilyPolicy: PreferDualStack
    nodePorts:
      http: 30080
      https: 30443
      tcp: {"22": 30022}
  internalService:
    enabled: true
    annotations: {networking.gke.io/load-balancer-type: Internal}
