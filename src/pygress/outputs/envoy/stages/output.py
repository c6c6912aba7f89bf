"""The stages from the model to the resources for one kind of Envoy."""

from collections.abc import Iterable, Mapping
from typing import Any

from msgspec import structs

from pygress.diagnostics import Diagnostic, Effect, Ref
from pygress.engine.faults import fault
from pygress.engine.memo import Index, Reader, Stage, Table, singleton
from pygress.frontends.ingress.stages import Engine
from pygress.model.backends import Backend, FixedAddress
from pygress.model.gateway import Gateway
from pygress.model.matching import EVERYTHING
from pygress.model.routes import Host, Origin, Route, Shut
from pygress.outputs.envoy import chains, clusters, filters, listeners, scopes, tables, tls
from pygress.outputs.envoy.profile import Profile
from pygress.outputs.envoy.stages.plugins import PluginChains
from pygress.outputs.envoy.stages.tls import TlsStages
from pygress.xds import CLUSTER, ENDPOINTS, LISTENER, ROUTE_CONFIGURATION, SECRET, Key, Resource

_EVERY_TABLE = ""  # the group of wildcard hosts and the default one, whose scope no parity can tell
_MOST_SUSPECTS = 20


class EnvoyOutput:
    def __init__(self, engine: Engine, profile: Profile) -> None:
        self._engine, self._profile = engine, profile
        self._resources: dict[Key, Resource] = {}
        self._changed: dict[Key, bool] = {}  # whether it existed at the last take
        self._touched: dict[str, list[str]] = {}  # the hosts that changed since the last take, by table
        self._suspects: dict[str, list[str]] = {}  # those of each table's latest change

        # Chains read this, so that a new default certificate or TCP port renders none of them again.
        self._settings = Stage(
            engine.gateways, lambda _, g, __: structs.replace(g, default_certificate=None, ports=())
        )
        self._hosts = Stage(engine.hosts, self._render_host, self._host_failed)
        self._hosts.watch(self._note_host)
        self._members = Index(self._hosts, lambda name, host: [(self._table_of(name), host)])
        table_names: Table[str, bool] = Table()
        for name in map(scopes.table_name, range(scopes.COUNT)) if profile.scoped else [scopes.SINGLE_TABLE]:
            table_names.put(name, True)
        route_tables = Stage(table_names, self._render_table)

        self._backends = Index(
            engine.backends, lambda backend, _: [(clusters.cluster_name(backend), backend)]
        )
        cluster_stage = Stage(self._backends, self._render_cluster)
        endpoint_stage = Stage(self._backends, self._render_endpoints)

        self._listeners = Stage(singleton(), self._render_listeners)
        self._tls = TlsStages(engine, profile, self._gateway)
        self.plugins = PluginChains(engine)

        one_resource_each = (
            *(route_tables, cluster_stage, endpoint_stage),
            *(self._tls.secrets, self.plugins.resources, self._tls.managers, self._tls.listener),
        )
        self._stages: tuple[Stage[Any, Any], ...] = (
            *(self._settings, self._hosts, self._tls.chains, self._listeners),
            *one_resource_each,
        )
        for stage in one_resource_each:
            stage.watch(lambda _, old, new: self._replace([old] if old else [], [new] if new else []))

        self._listeners.watch(lambda _, old, new: self._replace(old or (), new or ()))
        fixed = [*scopes.scope_resources(), tables.cleaner_table()] if profile.scoped else []
        self._replace((), [*fixed, *filters.script_resources()])
        engine.attach(*self._stages)

    def take(self) -> tuple[list[Resource], list[Key]]:
        """The resources to add or replace, and to remove, since the last call."""
        changed, self._changed = self._changed, {}
        touched, self._touched = self._touched, {}
        for type_url, name in changed:
            if type_url == ROUTE_CONFIGURATION:
                hosts = [*touched.get(name, ()), *touched.get(_EVERY_TABLE, ())]
                self._suspects[name] = hosts[:_MOST_SUSPECTS]
        upsert = [self._resources[key] for key in changed if key in self._resources]
        return upsert, [key for key, existed in changed.items() if existed and key not in self._resources]

    def resources(self) -> list[Resource]:
        return [self._resources[key] for key in sorted(self._resources)]

    def on_demand(self, name: str) -> Resource | None:
        """The secret for a server name, which keeps the client's letter case."""
        host = self._engine.hosts.values.get(name.lower())
        if host and host.tls and host.tls.certificate and chains.is_on_demand(host, self._profile):
            return tls.secret_resource(name, host.tls.certificate)
        return None

    def origins(self, type_url: str, name: str) -> set[Ref]:
        """The objects most likely behind a resource's latest change."""
        hosts: Iterable[str | None] = ()
        if type_url == ROUTE_CONFIGURATION:
            hosts = self._suspects.get(name, ())
        elif type_url in (CLUSTER, ENDPOINTS):
            hosts = (
                user
                for backend in self._backends.values.get(name, ())
                for user in self._engine.backends.values[backend]
            )
        elif type_url == LISTENER:
            return {port.origin for port in self._engine.gateway.ports if name.endswith(f"-{port.port}")}
        elif type_url == SECRET:
            return {material.secret for material in self._tls.materials(name)}
        found = (self._engine.hosts.values.get(host or "") for host in hosts)
        return {route.origin.ref for host in found if host for route in host.routes if route.origin.ref}

    def close(self) -> None:
        self._engine.detach(*self._stages)
        self.plugins.close()
        self._tls.close()
        self._members.close()
        self._backends.close()

    def _replace(self, old: Iterable[Resource], new: Iterable[Resource]) -> None:
        wanted: dict[Key, Resource | None] = {resource.key: None for resource in old}
        wanted.update((resource.key, resource) for resource in new)
        for key, resource in wanted.items():
            if self._resources.get(key) != resource:
                self._changed.setdefault(key, key in self._resources)
                if resource:
                    self._resources[key] = resource
                else:
                    del self._resources[key]

    def _gateway(self, reader: Reader) -> Gateway:
        return reader.get(self._settings, None) or Gateway()

    def _table_of(self, host: str) -> str:
        if host.startswith("*"):
            return _EVERY_TABLE
        return scopes.table_name(scopes.scope_of(host)) if self._profile.scoped else scopes.SINGLE_TABLE

    def _note_host(self, name: str, _old: object, new: object) -> None:
        self._touched.setdefault(self._table_of(name), []).append(name)
        if new is None:
            self._engine.findings.put((self, name), None)

    def _render_host(self, name: str, host: Host, reader: Reader) -> tables.RenderedHost:
        self._engine.findings.put((self, name), None)
        return tables.render_host(host, self._profile.scoped, lambda: self._gateway(reader))

    def _host_failed(self, name: str, host: Host, error: Exception) -> tables.RenderedHost:
        refs = sorted({route.origin.ref for route in host.routes if route.origin.ref})
        faults: tuple[Diagnostic, ...] = tuple(
            fault(ref, f"rendering {name}", error, Effect.HOST_DENIED) for ref in refs
        )
        self._engine.findings.put((self, name), faults or None)
        shut = Host(name, (Route(Origin(None), (EVERYTHING,), Shut("internal error")),))
        return tables.render_host(shut, self._profile.scoped, Gateway)

    def _render_table(self, name: str, _: bool, reader: Reader) -> Resource:
        members = {
            **(reader.get(self._members, name) or {}),
            **(reader.get(self._members, _EVERY_TABLE) or {}),
        }
        return tables.route_table(
            name, (members[host] for host in sorted(members)), self._gateway(reader).forwarding
        )

    def _render_cluster(self, name: str, backends: Mapping[Backend, Backend], reader: Reader) -> Resource:
        return clusters.cluster_resource(
            name, next(iter(backends)), self._gateway(reader).upstreams, self._profile
        )

    def _render_endpoints(
        self, name: str, backends: Mapping[Backend, Backend], reader: Reader
    ) -> Resource | None:
        address = next(iter(backends)).address
        if isinstance(address, FixedAddress):
            return None
        return clusters.endpoints_resource(name, reader.get(self._engine.endpoints, address) or ())

    def _render_listeners(self, _: None, __: bool, reader: Reader) -> tuple[Resource, ...]:
        """With them goes the default certificate, under a fixed name, so rotating it changes no chain."""
        gateway = reader.get(self._engine.gateways, None) or Gateway()
        default = gateway.default_certificate
        return (
            listeners.http_listener(self._gateway(reader), self._profile),
            *(listeners.port_listener(forward, self._profile) for forward in gateway.ports),
            *([tls.secret_resource(tls.DEFAULT_SECRET, default)] if default else []),
        )
