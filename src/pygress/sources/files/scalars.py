"""What an unquoted scalar means.

It becomes a number or a boolean only if that loses nothing of the text: `on`, `010` and `1.10` are
annotation values far more often than they are true, 8 and 1.1.
"""

import re
from typing import Any

from pygress.sources.files.text import Unreadable

MAX_DEPTH = 64
TOO_DEEP = f"the document is nested more than {MAX_DEPTH} levels deep"

_EXACT = {"": None, "~": None, "null": None, "Null": None, "NULL": None, "true": True, "false": False}
_BOOLEANS = {
    spelling: meaning
    for meaning, words in ((True, ("true", "yes", "on")), (False, ("false", "no", "off")))
    for word in words
    for spelling in (word, word.title(), word.upper())
}
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,18}")
_DECIMAL = re.compile(r"[-+]?(?:[0-9]{1,19}(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]{1,2})?")
# Their specs have booleans or fractions.
_TYPED_KINDS = ("McpBridge", "Http2Rpc", "WasmPlugin", "HTTPRoute", "RoutePolicy")


class Ambiguous(str):
    """Text that YAML would read as a boolean or a number with another spelling."""

    __slots__ = ()

    def typed(self) -> object:
        if self in _BOOLEANS:
            return _BOOLEANS[self]
        # A leading zero is octal to some readers and decimal to others, so it stays text.
        return str(self) if self.lstrip("+-").isdigit() else float(self)


def plain(text: str) -> object:
    if text in _EXACT:
        return _EXACT[text]
    if text[0] in "0123456789+-.":
        if _INTEGER.fullmatch(text):
            return int(text)
        return Ambiguous(text) if _DECIMAL.fullmatch(text) else text
    return Ambiguous(text) if text in _BOOLEANS else text


def settled(value: Any, typed: bool = False, depth: int = 0) -> Any:
    """A copy without `Ambiguous` values, which stay text except where a reader expects other types."""
    if depth > MAX_DEPTH:
        raise Unreadable(TOO_DEEP)
    if isinstance(value, dict):
        typed_key = "spec" if value.get("kind") in _TYPED_KINDS else "conditions"
        return {key: settled(item, typed or key == typed_key, depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [settled(item, typed, depth + 1) for item in value]
    if isinstance(value, Ambiguous):
        return value.typed() if typed else str(value)
    return value
