"""Most routes differ only in their name and their cluster, so what they share is encoded once."""

from collections.abc import Iterable
from typing import NamedTuple

from pygress.diagnostics import Ref
from pygress.model.backends import Backend, FixedAddress, Protocol
from pygress.model.guards import BodyLimit
from pygress.model.matching import Match
from pygress.model.policies import Retry, SizedBody, Timeouts
from pygress.model.policy import Policy
from pygress.model.routes import Destination, Forward, Origin, Redirect, Route
from pygress.proto.envoy import Fields, encode
from pygress.proto.wire import framed

# Their spelling depends on nothing but themselves: no host, object, backend or gateway.
_SELF_CONTAINED = frozenset({BodyLimit, SizedBody, Timeouts, Retry})
_NOWHERE = FixedAddress("", ())
_MESSAGES = "envoy.config.route.v3.route_components."
_ROUTES_FIELD, _ACTION_FIELD, _NAME_FIELD, _CLUSTER_FIELD = 3, 2, 14, 1

Shape = tuple[str, tuple[Match, ...], Protocol | Redirect, tuple[Policy, ...], bool]


class Stencil(NamedTuple):
    """One of Envoy's routes without those two."""

    body: bytes
    forwarding: bytes | None


def shape_of(route: Route) -> Shape | None:
    """All of the route but those two, if nothing else depends on them."""
    origin, action = route.origin, route.action
    if origin.ref is None or origin.facts or origin.guard or origin.primary:
        return None
    if not _SELF_CONTAINED.issuperset(map(type, route.policies)):
        return None
    if isinstance(action, Redirect):
        return origin.ref.kind, route.matches, action, route.policies, route.acme_regex
    if not isinstance(action, Forward) or len(action.destinations) > 1:
        return None
    (only,) = action.destinations
    if only.edits_messages or not isinstance(only.target, Backend):
        return None
    return origin.ref.kind, route.matches, only.target.protocol, route.policies, route.acme_regex


def blank(shape: Shape) -> Route:
    kind, matches, way, policies, acme_regex = shape
    action = way if isinstance(way, Redirect) else Forward((Destination(Backend(_NOWHERE, way)),))
    return Route(Origin(Ref(kind, "", "")), matches, action, policies, acme_regex)


def stencil_of(fields: Fields) -> Stencil:
    body = encode(_MESSAGES + "Route", {key: fields[key] for key in fields.keys() - {"name", "route"}})
    if (action := fields.get("route")) is None:
        return Stencil(body, None)
    return Stencil(
        body, encode(_MESSAGES + "RouteAction", {k: action[k] for k in action.keys() - {"cluster"}})
    )


def filled_in(stencils: Iterable[Stencil], route: Route, cluster_name: str) -> bytes:
    """As fields of a virtual host."""
    assert route.origin.ref is not None
    name = framed(_NAME_FIELD, route.origin.ref.qualified_name.encode())
    cluster = framed(_CLUSTER_FIELD, cluster_name.encode())
    routes = []
    for body, forwarding in stencils:
        action = b"" if forwarding is None else framed(_ACTION_FIELD, cluster + forwarding)
        routes.append(framed(_ROUTES_FIELD, body + action + name))
    return b"".join(routes)
