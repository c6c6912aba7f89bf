"""What the routes of one host are built in."""

from msgspec import Struct

from pygress.diagnostics import Diagnostic
from pygress.frontends.annotations.configmap.defaults import Defaults
from pygress.frontends.resolve.dialects import Dialect
from pygress.frontends.resolve.lookup import Lookup


class HostContext(Struct, frozen=True):
    host: str
    dialect: Dialect
    has_tls: bool
    defaults: Defaults
    lookup: Lookup
    diagnostics: list[Diagnostic]
