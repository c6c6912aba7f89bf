"""The stages from hosts to route tables."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from pygress.diagnostics import Effect
from pygress.engine.faults import fault
from pygress.engine.memo import Reader, Stage
from pygress.engine.views import Index
from pygress.model.gateway import HostKey, Listener, ListenerKey
from pygress.model.matching import EVERYTHING
from pygress.model.routes import Host, Origin, Route, Shut
from pygress.model.settings import GatewaySettings
from pygress.model.text import Sensitive
from pygress.outputs.envoy import scopes, tables
from pygress.outputs.envoy.policies import login
from pygress.outputs.envoy.profile import Profile
from pygress.outputs.envoy.stages.selection import Selection
from pygress.outputs.xds_output import XdsOutput
from pygress.xds import Resource


class Shard(NamedTuple):
    """The hosts of one of Envoy's route tables."""

    table: str
    scope: int | None  # None holds the hosts that every shard needs: wildcards, and the default one


class RouteStages:
    def __init__(self, output: XdsOutput, own: Selection, profile: Profile) -> None:
        self._own, self._profile = own, profile
        self.hosts = output.add(Stage(own.hosts, self._render_host, self._host_failed))
        output.report(self.hosts)
        self._members = Index(self.hosts, lambda key, host: [(self.shard_of(key), host)])
        self.shards = Index(own.listeners, self._shards_of)
        output.publish(output.add(Stage(self.shards, self._render_shard)))
        secrets = Index(own.hosts, lambda _, host: login.secrets_of(host.routes).items())
        output.publish(output.add(Stage(secrets, _render_secret)))
        if profile.scoped:
            in_use = Index(own.listeners, lambda _, each: [] if each.relay else [(each.table, True)])
            output.publish_each(output.add(Stage(in_use, _render_scopes)))

    def shard_of(self, host: HostKey) -> Shard:
        if host.name.startswith("*") or not self._profile.scoped:
            return Shard(host.table, None)
        return Shard(host.table, scopes.scope_of(host.name))

    def members_of(self, shard: Shard) -> list[HostKey]:
        return list(self._members.values.get(shard, ()))

    def name_of(self, shard: Shard) -> str:
        return scopes.table_name(shard.table, shard.scope)

    def _shards_of(self, _: ListenerKey, listener: Listener) -> Iterator[tuple[Shard, bool]]:
        if not listener.relay:
            for scope in range(scopes.COUNT) if self._profile.scoped else (None,):
                yield Shard(listener.table, scope), True

    def _render_host(self, _: HostKey, host: Host, reader: Reader) -> tables.RenderedHost:
        return tables.render_host(host, self._profile, lambda: self._own.settings(reader))

    def _host_failed(self, _: HostKey, host: Host, error: Exception, __: Reader) -> tables.RenderedHost:
        refs = sorted({route.origin.ref for route in host.routes if route.origin.ref})
        faults = tuple(fault(ref, f"rendering {host.name}", error, Effect.HOST_DENIED) for ref in refs)
        shut = Host(host.name, (Route(Origin(None), (EVERYTHING,), Shut("internal error")),))
        return tables.render_host(shut, self._profile, GatewaySettings)._replace(diagnostics=faults)

    def _render_shard(self, shard: Shard, _: object, reader: Reader) -> Resource:
        members = {
            **(reader.get(self._members, shard) or {}),
            **(reader.get(self._members, Shard(shard.table, None)) or {}),
        }
        hosts = (members[key] for key in sorted(members))
        forwarding = self._own.settings(reader).forwarding
        return tables.route_table(shard.table, self.name_of(shard), hosts, forwarding)


def _render_secret(name: str, users: Mapping[HostKey, Sensitive], _: Reader) -> Resource:
    return login.secret_resource(name, next(iter(users.values())))


def _render_scopes(table: str, _: object, __: Reader) -> tuple[Resource, ...]:
    return (*scopes.scope_resources(table), tables.cleaner_table())
