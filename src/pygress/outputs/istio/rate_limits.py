"""Rate limits, such that a limited host needs no patch of its own.

Buckets that only one route uses can be that route's. For the others, the HTTP route table and those with
scripts hold one rule for each distinct limit. Its buckets are told apart by the VirtualService that
istiod names in a route's metadata, and by a number that counts the buckets of one host.
"""

from collections.abc import Iterable, Iterator

from msgspec import structs

from pygress.model.guards import ClientRateLimit, SharedRateLimit
from pygress.model.routes import Route
from pygress.outputs.envoy.policies.limits import host_rate_limits
from pygress.outputs.istio import names, patches, servers
from pygress.outputs.istio.envoy_json import CONFIGS, as_json
from pygress.outputs.istio.objects import IstioObject, Json
from pygress.outputs.istio.served import IstioGateway
from pygress.outputs.istio.target import Target
from pygress.proto.envoy import Fields

RateLimit = tuple[str, int, Fields]

_MAX_BUCKETS = 200_000  # for each rule; the least recently used is forgotten
_HOST_SOURCE = {"metadata_key": {"key": "istio", "path": [{"key": "config"}]}, "source": "ROUTE_ENTRY"}
_HOST_ACTION = {"metadata": {"descriptor_key": "host", **_HOST_SOURCE}}


def numbered(routes: Iterable[Route]) -> Iterator[Route]:
    """The routes of one host, with a number for the name of each bucket."""
    numbers: dict[str, int] = {}
    for route in routes:
        policies = tuple(
            structs.replace(policy, bucket=str(numbers.setdefault(policy.bucket, len(numbers))))
            if isinstance(policy, ClientRateLimit | SharedRateLimit)
            else policy
            for policy in route.policies
        )
        yield structs.replace(route, policies=policies)


def for_one_route(limits: Iterable[RateLimit]) -> Json:
    """Envoy keeps buckets for each route that has these settings."""
    configs: Json = _as_table(limits)[CONFIGS]
    return configs


def envoy_filter(limits: Iterable[RateLimit], gateway: IstioGateway, target: Target) -> IstioObject:
    table = _as_table(map(_for_each_host, limits))
    for config in table[CONFIGS].values():
        config["max_dynamic_descriptors"] = _MAX_BUCKETS
    merges = [patches.merge_table(table, portNumber=gateway.listeners.http.port)]
    merges += (patches.merge_table(table, portName=name) for name in servers.SCRIPTS_BY_PORT_NAME)
    return patches.envoy_filter(names.label("rate-limits", target.selector), merges, target)


def _as_table(limits: Iterable[RateLimit]) -> Json:
    return as_json("envoy.config.route.v3.route.RouteConfiguration", {CONFIGS: host_rate_limits(limits)})


def _for_each_host(limit: RateLimit) -> RateLimit:
    name, status, additions = limit
    rule, descriptor = additions["rate_limits"], additions["descriptors"]
    rule = rule | {"actions": [*rule["actions"], _HOST_ACTION]}
    descriptor = descriptor | {"entries": [*descriptor["entries"], {"key": "host"}]}
    return name, status, additions | {"rate_limits": rule, "descriptors": descriptor}
