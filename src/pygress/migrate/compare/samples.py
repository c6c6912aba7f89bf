"""Texts that a regular expression matches."""

import re
import string
import warnings
from functools import lru_cache
from re import _parser  # type: ignore[attr-defined]
from typing import Any

_MAX_LENGTH = 512
_CANDIDATES = "a1A" + string.ascii_letters + string.digits + "-_./~" + string.punctuation + " "
_CATEGORIES = {"DIGIT": r"\d", "WORD": r"\w", "SPACE": r"\s"}
_FLAGS = re.compile(r"\(\?[a-zA-Z]+\)")


class _NoSample(Exception):
    pass


@lru_cache(maxsize=1024)
def samples(pattern: str) -> tuple[str, ...]:
    """A short one, without the optional parts, and a longer one with them.

    Lookarounds are passed over, so a sample can be a near miss, which is as good a probe.
    """
    try:
        with warnings.catch_warnings(action="ignore"):
            parsed = _parser.parse(_FLAGS.sub("", pattern).replace(r"\z", "$"))
        return tuple(dict.fromkeys(_sample(parsed, fuller) for fuller in (False, True)))
    except (re.error, _NoSample, RecursionError, OverflowError):
        return ()


def _sample(nodes: Any, fuller: bool) -> str:
    return "".join(_piece(operation.name, argument, fuller) for operation, argument in nodes)


def _piece(operation: str, argument: Any, fuller: bool) -> str:
    match operation:
        case "LITERAL":
            return chr(argument)
        case "ANY":
            return "a"
        case "NOT_LITERAL":
            return "b" if argument == ord("a") else "a"
        case "IN":
            return _member(argument)
        case "BRANCH":
            return sorted((_sample(branch, fuller) for branch in argument[1]), key=len)[-1 if fuller else 0]
        case "SUBPATTERN":
            return _sample(argument[-1], fuller)
        case "MAX_REPEAT" | "MIN_REPEAT":
            least, most, repeated = argument
            text, times = _sample(repeated, fuller), max(least, min(most, int(fuller)))
            if len(text) * times <= _MAX_LENGTH:
                return text * int(times)
        case "AT" | "ASSERT" | "ASSERT_NOT":
            return ""
    raise _NoSample


def _member(items: list[Any]) -> str:
    negated = items[0][0].name == "NEGATE"
    for character in _CANDIDATES:
        if any(_holds(operation.name, argument, character) for operation, argument in items) != negated:
            return character
    raise _NoSample


def _holds(operation: str, argument: Any, character: str) -> bool:
    if operation == "CATEGORY":
        inside = re.match(_CATEGORIES[argument.name.rpartition("_")[2]], character) is not None
        return inside != ("_NOT_" in argument.name)
    if operation == "RANGE":
        return bool(argument[0] <= ord(character) <= argument[1])
    return operation == "LITERAL" and argument == ord(character)
