"""From a manifest of the Gateway API to a typed object."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from pygress.diagnostics import Field, Ref
from pygress.objects.fields import Fields, Malformed
from pygress.objects.gateway_api import GROUP, ROUTE_KINDS, VERSIONS, routes
from pygress.objects.gateway_api.backend_tls import BackendTLSPolicy, BackendTlsSpec
from pygress.objects.gateway_api.gateways import (
    GatewayClass,
    GatewayClassSpec,
    GatewayResource,
    GatewaySpec,
    ListenerSet,
    ListenerSetSpec,
)
from pygress.objects.gateway_api.references import ReferenceGrant, ReferenceGrantSpec
from pygress.objects.gateway_api.routes import BrokenRule, GrpcMatch, HttpMatch, RouteResource, Rule
from pygress.objects.gateway_api.schema import convert, without_nulls
from pygress.objects.metadata import annotations_of, creation_time, unknown_outside_spec

ApiObject = GatewayClass | GatewayResource | ListenerSet | RouteResource | ReferenceGrant | BackendTLSPolicy

_SPEC = ("spec",)
_RULES = ("spec", "rules")
_MAX_MATCHES = 128
_ROUTE_SCHEMAS: dict[str, tuple[type[routes.RouteSpec], type[Rule]]] = {
    "HTTPRoute": (routes.RequestRouteSpec, routes.HttpRule),
    "GRPCRoute": (routes.RequestRouteSpec, routes.GrpcRule),
    "TLSRoute": (routes.TlsRouteSpec, routes.RelayRule),
    "TCPRoute": (routes.RouteSpec, routes.RelayRule),
    "UDPRoute": (routes.RouteSpec, routes.RelayRule),
}


def read_api_object(ref: Ref, document: Fields) -> ApiObject:
    version = document.text("apiVersion").rpartition("/")[2]
    if version and version not in VERSIONS[ref.kind]:
        raise Malformed(("apiVersion",), f"must be {GROUP}/v1")
    if "spec" not in document.raw:
        raise Malformed(_SPEC, "is required")
    metadata, spec = document.child("metadata"), without_nulls(document.child("spec").raw)
    generation = convert(metadata.raw.get("generation") or 0, int, ("metadata", "generation"))
    head = (ref, creation_time(metadata), generation)
    if ref.kind in ROUTE_KINDS:
        # What a server has stored may have come in under an older, laxer version.
        return _route(*head, document, spec, is_lax=version == "v1alpha2" or bool(metadata.text("uid")))
    if ref.kind == "Gateway":
        return GatewayResource(*head, convert(spec, GatewaySpec, _SPEC), metadata.text("uid"))
    if ref.kind == "GatewayClass":
        return GatewayClass(*head, convert(spec, GatewayClassSpec, _SPEC))
    if ref.kind == "ListenerSet":
        return ListenerSet(*head, convert(spec, ListenerSetSpec, _SPEC))
    if ref.kind == "ReferenceGrant":
        return ReferenceGrant(*head, convert(spec, ReferenceGrantSpec, _SPEC))
    return BackendTLSPolicy(*head, convert(spec, BackendTlsSpec, _SPEC))


def _route(
    ref: Ref, created: float | None, generation: int, document: Fields, raw_spec: object, is_lax: bool
) -> RouteResource:
    spec_schema, rule_schema = _ROUTE_SCHEMAS[ref.kind]
    spec = convert(raw_spec, spec_schema, _SPEC)
    raw_rules = ({},) if spec.rules is None and ref.kind == "HTTPRoute" else spec.rules or ()
    rules = tuple([_rule(raw, rule_schema, (*_RULES, index)) for index, raw in enumerate(raw_rules)])
    route = RouteResource(
        *(ref, created, generation, spec.parent_refs, getattr(spec, "hostnames", ()), rules),
        annotations_of(document.child("metadata")),
        spec.use_default_gateways == "All",
        tuple(unknown_outside_spec(document)),
    )
    if not is_lax:
        _check_route(route)
    return route


def _check_route(route: RouteResource) -> None:
    kind, rules = route.ref.kind, route.rules
    if kind == "TLSRoute" and not route.hostnames:
        raise Malformed(("spec", "hostnames"), "is required")
    if _ROUTE_SCHEMAS[kind][1] is routes.RelayRule and len(rules) != 1:
        raise Malformed(_RULES, "must have exactly one rule")
    if sum(len(getattr(rule, "matches", ())) for rule in rules) > _MAX_MATCHES:
        raise Malformed(_RULES, f"must have at most {_MAX_MATCHES} matches in all")
    names = [rule.name for rule in rules if not isinstance(rule, BrokenRule) and rule.name]
    if len(set(names)) < len(names):
        raise Malformed(_RULES, "has two rules of one name")


def _rule(raw: object, schema: type[Rule], at: Field) -> Rule:
    try:
        return convert(raw, schema, at)
    except Malformed as error:
        return BrokenRule(error.field, str(error), tuple(_readable_matches(raw, schema is routes.GrpcRule)))


def _readable_matches(rule: Any, is_grpc: bool) -> Iterator[HttpMatch | GrpcMatch]:
    """Each match, or else its path alone, or else every request."""
    schema: type[HttpMatch | GrpcMatch] = GrpcMatch if is_grpc else HttpMatch
    place = "method" if is_grpc else "path"
    matches = rule.get("matches") if isinstance(rule, dict) else None
    for match in matches[:_MAX_MATCHES] if isinstance(matches, list) else ():
        only_place = {place: match.get(place)} if isinstance(match, dict) else {}
        for attempt in (match, only_place, {}):
            with suppress(Malformed):
                yield convert(attempt, schema, ())
                break
