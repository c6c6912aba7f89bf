"""What a route's guards do with a request, in the order in which Envoy runs them."""

import re
from collections.abc import Iterator

from msgspec import Struct

from pygress.explain.request import Seen
from pygress.model.guards import (
    Authentication,
    AuthService,
    BodyLimit,
    ClientCheck,
    ClientRateLimit,
    IpAccess,
    Passwords,
)
from pygress.model.matching import METHOD
from pygress.model.policies import Cors
from pygress.model.policy import Phase, Policy
from pygress.model.routes import Route
from pygress.model.rule_filters import CrossOrigin

_PREFLIGHT = {"origin", "access-control-request-method"}


class Check(Struct, frozen=True):
    """With `passes` None, the outcome depends on something that a URL cannot tell."""

    description: str
    passes: bool | None
    status: int | None = None


def checks(route: Route, request: Seen) -> Iterator[Check]:
    for policy in sorted(route.policies, key=lambda policy: policy.phase):
        if check := _check(policy, request):
            yield check


def _check(policy: Policy, request: Seen) -> Check | None:
    """A guard or a rate limit needs a case here only if a request alone can show its outcome."""
    match policy:
        case ClientCheck() if request.scheme != "https":
            return Check(
                policy.describe(), policy.admits_plain_http, None if policy.admits_plain_http else 421
            )
        case Cors() if _is_preflight(policy, request):
            return Check("a CORS preflight, which the gateway answers", False, policy.preflight_status)
        case CrossOrigin() if request.headers[METHOD] == "OPTIONS" and request.headers.keys() >= _PREFLIGHT:
            return Check("a CORS preflight, which the gateway answers", False, 200)
        case BodyLimit():
            length = request.headers.get("content-length", "")
            fits = not (length.isascii() and length.isdigit()) or float(length) <= policy.max_bytes
            return Check(policy.describe(), fits, None if fits else 413)
        case ClientRateLimit() if request.is_in(policy.exempt):
            return Check(policy.describe(), True)
        case IpAccess():
            admitted = _admits(policy, request)
            return Check(policy.describe(), admitted, None if admitted else 403)
        case Authentication():
            return _authentication(policy, request)
    may_refuse = policy.is_guard or Phase.BODY < policy.phase < Phase.FORWARDING
    return Check(policy.describe(), None) if may_refuse else None


def _is_preflight(cors: Cors, request: Seen) -> bool:
    origin = request.headers.get("origin", "").lower()
    depths = range(1, origin.count(".") + 1 if cors.as_envoy else 2)
    wildcards = (re.sub(rf"://(?:[\w-]+\.){{{depth}}}", "://*.", origin) for depth in depths)
    listed = "*" not in origin and any(each in cors.origins for each in (origin, *wildcards))
    asks = cors.answers_all_options or (origin and "access-control-request-method" in request.headers)
    return request.headers[METHOD] == "OPTIONS" and bool(asks) and ("*" in cors.origins or listed)


def _admits(access: IpAccess, request: Seen) -> bool:
    return not request.is_in(access.deny) and (access.allow is None or request.is_in(access.allow))


def _authentication(auth: Authentication, request: Seen) -> Check:
    if (addresses := auth.check(IpAccess)) and _admits(addresses, request):
        return Check(auth.describe(), True)
    has_other_way = auth.any_suffices and any(not isinstance(c, IpAccess | Passwords) for c in auth.checks)
    if auth.check(Passwords) and not has_other_way and "authorization" not in request.headers:
        service = auth.check(AuthService)
        return Check(auth.describe(), False, 302 if service and service.sign_in else 401)
    return Check(auth.describe(), None)
