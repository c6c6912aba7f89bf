what protects nothing is left out with a warning:
  annotations:
    configuration-snippet: |
      proxy_cache static;
      sub_filter a b;
      error_page 404 = @missing;
      location @missing { proxy_pass http://elsewhere; }
      log_by_lua_block { ngx.log(ngx.INFO, "done") }
      add_header X-Pod $upstream_addr;
      add_header X-Cache $upstream_cache_status;
      add_header Content-Security-Policy "default-src 'self';
        img-src *";
  diagnostics:
    - ignored-directive: "line 1: proxy_cache is not translated"
    - ignored-directive: sub_filter
    - ignored-directive: error_page
    - ignored-directive: location has a name
    - ignored-directive: log_by_lua_block
    - ignored-directive: $upstream_addr
  requests:
    - /app: a
      response: {x-pod: null, x-cache: null, content-security-policy: "default-src 'self'; img-src *"}

a directive does what its annotation would:
  ingresses:
    - {paths: {/path: a}, annotations: {configuration-snippet: "client_max_body_size 1k; proxy_read_timeout 1h;"}}
    - {paths: {/server: a}, annotations: {server-snippet: "client_max_body_size 2k;"}}
    - {paths: {/both: a}, annotations: {proxy-body-size: 4k, configuration-snippet: "client_max_body_size 1k;"}}
  diagnostics: [{differs: where ingress-nginx overrides it}]
  requests:
    - {POST /path: 413, body: 1500}
    - {POST /server: a, body: 1500}
    - {POST /server: 413, body: 3000}
    - {POST /both: a, body: 3000}

a cookie gets the first flags that name it:
  annotations:
    configuration-snippet: |
      proxy_cookie_flags script nohttponly;
      proxy_cookie_flags ~ secure samesite=strict;
      proxy_cookie_path /in /out;
  requests:
    - /app: a
      send: {x-echo-header: "set-cookie: s=1; Path=/in; samesite=lax"}
      response: {set-cookie: s=1; Path=/out; Secure; SameSite=Strict}
    - /app: a
      send: {x-echo-header: "set-cookie: Script=1; HttpOnly"}
      response: {set-cookie: Script=1}

a wildcard clears the backend's headers and spares the snippet's later ones:
  annotations:
    configuration-snippet: |
      more_clear_headers "X-Amz-*";
      more_set_headers "X-Amz-Mine: 1";
      proxy_hide_header X-Envoy-Decorator-Operation;
  requests:
    - /app: a
      send: {x-echo-header: "x-amz-id: 7"}
      response: {x-amz-id: null, x-amz-mine: "1"}

the redirect to HTTPS has the snippet's headers:
  dialect: nginx
  tls: true
  annotations: {configuration-snippet: 'more_set_headers "X-One: 1"; add_header X-Two 2;'}
  requests:
    - /app: 308 https://app.test/app
      response: {x-one: "1", x-two: "2"}

a server snippet's headers are on the host's 404 too:
  dialect: nginx
  annotations: {server-snippet: 'more_set_headers "X-One: 1"; add_header X-Two 2;'}
  requests:
    - /nothing: 404
      response: {x-one: "1", x-two: null}

limit_except has rules for the other methods:
  annotations: {configuration-snippet: "limit_except GET { allow 127.0.0.2; deny all; }"}
  requests:
    - /app: a
    - POST /app: 403
    - {POST /app: a, from: 127.0.0.2}
