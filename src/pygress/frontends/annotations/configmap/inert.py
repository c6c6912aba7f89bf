"""ingress-nginx's keys that pygress reports and does not act on."""

from pygress.diagnostics import Effect
from pygress.frontends.annotations import kinds
from pygress.frontends.annotations.declaration import Option, Verdict


def _unsupported(note: str, names: str, effect: Effect = Effect.IGNORED) -> list[Option[str]]:
    return [
        Option(name, kinds.ANYTHING, "", verdict=Verdict.UNSUPPORTED, note=note, on_error=effect)
        for name in names.split()
    ]


def _needless(note: str, names: str) -> list[Option[str]]:
    return [Option(name, kinds.ANYTHING, "", verdict=Verdict.NEEDLESS, note=note) for name in names.split()]


KEYS = (
    *_unsupported("relayed ports are not logged", "log-format-stream"),
    *_unsupported("use the annotation `enable-access-log`", "skip-access-log-urls"),
    *_unsupported("Envoy buffers the log by itself", "access-log-params"),
    *_unsupported("use the flag `--access-log`", "access-log-path http-access-log-path"),
    *_unsupported("use the flag `--shared-namespace`", "allow-cross-namespace-resources"),
    *_unsupported("use the flag `--bind`", "bind-address", Effect.NOT_ENFORCED),
    *_unsupported("nginx directives at this level have no counterpart", "main-snippet stream-snippet"),
    *_unsupported("`proxy-read-timeout` covers a stalled upload", "client-body-timeout"),
    *_unsupported("unknown names get the default certificate", "ssl-reject-handshake", Effect.NOT_ENFORCED),
    *_unsupported("stock Envoy has no firewall", "enable-owasp-modsecurity-crs", Effect.NOT_ENFORCED),
    *_unsupported("Envoy's TLS defaults apply", "enable-ocsp ssl-ecdh-curve ssl-dh-param ssl-early-data"),
    *_unsupported("the backend's Server header is always removed", "allow-backend-server-header"),
    *_unsupported("use the annotation `proxy-next-upstream`", "retry-non-idempotent"),
    *_unsupported("connections are not limited by client", "limit-conn-status-code limit-conn-zone-variable"),
    *_unsupported("there is no GeoIP database", "use-geoip use-geoip2"),
    *_needless(
        "it tunes nginx itself",
        """worker-processes worker-cpu-affinity worker-shutdown-timeout max-worker-connections
        max-worker-open-files enable-multi-accept reuse-port client-header-buffer-size map-hash-bucket-size
        server-name-hash-bucket-size server-name-hash-max-size proxy-headers-hash-bucket-size
        proxy-headers-hash-max-size variables-hash-bucket-size variables-hash-max-size lua-shared-dicts
        upstream-keepalive-connections upstream-keepalive-requests upstream-keepalive-time error-log-level
        error-log-path ssl-buffer-size ssl-session-cache ssl-session-cache-size ssl-session-timeout
        nginx-status-ipv4-whitelist nginx-status-ipv6-whitelist""",
    ),
    *_needless(
        "Envoy batches spans by itself",
        "otel-max-queuesize otel-schedule-delay-millis otel-max-export-batch-size opentelemetry-config",
    ),
    *_needless("snippets are parsed, never run", "annotations-risk-level annotation-value-word-blocklist"),
    *_needless("any path is accepted", "strict-validate-path-type"),
    *_needless("no Server header is sent", "server-tokens"),
)
