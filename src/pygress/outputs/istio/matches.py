"""Matches in a VirtualService's own words, where it has them."""

import re2

from pygress.model.matching import Comparison, Condition, Match, PathKind, PathMatch, Subject
from pygress.outputs.istio.objects import Json, present

_MAX_REGEX_BYTES = 1024  # beyond which istiod refuses the whole VirtualService
_KEYWORDS = {Comparison.EXACT: "exact", Comparison.PREFIX: "prefix", Comparison.REGEX: "regex"}


def native(match: Match) -> list[Json] | None:
    """Alternatives that together take exactly the same requests, or None if there are none."""
    if match.path.kind is PathKind.REGEX and not is_portable(match.path.value):
        return None
    tests: dict[str, Json] = {}
    for condition in match.conditions:
        group = _group(condition)
        if group is None or condition.name in tests.setdefault(group, {}):
            return None
        tests[group][condition.name] = {_KEYWORDS[condition.comparison]: condition.value}
    case = present(ignoreUriCase=match.path.ignore_case)
    return [{"uri": uri, **case, **tests} for uri in _uris(match.path)]


def wider(match: Match) -> Json:
    """Takes at least the same requests, for an EnvoyFilter to narrow down."""
    path = match.path
    prefix = "/" if path.kind is PathKind.REGEX else path.value or "/"
    # Without a condition, istiod would take the prefix "/" for a catch-all and drop all later routes.
    return {"uri": {"prefix": prefix}, "method": {"regex": ".+"}} | present(ignoreUriCase=path.ignore_case)


def is_portable(pattern: str) -> bool:
    r"""istiod checks a pattern with Go's engine, which lacks RE2's `\C`."""
    return 0 < len(pattern.encode()) <= _MAX_REGEX_BYTES and r"\C" not in pattern


def _uris(path: PathMatch) -> list[Json]:
    if path.kind is not PathKind.SEGMENTS:
        return [{path.kind.value: path.value}]
    below = {"prefix": f"{path.value}/"}
    return [{"exact": path.value}, below] if path.value else [below]


def _group(condition: Condition) -> str | None:
    if condition.comparison is Comparison.REGEX and not is_portable(condition.value):
        return None
    if condition.comparison is Comparison.PREFIX and not condition.value:
        return None
    if condition.subject is Subject.QUERY:
        return "queryParams"
    if condition.subject is not Subject.HEADER:
        return None
    if condition.negate:
        return "withoutHeaders"
    return None if _takes_empty(condition) else "headers"  # under `headers`, an absent one never fits


def _takes_empty(condition: Condition) -> bool:
    if condition.comparison is Comparison.REGEX:
        return re2.fullmatch(condition.value, "") is not None
    return not condition.value
