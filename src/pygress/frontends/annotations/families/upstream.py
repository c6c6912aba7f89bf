from msgspec import Struct, structs

from pygress.diagnostics import Code, Effect
from pygress.frontends.annotations import kinds
from pygress.frontends.annotations.declaration import Option, Verdict, reported_apart
from pygress.frontends.annotations.family import Family
from pygress.frontends.annotations.values import Values
from pygress.frontends.resolve.certificates import read_authority, read_certificate
from pygress.frontends.resolve.dialects import NGINX
from pygress.model.backends import Backend, Ejection, HealthCheck, Protocol
from pygress.model.tls import Authority, BackendTls, Certificate, TlsParameters
from pygress.objects.core import Secret

_PROTOCOLS = {
    "HTTP": (Protocol.HTTP1, False),
    "HTTPS": (Protocol.HTTP1, True),
    "HTTP2": (Protocol.HTTP2, False),
    "GRPC": (Protocol.HTTP2, False),
    "GRPCS": (Protocol.HTTP2, True),
    "AUTO_HTTP": (Protocol.HTTP1, False),
}

PROTOCOL = Option(
    "backend-protocol",
    kinds.one_of(*_PROTOCOLS, "FCGI"),
    "How to speak to the backend. With `AUTO_HTTP`, as the client did: HTTP or HTTPS. In the nginx "
    "dialect an unknown value is HTTP, unless `proxy-ssl-secret` is set.",
    note="`FCGI` is not supported, and shuts the routes",
    differs_if=reported_apart,
)
SECRET = Option(
    "proxy-ssl-secret",
    kinds.OBJECT_NAME,
    "The Secret with a client certificate for the backend, a `ca.crt`, or both.",
)
VERIFY = Option(
    "proxy-ssl-verify",
    kinds.SWITCH,
    "Check the backend's certificate against that `ca.crt`.",
    note="without `proxy-ssl-name` any name is accepted, and without a Secret the routes are shut",
    differs_if=reported_apart,
)
DEPTH = Option(
    "proxy-ssl-verify-depth",
    kinds.COUNT,
    "",
    verdict=Verdict.UNSUPPORTED,
    note="Envoy verifies a backend's whole chain, but does not limit its length",
    differs_if=reported_apart,
    on_error=Effect.NOT_ENFORCED,
)
NAME = Option("proxy-ssl-name", kinds.DOMAIN, "The name that its certificate must have.")
SERVER_NAME = Option("proxy-ssl-server-name", kinds.SWITCH, "Send that name as SNI.", on_error=Effect.IGNORED)
CIPHERS = Option(
    "proxy-ssl-ciphers",
    kinds.CIPHERS,
    "The cipher suites to offer.",
    note="only suites named in full count",
    differs_if=kinds.has_unknown_cipher,
    on_error=Effect.IGNORED,
)
VERSIONS = Option(
    "proxy-ssl-protocols",
    kinds.TLS_VERSIONS,
    "The TLS versions to offer, from the oldest listed to the newest.",
    on_error=Effect.IGNORED,
)
CONNECT_TIMEOUT = Option(
    "proxy-connect-timeout",
    kinds.seconds(1),
    "Seconds to wait for a connection; 5 by default.",
    note="running out of time is 502, not 504",
    on_error=Effect.IGNORED,
)
SERVICE_UPSTREAM = Option(
    "service-upstream",
    kinds.BOOLEAN,
    "Send to the Service's cluster IP, not its pods.",
    on_error=Effect.IGNORED,
)
HTTP_VERSION = Option(
    "proxy-http-version",
    kinds.one_of("1.0", "1.1"),
    "The HTTP version for the backend.",
    note="`1.0` sends HTTP/1.1 with one request on each connection",
    differs_if=lambda text: text == "1.0",
    on_error=Effect.IGNORED,
)
CONNECTION = Option(
    "connection-proxy-header",
    kinds.LINE,
    "",
    verdict=Verdict.NEEDLESS,
    note="Envoy keeps connections alive and handles upgrades itself",
    on_error=Effect.IGNORED,
)


