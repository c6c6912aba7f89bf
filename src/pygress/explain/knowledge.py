"""What is known besides the model."""

from collections.abc import Callable, Iterable
from functools import cached_property

from pygress.diagnostics import Diagnostic, Ref


class Knowledge:
    """`offline` is for a command that reads its input once, fetches no module and asks no registry."""

    def __init__(
        self, diagnostics: Callable[[], Iterable[Diagnostic]] = tuple, offline: bool = False
    ) -> None:
        self._diagnostics, self.offline = diagnostics, offline

    def about(self, ref: Ref | None) -> list[Diagnostic]:
        return self._by_object.get(ref, [])

    @cached_property
    def _by_object(self) -> dict[Ref | None, list[Diagnostic]]:
        grouped: dict[Ref | None, list[Diagnostic]] = {}
        for diagnostic in self._diagnostics():
            grouped.setdefault(diagnostic.ref, []).append(diagnostic)
        return grouped
