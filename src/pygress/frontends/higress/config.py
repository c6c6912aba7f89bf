"""The ConfigMap `higress-config`. Each section stands alone, and overrides the controller's ConfigMap."""

from collections.abc import Callable
from contextlib import suppress

from msgspec import structs

from pygress.diagnostics import Code, Diagnostic, Effect, Field, Ref
from pygress.frontends.annotations import kinds
from pygress.frontends.annotations.configmap.defaults import Defaults
from pygress.frontends.annotations.families import timeout
from pygress.frontends.annotations.values import Written
from pygress.frontends.higress.documents import embedded_document
from pygress.frontends.resolve import services
from pygress.frontends.resolve.lookup import Lookup
from pygress.frontends.resolve.urls import address_of
from pygress.model.backends import Backend, Protocol
from pygress.model.settings import Compression, GatewaySettings, Tracing
from pygress.model.text import Sensitive
from pygress.objects.fields import Fields, Malformed

_KEY = "higress"
_FIELD = ("data", _KEY)
_LARGEST = 2**31 - 1
_ALWAYS_ON = ("addXRealIpHeader", "disableXEnvoyHeaders")
_TRACERS = ("opentelemetry", "zipkin", "skywalking")
_LEVELS = {"BEST_COMPRESSION": 9, "BEST_SPEED": 1} | {f"COMPRESSION_LEVEL_{n}": n for n in range(1, 10)}
_STRATEGIES = ("DEFAULT_STRATEGY", "FILTERED", "HUFFMAN_ONLY", "RLE", "FIXED")
_COMPRESSED_TYPES = (
    *("text/html", "text/css", "text/plain", "text/xml", "application/json", "application/javascript"),
    *("application/xhtml+xml", "image/svg+xml"),
)


def with_higress_config(
    gateway: GatewaySettings, lookup: Lookup, diagnostics: list[Diagnostic]
) -> GatewaySettings:
    if (document := embedded_document("higress-config", _KEY, lookup, diagnostics)) is None:
        return gateway
    ref, sections = document
    reader = _Sections(ref, lookup, diagnostics)
    readers: dict[str, Callable[[Fields, GatewaySettings], GatewaySettings]] = {
        "gzip": reader.gzip,
        "tracing": reader.tracing,
        "downstream": reader.downstream,
        "upstream": reader.upstream,
        "mcpServer": reader.mcp_server,
    }
    reader.expect(sections, *readers, *_ALWAYS_ON)
    for name, read in readers.items():
        if name in sections.raw or (name == "gzip" and not gateway.compression):  # Higress compresses unasked
            try:
                gateway = read(sections.child(name), gateway)
            except Malformed as error:
                reader.report(Code.BAD_VALUE, error.field, f"{error}, which voids the {name} section")
    return gateway


def with_route_timeout(defaults: Defaults, lookup: Lookup) -> Defaults:
    """`downstream.routeTimeout` is the `timeout` of the Ingresses that set none."""
    if document := embedded_document("higress-config", _KEY, lookup, []):
        ref, sections = document
        with suppress(Malformed):  # reported with the gateway's settings
            downstream = sections.child("downstream")
            _Sections(ref, lookup, []).downstream(downstream, GatewaySettings())
            if seconds := _route_timeout(downstream):
                written = Written("routeTimeout", str(seconds), ref, _FIELD, Effect.IGNORED)
                return structs.replace(
                    defaults, annotations={**defaults.annotations, timeout.TOTAL: [written]}
                )
    return defaults


