"""What a route's guards and limits do with a request."""

import re
from collections.abc import Iterator

from pygress.explain.authentication import admits, authentication
from pygress.explain.explanation import Check
from pygress.explain.request import Seen
from pygress.explain.screens import screen_check
from pygress.model.gateway import Server
from pygress.model.guards import (
    Authentication,
    BodyLimit,
    ClientCheck,
    ClientRateLimit,
    IpAccess,
    SharedRateLimit,
)
from pygress.model.matching import METHOD
from pygress.model.policies import Cors
from pygress.model.policy import Phase, Policy
from pygress.model.quotas import Quotas
from pygress.model.routes import Route
from pygress.model.rule_filters import CrossOrigin
from pygress.model.screening import Screening
from pygress.model.tls import Authority
from pygress.model.transforms import Transformation

_PREFLIGHT_HEADERS = {"origin", "access-control-request-method"}
_PREFLIGHT = "a CORS preflight, which the gateway answers"


def checks(route: Route, request: Seen, server: Server | None = None) -> Iterator[tuple[Phase, Check]]:
    """In the order in which Envoy runs them. `server` is the one that ended the request's TLS."""
    is_transformed = bool((route.policy(Transformation) or Transformation()).early)
    for policy in sorted(route.policies, key=lambda policy: (policy.phase, not policy.is_guard)):
        if is_transformed and isinstance(policy, Screening | Authentication):
            demand = policy.describe()
            yield (
                policy.phase,
                Check.open(demand, f"whether the request, once it is transformed, has {demand}"),
            )
        elif isinstance(policy, Screening):
            yield from ((Phase.AUTHENTICATION, screen_check(screen, request)) for screen in policy.screens)
        elif check := _check(policy, request, server):
            yield policy.phase, check


def address_check(access: IpAccess, request: Seen, status: int | None = 403) -> Check:
    if admits(access, request):
        return Check(access.describe(), True)
    if denied := [text for text in access.deny if request.is_in((text,))]:
        cause = f"is in {denied[0]}, which is denied"
    else:
        cause = f"is not in {', '.join(access.allow)}" if access.allow else "is refused, like every address"
    return Check(access.describe(), False, status, f"the client {request.client} {cause}")


def _check(policy: Policy, request: Seen, server: Server | None) -> Check | None:
    """A guard or a limit without a case here is left open, with any status."""
    demand = policy.describe()
    match policy:
        case ClientCheck():
            return _client_certificate(policy, request, server)
        case Cors() if _is_preflight(policy, request):
            return Check(_PREFLIGHT, False, policy.preflight_status, _PREFLIGHT)
        case CrossOrigin() if (
            request.headers[METHOD] == "OPTIONS" and request.headers.keys() >= _PREFLIGHT_HEADERS
        ):
            return Check(_PREFLIGHT, False, 204 if policy.is_sole_source else 200, _PREFLIGHT)
        case BodyLimit():
            return _body_size(policy, request)
        case ClientRateLimit() if request.is_in(policy.exempt):
            return Check(demand, True)
        case ClientRateLimit():
            return _rate(demand, policy.status)
        case SharedRateLimit():
            return _rate(demand, 429)
        case Quotas():
            return _rate(demand, *(quota.exceeded.status for quota in policy.quotas))
        case IpAccess():
            return address_check(policy, request)
        case Authentication():
            return authentication(policy, request)
    may_refuse = policy.is_guard or Phase.BODY < policy.phase < Phase.FORWARDING
    return Check.open(demand, f"whether the request has {demand}") if may_refuse else None


def _rate(demand: str, *statuses: int) -> Check:
    return Check.open(demand, f"whether earlier requests have used up the limit on {demand}", *statuses)


def _body_size(limit: BodyLimit, request: Seen) -> Check:
    demand = limit.describe()
    if request.body_bytes > limit.max_bytes:
        return Check(demand, False, 413, f"the body is larger than {limit.max_bytes} bytes")
    if "transfer-encoding" in request.headers:
        return Check.open(demand, f"whether the request has {demand}", 413)
    return Check(demand, True)


def _client_certificate(check: ClientCheck, request: Seen, server: Server | None) -> Check:
    demand = check.describe()
    asked = server.tls.client_authority if server and server.tls else None
    if not asked or _trust(asked) != _trust(check.authority):
        if check.admits_plain_http and request.scheme == "http":
            return Check(demand, True)
        cause = "this server name asks" if request.is_tls else "plain HTTP can ask"
        return Check(demand, False, 421, f"{cause} for no client certificate from {check.authority.secret}")
    statuses = [302 if check.error_page else 400] * (check.required or check.verified)
    statuses += [403] * bool(check.subject_pattern)
    return (
        Check.open(demand, "which certificate the client shows", *statuses)
        if statuses
        else Check(demand, True)
    )


def _trust(authority: Authority) -> object:
    return authority.secret, authority.certificates, authority.revocations, authority.max_depth


def _is_preflight(cors: Cors, request: Seen) -> bool:
    origin = request.headers.get("origin", "").lower()
    depths = range(1, origin.count(".") + 1 if cors.as_envoy else 2)
    wildcards = (re.sub(rf"://(?:[\w-]+\.){{{depth}}}", "://*.", origin) for depth in depths)
    listed = "*" not in origin and any(each in cors.origins for each in (origin, *wildcards))
    asks = cors.answers_all_options or (origin and "access-control-request-method" in request.headers)
    return request.headers[METHOD] == "OPTIONS" and bool(asks) and ("*" in cors.origins or listed)
