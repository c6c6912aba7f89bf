"""A server snippet's `rewrite`, after which nginx looks for the location of the new path.

Envoy picks a route only once, so the routes that could take the new path are found here and copied, with
their guards, onto the old one.
"""

import re
from collections.abc import Iterable
from itertools import takewhile

from msgspec import structs

from pygress.frontends.annotations.snippets.script import Branch, Rewrite
from pygress.frontends.ingress.rewriting import with_target
from pygress.frontends.policies.route_facts import with_values
from pygress.frontends.resolve.variables import partitioned
from pygress.model import regex
from pygress.model.matching import EVERYTHING, Condition, Match, PathKind, PathMatch, Subject
from pygress.model.paths import cleaned, rule_path
from pygress.model.policies import Captures, PathRewrite
from pygress.model.routes import Forward, Route
from pygress.model.rpc import DubboCall, GrpcTranscoding
from pygress.model.text import Source, Text, Variable, constant

_LOOKS_AHEAD = frozenset(("$", r"\z", r"\b", r"\B"))


class Undecidable(Exception):
    """Which route takes the new path depends on the request."""


def as_regex(path: PathMatch) -> str:
    if path.kind is PathKind.REGEX:
        return path.value
    tail = {PathKind.EXACT: "", PathKind.PREFIX: ".*", PathKind.SEGMENTS: "(?:/.*)?"}[path.kind]
    return "(?i)" * path.ignore_case + regex.literal(path.value) + tail


def rerouted(branch: Branch, rewrite: Rewrite, routes: Iterable[Route]) -> list[Route]:
    """Raises `Undecidable`."""
    path, query = partitioned(rewrite.target, "?")
    start = rule_path("".join(map(str, takewhile(lambda part: isinstance(part, str), path)))) or "/"
    if cleaned(start) != start:
        raise Undecidable
    is_whole = constant(path) is not None
    copies = []
    for route in routes:
        fitting = [_other_conditions(match, start, is_whole) for match in route.matches]
        if not (left := [conditions for conditions in fitting if conditions is not None]):
            continue
        if query is not None and any(map(_reads_query, (each for group in left for each in group))):
            raise Undecidable
        matches = tuple(EVERYTHING.narrowed(*branch.conditions, *conditions) for conditions in left)
        copy = structs.replace(route, matches=matches, acme_regex=False)
        copies.append(_sent_to(copy, rewrite.target, branch.pattern))
        if () in left:
            break
    return copies


def _reads_query(condition: Condition) -> bool:
    return condition.subject is not Subject.HEADER or condition.name == ":path"


def _other_conditions(match: Match, start: str, is_whole: bool) -> tuple[Condition, ...] | None:
    """None if the new path does not fit."""
    if not _fits(match.path, start, is_whole):
        return None
    for condition in match.conditions:
        on_path = PathMatch(PathKind.REGEX, condition.value)
        if condition.subject is Subject.PATH and _fits(on_path, start, is_whole) == condition.negate:
            return None
    return tuple(condition for condition in match.conditions if condition.subject is not Subject.PATH)


def _fits(path: PathMatch, start: str, is_whole: bool) -> bool:
    """The answer for every path that begins with `start`, unless that is the whole."""
    fits = regex.captured(as_regex(path), start) is not None
    if is_whole:
        return fits
    if path.kind is PathKind.REGEX:
        tokens = regex.tokens(path.value)
        if fits and tokens[-2:] == [".", "*"] and _LOOKS_AHEAD.isdisjoint(tokens):
            return True
        if not _may_start_with(path.value, start):
            return False
        raise Undecidable
    if path.value.lower().startswith(start.lower()) and not (fits and path.kind is PathKind.PREFIX):
        raise Undecidable
    return fits


def _may_start_with(pattern: str, start: str) -> bool:
    """False only where the pattern begins with plain text that rules it out."""
    body = pattern.removeprefix("(?i)").removeprefix(".*?(?:^").removeprefix("(?:")
    lead = re.match(r"(?:[\w/-](?![*?{]))*", body, re.ASCII)
    text, start = lead[0].lower() if lead else "", start.lower()
    has_alternatives = "|" in body or re.search(r"\)[*?{]", body)
    return bool(has_alternatives) or text.startswith(start) or start.startswith(text)


def _sent_to(route: Route, target: Text, pattern: str | None) -> Route:
    if route.policy(DubboCall) or route.policy(GrpcTranscoding):
        raise Undecidable
    own, captures = route.policy(PathRewrite), route.policy(Captures)
    path, query = partitioned(target, "?")
    if (whole := constant(path)) is not None and not (own and query is not None):
        groups = regex.captured(captures.pattern, rule_path(whole)) if captures else ()
        values = {Variable(Source.CAPTURE, str(n)): group for n, group in enumerate(groups or (), start=1)}
        values[Variable(Source.PATH)] = rule_path(whole)
        route = structs.replace(route, policies=tuple(p for p in route.policies if p is not captures))
        route = with_values(route, lambda variable: values.get(variable, variable))
    elif own or captures:
        raise Undecidable
    if own or not isinstance(route.action, Forward):
        return route
    return with_target(route, target, pattern, redirects=False)
