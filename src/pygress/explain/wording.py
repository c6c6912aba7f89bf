"""Routes and conditions in the words of whoever wrote them."""

import re

from pygress.model.matching import METHOD, SCHEME, SERVER, Comparison, Condition, Match, PathKind, Subject
from pygress.model.routes import Route

_KINDS = {PathKind.SEGMENTS: "prefix", PathKind.PREFIX: "starts with"}
_SUBJECTS = {METHOD: "a method", SCHEME: "a scheme", ":authority": "a host", "": "a path"}
_VERBS = {
    Comparison.EXACT: ("is", "is not"),
    Comparison.PREFIX: ("starts with", "does not start with"),
    Comparison.REGEX: ("matches", "does not match"),
}
# The front ends' own regexes, which nobody wrote.
_COOKIE = re.compile(r"\(\?:\.\*\[;,\]\\s\*\)\?(?:\(\?i:)?(.*?)\)?=(\w+)\\s\*.*")
_ONE_LABEL = "(?i)[^.]+\\."


def written_path(route: Route, match: Match) -> str:
    return route.origin.path or match.path.value


def is_lookahead(route: Route, condition: Condition) -> bool:
    """RE2 has none, so that part of a path has become a condition."""
    return condition.subject is Subject.PATH and condition.negate and "(?!" in route.origin.path


def describe_route(route: Route) -> str:
    return " or ".join(_describe_match(route, match) for match in route.matches)


def describe_condition(condition: Condition) -> str:
    if condition.name == SERVER:
        return "the HTTPS listener" if condition.negate else "the HTTP listener"
    if condition.name == "cookie" and (cookie := _COOKIE.fullmatch(condition.value)):
        return "the cookie {}={}".format(*cookie.groups()).replace("\\", "")
    if condition.name == ":authority" and condition.negate and condition.value.startswith(_ONE_LABEL):
        return "a host more than one label below the wildcard"
    kind = "query parameter" if condition.subject is Subject.QUERY else "header"
    subject = _SUBJECTS.get(condition.name, f"a {kind} {condition.name}")
    return f"{subject} that {_VERBS[condition.comparison][condition.negate]} '{condition.value}'"


def _describe_match(route: Route, match: Match) -> str:
    path = match.path
    kind = (
        "prefix"
        if path.value.endswith("/") and path.kind is PathKind.PREFIX
        else _KINDS.get(path.kind, path.kind)
    )
    any_case = ", in any case" if path.ignore_case or path.value.startswith("(?i)") else ""
    conditions = (describe_condition(each) for each in match.conditions if not is_lookahead(route, each))
    return ", with ".join([f"{kind} {written_path(route, match)}{any_case}", *conditions])
