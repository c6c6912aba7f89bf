"""Diagnostics with their places."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from pygress.diagnostics import Diagnostic, Position, Ref

DISCOVERED = "DiscoveredService"


class Finding(NamedTuple):
    diagnostic: Diagnostic
    position: Position | None

    @property
    def place(self) -> str:
        file, line = self.position or ("", None)
        return f"{file}:{line}" if line else file


def located(
    diagnostics: Iterable[Diagnostic], locate: Callable[[Diagnostic], Position | None]
) -> list[Finding]:
    """In the order of the input."""
    findings = [Finding(diagnostic, locate(diagnostic)) for diagnostic in dict.fromkeys(diagnostics)]
    return sorted(findings, key=_order)


def set_aside_absent(
    diagnostics: list[Diagnostic], has_bridge: bool
) -> tuple[list[Diagnostic], list[Diagnostic]]:
    """The real findings, and those that say only that the input is part of a cluster."""
    real: list[Diagnostic] = []
    absent: list[Diagnostic] = []
    for diagnostic in diagnostics:
        about = diagnostic.about
        (absent if about and not (has_bridge and _is_declared_by_bridge(about)) else real).append(diagnostic)
    return real, absent


def _is_declared_by_bridge(ref: Ref) -> bool:
    """These are written in the McpBridge itself, so no registry could supply one."""
    return ref.kind == DISCOVERED and ref.name.endswith((".static", ".dns"))


def _order(finding: Finding) -> tuple[str, int]:
    file, line = finding.position or ("", None)
    return file, line or 0
