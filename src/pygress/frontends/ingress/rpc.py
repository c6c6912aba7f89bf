"""The routes of a path whose Ingress names an Http2Rpc."""

import hashlib
from collections import Counter
from collections.abc import Iterator

import msgspec
from msgspec import structs

from pygress.diagnostics import Code, Diagnostic, Effect, Ref
from pygress.frontends.annotations.http2rpc.dubbo import DubboService
from pygress.frontends.ingress import destinations
from pygress.frontends.ingress.context import HostContext
from pygress.frontends.ingress.entries import Entry
from pygress.frontends.ingress.rewriting import with_headers
from pygress.frontends.resolve import services
from pygress.frontends.resolve.lookup import Lookup
from pygress.model import policies
from pygress.model.backends import Address, Endpoint, FixedAddress, Protocol, RegistryAddress
from pygress.model.headers import HeaderEdit, HeaderEdits, Operation
from pygress.model.matching import METHOD, Comparison, Condition, Subject
from pygress.model.routes import Destination, Forward, Respond, Route, Shut
from pygress.model.rpc import MAX_PROVIDERS_BYTES, DubboCall, GrpcTranscoding
from pygress.objects.higress import DiscoveredService

_DEFAULT_TIMEOUT = 60.0
_WEIGHT_SCALE = 10_000
_NOT_FOR_GRPC: dict[type, str] = {policies.PathRewrite: "a path rewrite"}
_NOT_FOR_DUBBO = _NOT_FOR_GRPC | {
    policies.Mirror: "a mirror",
    policies.Hashing: "hashing",
    policies.Affinity: "affinity",
}
# The transcoder lets these through as they are, to any method of the server.
_NATIVE_GRPC = Condition(Subject.HEADER, "content-type", Comparison.PREFIX, "application/grpc")


def bridged(routes: list[Route], entry: Entry, context: HostContext) -> list[Route]:
    """Every route that comes of another keeps its guards, so a refusal tells a stranger nothing."""
    if (rpc := entry.ingress.behaviour.rpc) is None:
        return routes

    def report(problem: str, effect: Effect) -> None:
        context.diagnostics.append(Diagnostic(Code.DIFFERS, entry.ingress.ref, rpc.field, problem, effect))

    result: list[Route] = []
    unfit = _NOT_FOR_DUBBO if isinstance(rpc.service, DubboService) else _NOT_FOR_GRPC
    for route in routes:
        if not isinstance(route.action, Forward) or _is_stand_in(route.action, entry, context):
            result.append(route)
            continue
        for kind in unfit.keys() & set(map(type, route.policies)):
            report(f"{unfit[kind]} does not apply to the calls of an Http2Rpc", Effect.IGNORED)
        targets = route.action.destinations
        route = structs.replace(route, policies=tuple(p for p in route.policies if type(p) not in unfit))
        if isinstance(rpc.service, GrpcTranscoding):
            result += _grpc_routes(route, targets, rpc.service)
        elif any(target.backend and target.backend.tls for target in targets):
            report(problem := "Dubbo providers cannot be called over TLS", Effect.PATH_DENIED)
            result.append(Route(route.origin, route.matches, Shut(problem)))
        else:
            everyone = _providers(targets, context.lookup)
            providers = _fitting(everyone, entry.ingress.ref)
            if len(providers) < len(everyone):
                report("a route has room for only some of this many Dubbo providers", Effect.SERVED)
            if any(target.headers for target in targets):  # one route cannot edit them for each provider
                route = with_headers(route, entry.ingress.behaviour.backend_headers)
            result += _dubbo_routes(route, providers, rpc.service)
    return result


def _is_stand_in(action: Forward, entry: Entry, context: HostContext) -> bool:
    """A default backend speaks HTTP."""
    if entry.backend is None:
        return True
    name = entry.ingress.behaviour.fallback.service
    return name is not None and action.destinations[0].backend == destinations.service_backend(name, context)


def _grpc_routes(route: Route, targets: tuple[Destination, ...], transcoding: GrpcTranscoding) -> list[Route]:
    over_http2 = tuple(target.with_backend(protocol=Protocol.HTTP2) for target in targets)
    return [
        _refusal(route, 415, "This path takes JSON, not gRPC").narrowed(_NATIVE_GRPC),
        structs.replace(route, action=Forward(over_http2)).with_policy(transcoding),
    ]


def _dubbo_routes(route: Route, providers: tuple[Endpoint, ...], service: DubboService) -> Iterator[Route]:
    limits = route.policy(policies.Timeouts) or policies.Timeouts()
    timeout = min(filter(None, (limits.total, limits.idle)), default=_DEFAULT_TIMEOUT)
    allowed: dict[str, list[str]] = {}
    for mapping in service.mappings:
        allowed.setdefault(mapping.pattern, []).extend(mapping.verbs)
        verbs = Condition(Subject.HEADER, METHOD, Comparison.REGEX, "|".join(mapping.verbs))
        call = DubboCall(mapping.method, providers, timeout)
        yield route.narrowed(verbs, _path_is(mapping.pattern)).with_policy(call)
    for pattern, names in allowed.items():
        refusal = _refusal(route, 405, "No call is mapped to this method").narrowed(_path_is(pattern))
        allow = HeaderEdit(Operation.SET, "allow", (", ".join(names),))
        yield with_headers(refusal, HeaderEdits(response=(allow,)))
    yield _refusal(route, 404, "No call is mapped to this path")


def _path_is(pattern: str) -> Condition:
    return Condition(Subject.PATH, "", Comparison.REGEX, pattern)


def _refusal(route: Route, status: int, reason: str) -> Route:
    origin = structs.replace(route.origin, role="not mapped by the Http2Rpc")
    return structs.replace(route, origin=origin, action=Respond(status, f"{reason}.\n"))


def _providers(targets: tuple[Destination, ...], lookup: Lookup) -> list[Endpoint]:
    """A destination's weight is shared among its endpoints."""
    weights: Counter[tuple[str, int]] = Counter()
    for target in targets:
        endpoints = _endpoints(target.backend.address, lookup) if target.backend else ()
        total = sum(endpoint.weight for endpoint in endpoints)
        for endpoint in endpoints:
            share = _WEIGHT_SCALE * target.weight * endpoint.weight // total
            weights[endpoint.address, endpoint.port] += max(share, 1) if len(targets) > 1 else endpoint.weight
    return [Endpoint(*place, weight) for place, weight in sorted(weights.items())]


def _endpoints(address: Address, lookup: Lookup) -> tuple[Endpoint, ...]:
    if isinstance(address, FixedAddress):
        return address.endpoints
    if isinstance(address, RegistryAddress):
        service = lookup.find(DiscoveredService, "", address.host)
        return services.registry_endpoints(service, lookup) if service else ()
    return services.joined_endpoints(address, lookup)


def _fitting(providers: list[Endpoint], owner: Ref) -> tuple[Endpoint, ...]:
    """Each Ingress draws its own subset, which changes little when a provider comes or goes."""

    def lot(provider: Endpoint) -> bytes:
        return hashlib.blake2b(f"{owner} {provider.address} {provider.port}".encode()).digest()

    kept, room = [], MAX_PROVIDERS_BYTES
    for provider in sorted(providers, key=lot):
        room -= len(msgspec.json.encode(provider)) + 1
        if room >= 0:
            kept.append(provider)
    return tuple(sorted(kept))
