import re

from msgspec import Struct

from pygress.diagnostics import Effect
from pygress.frontends.annotations import kinds
from pygress.frontends.annotations.declaration import Kind, Option
from pygress.frontends.annotations.family import Family
from pygress.frontends.annotations.values import Values
from pygress.model.policies import Captures, HostRewrite, PathRewrite
from pygress.model.text import Text


def _target(text: str) -> str:
    if re.search(r"[\s#]", text) and not text.startswith(("http://", "https://")):
        raise ValueError("holds a space or '#', which no path can")
    kinds.template(text)
    return text


def _host(text: str) -> str:
    if not re.fullmatch(r"[\w.:${}\[\]-]+", text, re.ASCII):
        raise ValueError("is not a host name")
    kinds.template(text)
    return text


TARGET = Option(
    "rewrite-target",
    Kind("path or URL with variables", _target),
    "Replace the whole path; `$1` to `$9` are the path's groups. A URL redirects with 302. In the standard "
    "dialect, a plain target on a plain path swaps the prefix.",
)
PREFIX = Option(
    "rewrite-path",
    kinds.matching("path", r"/[^\s?#]*"),
    "Swap the matched prefix, or an exact path, for this. It wins over `rewrite-target`.",
    higress_only=True,
)
HOST = Option(
    "upstream-vhost", Kind("host with variables", _host), "The backend's Host.", on_error=Effect.IGNORED
)
FORWARDED_PREFIX = Option(
    "x-forwarded-prefix", kinds.TEMPLATE, "Send this header where a rewrite applies.", on_error=Effect.IGNORED
)


class Rewrites(Struct, frozen=True):
    target: str  # as written, since nginx compares it with the path
    prefix: str
    host: HostRewrite | None
    forwarded_prefix: Text


def build(values: Values) -> Rewrites:
    host = values.get(HOST)
    if not (values.has(TARGET) or values.has(PREFIX)):
        values.report_inactive((FORWARDED_PREFIX,), "rewrite-target")
    return Rewrites(
        values.get(TARGET, ""),
        values.get(PREFIX, ""),
        HostRewrite(kinds.template(host)) if host else None,
        values.get(FORWARDED_PREFIX, ()),
    )


FAMILY = Family(
    "Rewrites",
    (TARGET, PREFIX, HOST, FORWARDED_PREFIX),
    build,
    produces=(PathRewrite, Captures, HostRewrite),
    on_error=Effect.ROUTE_DENIED,
)
