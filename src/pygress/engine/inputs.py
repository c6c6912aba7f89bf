"""The tables that objects enter, and translation's view of them."""

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import TypeVar, cast

from pygress.diagnostics import Ref
from pygress.engine.memo import Index, Reader, Stage, Table
from pygress.frontends.resolve import services
from pygress.frontends.resolve.lookup import RegistryEntry
from pygress.frontends.resolve.options import Options
from pygress.objects import Object
from pygress.objects.core import ConfigMap, EndpointSet
from pygress.objects.higress import DiscoveredService, Http2Rpc, WasmPlugin, discovered_ref
from pygress.objects.ingress import Ingress, IngressClass

T = TypeVar("T", bound=Object)


class Inputs:
    def __init__(self, options: Options) -> None:
        self.options = options
        self.objects: Table[Ref, Object] = Table()
        self.ingresses: Table[Ref, Ingress] = Table()
        self.discovered: Table[Ref, DiscoveredService] = Table()
        self.plugins: Table[Ref, WasmPlugin] = Table()
        self.few = Index(self.objects, _by_kind)
        self.endpoint_sets = Index(self.objects, _by_service)
        # Hosts read these two summaries, so that a pod coming or going wakes none of them.
        self.available_ports = Stage(self.endpoint_sets, lambda _, sets, __: _available(sets))
        self.registry_entries = Stage(self.discovered, lambda _, found, __: services.registry_entry(found))

    def put(self, ref: Ref, obj: Object | None) -> None:
        self.objects.put(ref, obj)
        if ref.kind == "Ingress":
            self.ingresses.put(ref, cast(Ingress | None, obj))
        elif ref.kind == "WasmPlugin":
            self.plugins.put(ref, cast(WasmPlugin | None, obj))
        elif ref.kind == "DiscoveredService":
            self.discovered.put(ref, cast(DiscoveredService | None, obj))


class InputLookup:
    """`translate.lookup.Lookup` over a reader."""

    __slots__ = ("_inputs", "_reader", "options")

    def __init__(self, inputs: Inputs, reader: Reader) -> None:
        self.options = inputs.options
        self._inputs = inputs
        self._reader = reader

    def find(self, kind: type[T], namespace: str, name: str) -> T | None:
        return cast(T | None, self._reader.get(self._inputs.objects, Ref(kind.__name__, namespace, name)))

    def all_of(self, kind: type[T]) -> list[T]:
        found = self._reader.get(self._inputs.few, kind.__name__) or {}
        return [cast(T, found[ref]) for ref in sorted(found)]

    def available_ports(self, service: Ref) -> frozenset[str]:
        return self._reader.get(self._inputs.available_ports, service) or frozenset()

    def endpoint_sets(self, service: Ref) -> Iterable[EndpointSet]:
        return (self._reader.get(self._inputs.endpoint_sets, service) or {}).values()

    def registry_entry(self, host: str) -> RegistryEntry | None:
        return self._reader.get(self._inputs.registry_entries, discovered_ref(host))


def _by_kind(ref: Ref, obj: Object) -> Iterator[tuple[str, Object]]:
    is_settings = isinstance(obj, ConfigMap) and ref.name == "higress-config"
    if is_settings or isinstance(obj, IngressClass | Http2Rpc):
        yield ref.kind, obj


def _by_service(ref: Ref, obj: Object) -> Iterator[tuple[Ref, EndpointSet]]:
    if isinstance(obj, EndpointSet) and obj.service:
        yield Ref("Service", ref.namespace, obj.service), obj


def _available(sets: Mapping[Ref, EndpointSet]) -> frozenset[str]:
    return _shared(services.available_ports(sets.values()))


@lru_cache(maxsize=256)
def _shared(names: frozenset[str]) -> frozenset[str]:
    """Thousands of Services have the same few port names, and a set is large."""
    return names
