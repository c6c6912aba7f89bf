"""The directives that mean what an annotation means."""

import math
import re
from collections.abc import Callable

from pygress.frontends.annotations import kinds

_SPAN = re.compile(r"([0-9]{1,9})(ms|[smhdwMy]?)")
_SECONDS = {"ms": 0.001, "": 1, "s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_SECONDS |= {"M": 2592000, "y": 31536000}

Convert = Callable[[str], dict[str, str]]  # from the arguments to annotations


def seconds_in(span: str) -> int:
    """Rounded up. Raises ValueError."""
    if not span or _SPAN.sub("", span).strip():
        raise ValueError("is not a duration")
    return math.ceil(sum(int(count) * _SECONDS[unit] for count, unit in _SPAN.findall(span)))


def _same(annotation: str) -> Convert:
    return lambda text: {annotation: text}


def _timed(annotation: str) -> Convert:
    return lambda text: {annotation: str(seconds_in(text))}


def _versions(text: str) -> dict[str, str]:
    versions = kinds.TLS_VERSIONS.parse(re.sub(r"SSLv[23]", "", text))
    return {"tls-min-protocol-version": min(versions).value, "tls-max-protocol-version": max(versions).value}


EQUIVALENTS: dict[str, Convert] = {
    "client_max_body_size": _same("proxy-body-size"),
    "proxy_request_buffering": _same("proxy-request-buffering"),
    "proxy_buffer_size": _same("proxy-buffer-size"),
    "proxy_http_version": _same("proxy-http-version"),
    "limit_rate": lambda text: {"limit-rate": str(math.ceil(kinds.SIZE.parse(text) / 1024))},
    "satisfy": _same("satisfy"),
    "ssl_ciphers": _same("ssl-ciphers"),
    "ssl_prefer_server_ciphers": lambda text: {"ssl-prefer-server-ciphers": str(kinds.SWITCH.parse(text))},
    "ssl_protocols": _versions,
    **{
        f"{module}_{name}": convert(f"proxy-{name.replace('_', '-')}")
        for module in ("proxy", "grpc")
        for name, convert in {
            "connect_timeout": _timed,
            "read_timeout": _timed,
            "send_timeout": _timed,
            **dict.fromkeys(("ssl_name", "ssl_server_name", "ssl_ciphers", "ssl_protocols"), _same),
            "next_upstream": _same,
            "next_upstream_tries": _same,
            "next_upstream_timeout": _timed,
        }.items()
    },
}
