a server snippet's rewrite meets the guards and rewrites of the new path:
  ingresses:
    - paths: {/: a}
      annotations:
        server-snippet: |
          rewrite ^/door$ /admin/home last;
          rewrite ^/old/(.*) /admin/$1 last;
          rewrite ^/leak /hidden/file last;
          rewrite ^/any/(.*) /$1 last;
          location /hidden { deny all; }
    - {paths: {/admin: b}, annotations: {allowlist-source-range: 127.0.0.2}}
  diagnostics: [{unsupported-snippet: whose route depends on the request}]
  requests:
    - /door: 403
    - {/door?x=1: b /admin/home?x=1, from: 127.0.0.2}
    - /old/users: 403
    - {/old/users: b /admin/users, from: 127.0.0.2}
    - /leak: 403
    - /any/admin: 503
    - /else: a

rewrite-target acts on the path that a server snippet made:
  paths: {ImplementationSpecific /api/(.*): a}
  annotations:
    rewrite-target: /$1
    configuration-snippet: proxy_set_header X-Part $1;
    server-snippet: rewrite ^/ping$ /api/health last; rewrite ^/lost$ /nowhere last;
  requests:
    - /ping: a /health
      upstream: {x-part: health}
    - /lost: 404

a path's named group is a variable:
  paths: {ImplementationSpecific /(v1|v2)/(?<rest>.*): a}
  annotations:
    rewrite-target: /new/${rest}
    configuration-snippet: proxy_set_header X-Rest $rest;
  requests:
    - /v1/x: a /new/x
      upstream: {x-rest: x}

so is that of a snippet's own regex:
  annotations:
    configuration-snippet: |
      rewrite ^/app/u/(?<id>\d+)$ /users/$id break;
      location ~ ^/app/go/(?P<to>.*) { return 302 /went/$to; }
  requests:
    - /app/u/7: a /users/7
    - /app/go/home: 302 /went/home

an argument's name has no case:
  annotations: {configuration-snippet: "if ($arg_Debug = on) { return 403; }"}
  requests:
    - /app?dEBUG=on: 403
    - /app?debug=ON: a
