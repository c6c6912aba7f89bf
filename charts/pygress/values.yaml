# A key that the chart does not know is refused. docs/chart-values.md translates those of ingress-nginx.

# The image of the repository's Dockerfile. None is published: build it and push it to your registry.
image:
  repository: pygress
  tag: ""  # the chart's appVersion
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []
# For every object.
commonLabels: {}
# Name no user or group, so that the platform picks them: true, false, or auto for on OpenShift.
platformAssignsUser: auto
# Listen on IPv6 too: true, false, or auto for when a gateway Service asks for IPv6 or dual stack.
ipv6: auto

# Other Ingress classes to serve, each as NAME or NAME=DIALECT. Add nginx to take over from ingress-nginx.
ingressClasses: []
# Also serve Ingresses that name no class.
watchIngressWithoutClass: false
# The IngressClass that the chart creates and serves.
ingressClass:
  create: true
  # By default pygress. If another release has that class, the names of this release and its namespace.
  name: ""
  # Ingresses without a class then go to pygress.
  default: false

# With namespaces listed, the controller gets Roles there in place of rights on the whole cluster.
watchNamespaces: []
# With watchNamespaces, false leaves out the last right on the whole cluster: to list IngressClasses.
clusterRole: true
# Serve only namespaces, or only Ingresses, that have these labels.
watchNamespaceLabels: {}
ingressLabels: {}
# Namespaces whose Secrets and ConfigMaps any Ingress may name.
sharedNamespaces: []

# Writing addresses to the status of Ingresses can move DNS, so nothing is written until you ask.
# true publishes the gateway's Service, and NAMESPACE/NAME any other.
publishService: false
publishAddresses: []
events: true

# Settings, with the keys of ingress-nginx's ConfigMap.
config: {}
# Headers for every response, and for every request to a backend.
addHeaders: {}
proxySetHeaders: {}
# Ports to relay, such as `5432: shop/postgres:5432`.
tcp: {}
udp: {}
# NAMESPACE/NAME of the Secret to serve to unknown names.
defaultCertificate: ""
# Gives up TLS session resumption for the 50 oldest certificates too, so that none has a filter chain.
onDemandCertificates: false
# NAMESPACE/NAME of the Service for requests that no rule takes.
defaultBackendService: ""
# Honour the annotation ssl-passthrough.
sslPassthrough: false

# The control plane. It carries no traffic: what ingress-nginx has under `controller` mostly goes under `gateway`.
# It also takes each of the gateway's values from `labels` on.
controller:
  replicas: 2
  # Flags of `pygress serve`.
  extraArgs: []
  resources:
    requests: {cpu: 100m, memory: 192Mi}

gateway:
  # Or DaemonSet.
  kind: Deployment
  # With 0, as when Istio carries the traffic, there is no Service either.
  replicas: 2
  autoscaling:
    enabled: false
    minReplicas: 2
    maxReplicas: 10
    targetCPUUtilizationPercentage: 80
    targetMemoryUtilizationPercentage: null
    # More metrics, and the behaviour, as in a HorizontalPodAutoscaler.
    metrics: []
    behavior: {}
  # Envoy 1.40 or later.
  image: envoyproxy/envoy:distroless-v1.40.2
  # Worker threads. Envoy's own default is one for each CPU of the node.
  concurrency: 2
  logLevel: warning
  # Flags of Envoy.
  extraArgs: []
  drain:
    # A stopping pod takes new connections for this long, while load balancers forget it.
    delaySeconds: 15
    # Then it waits this long, at most, for its clients to leave. So does a listener that a change replaces.
    timeoutSeconds: 45

  # Listen on the node's own addresses, at the Service's httpPort and httpsPort.
  hostNetwork: false
  # Or have the node forward these ports, and the relayed ones, to the pod.
  hostPort:
    enabled: false
    ports: {http: 80, https: 443}
  # Where Envoy listens, if not on http: 8080, https: 8443 and status: 15021.
  containerPort: {}
  # More ports for the Services and the host, each with a name, a port and perhaps a protocol.
  extraPorts: []
  # Let Envoy listen below port 1024: true, false, or auto for when these values name such a port.
  # It takes a sysctl of the pod. On the host network it takes root, with NET_BIND_SERVICE alone.
  lowPorts: auto

  service:
    # true, false, or auto for when there are gateway pods.
    enabled: auto
    type: LoadBalancer
    labels: {}
    annotations: {}
    # Local keeps clients' addresses, which address lists and rate limits need.
    externalTrafficPolicy: Local
    loadBalancerClass: ""
    loadBalancerIP: ""
    loadBalancerSourceRanges: []
    externalIPs: []
    clusterIP: ""
    ipFamilies: []
    ipFamilyPolicy: ""
    sessionAffinity: ""
    trafficDistribution: ""
    healthCheckNodePort: null
    httpPort: 80
    httpsPort: 443
    enableHttp: true
    enableHttps: true
    # `https: http` is for a load balancer that ends TLS.
    targetPorts: {}
    # Such as {http: 30080, https: 30443, tcp: {"22": 30022}}.
    nodePorts: {}
  # A second Service for the same pods and hosts, with the same keys. It inherits type, externalTrafficPolicy,
  # httpPort and httpsPort. A LoadBalancer needs the annotations that make it internal in your cloud.
  internalService:
    enabled: false

  # Envoy's.
  resources:
    requests: {cpu: 100m, memory: 128Mi}
  # For each of the pod's other containers.
  companionResources:
    requests: {cpu: 10m, memory: 64Mi}

  # Of the Deployment or DaemonSet.
  labels: {}
  annotations: {}
  podLabels: {}
  podAnnotations: {}
  # By default a new pod is ready before an old one stops, unless they need the same ports of a node.
  updateStrategy: {}
  minReadySeconds: 0
  progressDeadlineSeconds: null
  revisionHistoryLimit: null
  # Takes minAvailable or maxUnavailable, which is 1 by default, and unhealthyPodEvictionPolicy.
  podDisruptionBudget:
    enabled: true
  priorityClassName: ""
  runtimeClassName: ""
  nodeSelector: {}
  tolerations: []
  affinity: {}
  # By default, over nodes where possible. One without a labelSelector counts these pods.
  topologySpreadConstraints: []
  dnsPolicy: ""
  dnsConfig: {}
  hostAliases: []
  # Each key replaces that of the chart's own context.
  podSecurityContext: {}
  containerSecurityContext: {}
  extraEnvs: []
  extraVolumes: []
  extraVolumeMounts: []
  extraContainers: []

