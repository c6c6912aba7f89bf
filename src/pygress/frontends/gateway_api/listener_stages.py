"""The stages from classes, Gateways and ListenerSets to the slots that routes are served in."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from pygress.diagnostics import Code, Diagnostic, Effect, Ref
from pygress.engine.faults import fault
from pygress.engine.memo import Reader, Stage, singleton
from pygress.engine.model import Model
from pygress.engine.stages import StageGroup
from pygress.engine.views import Index, Merge, as_is
from pygress.frontends.gateway_api import slots
from pygress.frontends.gateway_api.context import ApiContext, Objection, grant_entries
from pygress.frontends.gateway_api.gateways import ParsedGateway, parse_class, parse_gateway
from pygress.frontends.gateway_api.listeners import Declaration, DeclaredListener, SlotKey, declare
from pygress.frontends.gateway_api.parents import settle_parent
from pygress.frontends.resolve.options import OtherGateways
from pygress.frontends.resolve.stages import Resolver
from pygress.model.gateway import INGRESS_GATEWAY
from pygress.objects.gateway_api import GROUP
from pygress.objects.gateway_api.gateways import GatewayResource, ListenerSet

Owner = GatewayResource | ListenerSet


class _Absences(NamedTuple):
    diagnostics: tuple[Diagnostic, ...]


class ListenerStages(StageGroup):
    def __init__(self, resolver: Resolver, model: Model) -> None:
        super().__init__()
        self._resolver = resolver
        of_kind = resolver.inputs.of_kind
        self._grants = Index(of_kind("ReferenceGrant"), grant_entries)
        self._classes = self.add(
            Stage(
                of_kind("GatewayClass"), lambda ref, own, reader: parse_class(own, self.context(ref, reader))
            )
        )
        self.gateways = self.add(Stage(of_kind("Gateway"), self._parse_gateway))
        self._attached_ports = Index(self.gateways, _attached_ports)
        self.default_gateways = Index(self.gateways, _as_default)
        owners: Merge[Ref, Owner] = Merge()
        for kind in ("Gateway", "ListenerSet"):
            owners.include(of_kind(kind), as_is)
        self.declarations = self.add(Stage(owners, self._declare, self._declare_failed))
        self.ports = self.add(
            Stage(Index(self.declarations, slots.port_bids), lambda _, bids, __: slots.award_port(bids))
        )
        # Thousands of slots may read one port, and must not wake when only its origin changes.
        self._port_listeners = self.add(Stage(self.ports, lambda _, port, __: port.listener))
        self.slots = self.add(Stage(Index(self.declarations, slots.slot_bids), self._award_slot))
        self.parents = self.add(
            Stage(
                self.declarations,
                lambda _, own, reader: settle_parent(own, lambda key: reader.get(self.slots, key)),
            )
        )
        self.report(self._classes)
        self.report(self.gateways)
        self.report(self.declarations)
        self.report(self.parents)
        self.report(self.add(Stage(of_kind("ListenerSet"), self._orphan)))
        self.report(self.add(Stage(singleton(), self._missing_attached)))
        model.statuses.include(self._classes, lambda ref, own: [(ref, own.status)])
        model.infrastructure.include(self.gateways, lambda _, own: [(own.proxies, own.infrastructure)])

    def context(self, ref: Ref, reader: Reader) -> ApiContext:
        return ApiContext(ref, self._resolver.lookup(reader), reader, self._grants)

    def absence(self, parent: Ref, context: ApiContext, *at: str | int) -> bool:
        """Reports a parent that files lack. In a cluster it may be meant for another controller."""
        if context.lookup.options.other_gateways is not OtherGateways.ATTACHED:
            return False
        if is_absent := context.reader.get(self._resolver.inputs.objects, parent) is None:
            message = f"{parent} does not exist"
            context.diagnostics.append(
                Diagnostic(
                    Code.MISSING_RESOURCE, context.ref, ("spec", *at), message, Effect.NO_PARENT, about=parent
                )
            )
        return is_absent

    def _parse_gateway(self, ref: Ref, source: GatewayResource, reader: Reader) -> ParsedGateway:
        of_class = reader.get(self._classes, Ref("GatewayClass", "", source.spec.gateway_class_name))
        return parse_gateway(source, of_class, self.context(ref, reader))

    def _gateway_of(self, owner: Owner, reader: Reader) -> ParsedGateway | None:
        ref = owner.ref
        if isinstance(owner, ListenerSet):
            if owner.spec.parent_ref.group != GROUP:
                return None
            ref = owner.spec.parent_ref.target(ref.namespace)
        gateway = reader.get(self.gateways, ref)
        return gateway if gateway and gateway.proxies else None

    def _declare(self, ref: Ref, owner: Owner, reader: Reader) -> Declaration | None:
        if (gateway := self._gateway_of(owner, reader)) is None:
            return None
        return declare(
            owner,
            gateway,
            lambda port: bool(reader.get(self._attached_ports, port)),
            self.context(ref, reader),
        )

    def _declare_failed(self, ref: Ref, owner: Owner, error: Exception, reader: Reader) -> Declaration | None:
        if (gateway := self._gateway_of(owner, reader)) is None:
            return None
        failure = fault(ref, "reading it", error, Effect.NOT_SERVED)
        refusal = Objection("Invalid", failure.message)
        listeners = tuple(DeclaredListener(spec, (), refusal=refusal) for spec in owner.spec.listeners)
        return Declaration(
            ref,
            owner.generation,
            (),
            gateway.source.ref,
            gateway.proxies,
            gateway.egress,
            listeners,
            None,
            (failure,),
        )

    def _orphan(self, ref: Ref, owner: ListenerSet, reader: Reader) -> _Absences | None:
        context = self.context(ref, reader)
        is_orphan = self.absence(owner.spec.parent_ref.target(ref.namespace), context, "parentRef")
        return _Absences(context.reported()) if is_orphan else None

    def _missing_attached(self, _: None, __: bool, reader: Reader) -> _Absences:
        message, objects = "--gateway names it, but it does not exist", self._resolver.inputs.objects
        absent = (ref for ref in sorted(self._resolver.options.gateways) if reader.get(objects, ref) is None)
        return _Absences(
            tuple(Diagnostic(Code.MISSING_RESOURCE, ref, (), message, Effect.IGNORED) for ref in absent)
        )

    def _award_slot(
        self, key: SlotKey, bids: Mapping[Ref, slots.SlotBid], reader: Reader
    ) -> slots.HeldSlot | None:
        port = reader.get(self._port_listeners, key.port)
        return slots.award_slot(bids, port) if port else None


def _attached_ports(_: Ref, gateway: ParsedGateway) -> Iterator[tuple[int, bool]]:
    if gateway.proxies == INGRESS_GATEWAY:
        yield from ((listener.port, True) for listener in gateway.source.spec.listeners)


def _as_default(_: Ref, gateway: ParsedGateway) -> Iterator[tuple[None, bool]]:
    if gateway.proxies and gateway.source.spec.default_scope == "All":
        yield None, True
