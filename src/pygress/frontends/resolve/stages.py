"""What front ends read other objects through, and the endpoints of the addresses that they name."""

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import TypeVar, cast

from pygress.diagnostics import Ref
from pygress.engine.inputs import Inputs
from pygress.engine.memo import Reader, Stage
from pygress.engine.model import Model
from pygress.engine.stages import StageGroup
from pygress.engine.views import Index, Merge
from pygress.frontends.resolve import services
from pygress.frontends.resolve.lookup import Lookup, RegistryEntry
from pygress.frontends.resolve.options import HIGRESS_CONFIG_MAPS, Options
from pygress.frontends.resolve.route_policies import TranslatedPolicy
from pygress.model.backends import Address, Endpoint, RegistryAddress, ServiceAddress
from pygress.model.gateway import WebListeners
from pygress.objects import Object
from pygress.objects.clusters import cluster_of
from pygress.objects.core import ConfigMap, EndpointSet, Service
from pygress.objects.higress import DiscoveredService, Http2Rpc, discovered_ref
from pygress.objects.ingress import IngressClass

T = TypeVar("T", bound=Object)


class Resolver(StageGroup):
    def __init__(self, inputs: Inputs, model: Model, options: Options, listeners: WebListeners) -> None:
        super().__init__()
        self.inputs, self.options, self.listeners = inputs, options, listeners
        self._model = model
        self._discovered = inputs.of_kind(DiscoveredService.__name__)
        self.few = Index(inputs.of_kind("IngressClass", "Http2Rpc", "ConfigMap"), _by_kind)
        self.route_policies: Merge[Ref, TranslatedPolicy] = Merge()
        self.endpoint_sets = Index(inputs.of_kind("EndpointSlice", "Endpoints"), _by_service)
        # Hosts read these two summaries, so that a pod coming or going wakes none of them.
        self.available_ports = self.add(Stage(self.endpoint_sets, lambda _, sets, __: _available(sets)))
        self.registry_entries = self.add(
            Stage(
                self._discovered, lambda _, each, reader: services.registry_entry(each, self.lookup(reader))
            )
        )
        endpoints = self.add(Stage(model.addresses, self._find_endpoints, eager=True))
        model.endpoints.mirror(endpoints, lambda address, members: (address, members))

    def lookup(self, reader: Reader) -> Lookup:
        return _RecordedLookup(self, reader)

    def offer_grpc_targets(self) -> None:
        """Every TCP port of every Service, whether or not a route names it."""
        ports: Merge[ServiceAddress, bool] = Merge()
        ports.include(self.inputs.of_kind(Service.__name__), _tcp_ports)
        endpoints = self.add(
            Stage(ports, lambda address, _, reader: services.service_endpoints(address, self.lookup(reader)))
        )
        self._model.grpc_targets.include(endpoints, lambda address, members: [(address, members)])

    def _find_endpoints(self, address: Address, _: object, reader: Reader) -> tuple[Endpoint, ...]:
        if isinstance(address, ServiceAddress):
            return services.joined_endpoints(address, self.lookup(reader))
        assert isinstance(address, RegistryAddress)
        service = reader.get(self._discovered, discovered_ref(address.host))
        return services.registry_endpoints(service, self.lookup(reader)) if service else ()


class _RecordedLookup:
    __slots__ = ("_reader", "_resolver", "listeners", "options")

    def __init__(self, resolver: Resolver, reader: Reader) -> None:
        self.options = resolver.options
        self.listeners = resolver.listeners
        self._resolver = resolver
        self._reader = reader

    def find(self, kind: type[T], namespace: str, name: str) -> T | None:
        objects = self._resolver.inputs.objects
        return cast(T | None, self._reader.get(objects, Ref(kind.__name__, namespace, name)))

    def all_of(self, kind: type[T]) -> list[T]:
        objects = self._reader.get(self._resolver.few, kind.__name__) or {}
        return [cast(T, objects[ref]) for ref in sorted(objects)]

    def available_ports(self, service: Ref) -> frozenset[str]:
        return self._reader.get(self._resolver.available_ports, service) or frozenset()

    def endpoint_sets(self, service: Ref) -> Iterable[EndpointSet]:
        return (self._reader.get(self._resolver.endpoint_sets, service) or {}).values()

    def may_use_loopback(self, ref: Ref) -> bool:
        users = self._resolver.inputs.loopback_users
        return users is None or bool(self._reader.get(users, ref))

    def route_policy(self, ref: Ref) -> TranslatedPolicy | None:
        return self._reader.get(self._resolver.route_policies, ref)

    def registry_entry(self, host: str) -> RegistryEntry | None:
        return self._reader.get(self._resolver.registry_entries, discovered_ref(host))


def _by_kind(ref: Ref, obj: Object) -> Iterator[tuple[str, Object]]:
    is_settings = isinstance(obj, ConfigMap) and ref.name in HIGRESS_CONFIG_MAPS
    if is_settings or isinstance(obj, IngressClass | Http2Rpc):
        yield ref.kind, obj


def _by_service(ref: Ref, obj: Object) -> Iterator[tuple[Ref, EndpointSet]]:
    if isinstance(obj, EndpointSet) and obj.service:
        yield Ref("Service", ref.namespace, obj.service), obj


def _tcp_ports(ref: Ref, service: Service) -> Iterator[tuple[ServiceAddress, bool]]:
    # Only files can hold a name with a dot, and its target could be another Service's.
    if not (service.external_name or "." in ref.name or cluster_of(ref.namespace)):
        for port in service.ports:
            if port.protocol == "TCP":
                yield ServiceAddress(ref.namespace, ref.name, port.port), True


def _available(sets: Mapping[Ref, EndpointSet]) -> frozenset[str]:
    return _shared(services.available_ports(sets.values()))


@lru_cache(maxsize=256)
def _shared(names: frozenset[str]) -> frozenset[str]:
    """Thousands of Services have the same few port names, and a set is large."""
    return names
