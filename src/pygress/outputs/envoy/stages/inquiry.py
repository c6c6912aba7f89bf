"""Finds the parts of the model for which Envoy rejected some resources, by halving.

An inquiry is a generator. It yields a trial, and is sent Envoy's complaint about it, or None. A part is
blamed only once Envoy has refused a trial of it and accepted the same trial without it, so a fault of the
proxy or of the gateway's own settings blames nothing.
"""

from collections.abc import Callable, Collection, Generator, Iterable, Sequence
from typing import TypeVar

from msgspec import structs

from pygress.engine.memo import Untracked
from pygress.model.gateway import HostKey, Listener, ListenerProtocol, Relay, Server
from pygress.model.routes import ANY_HOST, Host, Route
from pygress.model.tls import Authority, Certificate, ServerTls
from pygress.outputs.envoy import chains, trials
from pygress.outputs.envoy.hosts import render_host
from pygress.outputs.envoy.stages.output import EnvoyOutput
from pygress.outputs.envoy.stages.routes import Shard
from pygress.outputs.envoy.stand_ins import Part, Refusal
from pygress.xds import CLUSTER, EXTENSION_CONFIG, LISTENER, ROUTE_CONFIGURATION, SECRET, Key, Resource

T = TypeVar("T")
Steps = Generator[Resource, str | None, T]


