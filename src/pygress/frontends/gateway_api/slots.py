"""Who keeps a port and a hostname that several Gateways and ListenerSets ask for."""

from collections.abc import Iterator, Mapping
from operator import itemgetter
from typing import NamedTuple

from msgspec import Struct

from pygress.diagnostics import Ref
from pygress.frontends.gateway_api.context import Objection
from pygress.frontends.gateway_api.listeners import (
    HOSTNAME_CONFLICT,
    PROTOCOL_CONFLICT,
    Declaration,
    DeclaredListener,
    SlotKey,
)
from pygress.model.gateway import Listener, ListenerKey
from pygress.model.tls import ServerTls


class PortBid(NamedTuple):
    precedence: tuple[object, ...]
    port: Listener
    gateway: Ref


class SlotBid(NamedTuple):
    precedence: tuple[object, ...]
    listeners: tuple[DeclaredListener, ...]


class OpenPort(Struct, frozen=True):
    listener: Listener
    origin: Ref


class HeldSlot(Struct, frozen=True):
    holders: frozenset[tuple[Ref, str]]  # each a Gateway or ListenerSet, and the name of its listener
    port: Listener
    protocol: str
    tls: ServerTls | None
    closed: Objection | None


def port_bids(_: Ref, declaration: Declaration) -> Iterator[tuple[ListenerKey, PortBid]]:
    """Where an owner asks for a port twice, the last entry stands, and so its first listener."""
    for listener in reversed(declaration.listeners):
        if listener.slot and listener.port and not listener.conflict:
            yield listener.slot.port, PortBid(declaration.precedence, listener.port, declaration.gateway)


def slot_bids(_: Ref, declaration: Declaration) -> Iterator[tuple[SlotKey, SlotBid]]:
    by_slot: dict[SlotKey, list[DeclaredListener]] = {}
    for listener in declaration.listeners:
        if listener.slot and not listener.conflict:
            by_slot.setdefault(listener.slot, []).append(listener)
    return ((key, SlotBid(declaration.precedence, tuple(own))) for key, own in by_slot.items())


def award_port(bids: Mapping[Ref, PortBid]) -> OpenPort:
    first = min(bids.values(), key=itemgetter(0))
    return OpenPort(first.port, first.gateway)


def award_slot(bids: Mapping[Ref, SlotBid], port: Listener) -> HeldSlot | None:
    """Gateways that share proxies also share a slot, if their listeners would treat a connection alike."""
    ranked = sorted(bids.items(), key=lambda item: item[1].precedence)
    fitting = [(owner, each) for owner, bid in ranked for each in bid.listeners if each.port == port]
    if not fitting:
        return None
    winner, first = fitting[0]
    alike = (
        (owner, each.spec.name)
        for owner, each in fitting
        if owner.kind == "Gateway" and _treatment(each) == _treatment(first)
    )
    return HeldSlot(frozenset([(winner, first.spec.name), *alike]), port, *_treatment(first))


def conflict_of(owner: Ref, listener: DeclaredListener, slot: HeldSlot | None) -> Objection | None:
    """It names no rival, which may be another tenant's."""
    if listener.conflict or listener.slot is None or (slot and (owner, listener.spec.name) in slot.holders):
        return listener.conflict
    if slot is None or slot.port != listener.port:
        return Objection(
            PROTOCOL_CONFLICT, f"an earlier listener has port {listener.spec.port} for another protocol"
        )
    return Objection(HOSTNAME_CONFLICT, "an earlier listener has the same port and hostname")


def _treatment(listener: DeclaredListener) -> tuple[str, ServerTls | None, Objection | None]:
    return listener.spec.protocol, listener.tls, listener.closed
