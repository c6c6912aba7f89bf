"""`rewrite-target` and `rewrite-path`, applied to one path."""

import string
from urllib.parse import quote

from msgspec import structs

from pygress.frontends.ingress.entries import Entry, PathRule
from pygress.frontends.resolve.dialects import NGINX
from pygress.frontends.resolve.variables import joined, parse_text, partitioned
from pygress.model import regex
from pygress.model.headers import HeaderEdit, HeaderEdits, Operation
from pygress.model.matching import PathKind
from pygress.model.paths import rule_path
from pygress.model.policies import Captures, PathRewrite
from pygress.model.routes import Forward, Redirect, Route
from pygress.model.text import Source, Text, Variable

_FIRST_GROUP = Variable(Source.CAPTURE, "1")


def rewritten(route: Route, path_rule: PathRule) -> Route:
    """The path's groups are also for the route's other texts: a redirect, a header, the auth URL."""
    if path_rule.pattern and regex.group_count(path_rule.pattern) and not route.policy(Captures):
        route = route.with_policy(Captures(path_rule.pattern))
    if isinstance(route.action, Redirect):
        return route
    entry = path_rule.entry
    rewrites = entry.ingress.behaviour.rewrites
    target = rewrites.target
    if rewrites.prefix and not path_rule.pattern:
        route = _prefix_swapped(route, path_rule, rewrites.prefix)
    elif rewrites.prefix:
        route = route.with_policy(PathRewrite((rule_path(rewrites.prefix),)))
    elif target in ("", entry.path):
        return route
    elif path_rule.pattern or is_url(target) or "?" in target or "$" in target:
        route = with_target(route, parse_text(target), path_rule.pattern, is_url(target))
    else:
        route = _prefix_swapped(route, path_rule, target)
    if rewrites.forwarded_prefix:
        header = HeaderEdit(Operation.SET, "x-forwarded-prefix", rewrites.forwarded_prefix)
        route = with_headers(route, HeaderEdits(request=(header,)))
    return route


def rewritten_unmatched(route: Route, entry: Entry) -> Route:
    """nginx's implicit `/` has its Ingress's target too, with no groups to fill in."""
    target = entry.ingress.behaviour.rewrites.target
    if entry.ingress.dialect is not NGINX or target in ("", "/") or not isinstance(route.action, Forward):
        return route
    return with_target(route, parse_text(target), None, is_url(target))


def is_url(target: str) -> bool:
    return target.startswith(("http://", "https://", "$scheme"))


def with_target(route: Route, target: Text, pattern: str | None, redirects: bool, status: int = 302) -> Route:
    """nginx's `rewrite`: a final `?` drops the client's query, and a group that is not there is empty."""
    groups = regex.group_count(pattern) if pattern else 0
    target = joined(tuple(part for part in target if _group_of(part) <= groups))
    last = target[-1] if target else ""
    keep_query = not (isinstance(last, str) and last.endswith("?"))
    if isinstance(last, str) and not keep_query:
        target = joined((*target[:-1], last[:-1]))
    if pattern and any(map(_group_of, target)):
        route = route.with_policy(Captures(pattern))
    if redirects:
        return structs.replace(route, action=Redirect(status, target, keep_query))
    path, query = partitioned(target, "?")
    return route.with_policy(PathRewrite(_escaped(path or ("/",)), _escaped(query or ()), keep_query))


def with_headers(route: Route, edits: HeaderEdits) -> Route:
    return route.with_policy((route.policy(HeaderEdits) or HeaderEdits()) + edits) if edits else route


def _group_of(part: str | Variable) -> int:
    return int(part.name) if isinstance(part, Variable) and part.source is Source.CAPTURE else 0


def _escaped(text: Text) -> Text:
    return tuple(quote(part, safe=string.punctuation) if isinstance(part, str) else part for part in text)


def _prefix_swapped(route: Route, path_rule: PathRule, prefix: str) -> Route:
    new, old = rule_path("/" + prefix.removeprefix("/")), path_rule.match.path
    if old.kind is PathKind.EXACT:
        return route.with_policy(PathRewrite((new,)))
    stem = "(?i)" * old.ignore_case + regex.literal(old.value.rstrip("/"))
    tail = "/?(.*)" if new.endswith("/") else "(.*)"
    return route.with_policy(Captures(stem + tail)).with_policy(PathRewrite((new, _FIRST_GROUP)))
