"""The stages from servers and backends to secrets, filter chains and TLS listeners."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from pygress.engine.memo import Reader, Stage
from pygress.engine.views import Index
from pygress.model.backends import Backend
from pygress.model.gateway import Listener, ListenerKey, ListenerProtocol, Server, ServerKey
from pygress.model.settings import GatewaySettings
from pygress.model.tls import Authority, Certificate
from pygress.outputs.envoy import chains, clusters, listeners, tls
from pygress.outputs.envoy.profile import Profile
from pygress.outputs.envoy.stages.on_demand import OnDemandStages
from pygress.outputs.envoy.stages.selection import Selection
from pygress.outputs.xds_output import XdsOutput
from pygress.xds import SECRET, Resource

Material = Certificate | Authority


class ChainKey(NamedTuple):
    port: int
    name: str


class _Placement(NamedTuple):
    chains: tuple[tuple[str, chains.Chain], ...]  # by name; the first serves
    secrets: tuple[tuple[str, Material], ...] = ()


_ON_DEMAND = _Placement(((chains.chain_name(chains.ON_DEMAND_CHAIN), chains.ON_DEMAND_CHAIN),))


class TlsStages:
    def __init__(self, output: XdsOutput, own: Selection, profile: Profile) -> None:
        self._own, self._profile = own, profile
        self.on_demand = OnDemandStages(output, own, profile)
        placed = output.add(Stage(own.servers, self._place))
        # By the name of their secret, and then by the key of what uses them.
        self.materials: Index[str, Any, Material] = Index(placed, lambda _, placement: placement.secrets)
        self.materials.include(own.whole_settings, _default_secret)
        one_backend_each = output.add(Stage(own.backends, _backend_with_secrets))
        self.materials.include(one_backend_each, lambda _, backend: clusters.secrets_of(backend))
        output.publish(output.add(Stage(self.materials, _render_secret)))

        servers_by_chain = Index(placed, lambda key, p: ((ChainKey(key.port, n), c) for n, c in p.chains))
        rendered = output.add(Stage(servers_by_chain, self._render_chain))
        self._chains = Index(rendered, lambda key, chain: [(key.port, chain)])
        self._hostnames = Index(placed, lambda key, p: [(ChainKey(key.port, p.chains[0][0]), key.hostname)])
        managers = Index(rendered, lambda _, c: [(c.manager.name, c.manager)] if c.manager else [])
        output.publish(output.add(Stage(managers, lambda _, users, __: next(iter(users.values())))))
        output.publish(output.add(Stage(own.listeners, self._render_listener)))

    def _place(self, _: ServerKey, server: Server, reader: Reader) -> _Placement:
        own = self.on_demand.chains_of(server, reader)
        if own == (chains.ON_DEMAND_CHAIN,):
            return _ON_DEMAND
        return _Placement(
            tuple((chains.chain_name(each), each) for each in own), tuple(chains.secrets_of(server))
        )

    def _render_chain(
        self, key: ChainKey, servers: Mapping[ServerKey, chains.Chain], reader: Reader
    ) -> chains.RenderedChain | None:
        listener = reader.get(self._own.listeners, ListenerKey(self._own.gateway, key.port))
        if listener is None or listener.protocol is not ListenerProtocol.TLS:
            return None
        chain = next(iter(servers.values()))
        return chains.render_chain(key.name, chain, listener, self._own.settings(reader), self._profile)

    def _render_listener(self, key: ListenerKey, listener: Listener, reader: Reader) -> Resource | None:
        if listener.protocol is not ListenerProtocol.TLS or not (
            rendered := reader.get(self._chains, key.port)
        ):
            return None
        resource = listeners.tls_listener(
            listener,
            {chain.name: body for chain, body in rendered.items()},
            {chain.name: (reader.get(self._hostnames, chain) or {}).values() for chain in rendered},
            self._own.settings(reader),
            self._profile,
        )
        needs_default = (SECRET, tls.DEFAULT_SECRET) in resource.references
        return None if needs_default and not reader.get(self.materials, tls.DEFAULT_SECRET) else resource


def _default_secret(_: str, settings: GatewaySettings) -> Iterator[tuple[str, Material]]:
    """It has a fixed name, so that rotating it changes no chain."""
    if settings.default_certificate:
        yield tls.DEFAULT_SECRET, settings.default_certificate


def _backend_with_secrets(_: str, users: Mapping[object, Backend], __: Reader) -> Backend | None:
    backend = next(iter(users.values()))
    return backend if backend.tls else None


def _render_secret(name: str, users: Mapping[object, Material], _: Reader) -> Resource:
    return tls.secret_resource(name, next(iter(users.values())))
