"""RoutePolicy. The chart's definition is generated from these schemas."""

import re
from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from pygress.diagnostics import Field, Ref
from pygress.objects.fields import Fields, Malformed
from pygress.objects.gateway_api.schema import (
    DnsName,
    Duration,
    HeaderName,
    Schema,
    at_most,
    convert,
    demand,
    form,
    seconds,
    without_nulls,
)
from pygress.objects.metadata import unknown_outside_spec

GROUP = "pygress.io"
VERSION = "v1alpha1"
ANNOTATION = f"{GROUP}/policy"
# A new cluster waits for its first checks, and Envoy takes no other cluster meanwhile.
LONGEST_CHECK_SECONDS = 5

_TOKEN = r"[-A-Za-z0-9!#$%&'*+.^_`|~]+"
_RESERVED_HEADER = re.compile(
    r"host|cookie|connection|upgrade|te|content-length|transfer-encoding|x-(?:pygress|envoy)-.*"
    r"|x-forwarded-(?:for|host|port|proto)|x-real-ip",
    re.IGNORECASE,
)
_TUNING = ("healthCheck", "ejection")


def _about(text: str) -> Meta:
    return Meta(description=text)


WebAddress = Annotated[str, form(r"https?://[!-\x22$-~]+", "an http or https URL", 2048)]
Line = Annotated[str, form(r"[^\x00-\x1f\x7f]+", "one line of text", 1024)]
Word = Annotated[str, form(r"[!-~]+", "one word", 256)]
CookieName = Annotated[str, form(f"(?:{_TOKEN})", "the name of a cookie or parameter", 256)]
PlainPath = Annotated[str, form(r"(?:/[-A-Za-z0-9_~][-A-Za-z0-9._~]*)+", "a path such as /a/b", 256)]
Target = Annotated[str, form(r"/[!-\x22$-~]*", "a path", 1024)]
Count = Annotated[int, Meta(ge=1, le=100)]


class _Sent(Schema, frozen=True):
    header: Annotated[HeaderName, _about("The header that carries it.")] = ""
    prefix: Annotated[Line, _about("What precedes it in that header, such as 'Bearer '.")] = ""
    query: Annotated[CookieName, _about("The query parameter that carries it.")] = ""
    cookie: Annotated[CookieName, _about("The cookie that carries it.")] = ""

    def __post_init__(self) -> None:
        demand(self.header or not self.prefix, "has a prefix, which needs a header")
        demand(not _RESERVED_HEADER.fullmatch(self.header), "names a header that the gateway needs")


RequiredClaims = Annotated[
    dict[Line, Annotated[tuple[Line | bool | int, ...], at_most(256, least=1)]],
    at_most(32),
    _about("Each claim must have one of its values, or the answer is 403."),
]
ClaimHeaders = Annotated[
    dict[Line, HeaderName], at_most(32), _about("The header for each claim. The client's own is removed.")
]
AuthoritySecret = Annotated[
    DnsName, _about("A Secret whose ca.crt is trusted in place of the system's roots.")
]


def _demand_free(*headers: str) -> None:
    for header in headers:
        demand(not _RESERVED_HEADER.fullmatch(header), f"sets {header}, which the gateway needs")


class ApiKeySpec(_Sent, frozen=True, kw_only=True):
    secret: Annotated[DnsName, _about("A Secret with each consumer's keys, one on a line.")]
    consumers: Annotated[tuple[Word, ...], at_most(1000, 1), _about("Admit only these. Others get 403.")] = ()
    consumer_header: Annotated[HeaderName, _about("Tells the backend the consumer.")] = "X-Consumer"
    forward: Annotated[bool, _about("Leave the key in the request.")] = False

    def __post_init__(self) -> None:
        super().__post_init__()
        _demand_free(self.consumer_header)


class JwtSpec(_Sent, frozen=True, kw_only=True):
    issuer: Annotated[Line, _about("The token's iss. Without the next two, its keys are discovered.")]
    jwks_uri: Annotated[WebAddress, _about("Where the issuer's keys are.")] = ""
    jwks_secret: Annotated[DnsName, _about("A Secret with the issuer's keys under jwks.")] = ""
    ca_secret: AuthoritySecret = ""
    audiences: Annotated[
        tuple[Line, ...], at_most(32), _about("The token's aud must have one of these.")
    ] = ()
    require_claims: RequiredClaims = field(default_factory=dict)
    claims_to_headers: ClaimHeaders = field(default_factory=dict)
    forward: Annotated[bool, _about("Leave the token in the request.")] = True

    def __post_init__(self) -> None:
        super().__post_init__()
        demand(not (self.jwks_uri and self.jwks_secret), "has both jwksUri and jwksSecret")
        can_discover = self.issuer.startswith(("https://", "http://"))
        demand(self.jwks_uri or self.jwks_secret or can_discover, "needs jwksUri or jwksSecret")
        _demand_free(*self.claims_to_headers.values())


class OidcEndpoints(Schema, frozen=True):
    authorization: Annotated[WebAddress, _about("Where browsers log in.")]
    token: Annotated[WebAddress, _about("Where the proxy redeems codes and refresh tokens.")]
    jwks: Annotated[WebAddress, _about("Where the issuer's keys are.")]
    end_session: Annotated[WebAddress, _about("Where browsers go after signing out.")] = ""


