"""A whole snippet, checked and ready to apply to any route."""

from functools import lru_cache

from msgspec import Struct

from pygress.frontends.annotations import kinds
from pygress.frontends.annotations.snippets.conditions import path_test
from pygress.frontends.annotations.snippets.script import DIRECTIVES, Branch, Rewrite, branches
from pygress.frontends.annotations.snippets.syntax import Directive, parse, walk
from pygress.model import regex
from pygress.model.matching import PathKind, PathMatch
from pygress.model.paths import rule_path
from pygress.model.routes import Respond
from pygress.model.text import Text, describe


class Location(Struct, frozen=True):
    path: PathMatch
    beats_regexes: bool
    branches: tuple[Branch, ...]


class Snippet(Struct, frozen=True):
    branches: tuple[Branch, ...]
    locations: tuple[Location, ...]

    def may_refuse(self) -> bool:
        every = (*self.branches, *(branch for location in self.locations for branch in location.branches))
        return bool(self.locations) or any(
            b.settings.access() or isinstance(b.ending, Respond) for b in every
        )

    def matches_again(self) -> bool:
        return any(
            isinstance(branch.ending, Rewrite) and branch.ending.matches_again for branch in self.branches
        )


@lru_cache(maxsize=256)
def compile_snippet(text: str, for_host: bool) -> Snippet:
    """Raises `Untranslatable`."""
    directives = parse(text, DIRECTIVES)
    own = tuple(directive for directive in directives if directive.name != "location")
    snippet = Snippet(branches(own), tuple(_location(item) for item in directives if item.name == "location"))
    if for_host:
        _check_only_redirects(own, "in a server snippet")
        if nested := next((d for item in own for d in item.block if d.name not in _RUN_IN_ORDER), None):
            raise nested.refusal("is not allowed inside an if of a server snippet")
    elif snippet.matches_again():
        _check_second_pass(directives, snippet)
    return snippet


def auth_call_headers(text: str) -> tuple[tuple[str, Text], ...]:
    """Raises `Untranslatable`."""
    directives = parse(text, ("proxy_set_header",))
    settings = branches(directives)[0].settings
    if settings.host:
        raise directives[0].refusal("cannot set the Host of the auth call")
    return tuple((edit.name, edit.value) for edit in settings.request)


_RUN_IN_ORDER = ("set", "rewrite", "return", "break")


def _location(directive: Directive) -> Location:
    *modifier, text = directive.expect(1, 2)
    if not modifier:  # nginx also takes the modifier without a space after it
        modifier = [next((sign for sign in ("=", "~*", "~") if text.startswith(sign)), "")]
        text = text.removeprefix(modifier[0])
    if nested := next((item for item in directive.block if item.name == "location"), None):
        raise nested.refusal("inside a location is not supported")
    _check_only_redirects(directive.block, "in a location without a backend")
    try:
        return Location(
            _location_path(modifier[0], kinds.line(text)), modifier[0] == "^~", branches(directive.block)
        )
    except ValueError as error:
        raise directive.refusal(f"has a path that {error}") from None


def _location_path(modifier: str, text: str) -> PathMatch:
    if modifier in ("~", "~*"):
        return PathMatch(PathKind.REGEX, path_test(text, ignore_case=modifier == "~*").path_pattern or "")
    if modifier not in ("", "=", "^~") or not text.startswith("/"):
        raise ValueError("is not an exact path, a prefix or a regex")
    return PathMatch(PathKind.EXACT if modifier == "=" else PathKind.PREFIX, rule_path(text))


def _check_only_redirects(directives: tuple[Directive, ...], where: str) -> None:
    for directive in walk(directives):
        if directive.name == "rewrite" and not _redirects(directive):
            raise directive.refusal(f"{where} can only redirect")


def _redirects(rewrite: Directive) -> bool:
    _, target, *flag = rewrite.expect(2, 3)
    return flag in (["permanent"], ["redirect"]) or target.startswith(("http://", "https://", "$scheme"))


def _check_second_pass(directives: tuple[Directive, ...], snippet: Snippet) -> None:
    """nginx runs the snippet again on the new path. That can be left out only if it would change nothing."""
    rules = [
        directive
        for directive in walk(directives)
        if directive.name in ("rewrite", "if", "location", "return")
    ]
    patterns = [
        path_test(rule.arguments[0], False).path_pattern or "" for rule in rules if rule.name == "rewrite"
    ]
    targets = [
        describe(branch.ending.target) for branch in snippet.branches if isinstance(branch.ending, Rewrite)
    ]
    loops = any(
        regex.captured(pattern, target.partition("?")[0]) is not None
        for pattern in patterns
        for target in targets
    )
    if loops or len(patterns) < len(rules):
        rewrite = next(rule for rule in rules if rule.name == "rewrite" and rule.arguments[-1] != "break")
        raise rewrite.refusal("without `break` would run the snippet again on the new path")
