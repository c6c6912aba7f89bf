"""Typed access to a decoded manifest, with errors that name the field."""

import sys
from collections.abc import Iterator, Mapping
from difflib import get_close_matches

from pygress.diagnostics import Field, quoted

Stranger = tuple[Field, str]  # an unknown member, and a message about it

_LONGEST_KEY = 317  # of a label or annotation in Kubernetes


class Malformed(Exception):
    """A manifest has the wrong shape. The message never quotes a value, which may be a secret."""

    def __init__(self, field: Field, problem: str) -> None:
        super().__init__(f"{'.'.join(map(_printable, field)) or 'the document'} {problem}")
        self.field = field


def _printable(key: object) -> str:
    text = str(key)
    return text if text.isprintable() and len(text) <= _LONGEST_KEY else quoted(text)


def scalar_text(value: object) -> str | None:
    """YAML reads an unquoted `true` or `20` as something else than the text that was meant."""
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return "true" if value else "false"
    if value is None:
        return ""
    return str(value) if isinstance(value, int | float) else None


class Fields:
    """A mapping in a manifest. Absent and null members read as empty."""

    __slots__ = ("_parent", "_steps", "raw")

    def __init__(self, raw: object, steps: Field = (), parent: "Fields | None" = None) -> None:
        """`steps` lead here from `parent`, or from the top of the manifest."""
        self._steps = steps
        self._parent = parent
        if not isinstance(raw, dict):
            if raw is not None:
                raise Malformed(self.path, "must be a mapping")
            raw = {}
        self.raw: Mapping[str, object] = raw

    @property
    def path(self) -> Field:
        return self._steps if self._parent is None else self._parent.path + self._steps

    def __bool__(self) -> bool:
        return bool(self.raw)

    def child(self, key: str) -> "Fields":
        return Fields(self.raw.get(key), (key,), self)

    def children(self, key: str) -> Iterator["Fields"]:
        for index, item in enumerate(self._list(key)):
            yield Fields(item, (key, index), self)

    def text(self, key: str) -> str:
        value = self.raw.get(key, "")
        # Nearly every member is plain ASCII, and start-up reads hundreds of thousands.
        return value if type(value) is str and value.isascii() else self._text(value, key)

    def word(self, key: str) -> str:
        """A text that thousands of objects have in common, held once."""
        return sys.intern(self.text(key))

    def texts(self, key: str) -> tuple[str, ...]:
        return tuple([self._text(item, key) for item in self._list(key)])

    def text_map(self, key: str) -> dict[str, str]:
        child = self.child(key)
        return {child._text(name, str(name)): child.text(name) for name in child.raw}

    def flag(self, key: str, default: bool = False) -> bool:
        value = self.raw.get(key)
        if value is None:
            return default
        if not isinstance(value, bool):
            raise Malformed((*self.path, key), "must be true or false")
        return value

    def port(self, key: str) -> int | None:
        if type(number := self.raw.get(key)) is int and 0 < number < 65536:
            return number
        if not (text := self.text(key)):
            return None
        if not (is_number(text) and 0 < int(text) < 65536):
            raise Malformed((*self.path, key), "must be a port number from 1 to 65535")
        return int(text)

    def strangers(self, *known: str) -> list[Stranger]:
        """Members that the API server would refuse."""
        unknown: list[Stranger] = []
        for key in self.raw:
            if key not in known:
                close = get_close_matches(str(key)[:_LONGEST_KEY], known, n=1)
                hint = f" (did you mean {close[0]}?)" if close else ""
                unknown.append(((*self.path, key), f"unknown field {quoted(str(key))}{hint}"))
        return unknown

    def _text(self, value: object, key: str) -> str:
        text = scalar_text(value)
        if text is None:
            raise Malformed((*self.path, key), "must be a string")
        if not text.isascii() and any("\ud800" <= character <= "\udfff" for character in text):
            raise Malformed((*self.path, key), "is not valid Unicode")
        return text

    def _list(self, key: str) -> list[object]:
        value = self.raw.get(key)
        if value is None:
            return []
        if not isinstance(value, list):
            raise Malformed((*self.path, key), "must be a list")
        return value


def is_number(text: str) -> bool:
    return text.isascii() and text.isdigit() and len(text) < 19
