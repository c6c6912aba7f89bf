# Generated: python -m scripts.policy_definition > charts/pygress/crds/routepolicies.yaml
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: routepolicies.pygress.io}
spec:
  group: pygress.io
  scope: Namespaced
  names: {kind: RoutePolicy, plural: routepolicies, singular: routepolicy}
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - {name: In force, type: string, jsonPath: '.status.conditions[?(@.type=="InForce")].status'}
    - {name: Reason, type: string, jsonPath: '.status.conditions[?(@.type=="InForce")].reason'}
    - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
    schema:
      openAPIV3Schema:
        type: object
        description: Guards and checks for the routes that name it with pygress.io/policy.
        required: [spec]
        properties:
          spec:
            type: object
            properties:
              apiKey:
                type: object
                properties:
                  header: {description: The header that carries it., type: string, maxLength: 256, pattern: '^(?:[-A-Za-z0-9!#$%&''*+.^_`|~]+)$'}
                  prefix: {description: 'What precedes it in that header, such as ''Bearer ''.', type: string, maxLength: 1024,
                    pattern: '^(?:[^\x00-\x1f\x7f]+)$'}
                  query: {description: The query parameter that carries it., type: string, maxLength: 256, pattern: '^(?:(?:[-A-Za-z0-9!#$%&''*+.^_`|~]+))$'}
                  cookie: {description: The cookie that carries it., type: string, maxLength: 256, pattern: '^(?:(?:[-A-Za-z0-9!#$%&''*+.^_`|~]+))$'}
                  secret: {description: 'A Secret with each consumer''s keys, one on a line.', type: string, maxLength: 253,
                    pattern: '^(?:[a-z0-9](?:[-a-z0-9]*[a-z0-9])?(?:\.[a-z0-9](?:[-a-z0-9]*[a-z0-9])?)*)$'}
                  consumers:
                    description: Admit only these. Others get 403.
                    type: array
                    items: {type: string, maxLength: 256, pattern: '^(?:[!-~]+)$'}
                    maxItems: 1000
                    minItems: 1
                  consumerHeader: {description: Tells the backend the consumer. The default is "X-Consumer"., type: string,
                    maxLength: 256, pattern: '^(?:[-A-Za-z0-9!#$%&''*+.^_`|~]+)$'}
                  forward: {description: Leave the key in the request. The default is false., type: boolean}
                required: [secret]
                description: Demands a key, by default in X-API-Key.
                x-kubernetes-preserve-unknown-fields: true
              jwt:
                type: object
                properties:
                  header: {description: The header that carries it., type: string, maxLength: 256, pattern: '^(?:[-A-Za-z0-9!#$%&''*+.^_`|~]+)$'}
                  prefix: {description: 'What precedes it in that header, such as ''Bearer ''.', type: string, maxLength: 1024,
                    pattern: '^(?:[^\x00-\x1f\x7f]+)$'}
                  query: {description: The query parameter that carries it., type: string, maxLength: 256, pattern: '^(?:(?:[-A-Za-z0-9!#$%&''*+.^_`|~]+))$'}
                  cookie: {description: The cookie that carries it., type: string, maxLength: 256, pattern: '^(?:(?:[-A-Za-z0-9!#$%&''*+.^_`|~]+))$'}
                  issuer: {description: 'The token''s iss. Without the next two, its keys are discovered.', type: string,
                    maxLength: 1024, pattern: '^(?:[^\x00-\x1f\x7f]+)$'}
                  jwksUri: {description: Where the issuer's keys are., type: string, maxLength: 2048, pattern: '^(?:https?://[!-\x22$-~]+)$'}
                  jwksSecret: {description: A Secret with the issuer's keys under jwks., type: string, maxLength: 253,
                    pattern: '^(?:[a-z0-9](?:[-a-z0-9]*[a-z0-9])?(?:\.[a-z0-9](?:[-a-z0-9]*[a-z0-9])?)*)$'}
                  caSecret: {description: A Secret whose ca.crt is trusted in place of the system's roots., type: string,
                    maxLength: 253, pattern: '^(?:[a-z0-9](?:[-a-z0-9]*[a-z0-9])?(?:\.[a-z0-9](?:[-a-z0-9]*[a-z0-9])?)*)$'}
                  audiences:
                    description: The token's aud must have one of these.
                    type: array
                    items: {type: string, maxLength: 1024, pattern: '^(?:[^\x00-\x1f\x7f]+)$'}
                    maxItems: 32
                    minItems: 0
                  requireClaims:
                    description: Each claim must have one of its values, or the answer is 403.
                    type: object
                    additionalProperties:
                      type: array
                      items: {x-kubernetes-preserve-unknown-fields: true}
                      maxItems: 256
                      minItems: 1
                    maxProperties: 32
                    minProperties: 0
                  claimsToHeaders:
                    description: The header for each claim. The client's own is removed.
                    type: object
                    additionalProperties: {type: string, maxLength: 256, pattern: '^(?:[-A-Za-z0-9!#$%&''*+.^_`|~]+)$'}
                    maxProperties: 32
                    minProperties: 0
                  forward: {description: Leave the token in the request. The default is true., type: boolean}
                required: [issuer]
                description: Demands a JSON Web Token, by default as a bearer token.
                x-kubernetes-preserve-unknown-fields: true
              oidc:
                type: object
                properties:
                  issuer: {description: 'The provider, whose endpoints are discovered.', type: string, maxLength: 2048,
                    pattern: '^(?:https?://[!-\x22$-~]+)$'}
                  clientSecret: {description: A Secret with client-id and client-secret., type: string, maxLength: 253,
                    pattern: '^(?:[a-z0-9](?:[-a-z0-9]*[a-z0-9])?(?:\.[a-z0-9](?:[-a-z0-9]*[a-z0-9])?)*)$'}
                  clientId: {description: In place of the Secret's client-id., type: string, maxLength: 1024, pattern: '^(?:[^\x00-\x1f\x7f]+)$'}
                  caSecret: {description: A Secret whose ca.crt is trusted in place of the system's roots., type: string,
                    maxLength: 253, pattern: '^(?:[a-z0-9](?:[-a-z0-9]*[a-z0-9])?(?:\.[a-z0-9](?:[-a-z0-9]*[a-z0-9])?)*)$'}
                  endpoints:
                    type: object
                    properties:
                      authorization: {description: Where browsers log in., type: string, maxLength: 2048, pattern: '^(?:https?://[!-\x22$-~]+)$'}
                      token: {description: Where the proxy redeems codes and refresh tokens., type: string, maxLength: 2048,
                        pattern: '^(?:https?://[!-\x22$-~]+)$'}
                      jwks: {description: Where the issuer's keys are., type: string, maxLength: 2048, pattern: '^(?:https?://[!-\x22$-~]+)$'}
                      endSession: {description: Where browsers go after signing out., type: string, maxLength: 2048,
                        pattern: '^(?:https?://[!-\x22$-~]+)$'}
                    required: [authorization, token, jwks]
                    description: In place of discovery.
                    x-kubernetes-preserve-unknown-fields: true
                  scopes:
                    description: Asked for besides openid.
                    type: array
                    items: {type: string, maxLength: 256, pattern: '^(?:[!-~]+)$'}
                    maxItems: 32
                    minItems: 0
                  requireClaims:
                    description: Each claim must have one of its values, or the answer is 403.
                    type: object
                    additionalProperties:
                      type: array
                      items: {x-kubernetes-preserve-unknown-fields: true}
                      maxItems: 256
                      minItems: 1
                    maxProperties: 32
                    minProperties: 0
                  claimsToHeaders:
                    description: The header for each claim. The client's own is removed.
                    type: object
                    additionalProperties: {type: string, maxLength: 256, pattern: '^(?:[-A-Za-z0-9!#$%&''*+.^_`|~]+)$'}
                    maxProperties: 32
                    minProperties: 0
                  callbackPath: {description: Where the provider sends browsers back. The default is "/oauth2/callback".,
                    type: string, maxLength: 256, pattern: '^(?:(?:/[-A-Za-z0-9_~][-A-Za-z0-9._~]*)+)$'}
                  signOutPath: {description: Ends the session. The default is "/oauth2/sign_out"., type: string,
                    maxLength: 256, pattern: '^(?:(?:/[-A-Za-z0-9_~][-A-Za-z0-9._~]*)+)$'}
                  forward:
                    description: What the backend gets as a bearer token. The default is "none".
                    enum: [accessToken, idToken, none]
                    type: string
                required: [issuer, clientSecret]
                description: Has browsers log in with OpenID Connect.
                x-kubernetes-preserve-unknown-fields: true
              rateLimit:
                type: object
                properties:
                  requests: {description: How many are admitted in each period., type: integer, minimum: 1, maximum: 1000000000}
                  per: {description: 'The period, in whole seconds. The default is "1s".', type: string, maxLength: 28,
                    pattern: '^(?:(?:[0-9]{1,5}(?:ms|h|m|s)){1,4})$'}
                  by: {description: What has a count of its own. A request without it is counted by its address.
                      The default is "address"., type: string, maxLength: 300, pattern: '^(?:address|consumer|all|(?:header|query|cookie):[-A-Za-z0-9!#$%&''*+.^_`|~]+)$'}
                  shared: {description: 'One count for all proxies, in the store that --redis names. The default
                      is false.', type: boolean}
                required: [requests]
                description: Answers 429 to requests over a limit.
                x-kubernetes-preserve-unknown-fields: true
              healthCheck:
                type: object
                properties:
                  protocol:
                    description: How endpoints are asked. The default is "http".
                    enum: [grpc, http, tcp]
                    type: string
                  path: {description: For http. A status from 200 to 399 passes. The default is "/"., type: string,
                    maxLength: 1024, pattern: '^(?:/[!-\x22$-~]*)$'}
                  host: {description: 'The Host of a check, in place of the backend''s name.', type: string, maxLength: 256,
                    pattern: '^(?:[!-~]+)$'}
                  service: {description: 'For grpc: the service to ask about, in place of the server.', type: string,
                    maxLength: 256, pattern: '^(?:[!-~]+)$'}
                  interval: {description: Between checks; at least 100ms. The default is "5s"., type: string, maxLength: 28,
                    pattern: '^(?:(?:[0-9]{1,5}(?:ms|h|m|s)){1,4})$'}
                  timeout: {description: Of one check; at most 5s. The default is "1s"., type: string, maxLength: 28,
                    pattern: '^(?:(?:[0-9]{1,5}(?:ms|h|m|s)){1,4})$'}
                  unhealthyAfter: {description: Failed connections or timeouts in a row. The default is 2., type: integer,
                    minimum: 1, maximum: 100}
                  healthyAfter: {description: Passes in a row. The default is 1., type: integer, minimum: 1, maximum: 100}
                description: Spares endpoints that fail a check.
                x-kubernetes-preserve-unknown-fields: true
              ejection:
                type: object
                properties:
                  failures: {description: 5xx answers or failed connections in a row. The default is 5., type: integer,
                    minimum: 1, maximum: 100}
                  duration: {description: Of the first ejection. Each further one is longer. The default is "30s".,
                    type: string, maxLength: 28, pattern: '^(?:(?:[0-9]{1,5}(?:ms|h|m|s)){1,4})$'}
                  maxPercent: {description: The most endpoints that are out at once. The default is 50., type: integer,
                    minimum: 1, maximum: 100}
                description: Spares endpoints that fail requests.
                x-kubernetes-preserve-unknown-fields: true
            x-kubernetes-preserve-unknown-fields: true
          status:
            type: object
            properties:
              conditions:
                type: array
                items:
                  type: object
                  properties:
                    type: {type: string}
                    status: {type: string}
                    reason: {type: string}
                    message: {type: string}
                    lastTransitionTime: {type: string}
                    observedGeneration: {type: integer}
        x-kubernetes-preserve-unknown-fields: true
