"""One route of any kind: where it attaches, what it serves there, and its status."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from msgspec import Struct

from pygress.diagnostics import Code, Diagnostic, Effect, Field, Ref
from pygress.frontends.annotations.behaviour import Behaviour
from pygress.frontends.gateway_api import annotations
from pygress.frontends.gateway_api.backends import BackendFinder, PoliciesByService
from pygress.frontends.gateway_api.context import ApiContext, NotUsable, Objection, condition
from pygress.frontends.gateway_api.filters import UNSUPPORTED_VALUE, Doorway
from pygress.frontends.gateway_api.gateways import Egress
from pygress.frontends.gateway_api.listeners import SlotKey
from pygress.frontends.gateway_api.parents import Binding, Parent, Seat, bind
from pygress.frontends.gateway_api.ports import is_shared
from pygress.frontends.gateway_api.rules import RankedRoute, RuleBuilder
from pygress.frontends.policies.defaults import RouteDefaults
from pygress.frontends.policies.guarding import shut_reason
from pygress.frontends.resolve.dialects import STANDARD
from pygress.model.backends import Protocol
from pygress.model.gateway import Listener, ListenerProtocol, Relay, RelayShare
from pygress.model.routes import ANY_HOST
from pygress.model.status import ACCEPTED, RESOLVED_REFS, ParentStatus, RouteStatus, StatusCondition
from pygress.objects.gateway_api.references import ParentReference
from pygress.objects.gateway_api.routes import BrokenRule, RelayRule, RouteResource

SERVED = "pygress.io/Served"  # a condition that is there only to say why an accepted route is not


class PlaceKey(NamedTuple):
    slot: SlotKey
    hostname: str  # as the route has it, since that decides its precedence


class Offer(Struct, frozen=True):
    """What a route serves in one place: requests, or else connections."""

    seniority: tuple[float, str, str]
    routes: tuple[RankedRoute, ...] = ()
    relay: Relay | None = None


class Placement(NamedTuple):
    key: PlaceKey
    port: Listener
    served_name: str
    offer: Offer


class BoundRoute(Struct, frozen=True):
    status: RouteStatus | None
    listeners: tuple[tuple[Ref, str], ...]  # those that count it
    placements: tuple[Placement, ...]
    tls_policies: tuple[tuple[Ref, Ref], ...]  # each with the Gateway that it is met on
    diagnostics: tuple[Diagnostic, ...]


class NamedParent(NamedTuple):
    at: Field
    reference: ParentReference
    parent: Parent


class _Translated(NamedTuple):
    offer: Offer
    finder: BackendFinder
    invalid: list[Objection]  # one for each rule that is shut


class RouteBinder:
    def __init__(
        self,
        source: RouteResource,
        common: RouteDefaults,
        tls_policies: PoliciesByService,
        holder_of: Callable[[str], str],
        context: ApiContext,
    ) -> None:
        """`holder_of` describes the Ingress that keeps a name on the shared listeners, if one does."""
        self._source, self._defaults, self._context = source, common.defaults, context
        self._tls_policies, self._holder_of = tls_policies, holder_of
        self._carries_requests = source.ref.kind in ("HTTPRoute", "GRPCRoute")
        self._behaviour: Behaviour = common.plain[STANDARD.name]
        if self._carries_requests:
            self._behaviour = annotations.behaviour_of(source, common, context)
        else:
            annotations.refuse_all(source, context)
        shared = common.diagnostics if self._carries_requests else ()
        self._shut = shut_reason((*context.diagnostics, *shared))
        self._translated: dict[tuple[object, ...], _Translated] = {}
        self._placements: dict[PlaceKey, Placement] = {}
        self._listeners: dict[tuple[Ref, str], None] = {}
        self._met: dict[tuple[Ref, Ref], None] = {}

    def bound(self, parents: list[NamedParent]) -> BoundRoute:
        """Without a parent it is still translated, for its diagnostics."""
        statuses = tuple([self._attach(named) for named in parents])
        if not parents:
            self._translate(None, None, next(iter(self._source.hostnames), ANY_HOST))
        return BoundRoute(
            RouteStatus(self._source.generation, statuses) if statuses else None,
            tuple(self._listeners),
            tuple(self._placements.values()),
            tuple(sorted(self._met)),
            self._context.reported(),
        )

    def _attach(self, named: NamedParent) -> ParentStatus:
        at, reference, parent = named
        refusal, bindings = None, []
        try:
            bindings = bind(reference, parent, self._source.hostnames, self._context)
        except NotUsable as error:
            refusal = self._context.object_to(error, at, Effect.NOT_SERVED)
        translated = [self._place(parent, binding) for binding in bindings]
        first = (
            translated[0]
            if translated
            else self._translate(parent, None, next(iter(self._source.hostnames), ANY_HOST))
        )
        is_all_invalid = bool(first.invalid) and len(first.invalid) == len(self._source.rules)
        refusal = refusal or (first.invalid[0] if is_all_invalid else None)
        conditions = [
            condition(ACCEPTED, refusal),
            condition(RESOLVED_REFS, next(iter(first.finder.unresolved), None)),
        ]
        if refusal is None:
            self._listeners |= dict.fromkeys((parent.ref, each.listener.spec.name) for each in bindings)
            conditions += self._reservations(first, bindings)
        section, port = reference.section_name, reference.port
        return ParentStatus(parent.ref, tuple(conditions), section, port, bool(reference.namespace))

    def _place(self, parent: Parent, binding: Binding) -> _Translated:
        seat = binding.listener.seat
        translated = self._translate(parent, binding, binding.served_name)
        self._met |= dict.fromkeys((policy, parent.gateway) for policy in translated.finder.met_policies)
        if seat:
            key = PlaceKey(seat.slot, binding.hostname)
            self._placements.setdefault(key, Placement(key, seat.port, binding.served_name, translated.offer))
        return translated

    def _reservations(self, translated: _Translated, bindings: list[Binding]) -> Iterator[StatusCondition]:
        if translated.invalid:
            message = f"Dropped Rule, whose requests get 503: {translated.invalid[0].message}"
            yield StatusCondition("PartiallyInvalid", True, UNSUPPORTED_VALUE, message)
        idle = [each.listener.idle for each in bindings]
        if held := self._held(bindings):
            yield condition(SERVED, Objection("HeldByIngress", held))
        elif self._shut:
            yield condition(SERVED, Objection("BrokenGuard", self._shut))
        elif all(idle) and idle[0]:
            yield condition(SERVED, Objection("ListenerNotServing", idle[0].message))

    def _held(self, bindings: list[Binding]) -> str:
        shared = (
            each.served_name for each in bindings if each.listener.seat and is_shared(each.listener.seat.port)
        )
        messages = [
            f"{holder} keeps {'requests for unknown hosts' if name == ANY_HOST else name} until it is deleted"
            for name in dict.fromkeys(shared)
            if (holder := self._holder_of(name))
        ]
        for message in messages:
            self._context.report(Code.HOST_CONFLICT, ("spec", "hostnames"), message, Effect.SUPERSEDED)
        return "; ".join(messages)

    def _translate(self, parent: Parent | None, binding: Binding | None, hostname: str) -> _Translated:
        """Once for all the places that make no difference to it."""
        seat, tls = (binding.listener.seat, binding.listener.spec.tls) if binding else (None, None)
        as_sent = self._source.ref.kind == "UDPRoute" or (tls is not None and tls.mode == "Passthrough")
        doorway = _doorway(seat) if self._redirects() else Doorway()
        hostname = hostname if self._behaviour.external_auth.call else ANY_HOST
        egress = parent.egress if parent else Egress()
        key = (egress, as_sent, doorway, hostname)
        if key not in self._translated:
            finder = BackendFinder(self._context, egress, self._tls_policies)
            self._translated[key] = (
                self._requests(finder, doorway, hostname)
                if self._carries_requests
                else self._relay(finder, as_sent)
            )
        return self._translated[key]

    def _redirects(self) -> bool:
        rules = (rule for rule in self._source.rules if not isinstance(rule, RelayRule | BrokenRule))
        return any(each.request_redirect for rule in rules for own in rule.filter_lists() for each in own)

    def _requests(self, finder: BackendFinder, doorway: Doorway, hostname: str) -> _Translated:
        builder = RuleBuilder(
            self._source, self._behaviour, self._defaults, finder, doorway, hostname, self._shut
        )
        routes = tuple(builder.routes())
        return _Translated(Offer(self._source.seniority, routes), finder, list(builder.invalid.values()))

    def _relay(self, finder: BackendFinder, as_sent: bool) -> _Translated:
        shares, invalid = [], []
        for index, rule in enumerate(self._source.rules):
            if isinstance(rule, BrokenRule):
                error = NotUsable(UNSUPPORTED_VALUE, Code.BAD_OBJECT, rule.problem)
                invalid.append(self._context.object_to(error, rule.field, Effect.NOT_SERVED))
                continue
            for number, reference in enumerate(rule.backend_refs):
                at = ("spec", "rules", index, "backendRefs", number)
                backend = finder.find(reference, at, Protocol.RAW, Effect.SHARE_FAILS, as_sent)
                shares += [RelayShare(backend, reference.weight)] if reference.weight else []
        is_open = not self._shut and any(share.backend for share in shares)
        return _Translated(
            Offer(self._source.seniority, relay=Relay(tuple(shares) if is_open else ())), finder, invalid
        )


def _doorway(seat: Seat | None) -> Doorway:
    if seat is None:
        return Doorway()
    return Doorway("https" if seat.port.protocol is ListenerProtocol.TLS else "http", seat.port.public_port)
