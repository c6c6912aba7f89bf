"""Each RoutePolicy is translated once, for all the routes that name it."""

from collections.abc import Iterator

from pygress.diagnostics import Effect, Ref
from pygress.engine.faults import fault
from pygress.engine.memo import Reader, Stage
from pygress.engine.stages import StageGroup
from pygress.engine.views import Index
from pygress.frontends.policies.naming import MOST_POLICIES, annotated_policies
from pygress.frontends.policies.sections import translate_policy
from pygress.frontends.resolve.route_policies import PolicyEffects, TranslatedPolicy
from pygress.frontends.resolve.stages import Resolver
from pygress.model.status import PolicyStatus, StatusCondition
from pygress.objects import Object
from pygress.objects.gateway_api import ROUTE_KINDS
from pygress.objects.gateway_api.routes import GrpcRule, HttpRule, RouteResource
from pygress.objects.ingress import Ingress
from pygress.objects.route_policy import GROUP, RoutePolicy


class PolicyStages(StageGroup):
    def __init__(self, resolver: Resolver) -> None:
        super().__init__()
        policies = resolver.inputs.of_kind(RoutePolicy.__name__)
        self._translated = self.add(
            Stage(policies, lambda _, each, reader: translate_policy(each, resolver.lookup(reader)), _failed)
        )
        self.report(self._translated)
        resolver.route_policies.include(self._translated, lambda ref, policy: [(ref, policy)])
        self._users = Index(resolver.inputs.of_kind(Ingress.__name__), _named_policies)
        self._users.include(resolver.inputs.of_kind(*ROUTE_KINDS), _named_policies)
        self.statuses = self.add(Stage(policies, self._status))

    def _status(self, ref: Ref, policy: RoutePolicy, reader: Reader) -> PolicyStatus:
        translated = reader.get(self._translated, ref)
        diagnostics = translated.diagnostics if translated else ()
        notes = "; ".join(each.message for each in diagnostics)[:2000]
        if broken := translated and translated.fault:
            reason = broken.code.title().replace("-", "")
            verdicts = [
                (kind, False, reason, f"{notes}; its routes answer 503") for kind in ("Accepted", "InForce")
            ]
        elif reader.get(self._users, ref):
            verdicts = [(kind, True, kind, notes) for kind in ("Accepted", "InForce")]
        else:
            verdicts = [
                ("Accepted", True, "Accepted", notes),
                ("InForce", False, "NotNamed", "no route names it"),
            ]
        return PolicyStatus(policy.generation, tuple(StatusCondition(*verdict) for verdict in verdicts))


def _failed(ref: Ref, _: RoutePolicy, error: Exception, __: Reader) -> TranslatedPolicy:
    return TranslatedPolicy(PolicyEffects(), (fault(ref, "reading it", error, Effect.ROUTE_DENIED),))


def _named_policies(ref: Ref, obj: Object) -> Iterator[tuple[Ref, bool]]:
    if isinstance(obj, Ingress | RouteResource):
        yield from ((policy, True) for policy in annotated_policies(obj)[:MOST_POLICIES])
    for rule in obj.rules if isinstance(obj, RouteResource) else ():
        for own in rule.filter_lists() if isinstance(rule, HttpRule | GrpcRule) else ():
            for reference in (each.extension_ref for each in own):
                if reference and reference.group == GROUP:
                    yield Ref(reference.kind, ref.namespace, reference.name), True