class _Sections:
    """Each section's method raises `Malformed`."""

    def __init__(self, ref: Ref, lookup: Lookup, diagnostics: list[Diagnostic]) -> None:
        self._ref = ref
        self._lookup = lookup
        self._diagnostics = diagnostics

    def report(self, code: Code, field: Field, message: str) -> None:
        self._diagnostics.append(Diagnostic(code, self._ref, ("data", *field), message, Effect.IGNORED))

    def expect(self, section: Fields, *keys: str) -> None:
        for field, message in section.strangers(*keys):
            self.report(Code.UNKNOWN_SETTING, field, f"{'.'.join(map(str, section.path))}: {message}")

    def gzip(self, section: Fields, gateway: GatewaySettings) -> GatewaySettings:
        self.expect(
            section,
            *("enable", "minContentLength", "contentType", "disableOnEtagHeader", "memoryLevel"),
            *("windowBits", "chunkSize", "compressionLevel", "compressionStrategy"),
        )
        others = tuple(other for other in gateway.compression if other.algorithm != "gzip")
        if not section.flag("enable", True):
            return structs.replace(gateway, compression=others)
        gzip = Compression(
            "gzip",
            section.texts("contentType") or _COMPRESSED_TYPES,
            _number(section, "minContentLength", 1024, 0),
            _LEVELS[_one_of(section, "compressionLevel", *_LEVELS)],
            section.flag("disableOnEtagHeader", True),
            _number(section, "memoryLevel", 5, 1, 9),
            _number(section, "windowBits", 12, 9, 15),
            _number(section, "chunkSize", 4096, 4096, 65536),
            _one_of(section, "compressionStrategy", *_STRATEGIES),
        )
        return structs.replace(gateway, compression=(*others, gzip))

    def tracing(self, section: Fields, gateway: GatewaySettings) -> GatewaySettings:
        self.expect(section, "enable", "sampling", "timeout", *_TRACERS)
        if not section.flag("enable"):
            return gateway
        providers = [name for name in _TRACERS if section.child(name)]
        if len(providers) != 1:
            raise Malformed(section.path, f"needs exactly one of {', '.join(_TRACERS)}")
        percent = section.raw.get("sampling", 100)
        if isinstance(percent, bool) or not (isinstance(percent, int | float) and 0 <= percent <= 100):
            raise Malformed((*section.path, "sampling"), "must be a number from 0 to 100")
        collector = section.child(providers[0])
        self.expect(collector, "service", "port", "access_token")
        token = collector.text("access_token")
        if not (token.isascii() and token.isprintable()):
            raise Malformed((*collector.path, "access_token"), "must be printable ASCII")
        tracing = Tracing(
            providers[0],
            self._collector(collector, Protocol.HTTP1 if providers[0] == "zipkin" else Protocol.HTTP2),
            float(percent),
            _number(section, "timeout", 500, 1) / 1000,
            f"higress-gateway.{self._ref.namespace}",
            token=Sensitive(token.encode()) if token else None,
        )
        return structs.replace(gateway, tracing=tracing)

    def downstream(self, section: Fields, gateway: GatewaySettings) -> GatewaySettings:
        self.expect(
            section, "idleTimeout", "maxRequestHeadersKb", "connectionBufferLimits", "routeTimeout", "http2"
        )
        http2 = section.child("http2")
        self.expect(http2, "maxConcurrentStreams", "initialStreamWindowSize", "initialConnectionWindowSize")
        _route_timeout(section)
        clients = structs.replace(
            gateway.clients,
            idle_timeout=float(_number(section, "idleTimeout", 180, 0)),
            max_header_kibibytes=_number(section, "maxRequestHeadersKb", 60, 1, 8192),
            buffer_bytes=_number(section, "connectionBufferLimits", 32768, 1),
            http2_max_streams=_number(http2, "maxConcurrentStreams", 100, 1),
            http2_stream_window=_number(http2, "initialStreamWindowSize", 65535, 65535),
            http2_connection_window=_number(http2, "initialConnectionWindowSize", 1 << 20, 65535),
        )
        return structs.replace(gateway, clients=clients)

    def upstream(self, section: Fields, gateway: GatewaySettings) -> GatewaySettings:
        self.expect(section, "idleTimeout", "connectionBufferLimits")
        upstreams = structs.replace(
            gateway.upstreams,
            idle_timeout=float(_number(section, "idleTimeout", 10, 0)),
            buffer_bytes=_number(section, "connectionBufferLimits", 10 << 20, 1),
        )
        return structs.replace(gateway, upstreams=upstreams)

    def mcp_server(self, section: Fields, gateway: GatewaySettings) -> GatewaySettings:
        if section.flag("enable"):
            self.report(
                Code.UNSUPPORTED_SETTING, section.path, "mcpServer needs a filter that stock Envoy lacks"
            )
        return gateway

    def _collector(self, fields: Fields, protocol: Protocol) -> Backend:
        host, port = fields.text("service").lower(), fields.port("port")
        if port is None:
            raise Malformed((*fields.path, "port"), "is required")
        if registered := services.registry_backend(host, port, self._lookup):
            return structs.replace(registered, protocol=protocol)
        with suppress(ValueError):
            if not host.startswith("*"):
                return Backend(address_of(kinds.domain(host), port, self._lookup, None), protocol)
        raise Malformed((*fields.path, "service"), "must be a host name")


def _route_timeout(downstream: Fields) -> int:
    return _number(downstream, "routeTimeout", 0, 0, 10**6)


def _number(section: Fields, key: str, default: int, least: int, most: int = _LARGEST) -> int:
    value = section.raw.get(key)
    if value is None:
        return default
    if isinstance(value, bool) or not (isinstance(value, int) and least <= value <= most):
        raise Malformed((*section.path, key), f"must be a whole number from {least} to {most}")
    return value


def _one_of(section: Fields, key: str, *names: str) -> str:
    """The first is the default."""
    if (text := section.text(key) or names[0]) not in names:
        raise Malformed((*section.path, key), f"must be one of {', '.join(names)}")
    return text
