"""What the routes of one host are built in."""

from dataclasses import dataclass

from pygress.diagnostics import Diagnostic
from pygress.frontends.annotations.configmap.defaults import Defaults
from pygress.frontends.resolve.dialects import Dialect
from pygress.frontends.resolve.lookup import Lookup


@dataclass(frozen=True, slots=True)
class HostContext:
    host: str
    dialect: Dialect
    has_tls: bool
    defaults: Defaults
    lookup: Lookup
    diagnostics: list[Diagnostic]
