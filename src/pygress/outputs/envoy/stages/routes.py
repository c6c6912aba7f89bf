"""The stages from hosts to route tables."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from pygress.diagnostics import Effect
from pygress.engine.faults import fault
from pygress.engine.memo import Reader, Stage, Stepwise
from pygress.engine.views import Index
from pygress.model.gateway import HostKey, Listener, ListenerKey
from pygress.model.matching import EVERYTHING
from pygress.model.routes import Host, Origin, Route, Shut
from pygress.model.settings import GatewaySettings
from pygress.model.text import Sensitive
from pygress.outputs.envoy import layout, scopes, tables
from pygress.outputs.envoy.hosts import ROUTES_PER_STEP, RenderedHost, render_host, render_in_steps
from pygress.outputs.envoy.policies import login
from pygress.outputs.envoy.profile import Profile
from pygress.outputs.envoy.shortcuts import Aim
from pygress.outputs.envoy.stages.selection import Selection
from pygress.outputs.xds_output import XdsOutput
from pygress.xds import Resource

_SCOPES = (*range(scopes.COUNT), scopes.WHOLE, scopes.WILDCARDS)


class Shard(NamedTuple):
    """The hosts of one of Envoy's route tables."""

    table: str
    scope: int | None  # None holds the hosts that every shard needs: wildcards, and the default one


