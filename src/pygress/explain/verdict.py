"""The search for a request's route, and its outcome."""

from itertools import takewhile

from msgspec import Struct, structs

from pygress.engine.model import Model
from pygress.explain.entry import host_for, listener_for, server_for
from pygress.explain.guards import Check, checks
from pygress.explain.request import OTHER_PATH, RequestSpec, Seen
from pygress.model import regex
from pygress.model.gateway import INGRESS_GATEWAY, Relay, Server
from pygress.model.matching import METHOD
from pygress.model.paths import PATH_PARTS, as_argument, with_plain_punctuation
from pygress.model.policies import Captures, HostRewrite, PathRewrite
from pygress.model.routes import Destination, Forward, Redirect, Respond, Route
from pygress.model.rpc import DubboCall, GrpcTranscoding

_MOST_RIVALS = 8


class Rival(Struct, frozen=True):
    route: Route
    reason: str


class Share(Struct, frozen=True):
    backend: str
    percent: float
    status: int | None = None  # where the gateway answers this share itself


class Explanation(Struct, frozen=True):
    """`status` is set where the gateway itself answers, and `shares` where it forwards."""

    host: str | None
    path: str | None  # cleaned, as routes see it
    route: Route | None = None
    rivals: tuple[Rival, ...] = ()
    checks: tuple[Check, ...] = ()
    status: int | None = None
    reason: str = ""
    location: str = ""
    shares: tuple[Share, ...] = ()
    forwarded_host: str = ""
    forwarded_path: str = ""
    call: str = ""  # what the request becomes, where the backend does not get HTTP as it was


def explain(model: Model, request: RequestSpec, gateway: str = INGRESS_GATEWAY) -> Explanation:
    """The client address is the one that the gateway believes. Raises ValueError for a malformed request."""
    seen = Seen(request)
    listener = listener_for(model, gateway, seen)
    server = server_for(model, gateway, listener, seen.host)
    if server and server.relay:
        return _relayed(server, server.relay)
    host = host_for(model, gateway, listener, seen.host)
    if seen.path is None:
        return Explanation(None, None, status=400, reason="the path is malformed, or climbs above the root")
    if host and host.refuses_trace and seen.headers[METHOD] == "TRACE":
        return Explanation(host.name, seen.path, status=405, reason="the host refuses TRACE, as nginx does")
    routes = host.routes if host else ()
    mismatches = [_nearest_miss(route, seen) for route in routes]
    winner = mismatches.index("") if "" in mismatches else len(routes)
    explanation = Explanation(
        host.name if host else None, seen.path, rivals=_rivals(routes, mismatches, winner, seen.path)
    )
    if winner == len(routes):
        return structs.replace(explanation, status=404, reason="no route fits")
    return _outcome(structs.replace(explanation, route=routes[winner]), routes[winner], seen)


def _relayed(server: Server, relay: Relay) -> Explanation:
    total = sum(share.weight for share in relay.shares)
    shares = tuple(
        Share(str(each.backend.address) if each.backend else "none, it is refused", 100 * each.weight / total)
        for each in relay.shares
    )
    fate = "closed" if not shares else "decrypted and relayed" if server.tls else "relayed undecrypted"
    return Explanation(server.hostname, None, reason=f"the TLS connection is {fate}", shares=shares)


def _nearest_miss(route: Route, seen: Seen) -> str:
    return min(map(seen.mismatch, route.matches), key=lambda reason: (bool(reason), reason == OTHER_PATH))


def _rivals(routes: tuple[Route, ...], mismatches: list[str], winner: int, path: str) -> tuple[Rival, ...]:
    """Those that nearly fitted: earlier routes with a like path, and later ones that fit too."""

    def likeness(index: int) -> int:
        if mismatches[index] != OTHER_PATH:
            return len(path) + 1
        text = routes[index].matches[0].path.value.removeprefix("(?i)").removeprefix("(?:")
        pairs = zip(text.lower(), path.lower(), strict=False)
        return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))

    earlier = [index for index in range(winner) if likeness(index) > 1 or winner == len(routes)]
    later = [index for index in range(winner + 1, len(routes)) if not mismatches[index]]
    nearest = sorted(sorted(earlier + later, key=likeness, reverse=True)[:_MOST_RIVALS])
    return tuple(
        Rival(routes[index], mismatches[index] or "it fits too, but comes later") for index in nearest
    )


def _outcome(explanation: Explanation, route: Route, seen: Seen) -> Explanation:
    made = []
    for check in checks(route, seen):
        made.append(check)
        if check.passes is False:
            return structs.replace(
                explanation, checks=tuple(made), status=check.status, reason=check.description
            )
    explanation = structs.replace(explanation, checks=tuple(made))
    captures, action = route.policy(Captures), route.action
    groups = (regex.captured(captures.pattern, seen.path or "") or ()) if captures else ()
    if isinstance(action, Forward):
        total = sum(destination.weight for destination in action.destinations)
        shares = tuple(_share(destination, total) for destination in action.destinations)
        if (answer := action.answer()) and not action.backends():
            return structs.replace(explanation, status=answer.status)
        if call := route.policy(DubboCall) or route.policy(GrpcTranscoding):
            return structs.replace(explanation, shares=shares, call=call.describe())
        rewrite = route.policy(HostRewrite)
        host = seen.expand(rewrite.host, groups) if rewrite else seen.headers[":authority"]
        host = " or ".join(dict.fromkeys(d.host_rewrite or host for d in action.destinations if d.backend))
        return structs.replace(
            explanation, shares=shares, forwarded_host=host, forwarded_path=_path(route, seen, groups)
        )
    if isinstance(action, Redirect):
        parts = ((part in PATH_PARTS, seen.expand((part,), groups)) for part in action.location)
        location = "".join(with_plain_punctuation(text) if of_path else text for of_path, text in parts)
        location = _with_query(location, seen.query if action.keep_query else "")
        return structs.replace(explanation, status=action.status, location=location)
    if isinstance(action, Respond):
        return structs.replace(explanation, status=action.status)
    return structs.replace(explanation, status=503, reason=f"the route is shut: {action.reason}")


def _share(destination: Destination, total: int) -> Share:
    target, percent = destination.target, 100 * destination.weight / total
    if isinstance(target, Respond):
        return Share(f"none, the gateway answers {target.status}", percent, target.status)
    return Share(str(target.address), percent)


def _path(route: Route, seen: Seen, groups: tuple[str, ...]) -> str:
    if (rewrite := route.policy(PathRewrite)) is None:
        return seen.target
    path = seen.expand(rewrite.path, groups)
    query = "".join(
        as_argument(seen.expand((part,), groups)) if part in PATH_PARTS else seen.expand((part,), groups)
        for part in rewrite.query
    )
    target = _with_query(path if path.startswith("/") else f"/{path}", query)
    return _with_query(target, seen.query if rewrite.keep_query else "")


def _with_query(target: str, query: str) -> str:
    return f"{target}{'&' if '?' in target else '?'}{query}" if query else target
