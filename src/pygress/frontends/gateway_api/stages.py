"""The Gateway API's front end: the stages for routes and status, between those for listeners and serving."""

from collections.abc import Iterator, Mapping
from functools import partial

from msgspec import structs

from pygress.diagnostics import Effect, Ref
from pygress.engine.faults import fault
from pygress.engine.memo import Reader, Stage
from pygress.engine.model import Model
from pygress.engine.stages import StageGroup
from pygress.engine.views import Index, Merge, Subset, as_is
from pygress.frontends.gateway_api import size
from pygress.frontends.gateway_api.automatic_tls import AutomaticTlsStages
from pygress.frontends.gateway_api.backend_tls import parse_policy, policy_conditions, targets_of
from pygress.frontends.gateway_api.context import ApiContext
from pygress.frontends.gateway_api.listener_stages import ListenerStages
from pygress.frontends.gateway_api.listeners import Declaration
from pygress.frontends.gateway_api.owner_status import gateway_status, listener_set_status
from pygress.frontends.gateway_api.routes import BoundRoute, NamedParent, RouteBinder
from pygress.frontends.gateway_api.serving_stages import ServingStages, holder_of
from pygress.frontends.gateway_api.settings_stages import SettingsStages
from pygress.frontends.policies.defaults import DefaultsStage
from pygress.frontends.resolve.stages import Resolver
from pygress.model.gateway import Attachment
from pygress.model.status import GatewayStatus, ParentStatus, RouteStatus
from pygress.objects.gateway_api import GROUP, ROUTE_KINDS
from pygress.objects.gateway_api.references import ParentReference
from pygress.objects.gateway_api.routes import RouteResource

_MOST_ANCESTORS = 16  # in a policy's status


def gateway_api_stages(resolver: Resolver, defaults: DefaultsStage, model: Model) -> list[StageGroup]:
    listeners = ListenerStages(resolver, model)
    routes = _RouteStages(resolver, defaults, model, listeners)
    serving = ServingStages(resolver, defaults, model, listeners, routes.bound)
    automatic = AutomaticTlsStages(resolver.options, model, listeners)
    return [
        listeners,
        routes,
        SettingsStages(model, routes.bound),
        serving,
        automatic,
        _StatusStages(model, listeners, routes),
    ]


class _RouteStages(StageGroup):
    def __init__(
        self, resolver: Resolver, defaults: DefaultsStage, model: Model, listeners: ListenerStages
    ) -> None:
        super().__init__()
        self._defaults, self._model, self._listeners = defaults, model, listeners
        self.tls_policies = self.add(
            Stage(
                resolver.inputs.of_kind("BackendTLSPolicy"),
                lambda ref, source, reader: parse_policy(source, listeners.context(ref, reader)),
            )
        )
        self.tls_policies_by_service = Index(self.tls_policies, targets_of)
        sources: Merge[Ref, RouteResource] = Merge()
        for kind in ROUTE_KINDS:
            sources.include(resolver.inputs.of_kind(kind), as_is)
        self.bound = self.add(Stage(sources, self._bind, self._bind_failed))
        self.report(self.tls_policies)
        self.report(self.bound)

    def _bind(self, ref: Ref, source: RouteResource, reader: Reader) -> BoundRoute | None:
        if not (problem := size.excess_of_source(source)):
            bound = self._bind_as_it_is(source, reader)
            if bound is None or not (problem := size.excess_of_result(bound)):
                return bound
        return self._bind_as_it_is(size.outline(source, problem, keeps_paths=source.is_unreadable), reader)

    def _bind_failed(self, ref: Ref, source: RouteResource, error: Exception, reader: Reader) -> BoundRoute:
        """Its paths stay claimed, and shut."""
        failure = fault(ref, "reading it", error, Effect.ROUTE_DENIED)
        bound = self._bind_as_it_is(size.outline(source, failure.message, keeps_paths=True), reader)
        return structs.replace(bound or BoundRoute(None, (), (), (), ()), diagnostics=(failure,))

    def _bind_as_it_is(self, source: RouteResource, reader: Reader) -> BoundRoute | None:
        context = self._listeners.context(source.ref, reader)
        parents = list(self._parents(source, context))
        if not (parents or context.diagnostics):
            return None
        holder = partial(holder_of, model=self._model, reader=reader)
        common = self._defaults.current(reader)
        return RouteBinder(source, common, self.tls_policies_by_service, holder, context).bound(parents)

    def _parents(self, source: RouteResource, context: ApiContext) -> Iterator[NamedParent]:
        """Ours alone."""
        listeners, reader, named = self._listeners, context.reader, set()
        for index, reference in enumerate(source.parents):
            if reference.group == GROUP:
                named.add(ref := reference.target(source.ref.namespace))
                if parent := reader.get(listeners.parents, ref):
                    yield NamedParent(("spec", "parentRefs", index), reference, parent)
                elif not source.is_unreadable:  # its parents are guesses
                    listeners.absence(ref, context, "parentRefs", index)
        defaults = reader.get(listeners.default_gateways, None) if source.uses_default_gateways else None
        for ref in sorted((defaults or {}).keys() - named):
            if parent := reader.get(listeners.parents, ref):
                reference = ParentReference(name=ref.name, namespace=ref.namespace)
                yield NamedParent(("spec", "useDefaultGateways"), reference, parent)


