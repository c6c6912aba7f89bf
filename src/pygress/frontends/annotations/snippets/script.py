"""Follows `if`, `set`, `rewrite` and `return` through a block, giving one branch for each way out."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from msgspec import Struct

from pygress.frontends.annotations import kinds
from pygress.frontends.annotations.snippets.conditions import Test, negated, path_test, read_test
from pygress.frontends.annotations.snippets.settings import READERS, SnippetSettings, read_settings
from pygress.frontends.annotations.snippets.syntax import Directive, Untranslatable, walk
from pygress.frontends.resolve.named_groups import group_numbers
from pygress.frontends.resolve.variables import parse_text
from pygress.model.matching import METHOD, Comparison, Condition, Subject
from pygress.model.routes import Redirect, Respond
from pygress.model.text import Source, Text, Variable, constant, describe

MAX_BRANCHES = 64
MAX_TEXT_PARTS = 64
DIRECTIVES = frozenset(
    (*READERS, "if", "set", "rewrite", "return", "break", "internal", "location", "auth_request_set")
) | {"limit_except"}

_REDIRECTS = (301, 302, 303, 307, 308)
_FLAG_STATUS = {"permanent": 301, "redirect": 302}
# Setting one of these steers ingress-nginx itself.
_RESERVED = re.compile(
    r"proxy_|pass_|best_http_host|service_|ingress_name|namespace|limit_rate|args$|http_|arg_|cookie_"
)
_UNUSABLE = "(unusable)"
_ALWAYS_EMPTY = ("upstream_cache_status",)  # as in nginx, where nothing is cached


class Rewrite(Struct, frozen=True):
    target: Text
    status: int | None  # of a redirect
    matches_again: bool  # nginx would look for the new path's location


class Branch(Struct, frozen=True):
    conditions: tuple[Condition, ...]
    settings: SnippetSettings
    ending: Redirect | Respond | Rewrite | None
    skips_later_rules: bool  # such as the Ingress's own redirect or rewrite
    uses_groups: bool
    pattern: str | None  # that the groups come from; None is the rule's own
    variables: dict[str, Text]


@dataclass(frozen=True)
class _State:
    variables: dict[str, Text]
    conditions: tuple[Condition, ...] = ()
    last_if: tuple[Directive, ...] = ()
    pattern: str | None = None
    used_patterns: set[str | None] = field(default_factory=set)
    group_patterns: dict[str, str] = field(default_factory=dict)  # by the name of a named group
    method_rules: tuple[Directive, ...] = ()
    ending: Redirect | Respond | Rewrite | None = None
    stopped: bool = False

    def expand(self, text: str) -> Text:
        parsed = parse_text(kinds.line(text), self.variables)
        if len(parsed) > MAX_TEXT_PARTS or len(describe(parsed)) > kinds.MAX_LINE:
            raise ValueError("grows too long")
        if re.search(r"\$\{?[1-9]", text):
            self.used_patterns.add(self.pattern)
        names = re.findall(r"\$\{?(\w+)", text)
        self.used_patterns.update(self.group_patterns[name] for name in names if name in self.group_patterns)
        if _UNUSABLE in self.used_patterns or len(self.used_patterns) > 1:
            raise ValueError("uses groups of a regex that is not on the path, or of two regexes")
        return parsed

    def forked(self, *conditions: Condition) -> "_State":
        return replace(
            self, conditions=(*self.conditions, *conditions), used_patterns=set(self.used_patterns)
        )


def branches(directives: tuple[Directive, ...], location: str = "") -> tuple[Branch, ...]:
    """Every request fits exactly one of them. `location` is the block's regex. Raises `Untranslatable`."""
    start = _with_groups(_State(_initial_variables(directives)), location)
    states = _run(directives, _by_method(directives, start), inside_if=False)
    return tuple(_branch(state, directives) for state in states)


def defined_names(directives: tuple[Directive, ...]) -> Iterator[str]:
    """Of the variables that the snippet may set."""
    yield from _ALWAYS_EMPTY
    for directive in walk(directives):
        if directive.name in ("set", "auth_request_set"):
            yield directive.expect(2)[0][1:]
        elif directive.name in ("if", "rewrite", "location"):
            yield from group_numbers(" ".join(directive.arguments))


def _with_groups(state: _State, pattern: str) -> _State:
    groups = {name: (Variable(Source.CAPTURE, str(n)),) for name, n in group_numbers(pattern).items()}
    patterns = state.group_patterns | dict.fromkeys(groups, pattern)
    return replace(state, variables=state.variables | groups, group_patterns=patterns)


def _by_method(directives: tuple[Directive, ...], start: _State) -> list[_State]:
    """`limit_except` has its own address rules for the methods that it does not list."""
    if not (limits := [directive for directive in directives if directive.name == "limit_except"]):
        return [start]
    limit, methods = limits[-1], {method.upper() for method in limits[-1].expect(1, 20)}
    if len(limits) > 1 or not all(method.isascii() and method.isalpha() for method in methods):
        raise limit.refusal("stands twice, or lists something other than methods")
    if other := next((inner for inner in limit.block if inner.name not in ("allow", "deny")), None):
        raise other.refusal("is not supported inside limit_except")
    methods |= {"HEAD"} if "GET" in methods else set()
    listed = Condition(Subject.HEADER, METHOD, Comparison.REGEX, "|".join(sorted(methods)))
    return [replace(start.forked(negated(listed)), method_rules=limit.block), start.forked(listed)]


