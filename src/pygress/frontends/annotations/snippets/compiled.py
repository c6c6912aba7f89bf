"""A whole snippet, checked and ready to apply to any route."""

import re
from collections.abc import Iterator
from functools import lru_cache

from msgspec import Struct

from pygress.diagnostics import Effect
from pygress.frontends.annotations import kinds
from pygress.frontends.annotations.snippets.conditions import path_test
from pygress.frontends.annotations.snippets.script import Branch, Rewrite, branches, defined_names
from pygress.frontends.annotations.snippets.settings import READERS
from pygress.frontends.annotations.snippets.sifting import Equivalent, Remark, sift
from pygress.frontends.annotations.snippets.syntax import Directive, walk
from pygress.model import regex
from pygress.model.matching import PathKind, PathMatch
from pygress.model.paths import rule_path
from pygress.model.routes import Respond
from pygress.model.text import Text, describe


class Location(Struct, frozen=True):
    path: PathMatch
    beats_regexes: bool
    branches: tuple[Branch, ...]
    written: str = ""  # the path, for people


class Snippet(Struct, frozen=True):
    branches: tuple[Branch, ...]
    locations: tuple[Location, ...]
    equivalents: tuple[Equivalent, ...] = ()
    remarks: tuple[Remark, ...] = ()

    def may_refuse(self) -> bool:
        every = (*self.branches, *(branch for location in self.locations for branch in location.branches))
        return (
            bool(self.locations)
            or any(b.settings.access() or isinstance(b.ending, Respond) for b in every)
            or self.changes_path()
        )

    def changes_path(self) -> bool:
        return any(isinstance(b.ending, Rewrite) and b.ending.status is None for b in self.branches)

    def variables(self) -> dict[str, Text]:
        """Those whose value is the same on every way through."""
        first, *others = (branch.variables for branch in self.branches)
        return {name: value for name, value in first.items() if all(o.get(name) == value for o in others)}

    def matches_again(self) -> bool:
        return any(
            isinstance(branch.ending, Rewrite) and branch.ending.matches_again for branch in self.branches
        )


class AuthSnippet(Struct, frozen=True):
    headers: tuple[tuple[str, Text], ...]
    variable_names: tuple[str, ...]
    remarks: tuple[Remark, ...]


@lru_cache(maxsize=256)
def compile_snippet(text: str, for_host: bool) -> Snippet:
    """Raises `Untranslatable`."""
    sifted = sift(text)
    directives = sifted.kept
    own = tuple(directive for directive in directives if directive.name != "location")
    locations = tuple(_location(item) for item in directives if item.name == "location")
    remarks = (*sifted.remarks, *_differences(directives))
    snippet = Snippet(branches(own), locations, tuple(sifted.equivalents), remarks)
    if for_host:
        _check_rewrites_end(own)
        if nested := next((d for item in own for d in item.block if d.name not in _RUN_IN_ORDER), None):
            raise nested.refusal("is not allowed inside a block of a server snippet")
    elif snippet.matches_again():
        _check_second_pass(directives, snippet)
    return snippet


@lru_cache(maxsize=256)
def compile_auth_snippet(text: str) -> AuthSnippet:
    """Raises `Untranslatable`."""
    sifted = sift(text)
    remarks = list(sifted.remarks)
    remarks += (
        Remark(each.directive.line, f"{each.directive.name} is not translated for the auth call")
        for each in sifted.equivalents
    )
    for directive in sifted.kept:
        if directive.name not in READERS.keys() - {"allow", "deny"} | {"set", "auth_request_set"}:
            raise directive.refusal("is not supported in an auth snippet")
    # The call makes no auth request of its own, so in nginx too these variables stay empty.
    kept = tuple(
        Directive("set", (each.expect(2)[0], ""), each.line) if each.name == "auth_request_set" else each
        for each in sifted.kept
    )
    settings = branches(kept)[0].settings
    if settings.host:
        raise kept[0].refusal("cannot set the Host of the auth call")
    headers = tuple((edit.name, edit.value) for edit in (*settings.early_request, *settings.request))
    return AuthSnippet(headers, tuple(defined_names(kept)), tuple(remarks))


_RUN_IN_ORDER = ("set", "rewrite", "return", "break")
_OTHER_VALUES = {
    "request_id": "is the client's X-Request-ID if it sent one, as $req_id is",
    "uri": "is the path before any rewrite",
    "server_port": "is the port that Envoy listens on",
}


def _location(directive: Directive) -> Location:
    *modifier, text = directive.expect(1, 2)
    if not modifier:  # nginx also takes the modifier without a space after it
        modifier = [next((sign for sign in ("=", "~*", "~") if text.startswith(sign)), "")]
        text = text.removeprefix(modifier[0])
    if nested := next((item for item in directive.block if item.name == "location"), None):
        raise nested.refusal("inside a location is not supported")
    _check_only_redirects(directive.block)
    try:
        path = _location_path(modifier[0], kinds.line(text))
        pattern = path.value if path.kind is PathKind.REGEX else ""
        return Location(path, modifier[0] == "^~", branches(directive.block, pattern), text)
    except ValueError as error:
        raise directive.refusal(f"has a path that {error}") from None


def _location_path(modifier: str, text: str) -> PathMatch:
    if modifier in ("~", "~*"):
        return PathMatch(PathKind.REGEX, path_test(text, ignore_case=modifier == "~*").path_pattern or "")
    if modifier not in ("", "=", "^~") or not text.startswith("/"):
        raise ValueError("is not an exact path, a prefix or a regex")
    return PathMatch(PathKind.EXACT if modifier == "=" else PathKind.PREFIX, rule_path(text))


def _check_only_redirects(directives: tuple[Directive, ...]) -> None:
    for directive in walk(directives):
        if directive.name == "rewrite" and not _redirects(directive):
            raise directive.refusal("in a location without a backend can only redirect")


def _check_rewrites_end(directives: tuple[Directive, ...]) -> None:
    """After a rewrite without a flag nginx goes on with the new path, so nothing later may act on that."""
    steps = [step for step in walk(directives) if step.name in ("rewrite", "if", "return")]
    for index, step in enumerate(steps):
        if step.name == "rewrite" and len(step.arguments) == 2 and not _redirects(step):
            path = step.arguments[1].partition("?")[0]
            for later in steps[index + 1 :]:
                if later.name != "rewrite" or "$" in path or _takes(later, path):
                    raise step.refusal(f"needs `last`, as line {later.line} could act on the new path")


def _takes(rewrite: Directive, path: str) -> bool:
    return (
        regex.captured(path_test(rewrite.arguments[0], False).path_pattern or "", rule_path(path)) is not None
    )


def _differences(directives: tuple[Directive, ...]) -> Iterator[Remark]:
    for directive in walk(directives):
        for name, difference in _OTHER_VALUES.items():
            if "header" in directive.name and re.search(rf"\$\{{?{name}\b", " ".join(directive.arguments)):
                yield Remark(directive.line, f"${name} {difference}", Effect.DIFFERS)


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
