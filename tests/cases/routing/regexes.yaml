a regex is anchored at the start only:
  annotations: {use-regex: true}
  paths: {"/v[0-9]+/x": a, "/end$": b}
  requests:
    - /v12/x: a
    - /v12/xyz?q=1: a
    - /V12/X: {nginx: a, standard: 404}
    - /p/v12/x: 404
    - /end?x=1: b
    - /ends: 404

regex mode and the neighbours:
  ingresses:
    - {annotations: {use-regex: true}, paths: {"/r.*": a}}
    - {paths: {Exact /foo: b}}
  diagnostics: {nginx: [regex-spreads], standard: []}
  requests:
    - /foo: b
    - /FOObar: {nginx: b, standard: 404}

a rewrite turns regex mode on:
  dialect: nginx
  ingresses:
    - {annotations: {rewrite-target: /}, paths: {/r: a}}
    - {paths: {/foo: b}}
  diagnostics: [regex-spreads]
  requests:
    - /foobar: b

a rewrite to the path itself acts only below it, in the nginx dialect:
  annotations: {rewrite-target: /app}
  requests:
    - /app/x: {nginx: a /app, standard: a}
    - /apple: {nginx: a, standard: 404}

a long regex against a short path:
  ingresses:
    - {annotations: {use-regex: true}, paths: {"/api/[a-z]+": a}}
    - {paths: {Exact /api/x: b, /: c}}
  diagnostics: {nginx: [regex-spreads, shadowed-path], standard: []}
  requests:
    - /api/x: {nginx: a, standard: b}
    - /api/y: a
    - /else: c

equal lengths go in reverse byte order:
  dialect: nginx
  annotations: {use-regex: true}
  paths: {/a.: a, /.b: b}
  requests:
    - /ab: a

the whole path:
  annotations: {higress.io/full-path-regex: true}
  paths: {"/v[0-9]+": a}
  requests:
    - /v1?x=1: a
    - /v1/x: 404

a negative lookahead:
  annotations: {use-regex: true}
  paths: {"/api/(?!private|x$).*": a, /: b}
  requests:
    - /api/open: a
    - /api/private: b
    - /api/private/x?y=1: b
    - /api/open?private: a
    - /api/x?y=1: b
    - /api/xy: a
    - /api/PRIVATE: {nginx: b, standard: a}

a lookahead inside a group keeps the group's number:
  annotations: {use-regex: true, rewrite-target: /$1}
  paths: {"/api/((?!private).*)": a}
  requests:
    - /api/open/x: a /open/x
    - /api/private: 404

other regexes beyond RE2 shut what they would take:
  annotations: {use-regex: true}
  paths: {"/one/(?=a)\\w+": a, "/two/(a)\\1": a, "/three/(": a, "/four/.*(?!x)y": a, /: b}
  diagnostics: [bad-regex, bad-regex, bad-regex, bad-regex]
  requests:
    - /one/abc: 503
    - /two/aa: 503
    - /three/x: 503
    - /four/zy: 503
    - /five: b

a lookahead after a repeat:
  annotations: {use-regex: true}
  paths: {"/sure/[^/]+/(?!x)": a, "/word/\\w+(?!x)": a, "/maybe/?(?!x)": a, /: b}
  diagnostics: [bad-regex: lookahead, bad-regex: lookahead]
  requests:
    - /sure/team/y: a
    - /sure/team/x: b
    - /word/ax: 503
    - /maybe/x: 503

a regex that is too large is refused before Envoy sees it:
  annotations: {use-regex: true}
  paths: {"/big/[a-z]{900}[0-9]{900}[b-x]{900}": a, /: b}
  diagnostics: [bad-regex: too complex]
  requests:
    - /big/x: 503

a regex that is valid only as Unicode is refused too:
  annotations: {use-regex: true}
  paths: {'/wide/\x{100}': a, /: b}
  diagnostics: [bad-regex]
  requests:
    - /else: b

PCRE spellings:
  annotations: {use-regex: true}
  paths: {"^/hat": a, "/n/(?<id>\\d+)\\Z": a, "/q\\Q.+\\E": a, "/s p": a, "/é+": a, '/e\/x': a, "/b/a{,2}$": a}
  requests:
    - /hat: a
    - /n/12: a
    - /n/12x: 404
    - /q.+: a
    - /qxx: 404
    - /s%20p: a
    - /%C3%A9: a
    - /e/x: a
