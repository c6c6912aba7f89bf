an unknown directive shuts the path and is named:
  annotations:
    configuration-snippet: |
      add_header X-One 1;
      access_by_lua_block { if not ok() then ngx.exit(403) end }
  diagnostics: [{unsupported-snippet: "line 2: the directive 'access_by_lua_block'"}]
  requests:
    - /app: 503

a test that no route can make shuts the path:
  annotations: {configuration-snippet: "if ($remote_addr != 10.0.0.1) { return 403; }"}
  diagnostics: [{unsupported-snippet: cannot match on}]
  requests:
    - /app: 503

an untranslatable server snippet shuts the host:
  ingresses:
    - {paths: {/app: a}, annotations: {server-snippet: "location /x { proxy_pass http://x; }"}}
    - {paths: {/other: b}}
  diagnostics: [{unsupported-snippet: proxy_pass}]
  requests:
    - /other: 503

the operator can waive one Ingress's snippet:
  dialect: nginx
  flags: [--waive-snippet, default/web0]
  ingresses:
    - {paths: {/app: a}, annotations: {configuration-snippet: "try_files $uri =404;"}}
    - {paths: {/other: b}, annotations: {configuration-snippet: "try_files $uri =404;"}}
  diagnostics: [{unsupported-snippet: waived}, {unsupported-snippet: try_files}]
  requests:
    - /app: a
    - /other: 503

the operator can forbid snippets, and still have some:
  dialect: nginx
  settings:
    allow-snippet-annotations: "false"
    server-snippet: location /other/hidden { return 404; }
    location-snippet: more_set_headers "X-Edge:1";
  ingresses:
    - {paths: {/app: a}, annotations: {configuration-snippet: "expires 1h;"}}
    - {paths: {/other: b}}
  diagnostics: [{unsupported-snippet: allow-snippet-annotations}]
  requests:
    - /app: 503
    - /other/hidden: 404
    - /other: b
      response: {x-edge: "1"}
