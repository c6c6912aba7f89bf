from msgspec import Struct

from pygress.diagnostics import Effect
from pygress.frontends.annotations import kinds
from pygress.frontends.annotations.declaration import Option
from pygress.frontends.annotations.family import Family, Reach
from pygress.frontends.annotations.values import Values
from pygress.frontends.resolve.certificates import read_authority
from pygress.frontends.resolve.dialects import NGINX
from pygress.model.guards import ClientCheck
from pygress.model.headers import HeaderEdit, Operation
from pygress.model.text import Source, Variable
from pygress.objects.core import Secret

SECRET = Option(
    "auth-tls-secret",
    kinds.OBJECT_NAME,
    "Check client certificates against this Secret's `ca.crt` and `ca.crl`, and tell the backend in "
    "`ssl-client-*` headers.",
    note="where a certificate is required, plain HTTP that is not redirected gets 421, as does a connection "
    "made for another host",
)
VERIFY = Option(
    "auth-tls-verify-client",
    kinds.one_of("on", "off", "optional", "optional_no_ca"),
    "Whether a certificate is required, and whether it must be valid. A failure is 400.",
)
DEPTH = Option(
    "auth-tls-verify-depth", kinds.integer(0, 100), "The most intermediate certificates in a chain."
)
SUBJECT = Option("auth-tls-match-cn", kinds.PATTERN, "Answer 403 unless the subject contains this regex.")
ERROR_PAGE = Option(
    "auth-tls-error-page",
    kinds.matching("URL", r"(?:https?://|/)\S+"),
    "Redirect here in place of the 400.",
    note="a path is a redirect too, not an internal request, and variables are not expanded",
    differs_if=lambda text: text.startswith("/") or "$" in text,
    on_error=Effect.IGNORED,
)
PASS = Option(
    "auth-tls-pass-certificate-to-upstream",
    kinds.BOOLEAN,
    "Send the certificate in `ssl-client-cert`.",
    on_error=Effect.IGNORED,
)
_NO_CERTIFICATE = HeaderEdit(Operation.REMOVE, "ssl-client-cert")


class ClientCertificates(Struct, frozen=True):
    check: ClientCheck | None
    headers: tuple[HeaderEdit, ...]


def build(values: Values) -> ClientCertificates | None:
    mode = values.get(VERIFY, "on")
    if not values.has(SECRET):
        if mode != "off":
            values.report_inactive((VERIFY, SUBJECT), "auth-tls-secret", Effect.NOT_ENFORCED)
        return None
    depth = values.get(DEPTH, 1 if values.dialect.nginx_semantics else None)
    authority = values.secret(
        SECRET, lambda secret: read_authority(_holder_of_authority(secret, values), depth)
    )
    headers = (
        _header("verify", Source.CERTIFICATE_STATUS),
        _header("subject-dn", Source.CERTIFICATE_SUBJECT),
        _header("issuer-dn", Source.CERTIFICATE_ISSUER),
        _header("cert", Source.CERTIFICATE) if values.get(PASS) else _NO_CERTIFICATE,
    )
    if authority is None or (mode == "off" and not values.has(SUBJECT)):
        return ClientCertificates(None, headers)
    check = ClientCheck(
        authority,
        required=mode == "on",
        verified=mode != "optional_no_ca",
        subject_pattern=values.get(SUBJECT, ""),
        error_page=values.get(ERROR_PAGE, ""),
        admits_plain_http=values.dialect is NGINX and mode != "on" and not values.has(SUBJECT),
    )
    return ClientCertificates(check, headers)


def _holder_of_authority(named: Secret, values: Values) -> Secret:
    """Higress lets the annotation name the server's Secret, with the authority in one beside it."""
    if values.dialect.nginx_semantics or "ca.crt" in named.data or "cacert" in named.data:
        return named
    return values.lookup.find(Secret, named.ref.namespace, f"{named.ref.name}-cacert") or named


def _header(name: str, source: Source) -> HeaderEdit:
    return HeaderEdit(Operation.SET, f"ssl-client-{name}", (Variable(source),))


FAMILY = Family(
    "Client certificates",
    (SECRET, VERIFY, DEPTH, SUBJECT, ERROR_PAGE, PASS),
    build,
    produces=(ClientCheck,),
    scope=Reach.HOST,
    on_error=Effect.HOST_DENIED,
)
