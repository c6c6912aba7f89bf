"""The cleaned form of a path, which routes match on. `lua/clean.lua` does the same inside Envoy.

It is percent-decoded, with dot segments resolved and repeated slashes merged. The bytes that nginx escapes
in a rewritten path are then escaped again, in upper case.
"""

import re
from urllib.parse import quote, unquote_to_bytes

from pygress.model.text import Source, Variable

PATH_PARTS = frozenset([Variable(Source.PATH), *(Variable(Source.CAPTURE, name) for name in "123456789")])

ESCAPED_PUNCTUATION = '"<>\\^`{|}'
UNESCAPED = "".join(chr(code) for code in range(0x21, 0x7F) if chr(code) not in f"%?#{ESCAPED_PUNCTUATION}")
# RE2 for a path that is its own cleaned form. Asking for clean, not for dirty, also catches invalid UTF-8.
CLEAN = r"(?:/[!$&--0-;=@-[\]_a-z~][!$&-.0-;=@-[\]_a-z~]*)*/?"
_PLAIN = re.compile(r"[\w/.-]*", re.ASCII)
_PLAINLY_CLEAN = re.compile(r"(?:/[\w-][\w.-]*)*/?", re.ASCII)


def escaped(text: str | bytes) -> str:
    return quote(text, safe=UNESCAPED)


def as_argument(text: str) -> str:
    """A part of a cleaned path, as one value in a query."""
    return text.replace("&", "%26").replace("+", "%2B").replace(";", "%3B")


def with_plain_punctuation(text: str) -> str:
    """A part of a cleaned path, as it stands in a redirect or a header."""
    for character in ESCAPED_PUNCTUATION:
        text = text.replace(escaped(character), character)
    return text


def rule_path(text: str) -> str:
    """A rule's path as it appears in cleaned requests."""
    return text if _PLAIN.fullmatch(text) else escaped(unquote_to_bytes(text))


def cleaned(path: str) -> str | None:
    """None for a path that is refused with 400."""
    if path and _PLAINLY_CLEAN.fullmatch(path):
        return path
    if not path.startswith("/") or any(not _is_hex_pair(rest[:2]) for rest in path.split("%")[1:]):
        return None
    decoded = unquote_to_bytes(path)
    if b"\0" in decoded:
        return None
    kept: list[bytes] = []
    segments = decoded.split(b"/")
    for segment in segments:
        if segment == b"..":
            if not kept:
                return None
            kept.pop()
        elif segment not in (b"", b"."):
            kept.append(segment)
    if segments[-1] in (b"", b".", b".."):
        kept.append(b"")
    return escaped(b"/" + b"/".join(kept))


def _is_hex_pair(text: str) -> bool:
    return len(text) == 2 and all(character in "0123456789abcdefABCDEF" for character in text)
