"""The stages from hosts and backends to secrets, filter chains and the HTTPS listener."""

from collections.abc import Callable, Iterator, Mapping

from pygress.engine.memo import Index, Reader, Stage, Table, singleton
from pygress.frontends.ingress.stages import Engine
from pygress.model.gateway import Gateway
from pygress.model.routes import Host
from pygress.model.tls import Authority, Certificate
from pygress.outputs.envoy import chains, clusters, listeners, tls
from pygress.outputs.envoy.profile import Profile
from pygress.xds import Resource


class TlsStages:
    """`managers` and `listener` follow from `chains`, so refresh them after it."""

    def __init__(self, engine: Engine, profile: Profile, gateway: Callable[[Reader], Gateway]) -> None:
        self._engine, self._profile, self._gateway = engine, profile, gateway
        self._chain_hosts = Index(engine.hosts, self._chain_entry)
        self.chains = Stage(self._chain_hosts, self._render_chain)
        self._shared = Index(self.chains, lambda _, c: [(c.manager.name, c.manager)] if c.manager else [])
        self.managers = Stage(self._shared, lambda _, users, __: next(iter(users.values())))
        self.listener = Stage(singleton(), self._render_https)
        self.chains.watch(lambda *_: self.listener.invalidate(None))
        self._chain_hosts.watch(lambda *_: self.listener.invalidate(None))

        self._host_secrets = Index(engine.hosts, lambda _, host: chains.secrets_of(host, profile))
        self._backend_secrets = Index(engine.backends, lambda backend, _: clusters.secrets_of(backend))
        self._secret_names: Table[str, bool] = Table()
        for index in (self._host_secrets, self._backend_secrets):
            index.watch(self._note_secret)
        self.secrets = Stage(self._secret_names, self._render_secret)

    def close(self) -> None:
        for index in (self._chain_hosts, self._host_secrets, self._backend_secrets):
            index.close()

    def _chain_entry(self, _: str, host: Host) -> Iterator[tuple[str, chains.Chain]]:
        if chain := chains.chain_of(host, self._profile):
            yield chains.chain_name(chain), chain

    def _render_chain(
        self, name: str, hosts: Mapping[str, chains.Chain], reader: Reader
    ) -> chains.RenderedChain:
        return chains.render_chain(name, next(iter(hosts.values())), self._gateway(reader), self._profile)

    def _render_https(self, _: None, __: bool, reader: Reader) -> Resource | None:
        if not (reader.get(self._engine.gateways, None) or Gateway()).default_certificate:
            return None
        return listeners.https_listener(
            self.chains.values, self._chain_hosts.values, self._gateway(reader), self._profile
        )

    def materials(self, name: str) -> Iterator[Certificate | Authority]:
        for index in (self._host_secrets, self._backend_secrets):
            yield from index.values.get(name, {}).values()

    def _note_secret(self, name: str, _old: object, _new: object) -> None:
        self._secret_names.put(name, next(self.materials(name), None) is not None or None)

    def _render_secret(self, name: str, _: bool, reader: Reader) -> Resource:
        reader.get(self._host_secrets, name)
        reader.get(self._backend_secrets, name)
        return tls.secret_resource(name, next(self.materials(name)))
