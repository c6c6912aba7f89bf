"""One document's text to plain values, built straight from the C parser's events."""

import json
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import yaml
from yaml.cyaml import CParser  # type: ignore[attr-defined]
from yaml.events import AliasEvent, MappingStartEvent, ScalarEvent, SequenceStartEvent

from pygress.diagnostics import Field
from pygress.sources.files.scalars import MAX_DEPTH, TOO_DEEP, Ambiguous, plain, settled
from pygress.sources.files.text import Unreadable

MAX_ALIAS_GROWTH = 100
MAX_ALIAS_CHARACTERS = 2 << 20

_STANDARD_TAG = "tag:yaml.org,2002:"
_TEXT_TAGS = ("!", _STANDARD_TAG + "str")
_JSON_START = re.compile(r'\s*(?:\[\s*)?\{\s*"')
_SPACE = re.compile(r"\s*")
_TEMPLATE_LINE = re.compile(r"^\{[{%]", re.MULTILINE)
_TEMPLATE = "this is a template that was not rendered; use the output of `helm template` or the like"

_COMMON_SLIPS = (
    (re.compile(r"^ *\t"), "a tab is used to indent; use spaces"),
    (re.compile(r"^```"), "this line is a Markdown code fence; remove it"),
    (re.compile(r"^(?:<{7}|={7}|>{7})"), "a merge conflict is not resolved"),
    (re.compile(r"(?:^ *|:)\xa0"), "a no-break space stands where a space must be"),
)


class Flaw(NamedTuple):
    """A mistake that spoils the object it is in, but not the other items of a List."""

    field: Field
    line: int
    problem: str


class Parsed(NamedTuple):
    value: Any
    flaws: Sequence[Flaw] = ()


def parse(text: str) -> Parsed:
    """Raises `Unreadable`."""
    if _JSON_START.match(text):
        try:
            return Parsed(settled(_json(text)))
        except (ValueError, RecursionError):
            pass  # It may be YAML in flow style. If not, that parser names the line.
    try:
        return _Builder(text).build()
    except yaml.MarkedYAMLError as error:
        marks = [mark for mark in (error.context_mark, error.problem_mark) if mark]
        raise _explained(text, _syntax_problem(error), [mark.line + 1 for mark in marks]) from None
    except yaml.reader.ReaderError as error:
        line = text.encode()[: error.position].count(b"\n") + 1
        raise Unreadable("the text holds a control character", line) from None
    except Unreadable as error:
        raise _explained(text, str(error), [error.line] if error.line else []) from None


def _syntax_problem(error: yaml.MarkedYAMLError) -> str:
    if "nesting depth" in str(error.problem):  # Newer versions have a limit of their own.
        return TOO_DEEP
    # The C parser's messages are constants, unlike those of the parser written in Python.
    return f"invalid YAML: {error.problem}" + (f" ({error.context})" if error.context else "")


def _explained(text: str, problem: str, numbers: list[int]) -> Unreadable:
    lines = text.split("\n")
    suspects = {number: lines[number - 1] for number in reversed(numbers) if number <= len(lines)}
    # A key that is not one is noticed only on the line after it.
    suspects |= {number - 1: lines[number - 2] for number in suspects if number > 1}
    for number, line in suspects.items():
        if number in numbers and ("{{" in line or "{%" in line):
            return Unreadable(_TEMPLATE, number)
    if directive := _TEMPLATE_LINE.search(text):
        return Unreadable(_TEMPLATE, text.count("\n", 0, directive.start()) + 1)
    for number, line in suspects.items():
        for pattern, cause in _COMMON_SLIPS:
            if pattern.search(line):
                return Unreadable(f"invalid YAML: {cause}", number)
    return Unreadable(problem, next(iter(suspects), None))


def _json(text: str) -> object:
    """Several values in a row, as jq writes them, read as a list."""
    values, at = [], 0
    while (at := _SPACE.match(text, at).end()) < len(text):  # type: ignore[union-attr]
        value, at = _JSON.raw_decode(text, at)
        values.append(value)
    if "\\ud" in text or "\\uD" in text:
        json.dumps(values, ensure_ascii=False).encode()  # Raises for half of a surrogate pair.
    return values[0] if len(values) == 1 else values


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    members = dict(pairs)
    if len(members) != len(pairs):
        raise ValueError("duplicate key")
    return members


