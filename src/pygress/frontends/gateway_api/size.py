"""Bounds on what one route may cost. The API's own limits multiply to far more than a proxy can hold."""

from collections.abc import Iterator
from itertools import takewhile

from msgspec import structs

from pygress.frontends.gateway_api.routes import BoundRoute
from pygress.frontends.policies import bounds
from pygress.objects.gateway_api.routes import (
    BrokenRule,
    GrpcMatch,
    HttpMatch,
    PathPattern,
    RouteResource,
    ValuePattern,
)


def excess_of_source(route: RouteResource) -> str:
    if route.is_unreadable:
        return "its manifest cannot be loaded, and there is no earlier version to keep"
    if len(route.annotations) > bounds.MAX_ANNOTATIONS:
        return f"it has more than {bounds.MAX_ANNOTATIONS} annotations"
    if sum(len(text) for match in _matches(route) for text in _regexes(match)) > bounds.MAX_REGEX_CHARACTERS:
        return f"its regexes have more than {bounds.MAX_REGEX_CHARACTERS:,} characters; split it"
    return ""


def excess_of_result(bound: BoundRoute) -> str:
    offered = [(each.offer.routes, bounds.copies(each.served_name)) for each in bound.placements]
    count = sum(len(routes) * copies for routes, copies in offered)
    if count > bounds.MAX_ROUTES:
        return f"its listeners, hostnames and matches make more than {bounds.MAX_ROUTES:,} routes; split it"
    room = bounds.MAX_SETTINGS_BYTES
    for routes, copies in offered if count > bounds.FEW_ROUTES else ():
        for each in routes:
            if (room := room - copies * bounds.size_of(each.route)) < 0:
                return f"its rules, for every match, take over {bounds.MAX_SETTINGS_BYTES >> 20} MiB"
    return ""


def outline(route: RouteResource, problem: str, keeps_paths: bool = False) -> RouteResource:
    """A small route to shut in its place, which takes at least the same requests."""
    paths = [_plain_path(match) for match in _matches(route)]
    if not keeps_paths:
        segments = zip(*(path.split("/") for path in paths), strict=False)
        shared = list(takewhile(lambda column: len(set(column)) == 1, segments))
        paths = ["/".join(column[0] for column in shared) or "/"]
    matches = tuple(HttpMatch(path=PathPattern(value=path)) for path in dict.fromkeys(paths))
    return structs.replace(route, rules=(BrokenRule(("spec",), problem, matches),), annotations={})


def _matches(route: RouteResource) -> Iterator[HttpMatch | GrpcMatch]:
    for rule in route.rules:
        yield from getattr(rule, "matches", ()) or (HttpMatch(),)


def _plain_path(match: HttpMatch | GrpcMatch) -> str:
    return (
        match.path.value if isinstance(match, HttpMatch) and match.path.type != "RegularExpression" else "/"
    )


def _regexes(match: HttpMatch | GrpcMatch) -> Iterator[str]:
    if isinstance(match, HttpMatch):
        patterns: tuple[PathPattern | ValuePattern, ...] = (match.path, *match.headers, *match.query_params)
        yield from (each.value for each in patterns if each.type == "RegularExpression")
        return
    yield from (each.value for each in match.headers if each.type == "RegularExpression")
    if match.method and match.method.type == "RegularExpression":
        yield match.method.service + match.method.method