class Upstream(Struct, frozen=True):
    protocol: Protocol | None  # None leaves it to the registry, if there is one
    tls: BackendTls | None
    tls_follows_client: bool
    connect_timeout: float
    max_requests: int | None
    uses_cluster_ip: bool
    health_check: HealthCheck | None = None  # these two come from a RoutePolicy
    ejection: Ejection | None = None


def build(values: Values) -> Upstream:
    name = values.get(PROTOCOL)
    if values.dialect is NGINX and values.has(PROTOCOL) and not (name or values.has(SECRET)):
        _fall_back_to_http(values)
    if name == "FCGI":
        values.report(PROTOCOL, Code.UNSUPPORTED_ANNOTATION, "is FCGI, and Envoy does not speak FastCGI")
    protocol, secure = _PROTOCOLS.get(name or "", (Protocol.HTTP1, False))
    # Higress reads a client certificate as a wish for TLS, unless the protocol is plain HTTP/1.
    secure |= protocol is Protocol.HTTP2 and values.has(SECRET) and not values.dialect.nginx_semantics
    follows_client = name == "AUTO_HTTP"
    if not (secure or follows_client):
        asked = (SECRET, VERIFY) if values.get(VERIFY) else (SECRET,)
        values.report_inactive(asked, "backend-protocol HTTPS or GRPCS", Effect.NOT_ENFORCED)
    return Upstream(
        protocol if name else None,
        _tls(values) if secure or follows_client else None,
        follows_client,
        float(values.get(CONNECT_TIMEOUT, 5)),
        1 if values.get(HTTP_VERSION) == "1.0" else None,
        values.get(SERVICE_UPSTREAM, False),
    )


def _fall_back_to_http(values: Values) -> None:
    """As ingress-nginx does for a protocol that it does not know."""
    field = values.where(PROTOCOL).field
    values.diagnostics = [
        structs.replace(each, effect=Effect.IGNORED) if each.field == field else each
        for each in values.diagnostics
    ]


def _tls(values: Values) -> BackendTls:
    verify = values.get(VERIFY, False)
    if verify and not values.has(SECRET):
        values.report(VERIFY, Code.BAD_VALUE, "needs a proxy-ssl-secret with a ca.crt")
    if verify and values.get(DEPTH) is not None:
        values.report(DEPTH, Code.UNSUPPORTED_ANNOTATION, f"is not supported: {DEPTH.note}")

    def read(secret: Secret) -> tuple[Certificate | None, Authority | None]:
        only_authority = "ca.crt" in secret.data and "tls.crt" not in secret.data
        certificate = None if only_authority else read_certificate(secret)
        return certificate, read_authority(secret, None) if verify else None

    certificate, authority = values.secret(SECRET, read) or (None, None)
    name, versions = values.get(NAME, ""), values.get(VERSIONS, ())
    if authority and not name:
        problem = "checks who signed the certificate, but not its name; set proxy-ssl-name"
        values.report(VERIFY, Code.DIFFERS, problem, Effect.DIFFERS)
    return BackendTls(
        name if values.get(SERVER_NAME) else "",
        certificate,
        authority,
        name if verify else "",
        TlsParameters(min(versions, default=None), max(versions, default=None), values.get(CIPHERS, ())),
        suits_old_servers=values.dialect is NGINX,
    )


FAMILY = Family(
    "Backend connections",
    (
        *(PROTOCOL, SECRET, VERIFY, DEPTH, NAME, SERVER_NAME, CIPHERS, VERSIONS),
        *(CONNECT_TIMEOUT, SERVICE_UPSTREAM, HTTP_VERSION, CONNECTION),
    ),
    build,
    produces=(Backend,),
    on_error=Effect.ROUTE_DENIED,
)
