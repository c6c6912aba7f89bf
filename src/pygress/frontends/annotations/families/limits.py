from msgspec import Struct, structs

from pygress.diagnostics import Code, Effect
from pygress.frontends.annotations import kinds
from pygress.frontends.annotations.declaration import Option, Verdict
from pygress.frontends.annotations.family import Family
from pygress.frontends.annotations.values import Values
from pygress.frontends.resolve.dialects import NGINX
from pygress.model.guards import ClientRateLimit, Rate, SharedRateLimit
from pygress.model.policies import Bandwidth

_RATE = kinds.integer(0, 10**7)
_MULTIPLIER = kinds.integer(1, 400)
_COUNTED = "each Envoy counts for each host, and starts afresh when that host's route table changes"

PER_SECOND = Option(
    "limit-rps", _RATE, "Requests a second from one address; the excess gets 503.", note=_COUNTED
)
PER_MINUTE = Option("limit-rpm", _RATE, "Requests a minute from one address.", note=_COUNTED)
BURST = Option(
    "limit-burst-multiplier",
    _MULTIPLIER,
    "The burst, as a multiple of the rate; 5 by default.",
    on_error=Effect.IGNORED,
)
EXEMPT = Option(
    "limit-allowlist",
    kinds.ADDRESS_RANGES,
    "Addresses without those limits.",
    aliases=("limit-whitelist",),
    on_error=Effect.IGNORED,
)
CONNECTIONS = Option(
    "limit-connections",
    kinds.COUNT,
    "",
    verdict=Verdict.UNSUPPORTED,
    note="Envoy cannot count concurrent requests for each address",
)
BANDWIDTH = Option(
    "limit-rate",
    kinds.COUNT,
    "Kilobytes a second for responses.",
    note="the route's responses share it, where nginx gives it to each",
)
BANDWIDTH_AFTER = Option(
    "limit-rate-after",
    kinds.COUNT,
    "",
    verdict=Verdict.UNSUPPORTED,
    note="`limit-rate` applies from the first byte",
    on_error=Effect.IGNORED,
)
ROUTE_PER_SECOND = Option(
    "route-limit-rps",
    _RATE,
    "Requests a second from all clients, in each Envoy; the excess gets 429.",
    higress_only=True,
)
ROUTE_PER_MINUTE = Option("route-limit-rpm", _RATE, "The same a minute, and it wins.", higress_only=True)
ROUTE_BURST = Option(
    "route-limit-burst-multiplier",
    _MULTIPLIER,
    "Their burst; 5 by default.",
    higress_only=True,
    on_error=Effect.IGNORED,
)


class TrafficLimits(Struct, frozen=True):
    """The buckets are named when the route is built."""

    per_client: ClientRateLimit | None
    shared: SharedRateLimit | None
    bandwidth: Bandwidth | None


def build(values: Values) -> TrafficLimits:
    per_client = _rates(values, {PER_SECOND: 1, PER_MINUTE: 60}, values.get(BURST, 5))
    if values.dialect is NGINX:  # whose burst is what may come on top of the first request
        per_client = tuple(structs.replace(rate, burst=rate.burst + 1) for rate in per_client)
    shared = _rates(values, {ROUTE_PER_MINUTE: 60, ROUTE_PER_SECOND: 1}, values.get(ROUTE_BURST, 5))
    for option in (ROUTE_PER_MINUTE, ROUTE_PER_SECOND):
        if values.get(option) == 0:
            values.report(option, Code.BAD_VALUE, "must be above zero")
    bandwidth = values.get(BANDWIDTH)
    return TrafficLimits(
        ClientRateLimit("", per_client, values.get(EXEMPT, ())) if per_client else None,
        SharedRateLimit("", shared[0]) if shared else None,
        Bandwidth(bandwidth) if bandwidth else None,
    )


def _rates(values: Values, periods: dict[Option[int], int], multiplier: int) -> tuple[Rate, ...]:
    return tuple(
        Rate(count, seconds, count * multiplier)
        for option, seconds in periods.items()
        if (count := values.get(option))
    )


FAMILY = Family(
    "Rate limits",
    (
        *(PER_SECOND, PER_MINUTE, BURST, EXEMPT, CONNECTIONS, BANDWIDTH, BANDWIDTH_AFTER),
        *(ROUTE_PER_SECOND, ROUTE_PER_MINUTE, ROUTE_BURST),
    ),
    build,
    produces=(ClientRateLimit, SharedRateLimit, Bandwidth),
    on_error=Effect.NOT_ENFORCED,
)
