by header, then cookie, then weight:
  ingresses:
    - {}
    - paths: {/app: b}
      annotations: {canary: true, canary-by-header: X-New, canary-by-cookie: new.ui, canary-weight: 0}
  requests:
    - /app: a
    - {/app: b, send: {x-new: always}}
    - {/app: a, send: {x-new: Always}}
    - {/app: b, send: {cookie: "s=1; new.ui=always; t=2"}}
    - {/app: a, send: {cookie: "renew.ui=always; newxui=always; new.ui=always2"}}
    - {/app: {nginx: a, standard: b}, send: {x-new: never, cookie: new.ui=always}}

never keeps a client off a full weight:
  dialect: nginx
  ingresses:
    - {}
    - {paths: {/app: b}, annotations: {canary: true, canary-by-header: x-new, canary-by-cookie: new, canary-weight: 100}}
  requests:
    - /app: b
    - {/app: a, send: {x-new: never}}
    - {/app: a, send: {cookie: new=never}}

a header's value is text:
  ingresses:
    - {}
    - {paths: {/app: b}, annotations: {canary: true, canary-by-header: x-new, canary-by-header-value: v1.(2}}
  requests:
    - {/app: b, send: {x-new: v1.(2}}
    - {/app: a, send: {x-new: v1x(2}}
    - {/app: {nginx: a, standard: b}, send: {x-new: always}}

a header's pattern is a search:
  ingresses:
    - {}
    - {paths: {/app: b}, annotations: {canary: true, canary-by-header: x-new, canary-by-header-pattern: "^eu|west"}}
  requests:
    - {/app: b, send: {x-new: eu-1}}
    - {/app: b, send: {x-new: us-west-1}}
    - {/app: a, send: {x-new: EU}}
    - {/app: a, send: {x-new: neu}}

a pattern that fits anything still needs the header:
  ingresses:
    - {}
    - {paths: {/app: b}, annotations: {canary: true, canary-by-header: x-new, canary-by-header-pattern: ".*"}}
  requests:
    - /app: a
    - {/app: b, send: {x-new: 1}}

an underscore in the header's name stands for a dash:
  dialect: nginx
  ingresses:
    - {}
    - {paths: {/app: b}, annotations: {canary: true, canary-by-header: x_new}}
  requests:
    - {/app: b, send: {x-new: always}}

weights:
  ingresses:
    - {paths: {/half: a, /total: a, /over: a}}
    - {paths: {/half: b}, annotations: {canary: true, canary-weight: 50}}
    - {paths: {/total: b}, annotations: {canary: true, canary-weight: 500, canary-weight-total: 1000}}
    - {paths: {/over: b}, annotations: {canary: true, canary-weight: 500}}
  requests:
    - {/half: a|b, times: 40}
    - {/total: a|b, times: 40}
    - {/over: b, times: 10}

two weighted canaries:
  ingresses:
    - {}
    - {paths: {/app: b}, annotations: {canary: true, canary-weight: 50}}
    - {paths: {/app: c}, annotations: {canary: true, canary-weight: 50}}
  diagnostics: {nginx: [path-conflict], standard: []}
  requests:
    - {/app: {nginx: a|b, standard: b|c}, times: 40}

a canary without endpoints gets nothing:
  ingresses:
    - {}
    - {paths: {/app: empty}, annotations: {canary: true, canary-weight: 100, canary-by-header: x-new}}
  requests:
    - {/app: a, send: {x-new: always}}

a canary without a primary serves nothing:
  ingresses:
    - {}
    - {paths: {Exact /app: b, /else: b}, annotations: {canary: true, canary-weight: 100}}
    - {host: other.test, annotations: {canary: true, canary-weight: 100}}
  diagnostics: [orphan-canary, orphan-canary, orphan-canary]
  requests:
    - /app: a
    - /else: 404
    - http://other.test/app: 404

a canary that is older, or misspelt, does not take the path:
  ingresses:
    - {paths: {/app: b}, annotations: {canary: "yes", canary-weight: 100}}
    - {annotations: {allowlist-source-range: 127.0.0.2}}
  diagnostics: [bad-value]
  requests:
    - /app: 403
    - {/app: a, from: 127.0.0.2}

a canary need not repeat its primary's use-regex:
  ingresses:
    - {paths: {"/app(/|$)(.*)": a, "/v1/items?/": a}, annotations: {use-regex: true}}
    - {paths: {"/app(/|$)(.*)": b, "/v1/items?/": b}, annotations: {canary: true, canary-by-header: x-new}}
  requests:
    - /app/x: a
    - {/app/x: b, send: {x-new: always}}
    - {/v1/item/7: b, send: {x-new: always}}

a canary has its primary's rewrite, not its own:
  ingresses:
    - {paths: {/app/(.*): a}, annotations: {rewrite-target: /main/$1}}
    - {paths: {/app/(.*): b}, annotations: {canary: true, canary-weight: 100, rewrite-target: /own/$1}}
  requests:
    - /app/x: b /main/x

a guard on the canary alone is reported:
  ingresses:
    - {}
    - {paths: {/app: b}, annotations: {canary: true, canary-weight: 100, allowlist-source-range: 127.0.0.2}}
  diagnostics: [inactive-annotation: NOT enforced]

each side has its own header control:
  dialect: standard
  ingresses:
    - {annotations: {higress.io/request-header-control-add: x-main 1}}
    - paths: {/app: b}
      annotations: {canary: true, canary-weight: 100, higress.io/request-header-control-add: x-canary 1}
  requests:
    - {/app: b, upstream: {x-main: null, x-canary: 1}}
