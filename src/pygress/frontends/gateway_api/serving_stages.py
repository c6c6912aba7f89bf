"""The stages from slots and routes to the model's listeners, servers and hosts.

On the listeners for Ingresses, a name that an Ingress has is left to it.
"""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from msgspec import structs

from pygress.diagnostics import Ref
from pygress.engine.memo import Reader, Stage, Table
from pygress.engine.model import Model
from pygress.engine.stages import StageGroup
from pygress.engine.views import Index, Subset, as_is
from pygress.frontends.gateway_api import hosts
from pygress.frontends.gateway_api.listener_stages import ListenerStages
from pygress.frontends.gateway_api.listeners import SlotKey
from pygress.frontends.gateway_api.ports import is_shared
from pygress.frontends.gateway_api.routes import BoundRoute
from pygress.frontends.gateway_api.slots import HeldSlot, OpenPort
from pygress.frontends.policies.defaults import DefaultsStage
from pygress.frontends.policies.guarding import blocked_clients
from pygress.frontends.resolve.stages import Resolver
from pygress.model.gateway import (
    INGRESS_GATEWAY,
    INGRESS_TABLE,
    HostKey,
    Listener,
    ListenerKey,
    ListenerProtocol,
    Relay,
    Server,
    ServerKey,
)
from pygress.model.hostnames import includes, names_covering
from pygress.model.routes import ANY_HOST, Host, Route
from pygress.model.tls import ServerTls

_BEFORE_INGRESSES, _AFTER_INGRESSES = -1, 1
_WEB = (ListenerProtocol.HTTP, ListenerProtocol.TLS)


def holder_of(name: str, model: Model, reader: Reader) -> str:
    """The default host exists without any Ingress, and is then free to take."""
    if (host := reader.get(model.ingress_hosts, name)) is None:
        return ""
    refs = (route.origin.ref for route in host.routes)
    ingress = next((ref for ref in refs if ref and ref.kind == "Ingress"), None)
    return str(ingress) if ingress else "" if name == ANY_HOST else "an Ingress"