# Serve Gateway API too, whose definitions you install. See docs/gateways.md.
gatewayAPI:
  enabled: false
  gatewayClass:
    create: true
    name: pygress
  # A second release in the cluster needs a class and a name of its own.
  controllerName: pygress.io/gateway-controller
  # Gateways, each as NAMESPACE/NAME, that this release's gateway serves beside the Ingresses.
  attach: []
  # Give every other Gateway pods of its own. The controller may then create Deployments where it watches.
  provision: true
  # Those pods follow `gateway`, but for its labels, annotations and extra* values, and its use of the host.
  # Keys here replace those of `gateway`. Gateways are many and mostly idle, so each reserves little CPU.
  proxy:
    resources:
      requests: {cpu: 20m}
    companionResources:
      requests: {cpu: 5m}
  # The Service of each. It also takes labels, annotations, loadBalancerClass, loadBalancerSourceRanges,
  # ipFamilies, ipFamilyPolicy, sessionAffinity and trafficDistribution.
  service:
    type: LoadBalancer
    externalTrafficPolicy: Local

# Other clusters, each with a `name` and the `secretName` of a Secret that has the key `kubeconfig`. With
# `domains`, its Ingresses for those hosts are served too.
remoteClusters: []
# Automatic certificates for the hosts that opt in. An address switches them on, and accepts the authority's terms.
acme:
  email: ""
  # By default Let's Encrypt.
  directory: ""
# The store of shared rate limits: Redis or Valkey.
redis:
  # Such as redis://HOST:6379/0, or rediss:// for TLS. It holds no password.
  url: ""
  # A Secret beside the proxies with `password`, `ca.crt` or both. A provisioned Gateway needs one in its namespace.
  secret: ""
# Also give the traffic metrics under ingress-nginx's names, for its dashboards and alerts.
nginxMetrics: false
# For the Prometheus Operator, whose definitions must be installed.
monitoring:
  # With networkPolicy.enabled, name Prometheus in networkPolicy.adminFrom.
  podMonitors:
    enabled: false
    # Your Prometheus may select monitors and rules by a label, such as `release`.
    labels: {}
    interval: ""
    scrapeTimeout: ""
    relabelings: []
    metricRelabelings: []
  rules:
    enabled: false
    labels: {}
    # Rule groups of your own.
    extraGroups: []

# Mutual TLS between the controller and the gateway. The chart makes the certificates, unless you name two
# Secrets with tls.crt, tls.key and ca.crt. The controller's must be valid for the name of its Service,
# such as pygress-controller.pygress-system.svc.
xds:
  controllerSecret: ""
  gatewaySecret: ""

# Refuses an Ingress with errors when it is applied.
validatingWebhook:
  enabled: true
  # The pod's port, which the API server must reach. A private GKE cluster admits only 443 and 10250.
  port: 15017
  # With Ignore, Ingresses can still be written while no controller runs.
  failurePolicy: Ignore
  # Your own Secret with tls.crt and tls.key, and its authority: as PEM, or through an injector's annotations.
  secretName: ""
  caBundle: ""
  annotations: {}

# Admits only the gateway to xDS, and only these peers to the admin port, which asks for no password.
networkPolicy:
  enabled: false
  adminFrom: []
  # With --mcp-port in controller.extraArgs, istiod is admitted to that port from this namespace.
  istiodNamespace: istio-system
  # That port gives out password hashes, so it admits nobody else even without `enabled`.
  guardMcp: true

# The sidecar injector; see docs/sidecar.md. It also takes each of the gateway's values from `labels` on.
sidecarInjectorWebhook:
  enabled: false
  replicas: 2
  # As for validatingWebhook.
  port: 15017
  resources:
    requests: {cpu: 50m, memory: 96Mi}
  # Pods are injected in namespaces that have this label with the value "enabled".
  namespaceLabel: pygress.io/injection
  reinvocationPolicy: Never
  # true, false, or auto: native sidecars on Kubernetes 1.33 and later.
  nativeSidecars: auto
  # The webhook's serving certificate. Without a secretName, Helm makes one that lasts ten years.
  certificate:
    secretName: ""
    # Its issuer in PEM, unless an annotation such as cert-manager.io/inject-ca-from supplies it.
    caBundle: ""
    webhookAnnotations: {}
  # The injector reloads the settings from here on without a restart.
  rewriteAppHTTPProbe: true
  policy: enabled
  neverInjectSelector: []
  alwaysInjectSelector: []
  sidecar:
    # Empty means the chart's own image.
    image: ""
    # STRICT or PERMISSIVE.
    mtlsMode: PERMISSIVE
    # A Secret with tls.crt, tls.key and ca.crt in each pod's namespace. STRICT needs one.
    tlsSecret: ""
