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
        pygress.prepare:
          of_host: a98a190c490a9796
    typed_per_filter_config:
      pygress.prepare:
        '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
        config:
          '@type': type.googleapis.com/xds.type.v3.TypedStruct
    name: default/web
  - match:
      prefix: /
    metadata:
      filter_metadata:
        pygress.prepare:
          cors:
            all_options: true
            headers:
              access-control-allow-credentials: 'true'
              access-control-allow-headers: DNT,Keep-Alive,User-Agent,X-Requested-With,If-Modified-Since,Cache-Control,Content-Type,Range,Authorization
              access-control-allow-methods: GET, PUT, POST, DELETE, PATCH, OPTIONS
              access-control-max-age: '1728000'
            origins:
              https://other.test: true
          response:
            errors:
              authority:
              - - header.~authority
              cluster: default/b:80
              details:
                x-format:
                - - header.accept
                x-forwarded-for:
                - - client_address.
                x-ingress-name:
                - web
                x-namespace:
                - default
                x-original-uri:
                - - request_uri.
                x-request-id:
                - - request_id.
                x-service-name:
                - ''
                x-service-port:
                - ''
              method:
              - - method.
              path:
              - /
              - - query_mark.
              - - query.
              relays_request: true
              source_header: ''
              statuses:
                '404': true
          variables:
            client_address.:
            - client_address
            - ''
            header.accept:
            - header
            - accept
            header.~authority:
            - header
            - :authority
            method.:
            - method
            - ''
            query.:
            - query
            - ''
            query_mark.:
            - query_mark
            - ''
            request_id.:
            - request_id
            - ''
            request_uri.:
            - request_uri
            - ''
    direct_response:
      status: 404
    typed_per_filter_config:
      pygress.prepare:
        '@type': type.googleapis.com/envoy.config.route.v3.FilterConfig
        config:
          '@type': type.googleapis.com/xds.type.v3.TypedStruct
    name: default/web
  retry_policy: <as in base>
  metadata:
    filter_metadata:
      pygress.prepare:
        a98a190c490a9796.cors:
          all_options: true
          headers:
            access-control-allow-credentials: 'true'
            access-control-allow-headers: DNT,Keep-Alive,User-Agent,X-Requested-With,If-Modified-Since,Cache-Control,Content-Type,Range,Authorization
            access-control-allow-methods: GET, PUT, POST, DELETE, PATCH, OPTIONS
            access-control-max-age: '1728000'
          origins:
            https://other.test: true
        a98a190c490a9796.response:
          errors:
            authority:
            - - header.~authority
            cluster: default/b:80
            details:
              x-format:
              - - header.accept
              x-forwarded-for:
              - - client_address.
              x-ingress-name:
              - web
              x-namespace:
              - default
              x-original-uri:
              - - request_uri.
              x-request-id:
              - - request_id.
              x-service-name:
              - a
              x-service-port:
              - '80'
            method:
            - - method.
            path:
            - /
            - - query_mark.
            - - query.
            relays_request: true
            source_header: ''
            statuses:
              '404': true
        a98a190c490a9796.variables:
          client_address.:
          - client_address
          - ''
          header.accept:
          - header
          - accept
          header.~authority:
          - header
          - :authority
          method.:
          - method
          - ''
          query.:
          - query
          - ''
          query_mark.:
          - query_mark
          - ''
          request_id.:
          - request_id
          - ''
          request_uri.:
          - request_uri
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