class ServingStages(StageGroup):
    def __init__(
        self,
        resolver: Resolver,
        defaults: DefaultsStage,
        model: Model,
        listeners: ListenerStages,
        routes: Table[Ref, BoundRoute],
    ) -> None:
        super().__init__()
        self._resolver, self._defaults, self._model, self._slots = resolver, defaults, model, listeners.slots
        self._shared = [listener.key(INGRESS_GATEWAY) for listener in resolver.listeners]
        self._entrances = self.add(Stage(listeners.slots, lambda _, slot, __: hosts.entrance_of(slot)))
        self._offers = Index(routes, lambda _, route: ((each.key, each.offer) for each in route.placements))
        model.listeners.include(self.add(Stage(listeners.ports, self._listener)), as_is, _AFTER_INGRESSES)

        # By the name, and then by the slots and routes that give rise to it.
        self._host_names: Index[HostKey, Any, ListenerKey] = Index(listeners.slots, _host_of_slot)
        self._host_names.include(routes, _hosts_of_route)
        self._hosts: Stage[HostKey, Host] = self.add(Stage(self._host_names, self._host))
        model.offered_hosts.include(self._hosts, as_is, _BEFORE_INGRESSES)

        server_names: Index[ServerKey, Any, bool] = Index(listeners.slots, _server_of_slot)
        server_names.include(routes, _servers_of_route)
        servers = self.add(Stage(server_names, self._server))
        model.servers.include(servers, as_is, _BEFORE_INGRESSES)
        self._ingress_names = Index(model.ingress_hosts, lambda _, __: [(None, True)])
        wide = Subset(
            servers, lambda key: key.hostname.startswith("*") and ListenerKey(*key[:2]) in self._shared
        )
        model.servers.include(self.add(Stage(wide, self._spared)), _default_servers, _AFTER_INGRESSES)

    def _listener(self, key: ListenerKey, port: OpenPort, reader: Reader) -> Listener | None:
        if is_shared(port.listener):
            return None
        if port.listener.protocol in _WEB:
            return port.listener
        relay = hosts.relay_for(ANY_HOST, SlotKey(key, ANY_HOST), partial(reader.get, self._offers))
        return structs.replace(port.listener, relay=relay, origin=port.origin)

    def _host(self, key: HostKey, sources: Mapping[object, ListenerKey], reader: Reader) -> Host | None:
        if key.table == INGRESS_TABLE:
            return self._shared_host(key, reader)
        listener = self._selected(next(iter(sources.values())), key.name, reader)
        if listener is None:
            return None
        routes = hosts.routes_for(key.name, listener, partial(reader.get, self._offers))
        server = "" if listener.entrance.protocol == "HTTP" else listener.key.hostname
        return Host(key.name, self._behind_blocks(routes, reader), self._hsts(reader), only_through=server)

    def _shared_host(self, key: HostKey, reader: Reader) -> Host | None:
        if holder_of(key.name, self._model, reader):
            return None
        offers_at = partial(reader.get, self._offers)
        plain, secure = (
            hosts.routes_for(key.name, self._selected(port, key.name, reader), offers_at)
            for port in self._shared
        )
        if not (plain or secure):
            return Host(key.name, ()) if self._would_fall_to_routes(key, reader) else None
        routes = self._behind_blocks(hosts.on_shared_table(plain, secure), reader)
        if key.name == ANY_HOST and (built_in := reader.get(self._model.ingress_hosts, ANY_HOST)):
            routes = hosts.within_built_in(routes, built_in.routes)
        return Host(key.name, routes, self._hsts(reader))

    def _would_fall_to_routes(self, key: HostKey, reader: Reader) -> bool:
        """A listener without routes keeps its names from wider listeners, but takes none from Ingresses."""
        for name in list(names_covering(key.name))[1:]:
            if holder_of(name, self._model, reader):
                return False
            if reader.get(self._hosts, key._replace(name=name)):
                return True
        return False

    def _behind_blocks(self, routes: list[Route], reader: Reader) -> tuple[Route, ...]:
        defaults = self._defaults.current(reader).defaults
        return (*blocked_clients(defaults, self._resolver.options.config_map), *routes) if routes else ()

    def _hsts(self, reader: Reader) -> str:
        defaults = self._defaults.current(reader).defaults
        return defaults.hsts if defaults.hsts_enabled else ""

    def _selected(self, port: ListenerKey, name: str, reader: Reader) -> hosts.Selected | None:
        return hosts.selected(port, name, partial(reader.get, self._entrances))

    def _server(self, key: ServerKey, _: object, reader: Reader) -> Server | None:
        port, name = ListenerKey(key.gateway, key.port), key.hostname
        is_on_shared = port in self._shared
        listener = self._selected(port, name, reader)
        slot = reader.get(self._slots, listener.key) if listener else None
        if listener is None or slot is None or (is_on_shared and holder_of(name, self._model, reader)):
            return None
        if slot.protocol == "HTTPS" and listener.key.hostname != name:
            return None
        if slot.closed:
            # The default host's health check and certificate are not a broken listener's to take away.
            return None if is_on_shared and name == ANY_HOST else Server(name, relay=Relay())
        if slot.protocol == "HTTPS":
            return Server(name, slot.tls, is_told_apart=not is_on_shared)
        relay = hosts.relay_for(name, listener.key, partial(reader.get, self._offers))
        if relay.shares:
            return Server(name, slot.tls, relay)
        return None if is_on_shared and name == ANY_HOST else Server(name, relay=relay)

    def _spared(self, key: ServerKey, _: Server, reader: Reader) -> tuple[str, ...]:
        """The hosts of Ingresses that would fall to this wildcard, if they have no server of their own."""
        held = reader.get(self._ingress_names, None) or {}

        def falls(name: str) -> bool:
            wider = list(names_covering(name))[1:]
            return next(each for each in wider if each == key.hostname or each in held) == key.hostname

        return tuple(
            sorted(
                name for name in held if name != key.hostname and includes(key.hostname, name) and falls(name)
            )
        )


def _default_servers(key: ServerKey, names: tuple[str, ...]) -> Iterator[tuple[ServerKey, Server]]:
    return ((key._replace(hostname=name), Server(name, ServerTls())) for name in names)


def _host_of_slot(key: SlotKey, slot: HeldSlot) -> Iterator[tuple[HostKey, ListenerKey]]:
    if slot.port.protocol in _WEB:
        yield HostKey(key.port.gateway, slot.port.table, key.hostname), key.port


def _hosts_of_route(_: Ref, route: BoundRoute) -> Iterator[tuple[HostKey, ListenerKey]]:
    for key, port, name, offer in route.placements:
        if offer.relay is None:
            yield HostKey(key.slot.port.gateway, port.table, name), key.slot.port


def _server_of_slot(key: SlotKey, slot: HeldSlot) -> Iterator[tuple[ServerKey, bool]]:
    if slot.port.protocol is ListenerProtocol.TLS:
        yield ServerKey(key.port.gateway, key.port.port, key.hostname), True


def _servers_of_route(_: Ref, route: BoundRoute) -> Iterator[tuple[ServerKey, bool]]:
    for key, port, name, offer in route.placements:
        if offer.relay is not None and port.protocol is ListenerProtocol.TLS:
            yield ServerKey(key.slot.port.gateway, port.port, name), True