class OidcSpec(Schema, frozen=True):
    issuer: Annotated[WebAddress, _about("The provider, whose endpoints are discovered.")]
    client_secret: Annotated[DnsName, _about("A Secret with client-id and client-secret.")]
    client_id: Annotated[Line, _about("In place of the Secret's client-id.")] = ""
    ca_secret: AuthoritySecret = ""
    endpoints: Annotated[OidcEndpoints | None, _about("In place of discovery.")] = None
    scopes: Annotated[tuple[Word, ...], at_most(32), _about("Asked for besides openid.")] = ()
    require_claims: RequiredClaims = field(default_factory=dict)
    claims_to_headers: ClaimHeaders = field(default_factory=dict)
    callback_path: Annotated[PlainPath, _about("Where the provider sends browsers back.")] = (
        "/oauth2/callback"
    )
    sign_out_path: Annotated[PlainPath, _about("Ends the session.")] = "/oauth2/sign_out"
    forward: Annotated[
        Literal["none", "accessToken", "idToken"], _about("What the backend gets as a bearer token.")
    ] = "none"

    def __post_init__(self) -> None:
        demand(self.callback_path != self.sign_out_path, "has one path for callbackPath and signOutPath")
        _demand_free(*self.claims_to_headers.values())


_BY = f"address|consumer|all|(?:header|query|cookie):{_TOKEN}"


class RateLimitSpec(Schema, frozen=True):
    requests: Annotated[int, Meta(ge=1, le=10**9), _about("How many are admitted in each period.")]
    per: Annotated[Duration, _about("The period, in whole seconds.")] = "1s"
    by: Annotated[
        str,
        form(_BY, "address, consumer, all, header:NAME, query:NAME or cookie:NAME", 300),
        _about("What has a count of its own. A request without it is counted by its address."),
    ] = "address"
    shared: Annotated[bool, _about("One count for all proxies, in the store that --redis names.")] = False

    def __post_init__(self) -> None:
        demand(seconds(self.per) >= 1 and seconds(self.per) % 1 == 0, "needs a per of whole seconds")


class HealthCheckSpec(Schema, frozen=True):
    protocol: Annotated[Literal["http", "grpc", "tcp"], _about("How endpoints are asked.")] = "http"
    path: Annotated[Target, _about("For http. A status from 200 to 399 passes.")] = "/"
    host: Annotated[Word, _about("The Host of a check, in place of the backend's name.")] = ""
    service: Annotated[Word, _about("For grpc: the service to ask about, in place of the server.")] = ""
    interval: Annotated[Duration, _about("Between checks; at least 100ms.")] = "5s"
    timeout: Annotated[Duration, _about(f"Of one check; at most {LONGEST_CHECK_SECONDS}s.")] = "1s"
    unhealthy_after: Annotated[Count, _about("Failed connections or timeouts in a row.")] = 2
    healthy_after: Annotated[Count, _about("Passes in a row.")] = 1

    def __post_init__(self) -> None:
        demand(seconds(self.interval) >= 0.1, "needs an interval of at least 100ms")
        is_short = 0 < seconds(self.timeout) <= LONGEST_CHECK_SECONDS
        demand(is_short, f"needs a timeout above 0 and of at most {LONGEST_CHECK_SECONDS}s")


class EjectionSpec(Schema, frozen=True):
    failures: Annotated[Count, _about("5xx answers or failed connections in a row.")] = 5
    duration: Annotated[Duration, _about("Of the first ejection. Each further one is longer.")] = "30s"
    max_percent: Annotated[Count, _about("The most endpoints that are out at once.")] = 50

    def __post_init__(self) -> None:
        demand(seconds(self.duration) >= 1, "needs a duration of at least 1s")


class PolicySpec(Schema, frozen=True):
    api_key: Annotated[ApiKeySpec | None, _about("Demands a key, by default in X-API-Key.")] = None
    jwt: Annotated[JwtSpec | None, _about("Demands a JSON Web Token, by default as a bearer token.")] = None
    oidc: Annotated[OidcSpec | None, _about("Has browsers log in with OpenID Connect.")] = None
    rate_limit: Annotated[RateLimitSpec | None, _about("Answers 429 to requests over a limit.")] = None
    health_check: Annotated[HealthCheckSpec | None, _about("Spares endpoints that fail a check.")] = None
    ejection: Annotated[EjectionSpec | None, _about("Spares endpoints that fail requests.")] = None


class SpecProblem(Struct, frozen=True):
    field: Field
    message: str
    is_fatal: bool  # otherwise a section that guards nothing has been left out


class RoutePolicy(Struct, frozen=True):
    """A bad spec is loaded with its problems, as keeping the previous one could leave a new guard out."""

    ref: Ref
    generation: int
    spec: PolicySpec
    problems: tuple[SpecProblem, ...] = ()

    def secret_names(self) -> list[str]:
        key, jwt, oidc = self.spec.api_key, self.spec.jwt, self.spec.oidc
        names = [key.secret] if key else []
        names += [jwt.jwks_secret, jwt.ca_secret] if jwt else []
        names += [oidc.client_secret, oidc.ca_secret] if oidc else []
        return [name for name in names if name]


def read_route_policy(ref: Ref, document: Fields) -> RoutePolicy:
    problems = [SpecProblem(at, message, True) for at, message in unknown_outside_spec(document)]
    written = document.raw.get("spec")
    # A section whose fields have lost their indentation is null, and must not pass for an absent one.
    sections: dict[str, object] = {
        k: without_nulls(v) if v is not None else {} for k, v in document.child("spec").raw.items()
    }
    spec = None
    while spec is None:
        try:
            spec = convert(sections, PolicySpec, ("spec",))
        except Malformed as error:
            section = error.field[1] if len(error.field) > 1 else None
            problems.append(SpecProblem(error.field, str(error), section not in _TUNING))
            sections = {key: item for key, item in sections.items() if key != section and section in sections}
    if not written:
        problems.append(SpecProblem(("spec",), "spec is empty", True))
    generation = document.child("metadata").raw.get("generation")
    return RoutePolicy(ref, generation if isinstance(generation, int) else 0, spec, tuple(problems))
