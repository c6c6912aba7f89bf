"""The search for a request's route, and what stops the request on its way."""

from collections.abc import Iterable, Iterator
from itertools import takewhile
from operator import itemgetter

from msgspec import structs

from pygress.diagnostics import Code
from pygress.engine.model import Model
from pygress.explain.backends import backend_problem
from pygress.explain.entry import gateway_named, host_for, listener_for, server_for
from pygress.explain.explanation import Check, Explanation, Rival, Share, Unknown
from pygress.explain.guards import address_check, checks
from pygress.explain.knowledge import Knowledge
from pygress.explain.outcome import acted
from pygress.explain.plugins import covers, plugin_check, plugins_of
from pygress.explain.request import OTHER_PATH, RequestSpec, Seen
from pygress.explain.wording import written_path
from pygress.model import regex
from pygress.model.gateway import INGRESS_GATEWAY, Relay, Server
from pygress.model.guards import BodyLimit
from pygress.model.matching import METHOD, UPGRADES
from pygress.model.paths import CLEAN
from pygress.model.policies import ErrorPages
from pygress.model.policy import Phase
from pygress.model.routes import Forward, Host, Origin, Route
from pygress.model.settings import Forwarding
from pygress.model.transforms import StatusPages

_MOST_RIVALS = 8


def explain(
    model: Model, request: RequestSpec, gateway: str = INGRESS_GATEWAY, knowledge: Knowledge | None = None
) -> Explanation:
    """Raises ValueError for a malformed request."""
    known, knowledge = gateway_named(model, gateway), knowledge or Knowledge()
    seen = Seen(request, known.settings)
    listener = listener_for(known, seen)
    server = server_for(model, gateway, listener, seen.server_name)
    if server and server.relay:
        return _relayed(server, server.relay, Seen(structs.replace(request, headers={})), model, knowledge)
    host = host_for(model, gateway, listener, seen.host) if seen.path else None
    told = Explanation(
        host.name if host else None,
        seen.path,
        client=str(seen.client),
        scheme=seen.scheme,
        believed=seen.believed,
        unknowns=tuple(_about_connection(known.settings.forwarding, server)),
    )
    told = _routed(told, host, server, seen)
    # Envoy refuses an upgrade only on a route, and has one of its own to clean a path or to add HSTS.
    is_routed = told.status != 404 or (host and host.hsts) or regex.captured(CLEAN, seen.sent_path) is None
    if is_routed and (upgrade := _refused_upgrade(seen)):
        return structs.replace(told, status=403, reason=f"the gateway does not relay an upgrade to {upgrade}")
    if told.status == 405:  # TRACE, which no plugin sees
        return told
    route = told.route
    own = list(checks(route, seen, server)) if route else []
    # The proxy refuses a connection's certificate by a route of its own, on which only plugins run.
    if refused := [each for each in own if each[0] is Phase.CONNECTION and each[1].passes is False]:
        own = [(Phase.FORWARDING, check) for _, check in refused]
    own += map(plugin_check, covers(plugins_of(model, gateway), seen.host, route, knowledge))
    told = _checked(told, map(itemgetter(1), sorted(own, key=itemgetter(0))))
    if refused or not (route and route.policy(BodyLimit)):
        told = structs.replace(
            told, unknowns=(*told.unknowns, *_about_body(host, route, bool(refused), seen))
        )
    if route is None:
        return told
    told = told if told.status else acted(told, route, seen, model, knowledge)
    told = structs.replace(told, unknowns=(*told.unknowns, *_about_route(route, told, knowledge)))
    return _paged(told, pages) if (pages := route.policy(StatusPages)) else told


def _relayed(server: Server, relay: Relay, seen: Seen, model: Model, knowledge: Knowledge) -> Explanation:
    told = Explanation(server.hostname, None, client=str(seen.client), scheme=seen.scheme)
    told = _checked(told, [address_check(relay.access, seen, None)] if relay.access else [])
    if told.reason:
        return structs.replace(told, closed=True, reason=f"the TLS connection is closed: {told.reason}")
    total = sum(share.weight for share in relay.shares)
    shares = []
    for each in relay.shares:
        address, percent = each.backend and each.backend.address, 100 * each.weight / total
        problem = backend_problem(model, address, Origin(None), knowledge) if address else "it has no backend"
        shares.append(Share(str(address or "none, it is refused"), percent, problem=problem))
    if all(share.problem for share in shares):
        reason = f"the TLS connection is closed: {shares[0].problem if shares else 'no route takes it'}"
        return structs.replace(told, closed=True, reason=reason, shares=tuple(shares))
    fate = "decrypted and relayed" if server.tls else "relayed undecrypted"
    return structs.replace(told, reason=f"the TLS connection is {fate}", shares=tuple(shares))


