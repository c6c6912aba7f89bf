"""Every key of the controller's ConfigMap that pygress knows."""

from typing import Any

from pygress.frontends.annotations.configmap import (
    compression,
    connections,
    inert,
    log_format,
    proxies,
    route_keys,
    telemetry,
)
from pygress.frontends.annotations.declaration import Option

GROUPS: dict[str, tuple[Option[Any], ...]] = {
    "Access": route_keys.ACCESS,
    "Proxies in front": proxies.KEYS,
    "HTTPS": route_keys.HTTPS,
    "Headers": route_keys.HEADERS,
    "Connections and TLS": connections.KEYS,
    "Compression": compression.KEYS,
    "Logs and traces": (*telemetry.KEYS, *log_format.KEYS),
    "Snippets": route_keys.SNIPPETS,
}
OWN: dict[str, Option[Any]] = {
    option.name: option for group in (*GROUPS.values(), inert.KEYS) for option in group
}

# Each is the default of the annotation with the same name.
ANNOTATION_DEFAULTS = (
    *("allowlist-source-range", "whitelist-source-range", "denylist-source-range"),
    *("ssl-redirect", "force-ssl-redirect", "preserve-trailing-slash", "use-port-in-redirects"),
    *("relative-redirects", "custom-http-errors", "disable-proxy-intercept-errors"),
    *("proxy-connect-timeout", "proxy-read-timeout", "proxy-send-timeout", "proxy-http-version"),
    *("proxy-next-upstream", "proxy-next-upstream-tries", "proxy-next-upstream-timeout"),
    *("proxy-cookie-domain", "proxy-cookie-path", "proxy-redirect-from", "proxy-redirect-to"),
    *("proxy-body-size", "proxy-request-buffering", "client-body-buffer-size", "proxy-buffering"),
    *("proxy-buffer-size", "proxy-buffers-number", "proxy-busy-buffers-size", "proxy-max-temp-file-size"),
    *("load-balance", "upstream-hash-by", "service-upstream", "limit-rate", "limit-rate-after"),
    *("enable-modsecurity", "modsecurity-snippet"),
    *("opentelemetry-trust-incoming-span", "opentelemetry-operation-name"),
)
# Each stands for an annotation of every Ingress that has no `auth-url` of its own.
GLOBAL_AUTH = {
    f"global-auth-{name}": f"auth-{name}"
    for name in (
        *("url", "method", "signin", "signin-redirect-param", "response-headers", "request-redirect"),
        *("snippet", "cache-key", "cache-duration", "always-set-cookie"),
    )
}
INHERITED = {name: name for name in ANNOTATION_DEFAULTS} | GLOBAL_AUTH
