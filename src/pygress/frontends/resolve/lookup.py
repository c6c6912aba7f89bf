"""Everything that translation may read besides its arguments. The engine records each read."""

from collections.abc import Iterable
from typing import Protocol, TypeVar

from msgspec import Struct

from pygress.diagnostics import Ref
from pygress.frontends.resolve.options import Options
from pygress.frontends.resolve.route_policies import TranslatedPolicy
from pygress.model.backends import Endpoint
from pygress.model.gateway import WebListeners
from pygress.objects import Object
from pygress.objects.core import EndpointSet

T = TypeVar("T", bound=Object)


class RegistryEntry(Struct, frozen=True):
    """What routes need to know of a discovered service; it does not change when an instance does."""

    port: int | None
    protocol: str
    sni: str
    available: bool
    named_endpoints: tuple[Endpoint, ...]  # all of them, if any needs DNS


class Lookup(Protocol):
    @property
    def options(self) -> Options: ...

    @property
    def listeners(self) -> WebListeners: ...

    def find(self, kind: type[T], namespace: str, name: str) -> T | None: ...

    def all_of(self, kind: type[T]) -> list[T]:
        """For the kinds that are few: IngressClass, Http2Rpc, and ConfigMaps `higress-config`."""

    def available_ports(self, service: Ref) -> frozenset[str]:
        """The names of the Service's ports that have an endpoint."""

    def endpoint_sets(self, service: Ref) -> Iterable[EndpointSet]:
        """Wakes the reader whenever a pod comes or goes."""

    def may_use_loopback(self, ref: Ref) -> bool:
        """Whether this object may lead requests to the proxy's own machine or pod."""

    def route_policy(self, ref: Ref) -> TranslatedPolicy | None: ...

    def registry_entry(self, host: str) -> RegistryEntry | None: ...
