"""Where requests go, and how to talk to it."""

import ipaddress
import re
from enum import StrEnum

from msgspec import Struct

from pygress.model.tls import BackendTls

MOST_RESPONSE_HEADER_BYTES = 1 << 20
_IPV4 = re.compile(r"\.".join(["(?:25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])"] * 4))


class Endpoint(Struct, frozen=True, order=True, gc=False):
    address: str
    port: int
    weight: int = 1
    is_standby: bool = False  # it takes requests only while the others fail


class ServiceAddress(Struct, frozen=True, gc=False):
    """The ready pods behind one port of a Kubernetes Service."""

    namespace: str
    name: str
    port: int | str  # a name only while the Service is unknown
    udp: bool = False

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}:{self.port}{'/udp' if self.udp else ''}"


class RegistryAddress(Struct, frozen=True):
    """The healthy instances of a registry's service, all of them IP addresses."""

    host: str
    port: int

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"


class FixedAddress(Struct, frozen=True):
    """DNS names or IP addresses, which the proxy resolves itself."""

    label: str
    endpoints: tuple[Endpoint, ...]
    avoids_loopback: bool = False  # no request goes to a name's address that is the proxy's own loopback

    def __str__(self) -> str:
        return self.label


Address = ServiceAddress | RegistryAddress | FixedAddress


class Protocol(StrEnum):
    HTTP1 = "http/1.1"
    HTTP2 = "h2"
    RAW = "raw"  # TCP or UDP, not HTTP


class Balancer(StrEnum):
    ROUND_ROBIN = "round robin"
    LEAST_REQUEST = "least request"
    RANDOM = "random"
    HASH = "consistent hash"


class CheckProtocol(StrEnum):
    HTTP = "http"
    GRPC = "grpc"  # a backend that does not speak HTTP/2 is checked by TCP
    TCP = "tcp"


class HealthCheck(Struct, frozen=True):
    protocol: CheckProtocol
    target: str  # the path, or the gRPC service
    host: str  # empty is the backend's own name
    interval: float
    timeout: float
    unhealthy_after: int
    healthy_after: int


class Ejection(Struct, frozen=True):
    failures: int  # in a row: 5xx answers and failed connections
    seconds: float
    max_percent: int


class Backend(Struct, frozen=True, cache_hash=True, gc=False):
    """Two routes share connections only if their backends are equal, so no setting leaks between them."""

    address: Address
    protocol: Protocol = Protocol.HTTP1
    tls: BackendTls | None = None
    balancer: Balancer = Balancer.ROUND_ROBIN
    connect_timeout: float = 5.0
    idle_timeout: float | None = None  # None is the gateway's default
    max_requests_per_connection: int | None = None
    sends_proxy_protocol: bool = False
    health_check: HealthCheck | None = None
    ejection: Ejection | None = None


def is_ip(text: str) -> bool:
    if _IPV4.fullmatch(text):  # a tenth of the time, for the address of each pod
        return True
    try:
        ipaddress.ip_address(text)
    except ValueError:
        return False
    return "%" not in text
