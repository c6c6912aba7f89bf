"""Higress's built-in Model Context Protocol server."""

from pygress.diagnostics import Effect
from pygress.frontends.annotations import kinds
from pygress.frontends.annotations.declaration import Option, Verdict
from pygress.frontends.annotations.family import Family
from pygress.frontends.annotations.values import Values

_REASON = "only Higress's Envoy has that filter; `load-balance: mcp-sse` fronts an MCP server of your own"
_SETTINGS = (
    *("", "-match-rule-domains", "-match-rule-type", "-match-rule-value", "-upstream-type"),
    *("-enable-path-rewrite", "-path-rewrite-prefix"),
)
OPTIONS = tuple(
    Option(
        f"mcp-server{setting}",
        kinds.ANYTHING,
        "",
        verdict=Verdict.UNSUPPORTED,
        note=_REASON,
        higress_only=True,
    )
    for setting in _SETTINGS
)


def build(values: Values) -> None:
    """Nothing comes of them but the warning that their verdict brings."""


FAMILY = Family("Higress's MCP server", OPTIONS, build, produces=(), on_error=Effect.IGNORED)
