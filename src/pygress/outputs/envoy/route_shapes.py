"""Most routes differ only in their name and their cluster, so what they share is encoded once."""

from collections.abc import Iterable
from typing import NamedTuple

from msgspec import structs

from pygress.diagnostics import Ref
from pygress.model.backends import Backend, FixedAddress
from pygress.model.guards import BodyLimit
from pygress.model.policies import Retry, SizedBody, Timeouts
from pygress.model.routes import Destination, Forward, Origin, Redirect, Route
from pygress.outputs.envoy.clusters import cluster_name
from pygress.proto.envoy import Fields, encode
from pygress.proto.wire import framed

# Their spelling depends on nothing but themselves: no host, object, backend or gateway.
_SELF_CONTAINED = frozenset({BodyLimit, SizedBody, Timeouts, Retry})
_NOWHERE = FixedAddress("", ())
_MESSAGES = "envoy.config.route.v3.route_components."
_ROUTES_FIELD, _ACTION_FIELD, _NAME_FIELD, _CLUSTER_FIELD = 3, 2, 14, 1


class Stencil(NamedTuple):
    """One of Envoy's routes without those two."""

    body: bytes
    forwarding: bytes | None


def shape_of(route: Route) -> Route | None:
    """The route with those two blanked, if nothing else depends on them."""
    origin, action = route.origin, route.action
    if origin.ref is None or origin.facts or origin.guard or origin.primary:
        return None
    if not _SELF_CONTAINED.issuperset(map(type, route.policies)):
        return None
    if isinstance(action, Forward):
        first, *others = action.destinations
        if others or first.edits_messages or not isinstance(first.target, Backend):
            return None
        action = Forward((Destination(Backend(_NOWHERE, first.target.protocol)),))
    elif not isinstance(action, Redirect):
        return None
    return structs.replace(route, origin=Origin(Ref(origin.ref.kind, "", "")), action=action)


def stencil_of(fields: Fields) -> Stencil:
    body = encode(_MESSAGES + "Route", {key: fields[key] for key in fields.keys() - {"name", "route"}})
    if (action := fields.get("route")) is None:
        return Stencil(body, None)
    return Stencil(
        body, encode(_MESSAGES + "RouteAction", {k: action[k] for k in action.keys() - {"cluster"}})
    )


def filled_in(stencils: Iterable[Stencil], route: Route) -> bytes:
    """As fields of a virtual host."""
    assert route.origin.ref is not None
    name = framed(_NAME_FIELD, route.origin.ref.qualified_name.encode())
    cluster = b"".join([framed(_CLUSTER_FIELD, cluster_name(each).encode()) for each in route.backends()])
    routes = []
    for body, forwarding in stencils:
        action = b"" if forwarding is None else framed(_ACTION_FIELD, cluster + forwarding)
        routes.append(framed(_ROUTES_FIELD, body + action + name))
    return b"".join(routes)
