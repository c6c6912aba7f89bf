import re

from msgspec import Struct

from pygress.diagnostics import Code, Effect
from pygress.frontends.annotations import kinds
from pygress.frontends.annotations.declaration import Kind, Option
from pygress.frontends.annotations.family import Family
from pygress.frontends.annotations.values import Values
from pygress.frontends.resolve import variables
from pygress.model.routes import Redirect
from pygress.model.text import Text, constant


def _location(text: str) -> Text:
    if " " in text or not text.lower().startswith(("http://", "https://", "$scheme://", "/")):
        raise ValueError("is not an http or https URL")
    return kinds.template(text)


_URL = Kind("URL with variables", _location)

PERMANENT = Option("permanent-redirect", _URL, "Redirect every request here.", on_error=Effect.ROUTE_DENIED)
PERMANENT_CODE = Option("permanent-redirect-code", kinds.integer(300, 308), "Its status; 301 by default.")
TEMPORAL = Option(
    "temporal-redirect", _URL, "The same, and it wins over that one.", on_error=Effect.ROUTE_DENIED
)
TEMPORAL_CODE = Option("temporal-redirect-code", kinds.integer(300, 307), "Its status; 302 by default.")
SSL = Option(
    "ssl-redirect",
    kinds.BOOLEAN,
    "Redirect HTTP to HTTPS with 308. The nginx dialect does so by default, and only for a host with TLS.",
)
FORCE_SSL = Option("force-ssl-redirect", kinds.BOOLEAN, "Redirect even if the host has no TLS here.")
KEEP_SLASH = Option("preserve-trailing-slash", kinds.BOOLEAN, "Keep a final slash in that redirect.")
USE_PORT = Option("use-port-in-redirects", kinds.BOOLEAN, "Name the port of `--https-port` in that redirect.")
APP_ROOT = Option(
    "app-root", kinds.matching("path", r"/(?![/\\])\S*"), "Redirect the host's `/` to this path with 302."
)
RELATIVE = Option(
    "relative-redirects",
    kinds.BOOLEAN,
    "Leave scheme and host out of the `app-root` redirect.",
    note="the redirect that adds a final slash stays absolute",
)


class Redirects(Struct, frozen=True):
    everything: Redirect | None
    to_https: bool
    to_https_if_tls: bool
    keeps_slash: bool
    names_port: bool
    app_root: Redirect | None


def build(values: Values) -> Redirects:
    nginx = values.dialect.nginx_semantics
    wanted = values.get(SSL, values.dialect.redirects_tls_hosts)
    return Redirects(
        _everything(values),
        values.get(FORCE_SSL, False) or (wanted and not nginx),
        wanted,
        values.get(KEEP_SLASH, not nginx),
        values.get(USE_PORT, False),
        _app_root(values),
    )


def _everything(values: Values) -> Redirect | None:
    if location := values.get(TEMPORAL):
        return _redirect(values.get(TEMPORAL_CODE, 302), location, TEMPORAL, values)
    if location := values.get(PERMANENT):
        return _redirect(values.get(PERMANENT_CODE, 301), location, PERMANENT, values)
    return None


def _redirect(status: int, location: Text, option: Option[Text], values: Values) -> Redirect:
    """Higress replaces the scheme, the host and any path of the request's URL, and nothing else."""
    if not values.dialect.higress_semantics:
        return Redirect(status, location)
    if not (url := re.fullmatch(r"(\w+://[^/?#]*)([^?#]*)(.*)", constant(location) or "")):
        problem = "differs: Higress takes only a whole URL, and knows no variables"
        values.report(option, Code.DIFFERS, problem, Effect.DIFFERS)
        return Redirect(status, location)
    origin, path, rest = url.groups()
    if rest:
        values.report(option, Code.BAD_VALUE, "loses its query and fragment, in Higress too", Effect.SERVED)
    if path:
        return Redirect(status, (origin + path,), keep_query=True)
    return Redirect(status, (origin, variables.REQUEST_URI))


def _app_root(values: Values) -> Redirect | None:
    path = values.get(APP_ROOT, "/")
    if path == "/":
        return None
    origin = () if values.get(RELATIVE) else (variables.SCHEME, "://", variables.AUTHORITY)
    return Redirect(302, (*origin, path), keep_query=values.dialect.higress_semantics)


FAMILY = Family(
    "Redirects",
    (
        PERMANENT,
        PERMANENT_CODE,
        TEMPORAL,
        TEMPORAL_CODE,
        SSL,
        FORCE_SSL,
        KEEP_SLASH,
        USE_PORT,
        APP_ROOT,
        RELATIVE,
    ),
    build,
    produces=(Redirect,),
)
