ports by name and by number:
  paths: {/name: "a:http", /number: "a:80", /wrong: "a:81", /unnamed: "a:web", /: b}
  diagnostics: [missing-port: "'81'", missing-port: "'web'"]
  requests:
    - /name: a
    - /number: a
    - {/wrong: 503}
    - {/unnamed: 503}

backends that cannot answer:
  paths: {/empty: empty, /absent: absent, /dead: dead, /: b}
  diagnostics: [missing-service]
  requests:
    - {/empty: 503}
    - {/absent: 503}
    - {/dead: 502, live: true}

a resource backend without a destination keeps its path:
  paths: {/app: {resource: {apiGroup: x.io, kind: Bucket, name: x}}, /: b}
  diagnostics: [bad-backend]
  requests:
    - /app: 503

an ExternalName:
  paths: {/name: "named:<a>", /address: "numbered:http"}
  objects:
    - {apiVersion: v1, kind: Service, metadata: {name: named}, spec: {type: ExternalName, externalName: localhost}}
    - apiVersion: v1
      kind: Service
      metadata: {name: numbered}
      spec: {type: ExternalName, externalName: 127.0.0.1, ports: [{name: http, port: 80, targetPort: <b>}]}
  requests:
    - {/name: a, live: true, upstream: {host: app.test}}
    - {/address: b, live: true}

the cluster IP in place of the pods:
  annotations: {service-upstream: true}
  paths: {/app: "virtual:<b>"}
  objects:
    - {apiVersion: v1, kind: Service, metadata: {name: virtual}, spec: {clusterIP: 127.0.0.1, ports: [{port: <b>}]}}
  requests:
    - {/app: b, live: true}

only ready endpoints get requests:
  paths: {/app: mixed}
  objects:
    - {apiVersion: v1, kind: Service, metadata: {name: mixed}, spec: {ports: [{port: 80}]}}
    - apiVersion: v1
      kind: Endpoints
      metadata: {name: mixed}
      subsets:
        - {addresses: [{ip: 127.0.0.1}], ports: [{port: <a>}]}
        - {notReadyAddresses: [{ip: 127.0.0.1}], ports: [{port: <b>}]}
  requests:
    - {/app: a, live: true, times: 6}

every balancer uses every endpoint:
  ingresses:
    - {paths: {/default: pool}}
    - {paths: {/random: pool}, annotations: {load-balance: random}}
    - {paths: {/ewma: pool}, annotations: {load-balance: ewma}}
    - {paths: {/bad: pool}, annotations: {load-balance: fastest}}
  diagnostics: [bad-value]
  requests:
    - {/default: a|b|c, times: 3}
    - {/random: a|b|c, times: 60}
    - {/ewma: a|b|c, times: 60}
    - {/bad: a|b|c, times: 3}

a destination that is a Service:
  annotations:
    higress.io/destination: "50% a.<namespace>.svc.cluster.local:80\n50% b.<namespace>.svc.cluster.local"
  paths: {/app: {resource: {apiGroup: networking.higress.io, kind: McpBridge, name: default}}}
  requests:
    - {/app: a|b, times: 40}
