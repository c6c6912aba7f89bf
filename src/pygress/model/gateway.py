"""Gateways: the ports that one set of proxies listens on, and the keys of what is served there."""

from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from msgspec import Struct

from pygress.diagnostics import Ref
from pygress.model.backends import Backend
from pygress.model.guards import IpAccess
from pygress.model.settings import GatewaySettings
from pygress.model.tls import ServerTls

INGRESS_GATEWAY = "ingress"  # the id of any other is NAMESPACE/NAME
INGRESS_TABLE = ""


class ListenerProtocol(StrEnum):
    HTTP = "http"
    TLS = "tls"  # the server name picks a `Server`, which ends TLS or relays it
    TCP = "tcp"
    UDP = "udp"


class RelayShare(Struct, frozen=True):
    backend: Backend | None  # None refuses this share
    weight: int = 1  # above zero


class Relay(Struct, frozen=True):
    """Passes connections or datagrams on, unread. Without shares it refuses them all."""

    shares: tuple[RelayShare, ...] = ()
    access: IpAccess | None = None

    @classmethod
    def to(cls, backend: Backend, access: IpAccess | None = None) -> "Relay":
        return cls((RelayShare(backend),), access)

    @property
    def backend(self) -> Backend:
        """Of a relay that was made with `to`."""
        (only,) = self.backends()
        return only

    def backends(self) -> list[Backend]:
        return [share.backend for share in self.shares if share.backend]


class ListenerKey(NamedTuple):
    gateway: str
    port: int
    udp: bool = False


class Listener(Struct, frozen=True):
    name: str  # unique in its gateway
    port: int
    public_port: int  # what clients connect to, where a Service or a balancer leads them to `port`
    protocol: ListenerProtocol
    table: str = INGRESS_TABLE  # the hosts of HTTP and TLS
    relay: Relay | None = None  # for TCP and UDP
    expects_proxy_protocol: bool = False  # for TCP; HTTP and TLS follow the gateway's `Forwarding`
    origin: Ref | None = None

    def key(self, gateway: str) -> ListenerKey:
        return ListenerKey(gateway, self.port, self.protocol is ListenerProtocol.UDP)

    def backends(self) -> Iterator[Backend]:
        if self.relay:
            yield from self.relay.backends()


class WebListeners(NamedTuple):
    """The two listeners that serve Ingresses. They share one table."""

    http: Listener
    https: Listener

    @classmethod
    def on(
        cls, http: int, https: int, public_http: int | None = None, public_https: int | None = None
    ) -> "WebListeners":
        return cls(
            Listener("http", http, public_http or http, ListenerProtocol.HTTP),
            Listener("https", https, public_https or https, ListenerProtocol.TLS),
        )


DEFAULT_LISTENERS = WebListeners.on(8080, 8443)


class Gateway(Struct, frozen=True):
    id: str
    settings: GatewaySettings
    listeners: tuple[Listener, ...]


class ServerKey(NamedTuple):
    gateway: str
    port: int
    hostname: str


class Server(Struct, frozen=True, gc=False):
    """What a TLS listener does for one server name. A name without one falls to `*.name`, then to `*`."""

    hostname: str
    tls: ServerTls | None = None
    relay: Relay | None = None  # in place of HTTP; with `tls`, of the decrypted bytes
    is_told_apart: bool = False  # hosts may name it in `only_through`

    def backends(self) -> Iterator[Backend]:
        if self.relay:
            yield from self.relay.backends()


class HostKey(NamedTuple):
    gateway: str
    table: str
    name: str


def ingress_host(name: str) -> HostKey:
    return HostKey(INGRESS_GATEWAY, INGRESS_TABLE, name)


class Attachment(Struct, frozen=True, gc=False):
    """Whether a gateway takes an Ingress or a route. Status is written from these."""

    route: Ref
    parent: str
    accepted: bool = True
    reason: str = ""
