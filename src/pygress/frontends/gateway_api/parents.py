"""A Gateway or ListenerSet as routes see it, and the listeners that a route's reference leads to."""

from collections.abc import Callable
from typing import NamedTuple

from msgspec import Struct

from pygress.diagnostics import Code, Diagnostic, Effect, Ref
from pygress.frontends.gateway_api.context import ApiContext, NotUsable, Objection
from pygress.frontends.gateway_api.gateways import Egress
from pygress.frontends.gateway_api.listeners import Declaration, SlotKey
from pygress.frontends.gateway_api.slots import HeldSlot, conflict_of
from pygress.model.gateway import Listener
from pygress.model.hostnames import intersection
from pygress.model.routes import ANY_HOST
from pygress.objects.gateway_api.gateways import ListenerSpec
from pygress.objects.gateway_api.references import ParentReference


class Seat(NamedTuple):
    """Where a listener's routes are served."""

    slot: SlotKey
    port: Listener


class ParentListener(Struct, frozen=True):
    spec: ListenerSpec
    kinds: tuple[str, ...]
    seat: Seat | None
    conflict: Objection | None
    idle: Objection | None  # why it serves nothing


class Parent(Struct, frozen=True):
    """It has no generation or server certificate, so that a change of those wakes no route."""

    ref: Ref
    gateway: Ref
    egress: Egress
    listeners: tuple[ParentListener, ...]
    diagnostics: tuple[Diagnostic, ...]


class Binding(NamedTuple):
    listener: ParentListener
    hostname: str  # as the route has it, or `*`
    served_name: str  # what it has in common with the listener's


def settle_parent(declaration: Declaration, slot_at: Callable[[SlotKey], HeldSlot | None]) -> Parent:
    listeners, diagnostics = [], []
    for index, own in enumerate(declaration.listeners):
        if conflict := conflict_of(declaration.ref, own, slot_at(own.slot) if own.slot else None):
            at = ("spec", "listeners", index)
            diagnostics.append(
                Diagnostic(Code.BAD_LISTENER, declaration.ref, at, conflict.message, Effect.NOT_SERVED)
            )
        seat = Seat(own.slot, own.port) if own.slot and own.port and not conflict else None
        idle = conflict or own.refusal or own.closed or (None if own.kinds else own.unresolved)
        listeners.append(ParentListener(own.spec, own.kinds, seat, conflict, idle))
    return Parent(
        declaration.ref, declaration.gateway, declaration.egress, tuple(listeners), tuple(diagnostics)
    )


def bind(
    reference: ParentReference, parent: Parent, hostnames: tuple[str, ...], context: ApiContext
) -> list[Binding]:
    """Raises `NotUsable` where there is none."""
    route = context.ref
    named = [
        listener
        for listener in parent.listeners
        if reference.section_name in ("", listener.spec.name) and reference.port in (0, listener.spec.port)
    ]
    if not named:
        wanted = f" named {reference.section_name}" * bool(reference.section_name)
        wanted += f" on port {reference.port}" * bool(reference.port)
        raise NotUsable(
            "NoMatchingParent", Code.NOT_ATTACHED, f"{parent.ref} has no listener{wanted} in service"
        )
    allowing = [
        listener
        for listener in named
        if route.kind in listener.kinds
        and context.is_among(listener.spec.allowed_routes.namespaces, parent.ref)
    ]
    if not allowing:
        message = (
            f"no listener of {parent.ref} allows the kind {route.kind} from the namespace {route.namespace}"
        )
        raise NotUsable("NotAllowedByListeners", Code.NOT_ATTACHED, message)
    bindings = [
        Binding(listener, hostname, common)
        for listener in allowing
        for hostname in hostnames or (ANY_HOST,)
        if (common := intersection(hostname, listener.spec.hostname or ANY_HOST))
    ]
    if not bindings:
        message = f"no listener of {parent.ref} that allows the route has one of its hostnames"
        raise NotUsable("NoMatchingListenerHostname", Code.NOT_ATTACHED, message)
    return bindings
