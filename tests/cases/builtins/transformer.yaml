# The first four restate the cases of Higress's go-wasm-transformer test that are about headers and queries.
headers and queries are changed in both directions:
  dialect: higress
  paths: {/get: a}
  plugins:
    transformer:
      matchRules:
        - ingress: [web0]
          config:
            reqRules:
              - {operate: remove, headers: [{key: X-remove}], querys: [{key: k1}]}
              - {operate: rename, headers: [{oldKey: X-old, newKey: X-renamed}], querys: [{oldKey: k2, newKey: k2-new}]}
              - {operate: replace, headers: [{key: X-replace, newValue: replaced}], querys: [{key: k2-new, newValue: v2-new}]}
              - {operate: add, headers: [{key: X-add, value: add}], querys: [{key: k3, value: v31}]}
              - {operate: append, headers: [{key: X-add, appendValue: append}], querys: [{key: k3, appendValue: v32}]}
              - {operate: map, headers: [{fromKey: X-add, toKey: X-map}], querys: [{fromKey: k3, toKey: k4}]}
              - {operate: dedupe, querys: [{key: k4, strategy: RETAIN_FIRST}]}
            respRules:
              - {operate: remove, headers: [{key: X-backend-only}]}
              - {operate: replace, headers: [{key: X-replace, newValue: replace-$1, path_pattern: '^.*?\/(\w+)[\?]{0,1}.*$'}]}
              - {operate: add, headers: [{key: X-add, value: add-$1, host_pattern: '^(\w*)\..*$'}]}
              - {operate: map, headers: [{fromKey: X-add, toKey: X-before}]}
              - {operate: append, headers: [{key: X-add, appendValue: append-$1, path_pattern: '^\/get\/(.*)\.html(.*)$'}]}
              - {operate: rename, headers: [{oldKey: X-add, newKey: X-renamed}]}
  requests:
    - /get/index.html?k1=v11&k1=v12&k2=v2: a /get/index.html?k2-new=v2-new&k3=v31&k3=v32&k4=v31
      send: {x-remove: exist, x-old: test, x-replace: old, x-echo-header: "x-backend-only: 1"}
      upstream: {x-remove: null, x-old: null, x-renamed: test, x-replace: replaced, x-add: "add, append", x-map: "add, append"}
      response: {x-backend-only: null, x-replace: replace-get, x-before: add-app, x-renamed: "add-app, append-index", x-add: null}
      once: true
      live: true
    - //get/index.html?k1=v11&z=a+%26b: a //get/index.html?k2-new=v2-new&k3=v31&k3=v32&k4=v31&z=a+%26b
      response: {x-replace: replace-get}
      live: true

repeated values are thinned out, in the order written:
  dialect: higress
  plugins:
    transformer:
      matchRules:
        - ingress: [web0]
          config:
            reqRules:
              - operate: dedupe
                headers: [{key: X-first, strategy: SPLIT_AND_RETAIN_FIRST}, {key: X-last, strategy: SPLIT_AND_RETAIN_LAST}]
                querys: [{key: f}, {key: l, strategy: RETAIN_LAST}, {key: u, strategy: RETAIN_UNIQUE}]
              - {operate: map, querys: [{fromKey: f, toKey: g}]}
              - {operate: append, querys: [{key: g, appendValue: 9}]}
              - {operate: remove, querys: [{key: f}]}
  requests:
    - /app?f=1&f=2&l=1&l=2&u=1&u=2&u=1: a /app?g=1&g=9&l=2&u=1&u=2
      send: {x-first: "1,2,3", x-last: "a,b,c"}
      upstream: {x-first: 1, x-last: c}
      once: true
      live: true

a parameter is mapped to a header, and stays one line:
  dialect: higress
  plugins:
    transformer:
      matchRules:
        - {ingress: [web0], config: {reqRules: [{operate: map, mapSource: querys, headers: [{fromKey: kmap, toKey: X-map}]}]}}
  requests:
    - {"/app?kmap=vmap": a, upstream: {x-map: vmap}}
    - {"/app?kmap=a%0D%0Ab": a, upstream: {x-map: a%0D%0Ab}}

a header is mapped to a parameter, and replace also adds:
  dialect: higress
  plugins:
    transformer:
      matchRules:
        - ingress: [web0]
          config:
            reroute: false
            reqRules:
              - {operate: map, mapSource: headers, querys: [{fromKey: X-map, toKey: kmap}]}
              - {operate: replace, headers: [{key: X-new, newValue: true}]}
  requests: [{/app: a /app?kmap=vmap, send: {x-map: vmap}, upstream: {x-new: "true"}, once: true, live: true}]

its priority puts it before or after a guard:
  dialect: higress
  ingresses: [{paths: {/before: a}}, {paths: {/after: a}}]
  plugins:
    key-auth:
      priority: 310
      defaultConfig: {consumers: [{name: mobile, credential: k1}], keys: [key]}
      matchRules: [{domain: [app.test], config: {allow: [mobile]}}]
    transformer:
      priority: 410
      matchRules: [{ingress: [web0], config: {reqRules: [{operate: rename, headers: [{oldKey: old, newKey: key}]}]}}]
    go-transformer:
      priority: 10
      matchRules: [{ingress: [web1], config: {reqRules: [{operate: replace, headers: [{key: key, newValue: inner}]}]}}]
  requests:
    - {/before: a, send: {old: k1}, live: true}
    - {/after: a, send: {key: k1}, upstream: {key: inner}}

bodies are reported, and the rest applies:
  dialect: higress
  plugins:
    transformer:
      matchRules:
        - {ingress: [web0], config: {reqRules: [{operate: remove, headers: [{key: a}], body: [{key: a}]}]}}
  diagnostics: [bad-plugin: bodies are not read or changed]
  requests: [{/app: a, send: {a: 1}, upstream: {a: null}}]
