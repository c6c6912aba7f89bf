"""RE2, the engine that Envoy uses."""

import re
from functools import lru_cache
from typing import Any

import re2

# The bootstrap must allow this much. Users get half, which leaves room for what is wrapped around theirs.
MAX_PROGRAM_SIZE = 4096

MAX_UNICODE_CLASSES = 16  # each takes long to parse

_MAX_MEMORY_BYTES = 256 << 10  # ends the compilation of a huge program early, and bounds each cached one
_RANGE_BYTES = 256
_TOKEN = re.compile(
    r"""\\Q.*?(?:\\E|\Z) | \\[pPx]\{[^}]*\} | \\.
      | \[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]\\])*\]?
      | \(\?(?:<?[=!]|P?<\w+>|[a-zA-Z-]*[:)]|>) | \{\d+(?:,\d*)?\} | .""",
    re.VERBOSE | re.DOTALL,
)
_WITHIN_PATH = {".": "[^?]", r"\S": r"[^\s?]", r"\W": r"[^\w?]", r"\D": r"[^\d?]"}
_PLAINER = {
    "invalid perl operator": "it has a lookaround, or another `(?` group that RE2 lacks",
    "invalid escape sequence": "it has a backreference, or another escape that RE2 lacks",
    "pattern too large - compile failed": "it is far too complex",
    "missing )": "a parenthesis is not closed",
}
_OPTIONS = re2.Options()
_OPTIONS.log_errors = False
_AS_BYTES = re2.Options()  # as Envoy compiles what it matches with
_AS_BYTES.log_errors = False
_OPTIONS.max_mem = _AS_BYTES.max_mem = _MAX_MEMORY_BYTES
_AS_BYTES.encoding = re2.Options.Encoding.LATIN1


@lru_cache(maxsize=1024)
def _compiled(pattern: str) -> Any:
    return re2.compile(pattern, _OPTIONS)


def check(pattern: str) -> str:
    """Return the pattern, or raise ValueError with the reason that Envoy would refuse it."""
    if pattern.count("\\p") + pattern.count("\\P") > MAX_UNICODE_CLASSES:
        raise ValueError(f"is too complex: it has more than {MAX_UNICODE_CLASSES} Unicode classes")
    try:
        size = _compiled(pattern).programsize
        if not pattern.isascii() or "\\" in pattern:
            size = max(size, re2.compile(pattern.encode(), _AS_BYTES).programsize)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else str(error)
        cause = reason.partition(":")[0]  # the rest quotes the pattern, which may be private
        raise ValueError(f"is not an RE2 regex ({_PLAINER.get(cause, cause)})") from None
    if size > MAX_PROGRAM_SIZE // 2:
        raise ValueError(f"is too complex: its RE2 program has size {size}, above {MAX_PROGRAM_SIZE // 2}")
    return pattern


def group_count(pattern: str) -> int:
    return int(_compiled(pattern).groups)


def captured(pattern: str, text: str) -> tuple[str, ...] | None:
    """The groups of a match of the whole text, or None without one."""
    matched = _compiled(pattern).fullmatch(text)
    return None if matched is None else tuple(group or "" for group in matched.groups())


def match_range(pattern: str) -> tuple[bytes, bytes]:
    """Bounds on the texts that fit as a whole, both empty if none are known."""
    try:
        least, greatest = _compiled(pattern).possiblematchrange(_RANGE_BYTES)
    except re2.error:
        return b"", b""
    return least, greatest


def class_bytes(token: str) -> frozenset[int] | None:
    """The bytes that a class such as `[a-z]` takes, or None if it is malformed."""
    try:
        return frozenset(b"".join(re2.findall(token.encode(), bytes(range(256)), _AS_BYTES)))
    except re2.error:
        return None


def literal(text: str) -> str:
    return re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", text)


def containing(pattern: str) -> str:
    """A whole-text pattern for a search."""
    return f".*?(?:{pattern}).*"


def tokens(pattern: str) -> list[str]:
    """Escapes, classes, group openers and counted repeats each stay in one piece."""
    return _TOKEN.findall(pattern)


def with_query(pattern: str) -> str:
    """From a pattern for a whole cleaned path, one for that path and any query, which no group takes in."""
    parts = []
    for token in tokens(pattern):
        if token.startswith("[^"):
            token = _without_question_mark(token)
        elif token in ("$", r"\z"):
            token = r"(?:\?.*)?$"
        parts.append(_WITHIN_PATH.get(token, token))
    return rf"(?:{''.join(parts)})(?:\?.*)?"


def _without_question_mark(negated_class: str) -> str:
    """The mark goes in front, where a leading `]` or `-` must be escaped so as to stay one character."""
    members = negated_class[2:]
    return "[^?" + ("\\" if members.startswith(("]", "-")) else "") + members
