"""What the kinds are declared with: msgspec checks the schema, and `demand` the rules beyond it."""

import math
import re
from collections.abc import Hashable, Iterable
from difflib import get_close_matches
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct

from pygress.diagnostics import Field, Ref, quoted
from pygress.objects.fields import Malformed

T = TypeVar("T")

_LABEL = r"[a-z0-9](?:[-a-z0-9]*[a-z0-9])?"
_DOMAIN = rf"{_LABEL}(?:\.{_LABEL})*"
_FORMS: dict[str, str] = {}
_DURATION_PART = re.compile(r"([0-9]+)(ms|h|m|s)")
_SECONDS = {"h": 3600, "m": 60, "s": 1, "ms": 0.001}
_STEP = re.compile(r"\.(\w+)|\[([0-9]+)\]")
_WORDS = {
    "`str`": "a string",
    "`int`": "a whole number",
    "`float`": "a fraction",
    "`bool`": "true or false",
    "`array`": "a list",
    "`object`": "a mapping",
    " >= ": " of at least ",
    " <= ": " of at most ",
    "of length of": "with a length of",
    ", got ": ", not ",
}


def form(pattern: str, description: str, longest: int) -> Meta:
    """Text that fits the whole pattern. The description completes "must be"."""
    anchored = rf"^(?:{pattern})\Z"
    _FORMS[f"Expected `str` matching regex {anchored!r}"] = f"must be {description}"
    return Meta(pattern=anchored, max_length=longest)


def at_most(count: int, least: int = 0) -> Meta:
    return Meta(min_length=least, max_length=count)


Name = Annotated[str, at_most(253, least=1)]
NamespaceName = Annotated[str, form(_LABEL, "the name of a namespace", 63)]
ApiGroup = Annotated[str, form(f"|{_DOMAIN}", "an API group, without a version", 253)]
KindName = Annotated[str, form("[a-zA-Z](?:[-a-zA-Z0-9]*[a-zA-Z0-9])?", "the name of a kind", 63)]
DnsName = Annotated[str, form(_DOMAIN, "a lower-case name of letters, digits, dots and dashes", 253)]
Hostname = Annotated[str, form(rf"(?:\*\.)?{_DOMAIN}", "a lower-case host name, or *. and one", 253)]
PortNumber = Annotated[int, Meta(ge=1, le=65535)]
HeaderName = Annotated[str, form(r"[-A-Za-z0-9!#$%&'*+.^_`|~]+", "the name of a header", 256)]
HeaderValue = Annotated[str, form(r"[^\x00-\x08\x0a-\x1f\x7f]+", "one line of text", 4096)]
Duration = Annotated[str, form("(?:[0-9]{1,5}(?:ms|h|m|s)){1,4}", "a duration such as 500ms or 1m30s", 28)]


class Schema(Struct, frozen=True, kw_only=True, rename="camel", forbid_unknown_fields=True):
    """A mapping in a spec."""


class ApiManifest(Struct, frozen=True):
    ref: Ref
    created: float | None
    generation: int

    @property
    def seniority(self) -> tuple[float, str, str]:
        """The least wins a conflict: the oldest, and then the first by namespace and name."""
        return math.inf if self.created is None else self.created, self.ref.qualified_name, self.ref.kind


def demand(holds: object, rule: str) -> None:
    """For `__post_init__`. The rule completes a sentence about the mapping."""
    if not holds:
        raise ValueError(rule)


def demand_distinct(keys: Iterable[Hashable], what: str) -> None:
    listed = list(keys)
    demand(len(set(listed)) == len(listed), f"has two {what}")


def seconds(duration: str) -> float:
    return sum(int(count) * _SECONDS[unit] for count, unit in _DURATION_PART.findall(duration))


def without_nulls(value: Any) -> Any:
    """An API server drops null members before it applies defaults."""
    if isinstance(value, dict):
        return {key: without_nulls(item) for key, item in value.items() if item is not None}
    return [without_nulls(item) for item in value] if isinstance(value, list) else value


def convert(value: object, schema: type[T], at: Field) -> T:
    """Raises `Malformed`."""
    try:
        return msgspec.convert(value, schema)
    except msgspec.ValidationError as error:
        problem, _, place = str(error).partition(" - at `")
        steps = tuple(name or int(index) for name, index in _STEP.findall(place))
        raise _reworded(problem, (*at, *steps), _part_of(msgspec.inspect.type_info(schema), steps)) from None


def _part_of(part: Any, steps: Field) -> Any:
    """msgspec's description of the type at a field."""
    part = part.type if isinstance(part, msgspec.inspect.Metadata) else part  # of one with a description
    part = getattr(part, "types", (part,))[0]  # of an optional one
    if not steps:
        return part
    if isinstance(steps[0], int):
        return _part_of(part.item_type, steps[1:])
    fields = {field.encode_name: field.type for field in getattr(part, "fields", ())}
    return _part_of(fields[steps[0]], steps[1:]) if steps[0] in fields else None


def _reworded(problem: str, field: Field, part: Any) -> Malformed:
    kind, _, name = problem.removesuffix("`").partition(" field `")
    if kind == "Object missing required":
        return Malformed((*field, name), "is required")
    if kind == "Object contains unknown":
        known = [member.encode_name for member in getattr(part, "fields", ())]
        hints = "".join(f" (did you mean {close}?)" for close in get_close_matches(name[:80], known, n=1))
        return Malformed((*field, name), f"is not a known field{hints}")
    if problem.startswith("Invalid enum value"):
        return Malformed(field, f"must be one of {', '.join(map(str, part.values))}")
    if problem in _FORMS or not problem.startswith("Expected "):
        return Malformed(field, _FORMS.get(problem, problem if problem.isprintable() else quoted(problem)))
    problem = problem.replace(" | null", "")
    for jargon, plain in _WORDS.items():
        problem = problem.replace(jargon, plain)
    return Malformed(field, problem.replace("Expected", "must be", 1))
