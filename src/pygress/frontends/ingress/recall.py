"""Lets a host with many paths work out only those that have changed."""

from collections.abc import Callable, Hashable
from typing import Any, Protocol, TypeVar

from pygress.diagnostics import Diagnostic
from pygress.engine.memo import Reader

T = TypeVar("T")


class Recall(Protocol):
    def __call__(
        self, work: Callable[..., T], place: Hashable, inputs: tuple[Any, ...], diagnostics: list[Diagnostic]
    ) -> T:
        """The result of `work(*inputs, diagnostics)`. `place` tells it from the host's other such calls."""


def afresh(
    work: Callable[..., T], place: Hashable, inputs: tuple[Any, ...], diagnostics: list[Diagnostic]
) -> T:
    return work(*inputs, diagnostics)


def recalling(reader: Reader) -> Recall:
    def recall(
        work: Callable[..., T], place: Hashable, inputs: tuple[Any, ...], diagnostics: list[Diagnostic]
    ) -> T:
        def compute() -> tuple[T, list[Diagnostic]]:
            own: list[Diagnostic] = []
            return work(*inputs, own), own

        result, own = reader.part((work.__name__, place), inputs, compute)
        diagnostics += own
        return result

    return recall
