"""What is served for one name: the listener that it selects, and then that listener's routes."""

from collections.abc import Callable, Mapping
from operator import itemgetter
from typing import NamedTuple

from msgspec import Struct

from pygress.diagnostics import Ref
from pygress.frontends.gateway_api.certificates import NO_AUTHORITY
from pygress.frontends.gateway_api.listeners import SlotKey
from pygress.frontends.gateway_api.routes import Offer, PlaceKey
from pygress.frontends.gateway_api.slots import HeldSlot
from pygress.model.gateway import ListenerKey, Relay
from pygress.model.guards import ClientCheck
from pygress.model.headers import HeaderEdit, HeaderEdits, Operation
from pygress.model.hostnames import names_covering
from pygress.model.matching import EVERYTHING, WITH_TLS, WITHOUT_TLS
from pygress.model.routes import Origin, Respond, Route, Shut
from pygress.model.text import Source, Variable

OffersAt = Callable[[PlaceKey], Mapping[Ref, Offer] | None]

_ABOUT_CLIENT = HeaderEdits(
    tuple(
        HeaderEdit(Operation.SET, f"ssl-client-{name}", (Variable(source),))
        for name, source in {
            "verify": Source.CERTIFICATE_STATUS,
            "subject-dn": Source.CERTIFICATE_SUBJECT,
            "issuer-dn": Source.CERTIFICATE_ISSUER,
            "cert": Source.CERTIFICATE,
        }.items()
    )
)


class Entrance(Struct, frozen=True):
    """What hosts need of a slot. A new server certificate does not change it."""

    protocol: str
    check: ClientCheck | None = None
    asks_for_certificate: bool = False
    shut: str = ""


class Selected(NamedTuple):
    key: SlotKey
    entrance: Entrance


def entrance_of(slot: HeldSlot) -> Entrance:
    if slot.closed and slot.closed.reason == NO_AUTHORITY:
        return Entrance(slot.protocol, shut=slot.closed.message)
    if not (slot.tls and slot.tls.client_authority):
        return Entrance(slot.protocol)
    # The handshake has checked too, but not that of a connection made earlier or for another name.
    check = ClientCheck(slot.tls.client_authority) if slot.tls.demands_certificate else None
    return Entrance(slot.protocol, check, asks_for_certificate=True)


def selected(
    port: ListenerKey, name: str, entrance_at: Callable[[SlotKey], Entrance | None]
) -> Selected | None:
    """The most specific listener takes all of a name's traffic, whether or not it has a route for it."""
    for hostname in names_covering(name):
        if entrance := entrance_at(key := SlotKey(port, hostname)):
            return Selected(key, entrance)
    return None


def routes_for(name: str, listener: Selected | None, offers_at: OffersAt) -> list[Route]:
    """Those of the most specific hostname first."""
    if listener is None:
        return []
    routes: list[Route] = []
    for hostname in names_covering(name):
        offers = offers_at(PlaceKey(listener.key, hostname)) or {}
        ranked = sorted([each for offer in offers.values() for each in offer.routes], key=itemgetter(0))
        routes += map(itemgetter(1), ranked)
        if routes and EVERYTHING in routes[-1].matches:
            break
    entrance = listener.entrance
    if entrance.shut and routes:
        hidden = tuple(dict.fromkeys(route.origin.ref for route in routes if route.origin.ref))
        origin = Origin(None, role="client certificates", others=hidden)
        return [Route(origin, (EVERYTHING,), Shut(entrance.shut))]
    return [_checked(route, entrance) for route in routes] if entrance.asks_for_certificate else routes


def on_shared_table(plain: list[Route], secure: list[Route]) -> list[Route]:
    """The listeners for Ingresses have one table between them."""
    if plain == secure:
        return plain
    return [route.narrowed(way) for own, way in ((plain, WITHOUT_TLS), (secure, WITH_TLS)) for route in own]


def within_built_in(routes: tuple[Route, ...], built_in: tuple[Route, ...]) -> tuple[Route, ...]:
    """A balancer's health check stays first, unless a rule names its path, and the default backend last."""
    named = {match.path.value for route in routes for match in route.matches}
    first = [
        each for each in built_in if each.action == Respond(200) and each.matches[0].path.value not in named
    ]
    return (*first, *routes, *(each for each in built_in if each.action != Respond(200)))


def relay_for(name: str, slot: SlotKey, offers_at: OffersAt) -> Relay:
    """That of the oldest route with the most specific hostname. Without one, connections are closed."""
    for hostname in names_covering(name):
        if offers := offers_at(PlaceKey(slot, hostname)):
            return min(offers.values(), key=lambda offer: offer.seniority).relay or Relay()
    return Relay()


def _checked(route: Route, entrance: Entrance) -> Route:
    if isinstance(route.action, Shut):
        return route
    route = route.with_policy((route.policy(HeaderEdits) or HeaderEdits()) + _ABOUT_CLIENT)
    return route.with_policy(entrance.check) if entrance.check else route
