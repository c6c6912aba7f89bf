# The first three restate Higress's go-wasm-jwt-auth tests, with keys of our own.
a token is found in each consumer's places:
  dialect: higress
  plugins:
    go-jwt-auth:
      defaultConfig:
        global_auth: false
        consumers:
          - {name: usual, issuer: shop, jwks: &both '{"keys": [{"kty": "EC", "kid": "p256", "crv": "P-256", "x": "7c56nD3Biv97mNMpNeDoeyOyKXs7HBnTqSskUc9v3YM", "y": "0AIfwXtVtYXX4GH2KWn1ItJJbp5pQRxMUHP4m3JaC8w"}, {"kty": "RSA", "kid": "rsa", "n": "p68ty4W33pLrzEhGb6S1njMHNafXqJaaMprvH4sPjdwfVTT6TdDs-WIQT65R_9vgc8Qth95OuuY_bgheZVxG1Sl591ElKe_d7piNSS1T8d8IsbWytZaLh2R_zmSbC9Zd6SFiMPYeeyqZETrhHpM-W9WKXy1TNn5ZP3w0FvSCFUpGHLXmGFuq51kGr2FwjlrcFzRGboDoI5FelT-PREqI1vRxzqDh2hJ03bUOslalUmGWFvMTsPptJwVnU9iHsb8A8FIs6mlaAz1wALYj_Mc4KvNI0wSD1m3qAuxnhCp5k163-HykQYE3QqYyQxXzO5HhwZNSVZo47aF6GcSmp_M13w", "e": "AQAB"}]}'}
          - {name: header, issuer: shop, jwks: *both, from_headers: &header [{name: jwt, value_prefix: "Bearer "}]}
          - {name: parameter, issuer: shop, jwks: *both, from_params: [jwt_token]}
          - {name: cookie, issuer: shop, jwks: *both, from_cookies: [jwt_token]}
      matchRules: [{ingress: [web0], config: {allow: [usual, header, parameter, cookie]}}]
  requests:
    - {/app: a, send: {authorization: &ec Bearer eyJhbGciOiJFUzI1NiIsImtpZCI6InAyNTYifQ.eyJpc3MiOiJzaG9wIiwiZXhwIjo0MTAyNDQ0ODAwLCJzdWIiOiJ1MSJ9.6-9MMvwThvoWR-hr4-zHkp7GnxGMW7FFFHQy9D1nXCJRkZTj6KznMR1S9W2RZYC8jGwSDgykbQw7OC1-P9elPQ}, upstream: {x-mse-consumer: usual}}
    - {/app: a, send: {authorization: &rsa Bearer eyJhbGciOiJSUzI1NiIsImtpZCI6InJzYSJ9.eyJpc3MiOiJzaG9wIiwiZXhwIjo0MTAyNDQ0ODAwLCJzdWIiOiJ1MSJ9.phEco4x_QlUQJEtfgBf77jGTUCJi2YbgQTIkHUgcY5ZBF2QbQU6R57hl62ox3NVPGz342EYu_N6VykfJgQHyg0y6IZFBiC59rb9dQSgliU5FjfyeqwDEQuXNFklsc_6GaJAHo0pZw6IKV0bU1G_KW0UgxqFvPLFTWFWbHo_xaTeGW1JiDVgFXpRwRB4wF99mQhiCI_NzU7SPaLZnO3BDYIHvlT95eU7S1usMWsFYXNAps8i8ATC1cIHFDGkQ1hDtwwYE9p6fmOso2CykaBEVmmhUoYrJCu_r35MF5EtpetT6VkfRAU9GhyCvZFmtpQwJG_S__ElcYoRovci-FQh5JQ}}
    - {"/app?access_token=eyJhbGciOiJFUzI1NiIsImtpZCI6InAyNTYifQ.eyJpc3MiOiJzaG9wIiwiZXhwIjo0MTAyNDQ0ODAwLCJzdWIiOiJ1MSJ9.6-9MMvwThvoWR-hr4-zHkp7GnxGMW7FFFHQy9D1nXCJRkZTj6KznMR1S9W2RZYC8jGwSDgykbQw7OC1-P9elPQ": a}
    - {/app: a, send: {jwt: *ec}, upstream: {x-mse-consumer: header}}
    - {/app: a, send: {jwt: *rsa}}
    - {"/app?jwt_token=eyJhbGciOiJFUzI1NiIsImtpZCI6InAyNTYifQ.eyJpc3MiOiJzaG9wIiwiZXhwIjo0MTAyNDQ0ODAwLCJzdWIiOiJ1MSJ9.6-9MMvwThvoWR-hr4-zHkp7GnxGMW7FFFHQy9D1nXCJRkZTj6KznMR1S9W2RZYC8jGwSDgykbQw7OC1-P9elPQ": a, upstream: {x-mse-consumer: parameter}}
    - {/app: a, send: {cookie: jwt_token=eyJhbGciOiJFUzI1NiIsImtpZCI6InAyNTYifQ.eyJpc3MiOiJzaG9wIiwiZXhwIjo0MTAyNDQ0ODAwLCJzdWIiOiJ1MSJ9.6-9MMvwThvoWR-hr4-zHkp7GnxGMW7FFFHQy9D1nXCJRkZTj6KznMR1S9W2RZYC8jGwSDgykbQw7OC1-P9elPQ}, upstream: {x-mse-consumer: cookie}}