class _StatusStages(StageGroup):
    def __init__(self, model: Model, listeners: ListenerStages, routes: _RouteStages) -> None:
        super().__init__()
        self._listeners, self._routes = listeners, routes
        self._counted = Index(routes.bound, lambda _, route: ((key, True) for key in route.listeners))
        sets = self.add(
            Stage(Subset(listeners.declarations, lambda ref: ref.kind != "Gateway"), self._of_owner)
        )
        self._attached_sets = Index(self.add(Stage(sets, self._gateway_joined)), lambda _, ref: [(ref, True)])
        gateways = self.add(
            Stage(Subset(listeners.declarations, lambda ref: ref.kind == "Gateway"), self._of_owner)
        )
        meetings = Index(routes.bound, lambda _, route: ((pair, True) for pair in route.tls_policies))
        policies = self.add(Stage(Index(meetings, lambda pair, _: [(pair[0], True)]), self._of_tls_policy))
        model.statuses.include(sets, as_is).include(gateways, as_is).include(policies, as_is)
        model.statuses.include(routes.bound, lambda ref, route: [(ref, route.status)])
        model.attachments.include(routes.bound, lambda ref, route: [(ref, _attachments(ref, route.status))])

    def _of_owner(self, ref: Ref, declaration: Declaration, reader: Reader) -> GatewayStatus | None:
        gateway = reader.get(self._listeners.gateways, declaration.gateway)
        parent = reader.get(self._listeners.parents, ref)
        if gateway is None or parent is None:
            return None

        def routes(listener: str) -> int:
            return len(reader.get(self._counted, (ref, listener)) or ())

        if ref.kind != "Gateway":
            return listener_set_status(gateway, declaration, parent, routes)
        return gateway_status(
            gateway, declaration, parent, routes, len(reader.get(self._attached_sets, ref) or ())
        )

    def _gateway_joined(self, ref: Ref, status: GatewayStatus, reader: Reader) -> Ref | None:
        parent = reader.get(self._listeners.parents, ref)
        return parent.gateway if parent and status.conditions[0].holds else None

    def _of_tls_policy(
        self, ref: Ref, meetings: Mapping[tuple[Ref, Ref], bool], reader: Reader
    ) -> RouteStatus | None:
        if (policy := reader.get(self._routes.tls_policies, ref)) is None:
            return None
        by_service = self._routes.tls_policies_by_service
        rivals = {service: reader.get(by_service, service) or {} for service, _ in targets_of(ref, policy)}
        conditions = policy_conditions(policy, rivals)
        ancestors = (ParentStatus(gateway, conditions) for _, gateway in sorted(meetings)[:_MOST_ANCESTORS])
        return RouteStatus(policy.source.generation, tuple(ancestors))


def _attachments(ref: Ref, status: RouteStatus | None) -> tuple[Attachment, ...] | None:
    if status is None:
        return None
    verdicts = ((each.parent.qualified_name, each.conditions[0]) for each in status.parents)
    return tuple(Attachment(ref, parent, accepted.holds, accepted.reason) for parent, accepted in verdicts)
