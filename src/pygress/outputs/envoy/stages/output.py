"""The resources of one gateway, for one kind of Envoy."""

from collections.abc import Iterable, Mapping

from pygress.diagnostics import Ref
from pygress.engine.memo import Reader, Stage, Untracked, singleton
from pygress.engine.model import Model
from pygress.engine.views import Changes
from pygress.model.backends import Backend, FixedAddress
from pygress.model.gateway import INGRESS_GATEWAY, HostKey, Listener, ListenerKey, ListenerProtocol
from pygress.model.tls import Authority, Certificate
from pygress.outputs.envoy import clusters, filters, kept_counts, listeners
from pygress.outputs.envoy.endpoints import endpoints_resource
from pygress.outputs.envoy.profile import Profile
from pygress.outputs.envoy.stages.plugins import PluginChains
from pygress.outputs.envoy.stages.routes import RouteStages, Shard
from pygress.outputs.envoy.stages.selection import Selection
from pygress.outputs.envoy.stages.tls import TlsStages
from pygress.outputs.xds_output import XdsOutput
from pygress.xds import CLUSTER, ENDPOINTS, LISTENER, ROUTE_CONFIGURATION, SECRET, Key, Resource

_MOST_SUSPECTS = 20


class EnvoyOutput(XdsOutput):
    def __init__(self, model: Model, profile: Profile, gateway: str = INGRESS_GATEWAY) -> None:
        super().__init__()
        self._model, self.profile = model, profile
        self.own = own = Selection(self, model, gateway)
        self.routes = RouteStages(self, own, profile)
        self._changed_hosts = Changes(self.routes.hosts)
        self._suspects: dict[str, list[HostKey]] = {}  # the hosts of each route table's latest change
        self.publish(self.add(Stage(own.backends, self._render_endpoints, eager=True)))
        rendered_clusters = self.add(Stage(own.backends, self._render_cluster, eager=True))
        own.settings_concern_all(rendered_clusters)
        self.publish(rendered_clusters)
        self.publish(self.add(Stage(own.listeners, self._render_listener)))
        self.publish_each(
            self.add(
                Stage(singleton(), lambda *_: (*filters.script_resources(), *kept_counts.filter_resources()))
            )
        )
        self._tls = TlsStages(self, own, profile)
        self.on_demand = self._tls.on_demand
        self.plugins = PluginChains(self, model, own)

    def take(self) -> tuple[list[Resource], list[Key]]:
        touched: dict[Shard, list[HostKey]] = {}
        for host in self._changed_hosts.take():
            touched.setdefault(self.routes.shard_of(host), []).append(host)
        for shard in self.routes.shards.values if touched else ():
            if hosts := [*touched.get(shard, ()), *touched.get(Shard(shard.table, None), ())]:
                self._suspects[self.routes.name_of(shard)] = hosts[:_MOST_SUSPECTS]
        return super().take()

    def materials(self, secret: str) -> list[Certificate | Authority]:
        """What a secret of this name is made from: one thing, or nothing."""
        own = next(iter(self._tls.materials.values.get(secret, {}).values()), None)
        return list(filter(None, [own or self.on_demand.certificates.values.get(secret.lower())]))

    def has_health_check(self, cluster: str) -> bool:
        users = self.own.backends.values.get(cluster)
        return bool(users and next(iter(users.values())).health_check)

    def last_changed(self, route_table: str) -> list[HostKey]:
        return self._suspects.get(route_table, [])

    def origins(self, type_url: str, name: str) -> set[Ref]:
        """The objects most likely behind a resource's latest change."""
        users: Iterable[object] = ()
        if type_url == ROUTE_CONFIGURATION:
            users = self.last_changed(name)
        elif type_url in (CLUSTER, ENDPOINTS):
            users = self.own.backends.values.get(name, ())
        elif type_url == LISTENER:
            own = self.own.listeners.values.values()
            return {listener.origin for listener in own if listener.origin and listener.name == name}
        elif type_url == SECRET:
            return {material.secret for material in self.materials(name)}
        hosts = (self.own.hosts.values.get(user) for user in users if isinstance(user, HostKey))
        return {route.origin.ref for host in hosts if host for route in host.routes if route.origin.ref}

    def _render_cluster(self, name: str, users: Mapping[object, Backend], _: Reader) -> Resource:
        connections = self.own.settings(Untracked()).upstreams
        return clusters.cluster_resource(name, next(iter(users.values())), connections, self.profile)

    def _render_endpoints(
        self, name: str, users: Mapping[object, Backend], reader: Reader
    ) -> Resource | None:
        address = next(iter(users.values())).address
        if isinstance(address, FixedAddress):
            return None
        return endpoints_resource(name, reader.get(self._model.endpoints, address) or ())

    def _render_listener(self, _: ListenerKey, listener: Listener, reader: Reader) -> Resource | None:
        if listener.relay:
            return listeners.relay_listener(listener, listener.relay, self.profile)
        if listener.protocol is ListenerProtocol.HTTP:
            return listeners.http_listener(listener, self.own.settings(reader), self.profile)
        return None