with several consumers allowed, the Go build answers every refusal with 403:
  dialect: higress
  plugins:
    go-jwt-auth:
      defaultConfig: &apart
        global_auth: false
        consumers:
          - {name: ec, issuer: shop, jwks: &ec_keys '{"keys": [{"kty": "EC", "kid": "p256", "crv": "P-256", "x": "7c56nD3Biv97mNMpNeDoeyOyKXs7HBnTqSskUc9v3YM", "y": "0AIfwXtVtYXX4GH2KWn1ItJJbp5pQRxMUHP4m3JaC8w"}]}'}
          - {name: rsa, issuer: shop, jwks: '{"keys": [{"kty": "RSA", "kid": "rsa", "n": "p68ty4W33pLrzEhGb6S1njMHNafXqJaaMprvH4sPjdwfVTT6TdDs-WIQT65R_9vgc8Qth95OuuY_bgheZVxG1Sl591ElKe_d7piNSS1T8d8IsbWytZaLh2R_zmSbC9Zd6SFiMPYeeyqZETrhHpM-W9WKXy1TNn5ZP3w0FvSCFUpGHLXmGFuq51kGr2FwjlrcFzRGboDoI5FelT-PREqI1vRxzqDh2hJ03bUOslalUmGWFvMTsPptJwVnU9iHsb8A8FIs6mlaAz1wALYj_Mc4KvNI0wSD1m3qAuxnhCp5k163-HykQYE3QqYyQxXzO5HhwZNSVZo47aF6GcSmp_M13w", "e": "AQAB"}]}'}
          - {name: header, issuer: shop, jwks: *ec_keys, from_headers: *header}
          - {name: others, issuer: shop, jwks: *ec_keys, from_params: [jwt_token], from_cookies: [jwt_token]}
      matchRules: [{ingress: [web0], config: {allow: [ec, header, others]}}]
  requests:
    - {/app: a, send: {authorization: *ec}}
    - {/app: 403, send: {authorization: *rsa}}
    - {/app: 403}
    - {/app: 403, send: {authorization: &expired Bearer eyJhbGciOiJFUzI1NiIsImtpZCI6InAyNTYifQ.eyJpc3MiOiJzaG9wIiwiZXhwIjoxMDAwLCJzdWIiOiJ1MSJ9.T9NAQ1YrxFzmIIuN7BGd7IA_V2_doFcDXatgDXU1TqA_22XfYsa6XsRkZpin9UXcHPekWPy_65EesYoL1TDung}}
    - {/app: 403, send: {jwt: *expired}}
    - {"/app?jwt_token=eyJhbGciOiJFUzI1NiIsImtpZCI6InAyNTYifQ.eyJpc3MiOiJzaG9wIiwiZXhwIjoxMDAwLCJzdWIiOiJ1MSJ9.T9NAQ1YrxFzmIIuN7BGd7IA_V2_doFcDXatgDXU1TqA_22XfYsa6XsRkZpin9UXcHPekWPy_65EesYoL1TDung": 403}
    - {/app: 403, send: {authorization: Bearer}}
    - {"/app?access_token=": 403}
    - {/app: 403, send: {authorization: Bearer fake}}
    - {/app: 403, send: {cookie: jwt_token=fake}}

with one consumer allowed, it says why:
  dialect: higress
  plugins:
    go-jwt-auth: {defaultConfig: *apart, matchRules: [{ingress: [web0], config: {allow: [ec]}}]}
  requests: &reasons
    - {/app: a, send: {authorization: *ec}}
    - {/app: 401, send: {authorization: *expired}, text: Jwt expired}
    - {/app: 401, send: {authorization: Bearer fake}, text: Jwt verification fails}
    - {/app: 401, send: {authorization: Bearer eyJhbGciOiJFUzI1NiIsImtpZCI6InAyNTYifQ.eyJpc3MiOiJvdGhlciIsImV4cCI6NDEwMjQ0NDgwMCwic3ViIjoidTEifQ.Fux5Z6v_dfTmY9uZWI13jVtcJ3Wb6Lkl_oJAgHgrlqtJOeFm0Nq55HBw1GPDyCXPdZuDmTErFkP_doApxUXcAw}} # of another issuer
    - {/app: 401, text: Jwt missing}
    - {/app: 403, send: {authorization: *rsa}, text: Access Denied}
    - {"/app?access_token=eyJhbGciOiJFUzI1NiIsImtpZCI6InAyNTYifQ.eyJpc3MiOiJzaG9wIiwiZXhwIjoxMDAwLCJzdWIiOiJ1MSJ9.T9NAQ1YrxFzmIIuN7BGd7IA_V2_doFcDXatgDXU1TqA_22XfYsa6XsRkZpin9UXcHPekWPy_65EesYoL1TDung": 401}
    - {"/app?access_token=fake": 401}

the usual build always says why:
  dialect: higress
  plugins:
    jwt-auth: {defaultConfig: *apart, matchRules: [{ingress: [web0], config: {allow: [ec, header]}}]}
  requests: *reasons

of consumers with the same keys, one that is allowed is the caller:
  dialect: higress
  plugins:
    jwt-auth:
      defaultConfig:
        consumers:
          - {name: first, issuer: shop, jwks: *ec_keys}
          - {name: second, issuer: shop, jwks: *ec_keys, keep_token: false, claims_to_headers: [{claim: sub, header: X-User}]}
      matchRules: [{ingress: [web0], config: {allow: [second]}}]
  requests:
    - /app: a
      send: {authorization: *ec, x-user: root, x-mse-consumer: root}
      upstream: {x-mse-consumer: second, x-user: u1, authorization: null}

keys that cannot be read shut the routes:
  dialect: higress
  plugins:
    jwt-auth:
      defaultConfig: {consumers: [{name: one, issuer: shop, jwks: "{}"}]}
      matchRules: [{ingress: [web0], config: {allow: [one]}}]
  diagnostics: [bad-plugin: consumers.0.jwks is not a JSON Web Key Set]
  requests: [{/app: 503, send: {authorization: *ec}}]
