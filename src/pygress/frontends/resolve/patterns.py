"""From the PCRE that users wrote for a path to RE2 for the cleaned path."""

import re
from itertools import pairwise

from msgspec import Struct

from pygress.frontends.resolve.escapes import cleaned_tokens
from pygress.model import regex
from pygress.model.matching import Comparison, Condition, Match, PathKind, PathMatch, Subject
from pygress.model.paths import escaped

MAX_LOOKAHEADS = 16

_MAX_PARTS_BEFORE_LOOKAHEAD = 256  # the work of checking them is quadratic
_SPECIAL = re.compile(r"[\\.+*?()|\[\]{}^$]")
_LOOKAROUND = ("(?=", "(?!", "(?<=", "(?<!")
_VARYING = re.compile(r"[*+?]|\{\d+,\d*\}")
_ONLY_SIMPLE = "has a negative lookahead that is not the usual `/prefix/(?!excluded)rest`"


class Pattern(Struct, frozen=True):
    whole: str
    excluded: tuple[str, ...] = ()

    def match(self) -> Match:
        negated = (Condition(Subject.PATH, "", Comparison.REGEX, text, negate=True) for text in self.excluded)
        return Match(PathMatch(PathKind.REGEX, self.whole), tuple(negated))


def has_regex_syntax(path: str) -> bool:
    return bool(_SPECIAL.search(path))


def with_presence(condition: Condition) -> tuple[Condition, ...]:
    """An absent header compares as empty, so a regex that fits empty text has to ask for the header too."""
    is_regex = condition.subject is Subject.HEADER and condition.comparison is Comparison.REGEX
    if is_regex and regex.captured(condition.value, "") is not None:
        return condition, Condition(Subject.HEADER, condition.name, Comparison.EXACT, "", negate=True)
    return (condition,)


def path_pattern(
    text: str, *, ignore_case: bool, whole: bool = False, anchored: bool = True, decoded: bool = True
) -> Pattern:
    """Raises ValueError. With `decoded`, an escape in the path counts as the one byte that it stands for."""
    flags = "(?i)" if ignore_case else ""
    parts = cleaned_tokens(text, decoded)
    if parts.count("(?!") > MAX_LOOKAHEADS:
        raise ValueError(f"has more than {MAX_LOOKAHEADS} lookaheads")
    excluded = []
    while "(?!" in parts:
        if (start := parts.index("(?!")) > _MAX_PARTS_BEFORE_LOOKAHEAD:
            raise ValueError(_ONLY_SIMPLE)
        end = _closing(parts, start)
        before, inner, after = parts[:start], parts[start + 1 : end], parts[end + 1 :]
        still_open = _check_simple(before, after)
        if not anchored and before[:1] != ["^"]:
            raise ValueError(_ONLY_SIMPLE)
        excluded.append(regex.check(f"{flags}{''.join(before)}(?:{''.join(inner)}){')' * still_open}.*"))
        parts = before + after
    body = regex.check("".join(parts))
    if whole:
        return Pattern(regex.check(f"{flags}(?:{body})"), tuple(excluded))
    # nginx puts `^` before the text, so only the first of several alternatives is anchored.
    if not anchored or "|" in _outermost(parts):
        return Pattern(regex.check(f"{flags}.*?(?:{'^' * anchored}{body}).*"), tuple(excluded))
    return Pattern(regex.check(f"{flags}(?:{body}).*"), tuple(excluded))


def covering_match(text: str, ignore_case: bool) -> Match:
    """For a pattern that RE2 refuses: a match for at least the requests that it was meant to take."""
    parts = regex.tokens(text)
    try:
        if sum(part in _LOOKAROUND for part in parts) > _MAX_PARTS_BEFORE_LOOKAHEAD:
            raise ValueError(_ONLY_SIMPLE)
        while start := next((index + 1 for index, part in enumerate(parts) if part in _LOOKAROUND), 0):
            del parts[start - 1 : _closing(parts, start - 1) + 1]
        loosened = "".join({"(?>": "(?:"}.get(p, ".*" if re.fullmatch(r"\\[1-9]", p) else p) for p in parts)
        return path_pattern(re.sub(r"([*+?}])\+", r"\1", loosened), ignore_case=ignore_case).match()
    except ValueError:
        lead = _SPECIAL.split(text.removeprefix("^"), maxsplit=1)[0]
        # Of a pattern with no literal start nothing is known, and `/` would shut the neighbours' paths.
        prefix = "/" + escaped(lead.lstrip("/") or text.lstrip("/"))
        return Match(PathMatch(PathKind.PREFIX, prefix, ignore_case))


def _depth_change(token: str) -> int:
    if token.startswith("("):
        return 0 if token.endswith(")") else 1
    return -1 if token == ")" else 0


def _closing(parts: list[str], start: int) -> int:
    depth = 0
    for index in range(start, len(parts)):
        depth += _depth_change(parts[index])
        if depth == 0:
            return index
    raise ValueError("is not an RE2 regex (a parenthesis is not closed)")


def _outermost(parts: list[str]) -> list[str]:
    """The tokens outside every group that both opens and closes in `parts`."""
    kept: list[str] = []
    starts = []
    for token in parts:
        if _depth_change(token) > 0:
            starts.append(len(kept))
        if token == ")" and starts:
            del kept[starts.pop() :]
            token = "()"
        kept.append(token)
    return kept


def _check_simple(before: list[str], after: list[str]) -> int:
    """A lookahead equals a negated match only if it is tried at one place. Returns the open groups."""
    around = _outermost(before) + _outermost(after)
    repeated = any(a == ")" and b[0] in "*+?{" for a, b in pairwise(around))
    if "|" in around or repeated or _roams(before):
        raise ValueError(_ONLY_SIMPLE)
    return sum(map(_depth_change, before))


def _roams(parts: list[str]) -> bool:
    """Whether they can end at several places in one path. A repeat cannot, if a later slash must stop it."""
    for index, (atom, repeat) in enumerate(pairwise(parts)):
        if _VARYING.fullmatch(repeat) and not _VARYING.fullmatch(atom):
            is_stopped = not {"/", r"\/"}.isdisjoint(_outermost(parts[index + 2 :]))
            if atom == ")" or not is_stopped or regex.captured(regex.check(atom), "/") is not None:
                return True
    return False
