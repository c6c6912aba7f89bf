"""How an annotation is declared."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from enum import StrEnum
from typing import Generic, TypeVar

from pygress.diagnostics import Effect

T = TypeVar("T")


class Verdict(StrEnum):
    SAME = "same"
    DIFFERS = "differs"
    NEEDLESS = "needless"
    UNSUPPORTED = "unsupported"


def reported_apart(text: str) -> bool:
    """For `differs_if`, where the family or the value type reports the cases that differ."""
    return False


@dataclass(frozen=True, eq=False)
class Kind(Generic[T]):
    """A value type. `parse` raises ValueError with words that follow the quoted value."""

    description: str
    parse: Callable[[str], T]


@dataclass(frozen=True, eq=False)
class Option(Generic[T]):
    """A name that ends in a dash is a stem, which users complete with a header or parameter name."""

    name: str
    kind: Kind[T]
    doc: str
    _: KW_ONLY
    aliases: tuple[str, ...] = ()
    verdict: Verdict = Verdict.SAME
    note: str = ""  # how it differs, or why it is needless or unsupported
    differs_if: Callable[[str], object] = bool  # whether that difference shows with this value
    on_error: Effect | None = None  # in place of the family's
    higress_only: bool = False
    selects: bool = False  # it says which of a path's requests the Ingress takes
    private: bool = False  # the value may hold a credential, so messages never quote it

    @property
    def overall_verdict(self) -> Verdict:
        return Verdict.DIFFERS if self.note and self.verdict is Verdict.SAME else self.verdict
