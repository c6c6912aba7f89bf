"""The model in the shape that Istio's objects have: one gateway, and each host together with its server."""

from collections.abc import Iterator

from msgspec import Struct

from pygress.model.backends import Backend
from pygress.model.gateway import Relay, Server, WebListeners
from pygress.model.routes import Host, Route
from pygress.model.settings import GatewaySettings
from pygress.model.tls import ServerTls


class IstioGateway(Struct, frozen=True):
    """It serves the table of Ingresses, on listeners of its own."""

    settings: GatewaySettings
    listeners: WebListeners


class ServedHost(Struct, frozen=True):
    name: str
    routes: tuple[Route, ...]
    hsts: str = ""
    tls: ServerTls | None = None
    relay: Relay | None = None

    @classmethod
    def of(cls, host: Host, server: Server | None) -> "ServedHost":
        own_tls = server.tls if server and server.tls != ServerTls() else None
        return cls(host.name, host.routes, host.hsts, own_tls, server.relay if server else None)

    def backends(self) -> Iterator[Backend]:
        for route in self.routes:
            yield from route.backends()
        if self.relay:
            yield self.relay.backend
