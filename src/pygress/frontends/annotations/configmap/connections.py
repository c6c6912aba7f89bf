"""Connections to clients and backends, and their TLS."""

import re

from msgspec import structs

from pygress.frontends.annotations import kinds
from pygress.frontends.annotations.declaration import Kind, Option
from pygress.frontends.annotations.values import Values
from pygress.model.settings import BackendConnections, ClientConnections
from pygress.model.tls import TlsParameters

_MOST_HEADER_KIBIBYTES = 8192  # Envoy's own limit


def _header_kibibytes(text: str) -> int:
    if not (matched := re.fullmatch(r"([0-9]{1,4})\s+(\S+)", text)):
        raise ValueError("is not a count and a size, such as '4 8k'")
    kibibytes = int(matched[1]) * kinds.SIZE.parse(matched[2]) >> 10
    if not kibibytes:
        raise ValueError("leaves less than 1k for headers")
    return min(kibibytes, _MOST_HEADER_KIBIBYTES)


_DURATION = Kind("seconds", lambda text: kinds.SECONDS.parse(text.removesuffix("s")))

KEEP_ALIVE = Option("keep-alive", _DURATION, "How long a client may idle; 75 by default. 0 turns reuse off.")
KEEP_ALIVE_REQUESTS = Option(
    "keep-alive-requests", kinds.integer(1), "Requests on one client connection; no limit by default."
)
HEADER_TIMEOUT = Option("client-header-timeout", _DURATION, "For a request's headers; 60 by default.")
HEADER_BUFFERS = Option(
    "large-client-header-buffers",
    Kind("count and size", _header_kibibytes),
    "Their product is the room for all headers; 60k by default. More gets 431.",
)
UNDERSCORES = Option("enable-underscores-in-headers", kinds.BOOLEAN, "Keep request headers with `_` in them.")
HTTP2 = Option("use-http2", kinds.BOOLEAN, "`false` stops offering HTTP/2 over TLS.")
HTTP2_STREAMS = Option("http2-max-concurrent-streams", kinds.integer(1), "Per connection; 128 by default.")
UPSTREAM_IDLE = Option("upstream-keepalive-timeout", _DURATION, "How long a backend may idle; 60 by default.")
TLS_VERSIONS = Option(
    "ssl-protocols", kinds.TLS_VERSIONS, "All from the lowest to the highest; 1.2 and 1.3 by default."
)
CIPHERS = Option(
    "ssl-ciphers",
    kinds.CIPHERS,
    "The cipher suites for TLS 1.2 and below.",
    note="suites that BoringSSL lacks, and OpenSSL's keywords, are left out",
    differs_if=kinds.has_unknown_cipher,
)
KEYS = (
    *(KEEP_ALIVE, KEEP_ALIVE_REQUESTS, HEADER_TIMEOUT, HEADER_BUFFERS, UNDERSCORES),
    *(HTTP2, HTTP2_STREAMS, UPSTREAM_IDLE, TLS_VERSIONS, CIPHERS),
)


def clients(values: Values) -> ClientConnections:
    usual = ClientConnections()
    keep_alive = values.get(KEEP_ALIVE)
    return structs.replace(
        usual,
        idle_timeout=float(keep_alive or usual.idle_timeout),
        header_timeout=float(values.get(HEADER_TIMEOUT) or usual.header_timeout),
        max_requests=1 if keep_alive == 0 else values.get(KEEP_ALIVE_REQUESTS),
        max_header_kibibytes=values.get(HEADER_BUFFERS, usual.max_header_kibibytes),
        allows_underscores=values.get(UNDERSCORES, usual.allows_underscores),
        http2=values.get(HTTP2, usual.http2),
        http2_max_streams=values.get(HTTP2_STREAMS, usual.http2_max_streams),
    )


def backends(values: Values) -> BackendConnections:
    idle = values.get(UPSTREAM_IDLE)
    return BackendConnections(float(idle)) if idle else BackendConnections()


def tls(values: Values) -> TlsParameters:
    versions = values.get(TLS_VERSIONS, ())
    return TlsParameters(min(versions, default=None), max(versions, default=None), values.get(CIPHERS, ()))
