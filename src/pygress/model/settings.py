"""Settings of a gateway as a whole. Most are part of a listener, so changing them drains connections."""

from collections.abc import Iterator

from msgspec import Struct

from pygress.model.access_log import LogFormat
from pygress.model.backends import Backend
from pygress.model.text import Sensitive
from pygress.model.tls import Certificate, TlsParameters


class Forwarding(Struct, frozen=True):
    """What to believe from a proxy in front of the gateway."""

    trusted_ranges: tuple[str, ...] = ()  # peers whose word on the client address counts
    address_header: str = "x-forwarded-for"
    trusts_scheme_and_host: bool = False
    keeps_chain: bool = False  # append to X-Forwarded-For in place of replacing it
    proxy_protocol: bool = False


class ClientConnections(Struct, frozen=True):
    idle_timeout: float = 75.0
    header_timeout: float = 60.0
    max_requests: int | None = None
    max_header_kibibytes: int = 60
    buffer_bytes: int | None = None
    allows_underscores: bool = False
    http2: bool = True
    http2_max_streams: int = 128
    http2_stream_window: int = 65536
    http2_connection_window: int = 1048576


class BackendConnections(Struct, frozen=True):
    idle_timeout: float = 60.0
    buffer_bytes: int | None = None
    fails_over: bool = False  # Services may have standby endpoints, so failing ones are left out for a while


class Compression(Struct, frozen=True):
    algorithm: str  # gzip or brotli
    content_types: tuple[str, ...]
    min_bytes: int
    level: int
    skips_etag: bool = False
    memory_level: int = 5
    window_bits: int = 12
    chunk_bytes: int = 4096
    strategy: str = "DEFAULT_STRATEGY"


class Tracing(Struct, frozen=True):
    provider: str  # opentelemetry, zipkin or skywalking
    collector: Backend
    percent: float = 100.0
    timeout: float = 0.5
    service_name: str = "pygress"
    by_default: bool = True  # for routes whose `Telemetry` does not say
    token: Sensitive | None = None  # for SkyWalking


class GatewaySettings(Struct, frozen=True):
    default_certificate: Certificate | None = None
    tls: TlsParameters = TlsParameters()
    forwarding: Forwarding = Forwarding()
    clients: ClientConnections = ClientConnections()
    upstreams: BackendConnections = BackendConnections()
    compression: tuple[Compression, ...] = ()
    tracing: Tracing | None = None
    generates_request_id: bool = True
    access_log: bool = True
    log_format: LogFormat | None = None  # None is JSON with fixed fields
    nginx_metrics: bool = False
    runs_plugins: bool = False
    plugins_only_for: tuple[str, ...] | None = None  # routes; only the rules that name one of them apply

    def backends(self) -> Iterator[Backend]:
        if self.tracing:
            yield self.tracing.collector
