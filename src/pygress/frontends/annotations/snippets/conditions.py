"""The test of an `if`, as a route condition."""

from collections.abc import Callable
from itertools import accumulate

from msgspec import Struct

from pygress.frontends.annotations import kinds
from pygress.frontends.resolve.patterns import path_pattern
from pygress.model import regex
from pygress.model.matching import METHOD, SCHEME, Comparison, Condition, Subject
from pygress.model.text import Source, Text, Variable, constant

_HEADERS = {Source.METHOD: METHOD, Source.SCHEME: SCHEME, Source.REQUEST_URI: ":path"}
_TRUE = "^(?:[1-9]|[^0-9;&#]|..)"  # neither empty nor "0"
_BEFORE_QUERY = r"[^?]*\?"


class Test(Struct, frozen=True):
    outcome: Condition | bool  # a boolean where it is the same for every request
    has_groups: bool = False
    path_pattern: str | None = None  # whose groups `$1` and so on now are


def read_test(arguments: tuple[str, ...], expand: Callable[[str], Text]) -> Test:
    """Raises ValueError."""
    if not (arguments and arguments[0].startswith("(") and arguments[-1].endswith(")")):
        raise ValueError("needs its test in parentheses")
    words = [arguments[0][1:], *arguments[1:]]
    words[-1] = words[-1][:-1]
    words = words[not words[0] : len(words) - (not words[-1] and len(words) > 1)]
    if len(words) not in (1, 3) or not words[0].startswith("$"):
        raise ValueError("has a test that is not a variable, or a comparison of one")
    operator, operand = words[1:] or ("~", _TRUE)
    if operator in ("=", "!=") and not operand:  # absent counts as empty, so ask for the opposite
        operator, operand = "!~" if operator == "=" else "~", "."
    pattern = _search_pattern(operator.removeprefix("!"), operand, expand)
    test = _test(expand(words[0]), pattern, operator.endswith("*"))
    return negated_test(test) if operator.startswith("!") else test


def negated(condition: Condition) -> Condition:
    return Condition(
        condition.subject, condition.name, condition.comparison, condition.value, not condition.negate
    )


def negated_test(test: Test) -> Test:
    return Test(not test.outcome if isinstance(test.outcome, bool) else negated(test.outcome))


def path_test(pattern: str, ignore_case: bool) -> Test:
    translated = path_pattern(pattern, ignore_case=ignore_case, anchored=False)
    if translated.excluded:
        raise ValueError("has a lookahead, which RE2 lacks")
    condition = Condition(Subject.PATH, "", Comparison.REGEX, translated.whole)
    return Test(condition, regex.group_count(translated.whole) > 0, translated.whole)


def _search_pattern(operator: str, operand: str, expand: Callable[[str], Text]) -> str:
    if operator in ("~", "~*"):
        return kinds.line(operand)
    if operator != "=":
        raise ValueError("has an operator other than =, ~ and ~*, or their negations")
    if (value := constant(expand(operand))) is None:
        raise ValueError("compares two variables")
    return f"^{regex.literal(value)}$"


def _test(subject: Text, pattern: str, ignore_case: bool) -> Test:
    variable = subject[0] if len(subject) == 1 else None
    if isinstance(variable, Variable) and variable.source is Source.PATH:
        return path_test(pattern, ignore_case)
    has_groups = regex.group_count(regex.check(pattern)) > 0
    flags = "(?i)" * ignore_case
    if (value := constant(subject)) is not None:
        return Test(regex.captured(f"(?s){regex.containing(flags + pattern)}", value) is not None, has_groups)
    if not isinstance(variable, Variable):
        raise ValueError("tests a mix of variables and text")
    name, whole = _place(variable, flags, pattern)
    return Test(Condition(Subject.HEADER, name, Comparison.REGEX, regex.check(whole)), has_groups)


def _place(variable: Variable, flags: str, pattern: str) -> tuple[str, str]:
    """The header that holds the variable, and a pattern for all of that header."""
    source, name = variable.source, regex.literal(variable.name)
    if source is Source.HEADER or source in _HEADERS:
        return _HEADERS.get(source, variable.name), regex.containing(flags + pattern)
    if source is Source.HOST:
        return ":authority", _field("(?i)", pattern, "", ":")
    if source is Source.QUERY:
        return ":path", _field(flags, pattern, _BEFORE_QUERY, "#", absent="[^?]*")
    if source is Source.ARGUMENT:
        return ":path", _field(flags, pattern, rf"{_BEFORE_QUERY}(?:.*&)?(?i:{name})=", "&")
    if source is Source.COOKIE:
        return "cookie", _field(flags, pattern, rf"(?:.*;\s*)?(?i:{name})=", ";")
    raise ValueError(f"tests {variable}, which a route cannot match on")


def _field(flags: str, pattern: str, before: str, end: str, absent: str | None = None) -> str:
    """A search within the part of a header that follows `before` and stops at `end`."""
    inside, after = f"[^{end}]", f"(?:{end}.*)?"
    parts = regex.tokens(pattern)
    anchored = parts[:1] == ["^"]
    if "^" in parts[anchored:] or (anchored and _has_outer_alternative(parts)):
        raise ValueError("has a ^ that anchors only part of its regex")
    body = "".join({".": inside, "$": f"{after}$"}.get(part, part) for part in parts[anchored:])
    present = f"{before}{'' if anchored else inside + '*'}(?:{flags}{body}).*"
    if before and regex.captured(regex.containing(pattern), "") is not None:
        if absent is None:
            raise ValueError("has a regex that an absent argument or cookie would match")
        return f"{absent}|{present}"
    return present


def _has_outer_alternative(parts: list[str]) -> bool:
    depths = accumulate((part[0] == "(") - (part[-1] == ")" and part[0] != "\\") for part in parts)
    return any(part == "|" and depth == 0 for part, depth in zip(parts, depths, strict=True))
