import re

from pygress.diagnostics import Code, Effect, quoted
from pygress.frontends.annotations import kinds
from pygress.frontends.annotations.declaration import Kind, Option, reported_apart
from pygress.frontends.annotations.family import Family
from pygress.frontends.annotations.values import Values
from pygress.model.policies import Cors

_ORIGIN = re.compile(r"\*|null|[a-z][a-z0-9+.-]*://(?:\*\.)?(?:[a-z0-9_.-]+|\[[0-9a-f:]+\])(?::[0-9]{1,5})?")
_ONE_LINE = kinds.matching("list of names", r"[\w!#$&'*+.^`|~, -]+")
_NAMES = Kind(_ONE_LINE.description, lambda text: _ONE_LINE.parse(" ".join(text.split())))
_COMMON_HEADERS = "Keep-Alive,User-Agent,X-Requested-With,If-Modified-Since,Cache-Control,Content-Type"

ENABLED = Option(
    "enable-cors",
    kinds.BOOLEAN,
    "Answer preflights, and add CORS headers for allowed origins.",
    note="a 413 gets the headers too",
    differs_if=reported_apart,
)
ORIGINS = Option(
    "cors-allow-origin",
    kinds.list_of("origins", str.lower),
    "Exact origins, `https://*.example.com` for one label, or `*` (the default), which is sent as `*` "
    "except in the higress dialect.",
    note="a value that is no origin admits nobody, where ingress-nginx may admit everybody",
    differs_if=reported_apart,
)
METHODS = Option("cors-allow-methods", _NAMES, "The allowed methods.")
HEADERS = Option("cors-allow-headers", _NAMES, "The allowed request headers.")
EXPOSED = Option("cors-expose-headers", _NAMES, "The response headers that scripts may read.")
CREDENTIALS = Option("cors-allow-credentials", kinds.BOOLEAN, "Allow credentials; true by default.")
MAX_AGE = Option("cors-max-age", kinds.SECONDS, "How long a browser may keep a preflight's answer.")
_DETAILS = (ORIGINS, METHODS, HEADERS, EXPOSED, CREDENTIALS, MAX_AGE)


def build(values: Values) -> Cors | None:
    if not values.get(ENABLED):
        values.report_inactive(_DETAILS, "enable-cors: true")
        return None
    nginx = values.dialect.nginx_semantics
    default_headers = (
        f"DNT,{_COMMON_HEADERS},Range,Authorization"
        if nginx
        else f"DNT,X-CustomHeader,{_COMMON_HEADERS},Authorization"
    )
    return Cors(
        _origins(values),
        values.get(METHODS, "GET, PUT, POST, DELETE, PATCH, OPTIONS"),
        values.get(HEADERS, default_headers),
        values.get(EXPOSED, ""),
        # A value that cannot be read must not fall back to the more open default.
        values.get(CREDENTIALS, not values.has(CREDENTIALS)),
        values.get(MAX_AGE, 1728000),
        answers_all_options=nginx,
        as_envoy=values.dialect.higress_semantics,
    )


def _origins(values: Values) -> tuple[str, ...]:
    listed = values.get(ORIGINS, () if values.has(ORIGINS) else ("*",))
    for origin in listed:
        if not _ORIGIN.fullmatch(origin):
            values.report(
                ORIGINS, Code.BAD_VALUE, f"holds {quoted(origin)}, which is not an origin", Effect.IGNORED
            )
    return ("*",) if "*" in listed else tuple(filter(_ORIGIN.fullmatch, listed))


FAMILY = Family("CORS", (ENABLED, *_DETAILS), build, produces=(Cors,))
