"""What the admin port needs to know of the input, beyond the model."""

from collections import defaultdict

from pygress.app.translation import Translation
from pygress.diagnostics import Code, Ref
from pygress.model.backends import ServiceAddress
from pygress.model.routes import ANY_HOST
from pygress.objects.core import Service
from pygress.objects.ingress import Ingress, ServiceBackend
from pygress.sources.files import FileSource

_POLICY_KINDS = ("RoutePolicy", "WasmPlugin", "BackendTLSPolicy")


class InputInventory:
    def __init__(self, engine: Translation, files: FileSource) -> None:
        self._objects, self._ours = engine.inputs.objects.values, engine.model.ingresses.values
        self._files = files

    def claimants(self) -> dict[str, dict[Ref, set[Ref]]]:
        by_host: dict[str, dict[Ref, set[Ref]]] = defaultdict(dict)
        for ref in self._ours:
            ingress = self._objects.get(ref)
            for rule in ingress.rules if isinstance(ingress, Ingress) else ():
                named = (path.backend for path in rule.paths if isinstance(path.backend, ServiceBackend))
                services = by_host[rule.host.lower() or ANY_HOST].setdefault(ref, set())
                services.update(Ref("Service", ref.namespace, each.name) for each in named)
        return by_host

    def objects_in_files(self, part_of_path: str) -> frozenset[Ref]:
        return frozenset(self._files.objects_in(part_of_path))

    def lack_of(self, address: ServiceAddress) -> Code | None:
        service = self._objects.get(Ref("Service", address.namespace, address.name))
        if not isinstance(service, Service):
            return Code.MISSING_SERVICE
        return None if any(port.port == address.port for port in service.ports) else Code.MISSING_PORT

    def policies(self) -> list[Ref]:
        return sorted(ref for ref in self._objects if ref.kind in _POLICY_KINDS)
