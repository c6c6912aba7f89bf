from typing import NamedTuple

from pygress.diagnostics import Effect
from pygress.frontends.annotations import kinds
from pygress.frontends.annotations.declaration import Kind, Option, reported_apart
from pygress.frontends.annotations.family import Family
from pygress.frontends.annotations.values import Values, Written
from pygress.model.guards import IpAccess
from pygress.model.headers import HeaderEdits
from pygress.model.policies import PathRewrite
from pygress.model.routes import Redirect

_DIRECTIVES = Kind("nginx directives", kinds.ANYTHING.parse)
_SUBSET = "[some directives](snippets.md) are translated, tuning is ignored, and what may hide a guard shuts"

PATH = Option(
    "configuration-snippet",
    _DIRECTIVES,
    "Directives for each of the Ingress's paths.",
    note=f"{_SUBSET} the routes",
    differs_if=reported_apart,
    private=True,
)
HOST = Option(
    "server-snippet",
    _DIRECTIVES,
    "Directives for the whole host.",
    note=f"{_SUBSET} the host",
    differs_if=reported_apart,
    on_error=Effect.HOST_DENIED,
    private=True,
)
AUTH = Option(
    "auth-snippet",
    _DIRECTIVES,
    "Directives for the call to `auth-url`.",
    note="headers and variables are translated, tuning is ignored, and any other directive shuts the routes",
    differs_if=reported_apart,
    private=True,
)


class SnippetTexts(NamedTuple):
    path: Written | None
    host: Written | None
    auth: Written | None


def build(values: Values) -> SnippetTexts:
    return SnippetTexts(
        *(values.where(option) if values.has(option) else None for option in (PATH, HOST, AUTH))
    )


FAMILY = Family(
    "Snippets",
    (PATH, HOST, AUTH),
    build,
    produces=(HeaderEdits, Redirect, PathRewrite, IpAccess),
    on_error=Effect.ROUTE_DENIED,
)
