"""Applies a compiled snippet to the routes of a path or a host."""

import dataclasses
import ipaddress
from collections.abc import Iterable, Iterator

from msgspec import structs

from pygress.diagnostics import Code, Diagnostic, Effect, quoted
from pygress.frontends.annotations.snippets.compiled import Location, Snippet
from pygress.frontends.annotations.snippets.script import Branch, Rewrite
from pygress.frontends.annotations.snippets.settings import SnippetSettings
from pygress.frontends.ingress.rewriting import with_headers, with_target
from pygress.frontends.ingress.server_rewrites import Undecidable, as_regex, rerouted
from pygress.model import regex
from pygress.model.backends import Protocol
from pygress.model.guards import Authentication, AuthService, BodyLimit, IpAccess
from pygress.model.headers import HeaderEdit, HeaderEdits, Operation
from pygress.model.matching import EVERYTHING, Comparison, Condition, Match, PathKind, PathMatch, Subject
from pygress.model.policies import (
    Captures,
    Cors,
    HostRewrite,
    Replacement,
    ResponsePart,
    ResponseRewrites,
    Telemetry,
)
from pygress.model.routes import Forward, Origin, Redirect, Respond, Route, Shut
from pygress.model.text import Text, describe

_BEFORE_GUARDS = (BodyLimit, Captures, Cors, HeaderEdits, Telemetry)
_NOT_FOUND = Respond(404)  # a location without proxy_pass looks for a file, and finds none


def path_variants(route: Route, snippet: Snippet, pattern: str | None) -> Iterator[tuple[Route, bool]]:
    """Each with whether the Ingress's own redirect and rewrite still apply. `pattern` is the rule's regex."""
    outer = snippet.branches[-1].settings
    for location in _in_nginx_order(snippet.locations):
        inside = Condition(Subject.PATH, "", Comparison.REGEX, as_regex(location.path))
        base = _configured(structs.replace(route.narrowed(inside), action=_NOT_FOUND), outer)
        yield from ((_taken(base, branch, as_regex(location.path)), False) for branch in location.branches)
    for branch in snippet.branches:
        yield _taken(route, branch, pattern), not branch.skips_later_rules


def host_routes(
    routes: list[Route],
    last_resort: list[Route],
    snippet: Snippet,
    origin: Origin,
    diagnostics: list[Diagnostic],
) -> list[Route]:
    """The snippet's own routes, merged into the host's in nginx's order of locations."""
    anything = Route(origin, (EVERYTHING,), _NOT_FOUND)
    exact = [route for route in routes if _path(route).kind is PathKind.EXACT]
    others = [route for route in routes if _path(route).kind is not PathKind.EXACT]
    own_exact: list[Route] = []
    own_others: list[Route] = []
    for location in _in_nginx_order(snippet.locations):
        match = Match(location.path, _longer_rules(location.path, others))
        base = Route(structs.replace(origin, path=location.written), (match,), _NOT_FOUND)
        made = [_taken(base, branch, as_regex(location.path)) for branch in location.branches]
        (own_exact if location.path.kind is PathKind.EXACT else own_others).extend(made)
    merged = [*own_exact, *exact, *_exact_slots(others, snippet.locations), *own_others, *others]
    merged = [inherit(route, snippet) for route in merged]
    first = []
    for branch in snippet.branches:
        if isinstance(branch.ending, Rewrite) and branch.ending.status is None:
            rest = (inherit(route, snippet) for route in (*last_resort, anything))
            try:
                first += rerouted(branch, branch.ending, (*merged, *rest))
            except Undecidable:
                target = quoted(describe(branch.ending.target))
                reason = f"server-snippet rewrites to {target}, whose route depends on the request"
                field = ("metadata", "annotations")
                diagnostics.append(
                    Diagnostic(Code.UNSUPPORTED_SNIPPET, origin.ref, field, reason, Effect.PATH_DENIED)
                )
                first.append(structs.replace(anything, action=Shut(reason)).narrowed(*branch.conditions))
        elif branch.ending:
            first.append(_taken(anything, branch, None))
    return [*first, *merged]


def inherit(route: Route, snippet: Snippet) -> Route:
    """What a server snippet hands down. Not what every location of ingress-nginx sets for itself."""
    own = snippet.branches[-1].settings
    flags = [each for each in own.replacements if each.part is ResponsePart.COOKIE_FLAGS]
    settings = dataclasses.replace(own, request=[], host=(), grpc=HeaderEdits(), replacements=flags)
    return route if isinstance(route.action, Shut) else _configured(route, settings)


def with_auth_headers(route: Route, headers: Iterable[tuple[str, Text]]) -> Route:
    auth = route.policy(Authentication)
    if not (auth and (service := auth.check(AuthService))):
        return route
    edited = structs.replace(service, headers=tuple((dict(service.headers) | dict(headers)).items()))
    checks = tuple(edited if check is service else check for check in auth.checks)
    return route.with_policy(structs.replace(auth, checks=checks))