_JSON = json.JSONDecoder(object_pairs_hook=_without_repeats, parse_float=plain, parse_constant=str)


class _Builder:
    def __init__(self, text: str) -> None:
        self._next: Callable[[], Any] = CParser(text).get_event
        self._path: list[str | int] = []
        self._flaws: list[Flaw] = []
        self._anchors: dict[str, tuple[object, int]] = {}
        self._expanded = 0
        self._expansion_limit = MAX_ALIAS_GROWTH * len(text)
        self._unsettled = False
        self._last_end: Any = None

    def build(self) -> Parsed:
        self._next()
        if isinstance(self._next(), yaml.StreamEndEvent):
            return Parsed(None)
        value = self._value(self._next())
        self._next()
        if not isinstance(event := self._next(), yaml.StreamEndEvent):
            raise Unreadable("invalid YAML: `---` must stand at the start of a line", _line(event))
        return Parsed(settled(value) if self._unsettled else value, self._flaws)

    def _value(self, event: Any) -> object:
        kind = type(event)
        if kind is AliasEvent:
            return self._alias(event)
        if event.tag and not (event.tag in _TEXT_TAGS or event.tag.startswith(_STANDARD_TAG)):
            self._flaw(event, "starts with `!`, which makes it a YAML tag; put it in quotes")
        expanded_before = self._expanded
        if kind is ScalarEvent:
            value = event.value if event.style or event.tag in _TEXT_TAGS else plain(event.value)
            if type(value) is Ambiguous:
                self._unsettled = True
            self._last_end = event
        elif len(self._path) >= MAX_DEPTH:
            raise Unreadable(TOO_DEEP, _line(event))
        else:
            value = self._mapping() if kind is MappingStartEvent else self._sequence()
        if event.anchor:
            written = self._last_end.end_mark.index - event.start_mark.index
            self._anchors[event.anchor] = value, written + self._expanded - expanded_before
        return value

    def _mapping(self) -> dict[str, object]:
        members: dict[str, object] = {}
        inherited: dict[str, object] = {}
        path, next_event = self._path, self._next
        while type(event := next_event()) is not yaml.MappingEndEvent:
            key = event.value if type(event) is ScalarEvent and not event.anchor else self._odd_key(event)
            path.append(key)
            value = self._value(next_event())
            if key == "<<" and not event.style:
                inherited = self._merged(value, event) | inherited
            else:
                if key in members:
                    self._flaw(event, "is a duplicate key")
                members[key] = value
            path.pop()
        self._last_end = event
        return inherited | members if inherited else members

    def _sequence(self) -> list[object]:
        items: list[object] = []
        while type(event := self._next()) is not yaml.SequenceEndEvent:
            self._path.append(len(items))
            items.append(self._value(event))
            self._path.pop()
        self._last_end = event
        return items

    def _odd_key(self, event: Any) -> str:
        if type(event) not in (MappingStartEvent, SequenceStartEvent):
            key = self._value(event)
            if isinstance(key, str | int):
                event.style = "'"  # Never a merge key.
                return str(key)
        raise Unreadable("invalid YAML: a key must be text", _line(event))

    def _alias(self, event: Any) -> object:
        if event.anchor not in self._anchors:
            problem = "invalid YAML: an alias has no anchor; a value that starts with `*` needs quotes"
            raise Unreadable(problem, _line(event))
        value, size = self._anchors[event.anchor]
        self._expanded += size
        if self._expanded > self._expansion_limit:
            problem = f"aliases expand the document to more than {MAX_ALIAS_GROWTH} times its size"
            raise Unreadable(problem, _line(event))
        if self._expanded > MAX_ALIAS_CHARACTERS:
            problem = f"aliases add more than {MAX_ALIAS_CHARACTERS >> 20} MiB to the document; split it"
            raise Unreadable(problem, _line(event))
        self._unsettled = True  # Aliases add depth, which `settled` checks.
        return value

    def _merged(self, value: object, event: Any) -> dict[str, object]:
        merged: dict[str, object] = {}
        for part in reversed(value) if isinstance(value, list) else [value]:
            if not isinstance(part, dict):
                raise Unreadable("invalid YAML: `<<` takes a mapping or a list of mappings", _line(event))
            merged |= part
        return merged

    def _flaw(self, event: Any, problem: str) -> None:
        self._flaws.append(Flaw(tuple(self._path), _line(event), problem))


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1
