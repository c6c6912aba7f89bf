Nextcloud finds its services under .well-known and hides its sources:
  paths: {/: a}
  annotations:
    proxy-body-size: 4G
    enable-cors: true
    cors-allow-headers: X-Forwarded-For
    server-snippet: |
      server_tokens off;
      proxy_hide_header X-Powered-By;
      rewrite ^/.well-known/webfinger /index.php/.well-known/webfinger last;
      rewrite ^/.well-known/nodeinfo /index.php/.well-known/nodeinfo last;
      rewrite ^/.well-known/host-meta /public.php?service=host-meta last;
      rewrite ^/.well-known/host-meta.json /public.php?service=host-meta-json;
      location = /.well-known/caldav { return 301 $scheme://$host/remote.php/dav; }
      location = /robots.txt { allow all; log_not_found off; access_log off; }
      location ~ ^/(?:config|lib|data)/ { deny all; }
      location ~ ^/(?:occ|console) { deny all; }
  requests:
    - /.well-known/webfinger?resource=acct:ada: a /index.php/.well-known/webfinger?resource=acct:ada
      send: {x-echo-header: "x-powered-by: PHP"}
      response: {x-powered-by: null}
    - /.well-known/nodeinfo: a /index.php/.well-known/nodeinfo
    - /.well-known/host-meta.json?x=1: a /public.php?service=host-meta&x=1
    - /.well-known/caldav: 301 http://app.test/remote.php/dav
    - /config/config.php: 403
    - /occ: 403
    - PUT /remote.php/dav/files/ada/film: a
      body: 1500000
      once: true

MinIO takes objects of any size:
  paths: {/: a}
  annotations:
    proxy-body-size: 0
    server-snippet: |
      client_max_body_size 0;
      ignore_invalid_headers off;
      proxy_buffering off;
    configuration-snippet: chunked_transfer_encoding off;
  diagnostics: [{ignored-directive: "line 2: ignore_invalid_headers"}, {ignored-directive: chunked_transfer_encoding}]
  requests:
    - PUT /bucket/object?partNumber=1: a
      body: 1500000
      once: true
      upstream: {host: app.test}

Vouch Proxy signs in, and its variables stay empty as they do in nginx:
  annotations:
    auth-url: http://127.0.0.1:<auth>/validate
    auth-response-headers: X-Vouch-User
    auth-signin: https://vouch.example/login?rd=$scheme://$host&vouch-failcount=$failures&error=$why
    auth-snippet: |
      auth_request_set $why $upstream_http_x_vouch_err;
      auth_request_set $failures $upstream_http_x_vouch_failcount;
  requests:
    - /app: 302 https://vouch.example/login?rd=http://app.test&vouch-failcount=&error=
      send: {x-auth-header: "x-vouch-err: expired"}
      live: true
    - /app: a
      send: {x-auth-status: 200, x-auth-header: "x-vouch-user: ada"}
      upstream: {x-vouch-user: ada}
      live: true

a sign-in URL reads the refusal through a variable of the path's snippet:
  annotations:
    auth-url: http://127.0.0.1:<auth>/validate
    auth-signin: https://login.example/?rd=x&error=$why
    configuration-snippet: auth_request_set $why $upstream_http_x_error;
  requests:
    - /app: 302 https://login.example/?rd=x&error=expired
      send: {x-auth-header: "x-error: expired"}
      live: true

Linkerd's headers and a timing header do not get in the way:
  annotations:
    auth-url: http://127.0.0.1:<auth>/validate
    auth-snippet: |
      proxy_set_header l5d-dst-override login:80;
      grpc_set_header l5d-dst-override login:80;
    configuration-snippet: |
      proxy_set_header l5d-dst-override $service_name:$service_port;
      grpc_set_header X-Only-Grpc 1;
      proxy_set_header X-Request-Start "t=${msec}";
  diagnostics: [{ignored-directive: the header is not sent}]
  requests:
    - /app: a
      send: {x-auth-status: 200, x-request-start: forged}
      asked: {l5d-dst-override: "login:80"}
      upstream: {l5d-dst-override: "a:80", x-only-grpc: null, x-request-start: null}
      live: true
