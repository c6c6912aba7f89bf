"""From the engine's tables to Istio's objects. A change marks what it touches, and `steps` renders that."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import Any

from pygress.diagnostics import Diagnostic, Effect
from pygress.engine.faults import fault
from pygress.engine.memo import Index, Reader, Stage, Table, Untracked
from pygress.frontends.ingress.stages import Engine, in_order
from pygress.model.backends import Backend, FixedAddress, RegistryAddress
from pygress.model.gateway import Gateway
from pygress.model.plugins import Plugin, Scope
from pygress.model.routes import Host
from pygress.outputs.istio import hosts, plugins, servers, shared, upstreams
from pygress.outputs.istio.adapting import Surroundings
from pygress.outputs.istio.credentials import Credential
from pygress.outputs.istio.objects import IstioObject, Kind
from pygress.outputs.istio.rendered import Rendered
from pygress.outputs.istio.target import Target

ObjectKey = tuple[Kind, str]


class IstioOutput:
    """Not attached to the engine, so that it costs nothing while no istiod is listening."""

    def __init__(self, engine: Engine, target: Target, *, redacted: bool = False) -> None:
        """`redacted` says that the objects are to be printed without their secrets."""
        self._engine = engine
        self._target = target
        self._changes: dict[ObjectKey, IstioObject | None] = {}
        self.parts: Table[Hashable, Rendered] = Table()
        self._tls_wildcards = Stage(engine.hosts, self._is_tls_wildcard)
        self._unmet_plugins = Index(engine.plugins, lambda _ref, plugin: _unmet_scopes(plugin, redacted))
        modules = Stage(engine.plugins, lambda _ref, plugin, _reader: plugins.render(plugin, target))
        hosted = Stage(engine.hosts, self._render_host, self._recover_host)
        common = Stage(engine.gateways, self._render_gateway)
        backends = Index(self.parts, lambda _key, part: ((backend, True) for backend in part.backends))
        by_service = Index(backends, lambda backend, _: [(upstreams.upstream(backend, target).host, True)])
        services = Stage(by_service, self._render_service)
        self._copies = Index(self.parts, lambda _key, part: ((copy, True) for copy in part.copies))
        self._stages: tuple[Stage[Any, Any], ...] = (self._tls_wildcards, hosted, common, modules, services)
        self._collect("host", hosted)
        self._collect("gateway", common)
        self._collect("plugin", modules)
        self._collect("service", services)
        self.parts.watch(self._note_changes)

    def steps(self) -> Iterator[None]:
        for stage in self._stages:
            yield from stage.refresh()

    def settle(self) -> None:
        for _ in self.steps():
            pass

    def take(self) -> dict[ObjectKey, IstioObject | None]:
        """What changed since the last call; None is a deletion."""
        changes, self._changes = self._changes, {}
        return changes

    def objects(self) -> list[IstioObject]:
        found = (obj for part in self.parts.values.values() for obj in part.objects)
        return sorted(found, key=lambda obj: (obj.kind, obj.name))

    def copies(self) -> Iterable[Credential]:
        return self._copies.values.keys()

    def diagnostics(self) -> list[Diagnostic]:
        return in_order(found for part in self.parts.values.values() for found in part.diagnostics)

    def _collect(self, topic: str, stage: Stage[Any, Rendered]) -> None:
        stage.watch(lambda key, _old, new: self.parts.put((topic, key), new))

    def _note_changes(self, _key: Hashable, old: Rendered | None, new: Rendered | None) -> None:
        before, after = ({(o.kind, o.name): o for o in part.objects} if part else {} for part in (old, new))
        self._changes |= dict.fromkeys(before.keys() - after.keys())
        self._changes |= {key: obj for key, obj in after.items() if before.get(key) != obj}

    def _gateway(self, reader: Reader) -> Gateway:
        return reader.get(self._engine.gateways, None) or Gateway()

    def _is_tls_wildcard(self, name: str, host: Host, reader: Reader) -> bool | None:
        """A stage of its own, so that editing a wildcard's routes does not render the hosts below it."""
        if not name.startswith("*"):
            return None
        return servers.terminates_tls(host, self._gateway(reader), self._target) or None

    def _render_host(self, name: str, host: Host, reader: Reader) -> Rendered | None:
        unmet = reader.get(self._unmet_plugins, None) or {}
        scopes = tuple((ref, scope) for ref in sorted(unmet) for scope in unmet[ref])
        around = Surroundings(self._gateway(reader), self._wildcards_over(name, reader), scopes)
        return hosts.render(host, around, self._target)

    def _recover_host(self, name: str, _host: Host, error: Exception) -> Rendered | None:
        found = fault(None, f"rendering {name} for Istio", error, Effect.HOST_DENIED)
        return hosts.render_shut(name, found, self._wildcards_over(name, Untracked()), self._target)

    def _wildcards_over(self, name: str, reader: Reader) -> tuple[str, ...]:
        return tuple(
            other for other in servers.wildcards_over(name) if reader.get(self._tls_wildcards, other)
        )

    def _render_gateway(self, _key: None, gateway: Gateway, _reader: Reader) -> Rendered:
        return shared.render(gateway, self._target)

    def _render_service(self, host: str, backends: Mapping[Backend, bool], reader: Reader) -> Rendered:
        objects = [upstreams.destination_rule(host, backends, self._target)]
        for address in sorted({backend.address for backend in backends}, key=repr):
            if isinstance(address, FixedAddress):
                objects.append(upstreams.service_entry(address, address.endpoints, self._target))
            elif isinstance(address, RegistryAddress):
                endpoints = reader.get(self._engine.endpoints, address) or ()
                objects.append(upstreams.service_entry(address, endpoints, self._target))
        return Rendered(tuple(filter(None, objects)))


def _unmet_scopes(plugin: Plugin, redacted: bool) -> Iterator[tuple[None, tuple[Scope, ...]]]:
    if scopes := plugins.unmet_scopes(plugin, redacted):
        yield None, scopes
