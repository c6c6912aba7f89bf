"""A rule's matches, each with its precedence among all those of a hostname."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pygress.frontends.resolve.patterns import covering_match, with_presence
from pygress.model import regex
from pygress.model.matching import (
    ANY_PATH,
    METHOD,
    Comparison,
    Condition,
    Match,
    PathKind,
    PathMatch,
    Subject,
)
from pygress.model.paths import rule_path
from pygress.objects.gateway_api.routes import GrpcMatch, HttpMatch, MethodPattern, PathPattern, ValuePattern

_EXACT, _REGEX, _PREFIX = range(3)


class RankedMatch(NamedTuple):
    rank: tuple[int, ...]  # the least is tried first
    match: Match
    problem: str = ""  # if so, the match is wider than meant, and its rule must be shut


def ranked_match(written: HttpMatch | GrpcMatch) -> RankedMatch:
    problems: list[str] = []
    method: str | None = None
    queries: Sequence[ValuePattern] = ()
    if isinstance(written, GrpcMatch):
        order, path = _grpc_path(written.method, problems)
    else:
        order, path = _http_path(written.path, problems)
        method, queries = written.method, written.query_params
    # Of several that name one header, the API counts the first alone.
    headers = list({header.name.lower(): header for header in reversed(written.headers)}.values())[::-1]
    conditions = (
        *([Condition(Subject.HEADER, METHOD, Comparison.EXACT, method)] if method else []),
        *_conditions(Subject.HEADER, headers, problems),
        *_conditions(Subject.QUERY, queries, problems),
    )
    rank = (*order, not method, -len(headers), -len(queries))
    return RankedMatch(rank, Match(path, conditions), next(iter(problems), ""))


def prefix_of(written: PathPattern) -> str:
    """As in cleaned requests, and without a final slash."""
    return rule_path(written.value).rstrip("/")


def _http_path(written: PathPattern, problems: list[str]) -> tuple[tuple[int, int], PathMatch]:
    if written.type == "Exact":
        return (_EXACT, 0), PathMatch(PathKind.EXACT, rule_path(written.value))
    if written.type == "RegularExpression":
        return _regex_path(written.value, problems)
    prefix = prefix_of(written)
    return (_PREFIX, -len(prefix)), PathMatch(PathKind.SEGMENTS, prefix) if prefix else ANY_PATH


def _grpc_path(written: MethodPattern | None, problems: list[str]) -> tuple[tuple[int, int], PathMatch]:
    if written is None:
        return (_PREFIX, 0), ANY_PATH
    service, method = written.service, written.method
    if written.type == "RegularExpression":
        parts = (f"(?:{part.removeprefix('^').removesuffix('$') or '[^/]+'})" for part in (service, method))
        return _regex_path("/" + "/".join(parts), problems)
    service = service.removeprefix(".")
    if not service:  # after any match of a service, and before a match of all
        return (_PREFIX, -1), PathMatch(PathKind.REGEX, f"/[^/]+/{method}")
    if method:
        return (_EXACT, 0), PathMatch(PathKind.EXACT, f"/{service}/{method}")
    return (_PREFIX, -1 - len(service)), PathMatch(PathKind.SEGMENTS, f"/{service}")


def _regex_path(pattern: str, problems: list[str]) -> tuple[tuple[int, int], PathMatch]:
    try:
        if not pattern:
            raise ValueError("is empty")
        return (_REGEX, -len(pattern)), PathMatch(PathKind.REGEX, regex.check(pattern))
    except ValueError as error:
        problems.append(f"the path's regex {error}")
        covering = covering_match(pattern, False).path
        return (_PREFIX, -len(covering.value)), covering


def _conditions(
    subject: Subject, patterns: Sequence[ValuePattern], problems: list[str]
) -> Iterator[Condition]:
    for pattern in patterns:
        name = pattern.name
        if subject is Subject.HEADER:
            name = ":authority" if name.lower() == "host" else name.lower()
        if pattern.type == "Exact":
            yield Condition(subject, name, Comparison.EXACT, pattern.value)
            continue
        try:
            yield from with_presence(Condition(subject, name, Comparison.REGEX, regex.check(pattern.value)))
        except ValueError as error:
            problems.append(f"the regex for {pattern.name} {error}")