def _initial_variables(directives: tuple[Directive, ...]) -> dict[str, Text]:
    variables: dict[str, Text] = dict.fromkeys(_ALWAYS_EMPTY, ())
    for directive in walk(directives):
        if directive.name in ("set", "auth_request_set"):
            name, value = directive.expect(2)
            if not re.fullmatch(r"\$[A-Za-z_]\w*", name, re.ASCII) or _RESERVED.match(name[1:].lower()):
                raise directive.refusal("names a variable that a snippet cannot set here")
            variables[name[1:]] = _auth_header(directive, value) if directive.name != "set" else ()
    return variables


def _auth_header(directive: Directive, value: str) -> Text:
    if not (matched := re.fullmatch(r"\$upstream_http_(\w+)", value, re.ASCII)):
        raise directive.refusal("reads something other than an $upstream_http_ header")
    return (Variable(Source.AUTH_HEADER, matched[1].lower().replace("_", "-")),)


def _run(directives: tuple[Directive, ...], states: list[_State], inside_if: bool) -> list[_State]:
    for directive in directives:
        if inside_if and directive.name in (
            "if",
            "location",
            "allow",
            "deny",
            "internal",
            "limit_except",
            "auth_request_set",
        ):
            raise directive.refusal("is not allowed inside an if")
        try:
            states = [
                after for state in states for after in ([state] if state.stopped else _step(directive, state))
            ]
        except ValueError as error:
            raise directive.refusal(str(error)) from None
        if len(states) > MAX_BRANCHES:
            raise Untranslatable(directive.line, f"the snippet has more than {MAX_BRANCHES} ways through it")
    return states


def _step(directive: Directive, state: _State) -> Iterator[_State]:
    if directive.name == "if":
        taken, skipped = _fork(state, read_test(directive.arguments, state.expand))
        yield from (
            _run(directive.block, [replace(taken, last_if=directive.block)], inside_if=True) if taken else ()
        )
        yield from [skipped] if skipped else ()
    elif directive.name == "rewrite":
        taken, skipped = _fork(state, path_test(kinds.line(directive.expect(2, 3)[0]), ignore_case=False))
        yield from [replace(taken, ending=_rewrite(directive, taken), stopped=True)] if taken else ()
        yield from [skipped] if skipped else ()
    elif directive.name == "set":
        name, value = directive.arguments
        yield replace(state, variables=state.variables | {name[1:]: state.expand(value)})
    elif directive.name == "return":
        yield replace(state, ending=_reply(directive, state), stopped=True)
    else:
        yield replace(state, stopped=True) if directive.name == "break" else state


def _fork(state: _State, test: Test) -> tuple[_State | None, _State | None]:
    outcome = test.outcome
    if isinstance(outcome, Condition) and (
        outcome in state.conditions or negated(outcome) in state.conditions
    ):
        outcome = outcome in state.conditions
    if outcome is False:
        return None, state
    taken = state if outcome is True else state.forked(outcome)
    if test.has_groups:
        taken = _with_groups(replace(taken, pattern=test.path_pattern or _UNUSABLE), test.path_pattern or "")
    return taken, None if outcome is True else state.forked(negated(outcome))


def _rewrite(directive: Directive, state: _State) -> Rewrite:
    _, target, flag, *_ = (*directive.arguments, "")
    if flag not in ("", "last", "break", *_FLAG_STATUS):
        raise ValueError("has an unknown flag")
    is_url = target.startswith(("http://", "https://", "$scheme"))
    status = _FLAG_STATUS.get(flag, 302 if is_url else None)
    return Rewrite(state.expand(target), status, status is None and flag != "break")


def _reply(directive: Directive, state: _State) -> Redirect | Respond:
    first, *rest = directive.expect(1, 2)
    if not rest and first.startswith(("http://", "https://", "$scheme")):
        return Redirect(302, state.expand(first))
    try:
        status = kinds.integer(200, 599).parse(first)
    except ValueError:
        raise ValueError("needs a status from 200 to 599, or a URL") from None
    if status in _REDIRECTS and rest:
        return Redirect(status, state.expand(rest[0]))
    if (body := constant(parse_text("".join(rest), state.variables))) is None:
        raise ValueError("has a variable in its text")
    return Respond(status, body)


def _branch(state: _State, directives: tuple[Directive, ...]) -> Branch:
    # The last `if` that held replaces the block's add_header lines if it has any, and adds to the rest.
    replaced = {directive.name for directive in state.last_if} & {"add_header", "expires"}
    replaced |= {"allow", "deny"} if state.method_rules else set()
    outer = (directive for directive in directives if directive.name not in replaced)
    active = [*outer, *state.last_if, *state.method_rules]
    settings = read_settings(active, state.expand)
    ending = Respond(404) if any(directive.name == "internal" for directive in directives) else state.ending
    pattern = next(iter(state.used_patterns), None)
    return Branch(
        state.conditions, settings, ending, state.stopped, bool(state.used_patterns), pattern, state.variables
    )