def _taken(route: Route, branch: Branch, own_pattern: str | None) -> Route:
    route, ending = route.narrowed(*branch.conditions), branch.ending
    pattern = branch.pattern or own_pattern
    if branch.uses_groups and pattern:
        route = route.with_policy(Captures(pattern))
    if isinstance(ending, Rewrite):
        route = with_target(route, ending.target, pattern, ending.status is not None, ending.status or 302)
    elif ending:
        route = structs.replace(route, action=ending)
    route = _configured(route, branch.settings)
    if ending and not isinstance(route.action, Forward):  # nginx answers before it checks any guard
        route = structs.replace(
            route, policies=tuple(p for p in route.policies if isinstance(p, _BEFORE_GUARDS))
        )
    return route


def _configured(route: Route, settings: SnippetSettings) -> Route:
    response = tuple(settings.response)
    if settings.content_type and isinstance(route.action, Respond):
        response = (HeaderEdit(Operation.SET, "content-type", (settings.content_type,)), *response)
    route = with_headers(route, HeaderEdits((*settings.early_request, *settings.request), response))
    if isinstance(route.action, Forward) and any(
        b.protocol is Protocol.HTTP2 for b in route.action.backends()
    ):
        route = with_headers(route, settings.grpc)
    if settings.replacements or settings.cleared_prefixes:
        route = _with_replacements(route, settings)
    if settings.early_request:
        route = with_auth_headers(route, ((edit.name, edit.value) for edit in settings.early_request))
    if settings.host:
        route = route.with_policy(HostRewrite(settings.host))
    if not settings.logs:
        route = route.with_policy(structs.replace(route.policy(Telemetry) or Telemetry(), access_log=False))
    if (access := settings.access()) and not isinstance(route.action, Redirect):
        route = route.with_policy(_both(route.policy(IpAccess) or IpAccess(), access))
    return route


def _with_replacements(route: Route, settings: SnippetSettings) -> Route:
    edits = (route.policy(HeaderEdits) or HeaderEdits()).response
    spared = " ".join(edit.name for edit in edits if edit.operation is not Operation.REMOVE)
    cleared = (
        Replacement(ResponsePart.HEADERS, (prefix,), (spared,)) for prefix in settings.cleared_prefixes
    )
    earlier = route.policy(ResponseRewrites) or ResponseRewrites(())
    return route.with_policy(ResponseRewrites((*earlier.replacements, *settings.replacements, *cleared)))


def _both(first: IpAccess, second: IpAccess) -> IpAccess:
    if first.allow is None or second.allow is None:
        return IpAccess(second.allow if first.allow is None else first.allow, first.deny + second.deny)
    pairs = ((ipaddress.ip_network(a), ipaddress.ip_network(b)) for a in first.allow for b in second.allow)
    common = (
        a if a.prefixlen > b.prefixlen else b for a, b in pairs if a.version == b.version and a.overlaps(b)
    )
    return IpAccess(tuple(dict.fromkeys(map(str, common))), first.deny + second.deny)


def _in_nginx_order(locations: tuple[Location, ...]) -> list[Location]:
    def rank(location: Location) -> tuple[int, int]:
        if location.path.kind is PathKind.REGEX:
            return 2, 0
        group = 0 if location.path.kind is PathKind.EXACT else 1 if location.beats_regexes else 3
        return group, -len(location.path.value)

    return sorted(locations, key=rank)


def _path(route: Route) -> PathMatch:
    return route.matches[0].path


def _longer_rules(prefix: PathMatch, routes: list[Route]) -> tuple[Condition, ...]:
    """A prefix location gives way to the Ingress's longer prefixes below it."""
    if prefix.kind is not PathKind.PREFIX:
        return ()
    paths = (
        path for path in map(_path, routes) if path.kind is not PathKind.REGEX and path.value != prefix.value
    )
    longer = dict.fromkeys(as_regex(path) for path in paths if path.value.startswith(prefix.value))
    return tuple(Condition(Subject.PATH, "", Comparison.REGEX, pattern, negate=True) for pattern in longer)


def _exact_slots(routes: list[Route], locations: tuple[Location, ...]) -> Iterator[Route]:
    """A Prefix rule is also an exact location in nginx, and that one beats any regex."""
    patterns = [location.path.value for location in locations if location.path.kind is PathKind.REGEX]
    for route in routes:
        path = _path(route)
        if path.kind is PathKind.SEGMENTS and any(
            regex.captured(p, path.value) is not None for p in patterns
        ):
            exact = structs.replace(route.matches[0], path=structs.replace(path, kind=PathKind.EXACT))
            yield structs.replace(route, matches=(exact,))
