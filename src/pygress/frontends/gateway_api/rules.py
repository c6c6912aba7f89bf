"""The rules of an HTTPRoute or GRPCRoute as routes of the model, one for each match."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from msgspec import structs

from pygress.diagnostics import Code, Effect, Field, Ref
from pygress.frontends.annotations.behaviour import Behaviour
from pygress.frontends.annotations.configmap.defaults import Defaults
from pygress.frontends.gateway_api.backends import BackendFinder
from pygress.frontends.gateway_api.context import NotUsable, Objection
from pygress.frontends.gateway_api.filters import UNSUPPORTED_VALUE, Doorway, Filtered
from pygress.frontends.gateway_api.matches import RankedMatch, prefix_of, ranked_match
from pygress.frontends.gateway_api.sessions import pinned_to_shares, stickiness
from pygress.frontends.policies.guarding import GuardContext, GuardedPath, Unguardable, guards_of
from pygress.frontends.policies.naming import UnusablePolicy, with_policy
from pygress.frontends.policies.route_facts import with_facts
from pygress.frontends.resolve.variables import ROUTE_FACTS
from pygress.model.backends import Backend, Protocol
from pygress.model.matching import PathKind
from pygress.model.paths import rule_path
from pygress.model.policies import Affinity, Cors, Hashing, Mirror, Retry, Timeouts
from pygress.model.policy import Policy
from pygress.model.routes import Action, Destination, Forward, Origin, Respond, Route, RouteFacts, Shut
from pygress.model.rule_filters import CrossOrigin, HeaderAffinity, Mirrors
from pygress.objects.gateway_api.routes import (
    BrokenRule,
    FilteredReference,
    GrpcMatch,
    GrpcRule,
    HttpMatch,
    HttpRule,
    RouteResource,
)
from pygress.objects.gateway_api.schema import seconds

_MOST_RETRIES = 10
# What a rule says itself replaces what an annotation says of the same thing.
_REPLACES: dict[type, tuple[type, ...]] = {
    CrossOrigin: (Cors,),
    Mirrors: (Mirror,),
    Affinity: (Hashing,),
    HeaderAffinity: (Affinity, Hashing),
}

RequestRule = HttpRule | GrpcRule


class RankedRoute(NamedTuple):
    rank: tuple[object, ...]  # the least is tried first
    route: Route


@dataclass(frozen=True, slots=True)
class RuleBuilder:
    """For one route, as one listener serves it for one hostname."""

    source: RouteResource
    behaviour: Behaviour
    defaults: Defaults
    finder: BackendFinder
    doorway: Doorway
    hostname: str
    shut: str  # why all its rules answer 503, if they do
    invalid: dict[int, Objection] = field(default_factory=dict)  # by the rule's index

    def routes(self) -> Iterator[RankedRoute]:
        seniority = self.source.seniority
        for index, rule in enumerate(self.source.rules):
            if isinstance(rule, RequestRule | BrokenRule):
                for position, (rank, route) in enumerate(self._of_rule(rule, index)):
                    yield RankedRoute((*rank, *seniority, index, position), route)

    def _of_rule(self, rule: RequestRule | BrokenRule, index: int) -> list[RankedRoute]:
        at, context = ("spec", "rules", index), self.finder.context
        matches, known = matches_of(rule, self.source), len(self.finder.unresolved)
        behaviour = self.behaviour
        try:
            if isinstance(rule, BrokenRule):
                raise NotUsable(UNSUPPORTED_VALUE, Code.BAD_OBJECT, rule.problem, at=rule.field)
            for number, each in enumerate(matches):
                if each.problem:
                    raise NotUsable(
                        UNSUPPORTED_VALUE, Code.BAD_REGEX, each.problem, at=(*at, "matches", number)
                    )
            action, policies, behaviour = self._behaviour_of(rule, at)
        except NotUsable as error:
            self.invalid[index] = context.object_to(error, at, Effect.PATH_DENIED)
            action, policies = Shut(str(error)), ()
        except Unguardable as error:
            action, policies = Shut(str(error)), ()
        lost = self.finder.unresolved[known:] if isinstance(action, Respond) else []
        origin = Origin(context.ref, at, lost[0].message if lost else "")
        template = Route(origin, (), Shut(self.shut) if self.shut else action, policies)
        own = replace(self, behaviour=behaviour)
        return [RankedRoute(each.rank, route) for each in matches for route in own._for(each, template, rule)]

    def _for(self, ranked: RankedMatch, template: Route, rule: RequestRule | BrokenRule) -> list[Route]:
        shut = template.action
        if isinstance(shut, Shut) or isinstance(rule, BrokenRule):
            return [Route(template.origin, (ranked.match,), shut)]
        context, path = self.finder.context, ranked.match.path
        literal = "" if path.kind is PathKind.REGEX else path.value
        guarded = GuardedPath(context.ref, path.value, literal)
        around = GuardContext(self.hostname, self.defaults, context.lookup, context.diagnostics)
        try:
            guards = guards_of(self.behaviour, guarded, around)
            route = Route(template.origin, (ranked.match,), template.action, (*template.policies, *guards))
        except Unguardable as error:
            return [Route(template.origin, (ranked.match,), Shut(str(error)))]
        facts = self._facts(rule, path.value)
        route = with_facts(route, facts)
        if self.defaults.wants_route_facts:
            namespace, name, service, port, location = (facts[each] for each in ROUTE_FACTS)
            origin = structs.replace(route.origin, facts=RouteFacts(namespace, name, service, port, location))
            route = structs.replace(route, origin=origin)
        return pinned_to_shares(route) if rule.session_persistence else [route]

    def _behaviour_of(self, rule: RequestRule, at: Field) -> tuple[Action, tuple[Policy, ...], Behaviour]:
        prefix = prefix_of(rule.matches[0].path) if isinstance(rule, HttpRule) and rule.matches else ""
        filtered = Filtered(self.finder, prefix, self.doorway)
        for index, spec in enumerate(rule.filters):
            filtered.add(spec, (*at, "filters", index))
        shares = self._shares(rule, at, filtered)
        behaviour, balancing = self._with_policies(filtered.route_policies), self.behaviour.balancing
        named = behaviour.named
        if named.health_check or named.ejection:
            shares = [
                each.with_backend(health_check=named.health_check, ejection=named.ejection) for each in shares
            ]
        action: Action = filtered.redirect or self._forward(shares)
        affinity = balancing.affinity and structs.replace(
            balancing.affinity, path=balancing.affinity.path or "/"
        )
        annotated = (*behaviour.policies, affinity, balancing.hashing, balancing.mcp_session)
        policies: dict[type, Policy] = {type(each): each for each in annotated if each}
        own = [*filtered.all_policies(), *(_resilience(rule, policies) if isinstance(rule, HttpRule) else ())]
        if rule.session_persistence:
            own.append(stickiness(rule.session_persistence, at, len(shares), self.finder.context))
        if headers := behaviour.headers + behaviour.backend_headers + filtered.headers:
            own.append(headers)
        for policy in own:
            for replaced in _REPLACES.get(type(policy), ()):
                policies.pop(replaced, None)
            policies[type(policy)] = policy
        return action, tuple(policies.values()), behaviour

    def _with_policies(self, refs: list[Ref]) -> Behaviour:
        behaviour = self.behaviour
        for ref in refs:
            try:
                behaviour = with_policy(behaviour, ref, self.finder.context.lookup)
            except UnusablePolicy as error:
                unusable = NotUsable("PolicyNotInForce", error.code, str(error), error.absent)
                self.finder.unresolved.append(unusable.objection)
                raise unusable from None
        return behaviour

    def _shares(self, rule: RequestRule, at: Field, of_rule: Filtered) -> list[Destination]:
        """The filters of a lone backend are the rule's. One of several can have only its headers edited."""
        shares = []
        for index, reference in enumerate(rule.backend_refs):
            place = (*at, "backendRefs", index)
            own = (
                of_rule
                if len(rule.backend_refs) == 1
                else Filtered(self.finder, of_rule.prefix, self.doorway)
            )
            for number, spec in enumerate(reference.filters):
                own.add(spec, (*place, "filters", number))
            target = self._backend(reference, place) or self._failure()
            if own is of_rule:
                shares.append(Destination(target, reference.weight))
            elif own.policies or own.redirect or own.route_policies:
                message = "one of several backendRefs can only have its headers and hostname changed"
                raise NotUsable("IncompatibleFilters", Code.BAD_VALUE, message, at=(*place, "filters"))
            else:
                shares.append(Destination(target, reference.weight, own.headers, own.host))
        if any(share.host_rewrite for share in shares):
            shares = [
                structs.replace(each, host_rewrite=each.host_rewrite or of_rule.host) for each in shares
            ]
            of_rule.host = ""
        return [share for share in shares if share.weight]

    def _backend(self, reference: FilteredReference, at: Field) -> Backend | None:
        protocol = Protocol.HTTP2 if self.source.ref.kind == "GRPCRoute" else Protocol.HTTP1
        if (backend := self.finder.find(reference, at, protocol, Effect.SHARE_FAILS)) is None:
            return None
        asked = self.behaviour.upstream
        return structs.replace(
            backend,
            protocol=asked.protocol or backend.protocol,
            tls=backend.tls or (None if asked.tls_follows_client else asked.tls),
            balancer=self.behaviour.balancing.balancer,
            connect_timeout=asked.connect_timeout,
            max_requests_per_connection=asked.max_requests,
        )

    def _forward(self, shares: list[Destination]) -> Action:
        return Forward(tuple(shares)) if any(share.backend for share in shares) else self._failure()

    def _failure(self) -> Respond:
        """The API asks for 500, and of gRPC for UNAVAILABLE."""
        return Respond(503 if self.source.ref.kind == "GRPCRoute" else 500)

    def _facts(self, rule: RequestRule, path: str) -> dict[str, str]:
        first = rule.backend_refs[0] if rule.backend_refs else None
        return {
            "namespace": self.source.ref.namespace,
            "ingress_name": self.source.ref.name,
            "service_name": rule_path(first.name) if first else "",
            "service_port": str(first.port) if first else "",
            "location_path": rule_path(path),
        }


def matches_of(rule: RequestRule | BrokenRule, source: RouteResource) -> list[RankedMatch]:
    everything = GrpcMatch() if source.ref.kind == "GRPCRoute" else HttpMatch()
    return [ranked_match(written) for written in rule.matches or (everything,)]


def _resilience(rule: HttpRule, annotated: dict[type, Policy]) -> Iterator[Policy]:
    """A duration of zero is no limit."""
    whole, each_try = seconds(rule.timeouts.request), seconds(rule.timeouts.backend_request)
    if retry := rule.retry:
        yield Retry(
            min(retry.attempts, _MOST_RETRIES),
            statuses=tuple(sorted(set(retry.codes))),
            non_idempotent=True,
            per_try_timeout=each_try or None,
            backoff=seconds(retry.backoff) or None,
        )
    if rule.timeouts.request or (each_try and not retry):
        earlier = annotated.get(Timeouts)
        total = whole if retry else each_try or whole
        yield structs.replace(earlier if isinstance(earlier, Timeouts) else Timeouts(), total=total or None)
