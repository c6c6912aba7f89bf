"""Policies that rework a message step by step, or replace it."""

from enum import StrEnum
from fnmatch import fnmatchcase

from msgspec import Struct

from pygress.model.credentials import Carrier, Rejection, RequestField
from pygress.model.policy import Phase, Policy
from pygress.model.text import Sensitive


class Change(StrEnum):
    REMOVE = "remove"
    SET = "set"
    SET_IF_ABSENT = "set_if_absent"
    APPEND = "append"
    MOVE = "move"  # the source's values join the field's
    COPY = "copy"  # the source's values, if any, replace the field's
    KEEP_FIRST = "keep_first"
    KEEP_LAST = "keep_last"
    KEEP_UNIQUE = "keep_unique"
    KEEP_FIRST_ITEM = "keep_first_item"  # of the first value, a list with commas
    KEEP_LAST_ITEM = "keep_last_item"


class Extraction(Struct, frozen=True):
    """Where the RE2 pattern is found in this request header, the step's value replaces each match.

    In that value `$0` to `$9` are groups, and `$$` is a dollar sign.
    """

    header: str
    pattern: str


class Step(Struct, frozen=True):
    """It acts on all the values of a header or a query parameter."""

    change: Change
    field: RequestField
    value: Sensitive | None = None  # it may be a backend's credential
    source: RequestField | None = None
    extraction: Extraction | None = None


class Transformation(Policy, frozen=True):
    """A query that a step names is written again, sorted by name. The request keeps its route."""

    early: tuple[Step, ...] = ()  # on the request, before it is screened and authenticated
    late: tuple[Step, ...] = ()  # once it is admitted
    response: tuple[Step, ...] = ()

    phase = Phase.FORWARDING

    @property
    def writes_query(self) -> bool:
        return any(step.field.carrier is Carrier.PARAMETER for step in self.early + self.late)

    def all_steps(self) -> tuple[Step, ...]:
        return (*self.early, *self.late, *self.response)

    def describe(self) -> str:
        fields = dict.fromkeys(str(step.field) for step in self.all_steps())
        return f"changes to {', '.join(fields)}"


class StatusPages(Policy, frozen=True):
    """The first page whose status fits replaces a response. In a status, `x` stands for any digit."""

    pages: tuple[tuple[str, Rejection], ...]

    phase = Phase.FORWARDING

    def page_for(self, status: int) -> Rejection | None:
        fitting = (page for each, page in self.pages if fnmatchcase(str(status), each.replace("x", "?")))
        return next(fitting, None)

    def describe(self) -> str:
        return f"responses with the status {', '.join(status for status, _ in self.pages)} are replaced"