def _routed(told: Explanation, host: Host | None, server: Server | None, seen: Seen) -> Explanation:
    """With a route, or else with a status."""
    if seen.path is None:
        return structs.replace(told, status=400, reason="the path is malformed, or climbs above the root")
    if host and host.refuses_trace and seen.headers[METHOD] == "TRACE":
        return structs.replace(told, status=405, reason="the host refuses TRACE, as nginx does")
    if host and host.only_through not in ("", server and server.hostname):
        reason = f"the host is served only on a connection for {host.only_through}"
        return structs.replace(told, status=421, reason=reason)
    routes = host.routes if host else ()
    mismatches = [_nearest_miss(route, seen) for route in routes]
    winner = mismatches.index("") if "" in mismatches else len(routes)
    told = structs.replace(told, rivals=_rivals(routes, mismatches, winner, seen.path))
    if winner == len(routes):
        return structs.replace(told, status=404, reason="no route fits")
    return structs.replace(told, route=routes[winner])


def _refused_upgrade(seen: Seen) -> str:
    """The proxy drops a wish for h2c or TLS, and goes on without it."""
    wish = seen.headers.get("upgrade", "")
    options = map(str.strip, seen.headers.get("connection", "").lower().split(","))
    is_known = wish.lower() in (*UPGRADES, "h2c") or wish.startswith("TLS/")
    return wish if "upgrade" in options and not is_known else ""


def _checked(told: Explanation, in_order: Iterable[Check]) -> Explanation:
    for check in in_order:
        unknowns = (*told.unknowns, check.unknown) if check.unknown else told.unknowns
        told = structs.replace(told, checks=(*told.checks, check), unknowns=unknowns)
        if check.passes is False:
            return structs.replace(told, status=check.status, reason=check.reason)
    return told


def _about_connection(forwarding: Forwarding, server: Server | None) -> Iterator[Unknown]:
    if forwarding.proxy_protocol and forwarding.trusted_ranges:
        ranges = ", ".join(forwarding.trusted_ranges)
        yield Unknown(f"whether the balancer that sends the PROXY protocol is in {ranges}", (403,))
    if server and server.tls and server.tls.demands_certificate:
        yield Unknown("whether the client has a valid certificate, without which the handshake fails", (400,))


def _about_body(host: Host | None, route: Route | None, is_refused: bool, seen: Seen) -> Iterator[Unknown]:
    """Where the gateway answers by itself, the limit of the host's other routes may come first."""
    if seen.body_bytes and host and (is_refused or not (route and isinstance(route.action, Forward))):
        limits = (limit.max_bytes for each in host.routes if (limit := each.policy(BodyLimit)))
        if any(seen.body_bytes > limit for limit in limits):
            yield Unknown("whether the body limit of another route of the host comes first", (413,))


def _about_route(route: Route, told: Explanation, knowledge: Knowledge) -> Iterator[Unknown]:
    if any(each.code is Code.PROXY_REJECTED for each in knowledge.about(route.origin.ref)):
        yield Unknown(f"whether this route is the part of {route.origin.ref} that is quarantined", (503,))
    if (pages := route.policy(ErrorPages)) and told.status in pages.statuses:
        yield Unknown(f"the status that {pages.backend.address} gives its page for {told.status}")


def _paged(told: Explanation, pages: StatusPages) -> Explanation:
    if told.status and (page := pages.page_for(told.status)):
        reason = f"a page replaces the status {told.status}" + (f" ({told.reason})" if told.reason else "")
        told = structs.replace(told, status=page.status, reason=reason, location="")
    if told.status and not told.unknowns:
        return told
    statuses = tuple(sorted({page.status for _, page in pages.pages}))
    unknown = Unknown(f"which status the request gets, as {pages.describe()}", statuses)
    return structs.replace(told, unknowns=(*told.unknowns, unknown))


def _nearest_miss(route: Route, seen: Seen) -> str:
    reasons = (seen.mismatch(route, match) for match in route.matches)
    return min(reasons, key=lambda reason: (bool(reason), reason == OTHER_PATH))


def _rivals(routes: tuple[Route, ...], mismatches: list[str], winner: int, path: str) -> tuple[Rival, ...]:
    """Those that nearly fitted: earlier routes with a like path, and later ones that fit too."""

    def likeness(index: int) -> int:
        if mismatches[index] != OTHER_PATH:
            return len(path) + 1
        text = written_path(routes[index], routes[index].matches[0]).removeprefix("^")
        pairs = zip(text.lower(), path.lower(), strict=False)
        return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))

    earlier = [index for index in range(winner) if likeness(index) > 1 or winner == len(routes)]
    later = [index for index in range(winner + 1, len(routes)) if not mismatches[index]]
    nearest = sorted(sorted(earlier + later, key=likeness, reverse=True)[:_MOST_RIVALS])
    return tuple(
        Rival(routes[index], mismatches[index] or "it fits too, but comes later") for index in nearest
    )
