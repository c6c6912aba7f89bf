# Written by `make record`.
---
'@type': type.googleapis.com/envoy.config.route.v3.RouteConfiguration
name: hosts-23
virtual_hosts:
- '<as in base: *>'
- name: app.test
  domains:
  - app.test
  routes:
  - match:
      path_separated_prefix: /app
    route:
      cluster: default/a:80
      timeout: 0s
      idle_timeout: 60s
    metadata:
      filter_metadata:
        pygress.auth:
          auth:
            any: false
            passwords:
              challenge: Basic realm=""
              cluster: pygress-companion
            service:
              always_set_cookie: false
              authority: b.default.svc.cluster.local
              cluster: default/b:80
              copied:
              - x-user
              headers:
                x-auth-request-redirect: '%request_uri.%'
                x-forwarded-for: '%client_address.%'
                x-forwarded-host: '%header.~authority%'
                x-original-method: '%method.%'
                x-original-uri: '%request_uri.%'
                x-original-url: '%scheme.%://%header.~authority%%request_uri.%'
                x-real-ip: '%client_address.%'
                x-scheme: '%scheme.%'
                x-sent-from: nginx-ingress-controller
              method: GET
              path: /check
              timeout_ms: 60000.0
          secret:ann: '[redacted]'
        pygress.prepare:
          of_host: 42b82731fd1a67cd
    typed_per_filter_config:
      pygress.auth:
        '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
        config:
          '@type': type.googleapis.com/xds.type.v3.TypedStruct
      pygress.prepare:
        '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
        config:
          '@type': type.googleapis.com/xds.type.v3.TypedStruct
    name: default/web
  - match:
      prefix: /
    metadata:
      filter_metadata:
        pygress.auth:
          auth:
            any: false
            passwords:
              challenge: Basic realm=""
              cluster: pygress-companion
            service:
              always_set_cookie: false
              authority: b.default.svc.cluster.local
              cluster: default/b:80
              copied:
              - x-user
              headers:
                x-auth-request-redirect: '%request_uri.%'
                x-forwarded-for: '%client_address.%'
                x-forwarded-host: '%header.~authority%'
                x-original-method: '%method.%'
                x-original-uri: '%request_uri.%'
                x-original-url: '%scheme.%://%header.~authority%%request_uri.%'
                x-real-ip: '%client_address.%'
                x-scheme: '%scheme.%'
                x-sent-from: nginx-ingress-controller
              method: GET
              path: /check
              timeout_ms: 60000.0
          secret:ann: '[redacted]'
        pygress.prepare:
          variables:
            client_address.:
            - client_address
            - ''
            header.~authority:
            - header
            - :authority
            method.:
            - method
            - ''
            request_uri.:
            - request_uri
            - ''
            scheme.:
            - scheme
            - ''
    direct_response:
      status: 404
    typed_per_filter_config:
      pygress.auth:
        '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
        config:
          '@type': type.googleapis.com/xds.type.v3.TypedStruct
      pygress.prepare:
        '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
        config:
          '@type': type.googleapis.com/xds.type.v3.TypedStruct
    name: default/web
  retry_policy: <as in base>
  metadata:
    filter_metadata:
      pygress.prepare:
        42b82731fd1a67cd.variables:
          client_address.:
          - client_address
          - ''
          header.~authority:
          - header
          - :authority
          method.:
          - method
          - ''
          request_uri.:
          - request_uri
          - ''
          scheme.:
          - scheme
          - ''
  request_body_buffer_limit: '1048576'
response_headers_to_remove:
- server
request_headers_to_add: <as in base>
request_headers_to_remove:
- x-pygress-scope
- x-envoy-external-address
- proxy
- x-original-forwarded-for
- x-original-forwarded-host
most_specific_header_mutations_wins: true
max_direct_response_body_size_bytes: 1048576
ignore_port_in_host_matching: true
typed_per_filter_config: <as in base>
---
'@type': type.googleapis.com/envoy.config.cluster.v3.Cluster
name: default/b:80
type: EDS
eds_cluster_config:
  eds_config:
    ads: {}
    initial_fetch_timeout: 120s
    resource_api_version: V3
connect_timeout: 5s
per_connection_buffer_limit_bytes: 32768
circuit_breakers:
  thresholds:
  - max_connections: 1000000
    max_pending_requests: 1000000
    max_requests: 1000000
    max_retries: 1000000
typed_extension_protocol_options: <as in base>
---
'@type': type.googleapis.com/envoy.config.endpoint.v3.ClusterLoadAssignment
cluster_name: default/b:80
endpoints:
- lb_endpoints:
  - endpoint:
      address:
        socket_address:
          address: 127.0.0.1
          port_value: 8002
    load_balancing_weight: 1
