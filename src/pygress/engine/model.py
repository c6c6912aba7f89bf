"""The model's tables. Front ends fill them, and everything after them reads nothing else."""

from collections.abc import Iterator
from typing import Any

from pygress.diagnostics import Ref
from pygress.engine.memo import Reader, Stage
from pygress.engine.stages import StageGroup
from pygress.engine.views import Index, Merge, Subset
from pygress.model.acme import NameKey, NameRequest
from pygress.model.backends import Address, Endpoint, FixedAddress, ServiceAddress
from pygress.model.gateway import (
    Attachment,
    Gateway,
    HostKey,
    Listener,
    ListenerKey,
    ListenerProtocol,
    Server,
    ServerKey,
)
from pygress.model.infrastructure import Infrastructure
from pygress.model.plugins import Plugin
from pygress.model.routes import Host
from pygress.model.settings import GatewaySettings
from pygress.model.status import ObjectStatus
from pygress.model.tls import Certificate

BackendUser = Host | Server | Listener | GatewaySettings


class Model(StageGroup):
    """Where front ends offer the same key, the one that was included with the lesser rank keeps it."""

    def __init__(self) -> None:
        super().__init__()
        self.settings: Merge[str, GatewaySettings] = Merge()  # a gateway exists once it has these
        self.listeners: Merge[ListenerKey, Listener] = Merge()
        self.servers: Merge[ServerKey, Server] = Merge()
        self.offered_hosts: Merge[HostKey, Host] = Merge()  # before built-in plugins add their policies
        self.hosts: Merge[HostKey, Host] = Merge()
        self.ingress_hosts: Merge[str, Host] = Merge()  # by name: what others must leave to Ingresses
        self.attachments: Merge[Ref, tuple[Attachment, ...]] = Merge()  # by route
        self.statuses: Merge[Ref, ObjectStatus] = Merge()  # of the Gateway API's objects that are ours
        self.infrastructure: Merge[str, Infrastructure] = Merge()  # of the gateways to provision
        self.plugins: Merge[Ref, Plugin] = Merge()
        self.endpoints: Merge[Address, tuple[Endpoint, ...]] = Merge()  # of each of `addresses`
        self.grpc_targets: Merge[ServiceAddress, tuple[Endpoint, ...]] = Merge()  # for clients with no proxy
        self.certificate_names: Merge[NameKey, NameRequest] = Merge()  # to obtain by ACME
        self.certificate_failures: Merge[Ref, int] = Merge()  # of the orders for a Secret, in a row

        self.wanted_certificates = Index(self.certificate_names, lambda key, wish: [(key.secret, wish)])
        self.ingresses = Subset(self.attachments, lambda route: route.kind == "Ingress")
        self._listeners_of = Index(self.listeners, lambda key, listener: [(key.gateway, listener)])
        self.gateways = self.add(Stage(self.settings, self._assemble))
        self.addresses: Index[Address, Any, bool] = Index(self.hosts, _discovered_addresses)
        self.addresses.include(self.servers, _discovered_addresses)
        self.addresses.include(self.listeners, _discovered_addresses)
        self.addresses.include(self.settings, _discovered_addresses)
        # By Secret, and then by the server that presents it, or the gateway whose default it is.
        self.certificates: Index[Ref, Any, Certificate] = Index(self.servers, _own_certificate)
        self.certificates.include(self.settings, _default_certificate)

    def server_of(self, host: HostKey) -> Server | None:
        """The server of the same name, on a TLS listener that leads to the host's table."""
        gateway = self.gateways.values.get(host.gateway)
        for listener in gateway.listeners if gateway else ():
            server = self.servers.values.get(ServerKey(host.gateway, listener.port, host.name))
            if server and listener.protocol is ListenerProtocol.TLS and listener.table == host.table:
                return server
        return None

    def _assemble(self, gateway: str, settings: GatewaySettings, reader: Reader) -> Gateway:
        listeners = reader.get(self._listeners_of, gateway) or {}
        return Gateway(gateway, settings, tuple(listeners[key] for key in sorted(listeners)))


def _discovered_addresses(_key: object, user: BackendUser) -> Iterator[tuple[Address, bool]]:
    for backend in user.backends():
        if not isinstance(backend.address, FixedAddress):
            yield backend.address, True


def _own_certificate(_key: object, server: Server) -> Iterator[tuple[Ref, Certificate]]:
    if server.tls and server.tls.certificate:
        yield from ((each.secret, each) for each in (server.tls.certificate, *server.tls.other_certificates))


def _default_certificate(_key: object, settings: GatewaySettings) -> Iterator[tuple[Ref, Certificate]]:
    if certificate := settings.default_certificate:
        yield certificate.secret, certificate
