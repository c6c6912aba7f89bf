"""The RoutePolicies that a route names. One that is missing, misspelt or broken shuts the route."""

from collections.abc import Iterator
from difflib import get_close_matches

from msgspec import structs

from pygress.diagnostics import Code, Diagnostic, Effect, Ref, quoted
from pygress.frontends.annotations.behaviour import Behaviour
from pygress.frontends.resolve.lookup import Lookup
from pygress.model.credentials import Login
from pygress.objects.gateway_api.routes import RouteResource
from pygress.objects.ingress import Ingress
from pygress.objects.route_policy import ANNOTATION, RoutePolicy

MOST_POLICIES = 8


class UnusablePolicy(Exception):
    def __init__(self, code: Code, message: str, absent: Ref | None = None) -> None:
        super().__init__(message)
        self.code, self.absent = code, absent


def annotated_policies(owner: Ingress | RouteResource) -> list[Ref]:
    if (text := owner.annotations.get(ANNOTATION)) is None:
        return []
    names = dict.fromkeys(name.strip() for name in text.rstrip(", \n").split(","))
    return [Ref(RoutePolicy.__name__, owner.ref.namespace, name) for name in names]


def with_annotated_policies(
    behaviour: Behaviour, owner: Ingress | RouteResource, lookup: Lookup, diagnostics: list[Diagnostic]
) -> Behaviour:
    def report(key: str, code: Code, message: str, absent: Ref | None = None) -> None:
        field = ("metadata", "annotations", key)
        diagnostics.append(Diagnostic(code, owner.ref, field, message, Effect.ROUTE_DENIED, about=absent))

    for key in _misspellings(owner):
        report(
            key,
            Code.UNKNOWN_ANNOTATION,
            f"{quoted(key)} is not a known annotation (did you mean {ANNOTATION}?)",
        )
    refs = annotated_policies(owner)
    if len(refs) > MOST_POLICIES:
        report(ANNOTATION, Code.BAD_VALUE, f"{ANNOTATION} names more than {MOST_POLICIES} policies")
    for ref in refs[:MOST_POLICIES]:
        try:
            behaviour = with_policy(behaviour, ref, lookup)
        except UnusablePolicy as error:
            report(ANNOTATION, error.code, str(error), error.absent)
    return behaviour


def with_policy(behaviour: Behaviour, ref: Ref, lookup: Lookup) -> Behaviour:
    if not ref.name or "/" in ref.name or not ref.name.isprintable():
        message = f"{quoted(ref.name)} is not the name of a RoutePolicy in the route's own namespace"
        raise UnusablePolicy(Code.BAD_VALUE, message)
    if (policy := lookup.route_policy(ref)) is None:
        raise UnusablePolicy(Code.MISSING_RESOURCE, f"{str(ref)[:400]} does not exist", ref)
    if fault := policy.fault:
        # A route is not at fault, and may be admitted, while its policy is mended.
        code = fault.code if fault.about else Code.MISSING_RESOURCE
        raise UnusablePolicy(code, f"{ref} is not in force: {fault.message}", fault.about or ref)
    named = behaviour.named + policy.effects
    if sum(isinstance(check, Login) for check in named.checks) > 1:
        raise UnusablePolicy(Code.BAD_VALUE, f"{ref} has a second oidc section, and a route can have one")
    upstream = structs.replace(behaviour.upstream, health_check=named.health_check, ejection=named.ejection)
    return structs.replace(behaviour, named=named, upstream=upstream)


def _misspellings(owner: Ingress | RouteResource) -> Iterator[str]:
    for key in owner.annotations:
        prefix, _, name = key.lower().rpartition("/")
        is_ours = prefix == "pygress.io" and (
            "polic" in name or get_close_matches(name, ["policy"], cutoff=0.7)
        )
        is_near = name == "policy" and get_close_matches(prefix[:40], ["pygress.io"], cutoff=0.8)
        if key != ANNOTATION and (is_ours or is_near):
            yield key