class Inquiry:
    def __init__(self, output: EnvoyOutput) -> None:
        self.refusals: list[Refusal] = []
        self._output, self._own, self._profile = output, output.own, output.profile
        self._settings = output.own.settings(Untracked())

    def run(self, rejected: Collection[Key]) -> Steps[bool]:
        """Whether the output has changed. More may be at fault, which another inquiry then finds."""

        def names(type_url: str) -> list[str]:
            return sorted(name for kind, name in rejected if kind == type_url)

        yield from self._materials(each for name in names(SECRET) for each in self._output.materials(name))
        for name in names(CLUSTER):
            yield from self._cluster(name)
        for listener in list(self._own.listeners.values.values()):
            if listener.name in names(LISTENER):
                yield from self._listener(listener)
        yield from self._tables(set(names(ROUTE_CONFIGURATION)))
        has_refused_plugins = bool(names(EXTENSION_CONFIG)) and (yield from self._plugins())
        return (bool(self.refusals) and self._own.screen_again()) or has_refused_plugins

    def _blame(self, part: Part, trial: Resource) -> Steps[bool]:
        if (cause := (yield trial)) is not None:
            self._record(part, cause, trial)
        return cause is not None

    def _record(self, part: Part, cause: str, trial: Resource) -> None:
        self.refusals.append(refusal := Refusal(part, cause, trial))
        self._own.refusals.add(refusal)

    def _materials(self, materials: Iterable[Certificate | Authority]) -> Steps[None]:
        def examine(certificate: Certificate, cause: str, trial: Resource) -> Steps[None]:
            self._record(certificate, cause, trial)
            yield from ()

        suspects = [each for each in dict.fromkeys(materials) if self._own.refusals.cause(each) is None]
        certificates = [each for each in suspects if isinstance(each, Certificate)]
        for start in range(0, len(certificates), trials.MOST_CERTIFICATES):
            batch = certificates[start : start + trials.MOST_CERTIFICATES]
            yield from _halving(batch, trials.of_certificates, examine)
        for authority in (each for each in suspects if isinstance(each, Authority)):
            yield from self._blame(authority, trials.of_authority(authority))

    def _cluster(self, name: str) -> Steps[None]:
        backend = next(iter(self._own.backends.values.get(name, {}).values()), None)
        if backend and (yield trials.of_backend(None, self._settings, self._profile)) is None:
            yield from self._blame(backend, trials.of_backend(backend, self._settings, self._profile))

    def _listener(self, listener: Listener) -> Steps[None]:
        if listener.protocol is ListenerProtocol.TLS:
            yield from self._servers(listener.port)
        elif listener.relay and (yield trials.of_relay(Relay(listener.relay.shares))) is None:
            yield from self._blame(listener, trials.of_relay(listener.relay))

    def _servers(self, port: int) -> Steps[None]:
        def trial_of(servers: Sequence[Server]) -> Resource:
            return trials.of_servers(servers, self._settings, self._profile)

        def examine(server: Server, cause: str, trial: Resource) -> Steps[None]:
            materials = [material for _, material in chains.secrets_of(server)]
            yield from self._materials(materials)
            if self._own.refusals.cause(*materials) is None:
                self._record(server, cause, trial)

        if (yield trial_of([Server(ANY_HOST, ServerTls())])) is None:
            servers = self._own.servers.values
            suspects = [servers[key] for key in sorted(servers) if key.port == port]
            yield from _halving(suspects, trial_of, examine)

    def _tables(self, names: set[str]) -> Steps[None]:
        """First what changed last, then the hosts that every table holds, and then all the others."""
        routes = self._output.routes
        shards = [shard for shard in routes.shards.values if routes.name_of(shard) in names]
        for table in sorted({shard.table for shard in shards}):
            if (yield trials.of_hosts(table, (), self._settings)) is not None:
                continue
            own = [shard for shard in shards if shard.table == table]
            changed = {key for shard in own for key in self._output.last_changed(routes.name_of(shard))}
            for phase in ([changed], [routes.members_of(Shard(table, None))], map(routes.members_of, own)):
                blamed = len(self.refusals)
                for keys in phase:
                    yield from self._hosts(table, sorted(keys))
                if len(self.refusals) > blamed:
                    break

    def _hosts(self, table: str, keys: list[HostKey]) -> Steps[None]:
        rendered, hosts = self._output.routes.hosts.values, self._own.hosts.values

        def trial_of(group: Sequence[HostKey]) -> Resource:
            return trials.of_hosts(table, (rendered[key] for key in group), self._settings)

        def is_open(key: HostKey) -> bool:
            """A wildcard's route is found once, however many hosts hold it."""
            return key in rendered and key in hosts and self._own.refusals.cause(*hosts[key].routes) is None

        def examine(key: HostKey, _cause: str, _trial: Resource) -> Steps[None]:
            if key in hosts:
                yield from self._routes(table, hosts[key])

        yield from _halving(keys, trial_of, examine, is_open)

    def _routes(self, table: str, host: Host) -> Steps[None]:
        def trial_of(routes: Sequence[Route]) -> Resource:
            part = structs.replace(host, routes=tuple(routes))
            rendered = render_host(part, self._profile, lambda: self._settings)
            return trials.of_hosts(table, [rendered], self._settings)

        def examine(route: Route, cause: str, trial: Resource) -> Steps[None]:
            self._record(route, cause, trial)
            yield from ()

        if (yield from self._blame(structs.replace(host, routes=()), trial_of(()))):
            return
        blamed = len(self.refusals)
        yield from _halving(host.routes, trial_of, examine)
        if len(self.refusals) > blamed or not host.routes:
            return
        # Each route is fine alone. The one to blame ends the shortest run that is not.
        accepted, refused = 0, len(host.routes)
        while refused - accepted > 1:
            middle = (accepted + refused) // 2
            if (yield trial_of(host.routes[:middle])) is None:
                accepted = middle
            else:
                refused = middle
        yield from self._blame(host.routes[refused - 1], trial_of(host.routes[:refused]))

    def _plugins(self) -> Steps[bool]:
        plugins, blamed = self._output.plugins, []

        def examine(instance: str, _cause: str, _trial: Resource) -> Steps[None]:
            blamed.append(instance)
            yield from ()

        if (suspects := plugins.running()) and (yield plugins.trial_of(())) is None:
            yield from _halving(suspects, plugins.trial_of, examine)
        return plugins.refuse(blamed)


def _halving(
    suspects: Sequence[T],
    trial_of: Callable[[Sequence[T]], Resource],
    examine: Callable[[T, str, Resource], Steps[None]],
    is_open: Callable[[T], bool] = lambda _: True,
) -> Steps[None]:
    """Examines each suspect that Envoy refuses alone."""
    groups = [suspects]
    while groups:
        if not (group := list(filter(is_open, groups.pop()))):
            continue
        trial = trial_of(group)
        if (cause := (yield trial)) is None:
            continue
        if len(group) == 1:
            yield from examine(group[0], cause, trial)
        else:
            groups += [group[len(group) // 2 :], group[: len(group) // 2]]
