"""Resources for gRPC clients: every TCP port of every Service, whether or not an Ingress names it."""

from pygress.diagnostics import Ref
from pygress.engine.memo import Reader, Stage
from pygress.frontends.ingress.stages import Engine
from pygress.model.backends import ServiceAddress
from pygress.objects import Object
from pygress.objects.core import Service
from pygress.outputs.grpc.resources import resources
from pygress.xds import Key, Resource

_Resources = tuple[Resource, ...]


class GrpcOutput:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._changes: dict[Key, Resource | None] = {}
        self._services: Stage[Ref, _Resources] = Stage(engine.objects, self._render)
        self._services.watch(self._note)
        engine.attach(self._services)

    def take(self) -> tuple[list[Resource], list[Key]]:
        changes, self._changes = self._changes, {}
        return [found for found in changes.values() if found], [key for key in changes if not changes[key]]

    def close(self) -> None:
        self._engine.detach(self._services)

    def _render(self, ref: Ref, obj: Object, reader: Reader) -> _Resources | None:
        # Only files can hold a name with a dot, and its target could be another Service's.
        if not isinstance(obj, Service) or obj.external_name or "." in ref.name:
            return None
        ports = sorted({port.port for port in obj.ports if port.protocol == "TCP"})
        addresses = (ServiceAddress(ref.namespace, ref.name, port) for port in ports)
        return tuple(
            resource
            for address in addresses
            for resource in resources(address, self._engine.find_endpoints(address, None, reader))
        )

    def _note(self, _ref: Ref, old: _Resources | None, new: _Resources | None) -> None:
        self._changes.update((resource.key, None) for resource in old or ())
        self._changes.update((resource.key, resource) for resource in new or ())
