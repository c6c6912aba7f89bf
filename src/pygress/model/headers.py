"""Changes to request and response headers."""

from enum import StrEnum

from msgspec import Struct

from pygress.model.policy import Phase, Policy
from pygress.model.text import Text


class Operation(StrEnum):
    SET = "set"  # an empty result removes the header
    APPEND = "append"
    REMOVE = "remove"


class HeaderEdit(Struct, frozen=True):
    """The name is a lower-case token, and not `host`. The value has no control characters."""

    operation: Operation
    name: str
    value: Text = ()
    statuses: tuple[int, ...] = ()  # only these responses; empty means all


class HeaderEdits(Policy, frozen=True):
    """Removals come first, and then the other edits in order."""

    request: tuple[HeaderEdit, ...] = ()
    response: tuple[HeaderEdit, ...] = ()

    phase = Phase.FORWARDING

    def describe(self) -> str:
        names = dict.fromkeys(edit.name for edit in (*self.request, *self.response))
        return f"edits of the headers {', '.join(names)}"

    def __add__(self, other: "HeaderEdits") -> "HeaderEdits":
        return HeaderEdits(self.request + other.request, self.response + other.response)

    def __bool__(self) -> bool:
        return bool(self.request or self.response)


class ForwardedChain(Policy, frozen=True):
    """The backend gets the client's own X-Forwarded-For, and then the peer's address."""

    phase = Phase.FORWARDING

    def describe(self) -> str:
        return "the peer is appended to X-Forwarded-For"
