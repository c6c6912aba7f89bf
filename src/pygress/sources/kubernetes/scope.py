"""Which part of a cluster is read."""

from collections.abc import Iterator

from msgspec import Struct

from pygress.diagnostics import Ref
from pygress.kube import resources
from pygress.kube.follow import Collection


class WatchScope(Struct, frozen=True):
    controller_namespace: str
    namespaces: tuple[str, ...] = ()  # of Ingresses, Gateways and routes; empty for all
    namespace_selector: str = ""
    ingress_selector: str = ""
    named: frozenset[Ref] = frozenset()  # read though no object mentions them
    shared_namespaces: frozenset[str] = frozenset()
    gateway_api: bool = False
    only_kinds: frozenset[str] | None = None

    def whole_collections(self) -> Iterator[Collection]:
        """Those of which every object is kept."""
        return filter(self._is_read, self._whole())

    def referenced_collections(self) -> Iterator[Collection]:
        """Those of which only the mentioned objects are kept."""
        return filter(self._is_read, self._referenced())

    def _is_read(self, collection: Collection) -> bool:
        return self.only_kinds is None or collection.resource.kind in self.only_kinds

    def _whole(self) -> Iterator[Collection]:
        yield Collection(resources.INGRESS_CLASS, dispensable=bool(self.namespaces))
        for namespace in sorted(set(self.namespaces)) or [""]:
            yield Collection(resources.INGRESS, namespace, self.ingress_selector)
            yield Collection(resources.ROUTE_POLICY, namespace, dispensable=True)
        for namespace in self._around("Service", set()):
            yield Collection(resources.SERVICE, namespace)
            yield Collection(resources.ENDPOINT_SLICE, namespace, "kubernetes.io/service-name")
        for resource in resources.CUSTOM_RESOURCES:
            yield Collection(resource, self.controller_namespace)
        if self.gateway_api:
            yield Collection(resources.NAMESPACE)
            for resource in resources.GATEWAY_API:
                namespaces = () if resource.kind == "GatewayClass" else self.namespaces
                for namespace in sorted(set(namespaces)) or [""]:
                    yield Collection(resource, namespace)

    def _referenced(self) -> Iterator[Collection]:
        for resource in (resources.SECRET, resources.CONFIG_MAP):
            others = {self.controller_namespace, *self.shared_namespaces} - {"*", ""}
            for namespace in self._around(resource.kind, others):
                yield Collection(resource, namespace)

    def _around(self, kind: str, others: set[str]) -> list[str]:
        if not self.namespaces:
            return [""]
        return sorted({*self.namespaces, *others, *(ref.namespace for ref in self.named if ref.kind == kind)})