class RouteStages:
    def __init__(self, output: XdsOutput, own: Selection, profile: Profile) -> None:
        self._own, self._profile = own, profile
        self.hosts = output.add(Stage(own.hosts, self._render_host, self._host_failed, eager=True))
        output.report(self.hosts)
        # Hosts as tables with room spell them. A wildcard stands in many, and most outlast a table's change.
        self._roomy: dict[HostKey, dict[Aim, tuple[object, RenderedHost]]] = {}
        own.hosts.watch(lambda key, _old, _new: self._forget(key))
        self._members = Index(self.hosts, lambda key, host: [(self.shard_of(key), host)])
        self.shards = Index(own.listeners, self._shards_of)
        with_login = output.add(Stage(Index(self.hosts, _with_login), self._secrets_of))
        secrets = Index(with_login, lambda _, by_name: by_name.items())
        output.publish(output.add(Stage(secrets, _render_secret)))
        if profile.scoped:
            in_use = Index(own.listeners, lambda _, each: [] if each.relay else [(each.table, True)])
            self._by_table = Index(self.hosts, lambda key, host: [(key.table, host)])
            self._guarded = Index(self.hosts, _guarded_name)
            self._layouts = output.add(Stage(in_use, self._choose_layout))
            output.publish(output.add(Stage(self._layouts, _render_switch)))
            output.publish_each(output.add(Stage(in_use, _render_scopes)))
        output.publish(output.add(Stage(self.shards, self._render_shard)))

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
            for scope in _SCOPES if self._profile.scoped else (None,):
                yield Shard(listener.table, scope), True

    def _render_host(self, _: HostKey, host: Host, reader: Reader) -> Stepwise[RenderedHost]:
        return render_in_steps(host, self._profile, lambda: self._own.settings(reader))

    def _secrets_of(self, key: HostKey, _: object, reader: Reader) -> dict[str, Sensitive]:
        host = reader.get(self._own.hosts, key)
        return login.secrets_of(host.routes) if host else {}

    def _host_failed(self, _: HostKey, host: Host, error: Exception, __: Reader) -> RenderedHost:
        refs = sorted({route.origin.ref for route in host.routes if route.origin.ref})
        faults = tuple(fault(ref, f"rendering {host.name}", error, Effect.HOST_DENIED) for ref in refs)
        shut = render_host(_shut(host.name), self._profile, GatewaySettings)
        return shut._replace(diagnostics=faults, has_failed=True)

    def _choose_layout(self, table: str, _: object, reader: Reader) -> layout.Layout:
        hosts, wildcards = reader.get(self._by_table, table), reader.get(self._members, Shard(table, None))
        return layout.choose((hosts or {}).values(), (wildcards or {}).values())

    def _render_shard(self, shard: Shard, _: object, reader: Reader) -> Stepwise[Resource]:
        forwarding = self._own.settings(reader).forwarding
        members = yield from self._hosts_in(shard, reader)
        return tables.route_table(shard.table, self.name_of(shard), members, forwarding)

    def _hosts_in(self, shard: Shard, reader: Reader) -> Stepwise[list[RenderedHost]]:
        if shard.scope is None:
            members = reader.get(self._members, shard) or {}
            is_small = layout.is_small(members.values())
            return (
                (yield from self._aimed(members, Aim.QUICK_REQUESTS, reader))
                if is_small
                else _in_order(members)
            )
        chosen, wildcards = reader.get(self._layouts, shard.table), Shard(shard.table, None)
        assert chosen is not None
        if shard.scope == scopes.WHOLE:
            if not chosen.is_small:
                return [layout.detour_to_shards()]
            return (
                yield from self._aimed(reader.get(self._by_table, shard.table) or {}, Aim.UNSCREENED, reader)
            )
        if shard.scope == scopes.WILDCARDS:
            guarded = reader.get(self._guarded, shard.table) if chosen.keeps_wildcards_apart else None
            refusal = [layout.refusing(sorted(key.name for key in guarded))] if guarded else []
            return _in_order(reader.get(self._members, wildcards)) + refusal
        copied = None if chosen.keeps_wildcards_apart else reader.get(self._members, wildcards)
        members = {**(copied or {}), **(reader.get(self._members, shard) or {})}
        is_quick = not chosen.is_small and layout.is_roomy(members.values())
        own = (
            (yield from self._aimed(members, Aim.QUICK_REQUESTS, reader)) if is_quick else _in_order(members)
        )
        return [layout.detour_to_wildcards(), *own] if chosen.keeps_wildcards_apart else own

    def _aimed(
        self, members: Mapping[HostKey, RenderedHost], aim: Aim, reader: Reader
    ) -> Stepwise[list[RenderedHost]]:
        settings, aimed, routes = self._own.settings(reader), [], 0
        for key in sorted(members):
            host = reader.get(self._own.hosts, key)
            if host is None or members[key].has_failed:
                host = _shut(key.name)
            aimed.append(self._rendered_again(key, host, settings, aim))
            if (routes := routes + len(host.routes)) >= ROUTES_PER_STEP:
                routes = 0
                yield
        return aimed

    def _rendered_again(self, key: HostKey, host: Host, settings: GatewaySettings, aim: Aim) -> RenderedHost:
        by_aim = self._roomy.setdefault(key, {})
        if aim not in by_aim or by_aim[aim][0] != (host, settings):
            by_aim[aim] = (host, settings), render_host(host, self._profile, lambda: settings, aim)
        return by_aim[aim][1]

    def _forget(self, key: HostKey) -> None:
        self._roomy.pop(key, None)


def _shut(name: str) -> Host:
    return Host(name, (Route(Origin(None), (EVERYTHING,), Shut("internal error")),))


def _in_order(hosts: Mapping[HostKey, RenderedHost] | None) -> list[RenderedHost]:
    return [hosts[key] for key in sorted(hosts)] if hosts else []


def _with_login(key: HostKey, host: RenderedHost) -> list[tuple[HostKey, bool]]:
    return [(key, True)] if host.has_login else []


def _guarded_name(key: HostKey, host: RenderedHost) -> list[tuple[str, bool]]:
    return [(key.table, True)] if host.is_guarded and not key.name.startswith("*") else []


def _render_switch(table: str, chosen: layout.Layout, _: Reader) -> Resource:
    return layout.switch_resource(table, chosen)


def _render_secret(name: str, users: Mapping[HostKey, Sensitive], _: Reader) -> Resource:
    return login.secret_resource(name, next(iter(users.values())))


def _render_scopes(table: str, _: object, __: Reader) -> tuple[Resource, ...]:
    return (*scopes.scope_resources(table), tables.cleaner_table())
