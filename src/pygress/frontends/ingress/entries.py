"""The paths that Ingresses claim on one host: who keeps each, how it matches, and in what order."""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import groupby
from operator import attrgetter

from msgspec import Struct, structs

from pygress.diagnostics import Code, Diagnostic, Effect, Field, Ref, quoted
from pygress.frontends.annotations import kinds
from pygress.frontends.ingress.ingress import ParsedIngress
from pygress.frontends.ingress.recall import Recall, afresh
from pygress.frontends.resolve import patterns
from pygress.frontends.resolve.dialects import NGINX, Dialect
from pygress.model import regex
from pygress.model.matching import (
    ANY_PATH,
    EVERYTHING,
    METHOD,
    Condition,
    Match,
    PathKind,
    PathMatch,
    Subject,
)
from pygress.model.paths import cleaned, rule_path
from pygress.objects.ingress import IngressBackend
from pygress.objects.tenants import Tenant

_PATH_TYPES = ("", "Exact", "Prefix", "ImplementationSpecific")
_ESCAPE = re.compile("%[0-9A-Fa-f]{2}")
_REGEX_LOOKS = frozenset("*([|^")
_MOST_COMPARISONS = 10_000  # the search for shadowed paths is quadratic


class Entry(Struct, frozen=True):
    ingress: ParsedIngress
    field: Field
    path: str
    exact: bool
    backend: IngressBackend | None
    key: tuple[str, bool, tuple[Condition, ...]]  # equal for rules that take the same requests

    @property
    def place(self) -> tuple[Ref, Field, str]:
        return self.ingress.source.ref, self.field, self.path

    def finding(self, code: Code, message: str, effect: Effect, member: str = "path") -> Diagnostic:
        return Diagnostic(code, self.ingress.ref, (*self.field, member), message, effect)


def new_entry(
    ingress: ParsedIngress, field: Field, path: str, exact: bool, backend: IngressBackend | None
) -> Entry:
    taken = path if wants_regex(ingress, path) else _as_requested(path)
    if not (exact or ingress.dialect.redirects_bare_path):
        taken = taken.rstrip("/") or "/"
    return Entry(ingress, field, path, exact, backend, (taken, exact, ingress.behaviour.matching.conditions))


class PathRule(Struct, frozen=True):
    entry: Entry
    match: Match
    problem: str = ""
    order: tuple[float, ...] = ()  # among many, so that they need not work it out at each change

    @property
    def pattern(self) -> str | None:
        return self.match.path.value if self.match.path.kind is PathKind.REGEX else None


def by_age(ingresses: Iterable[ParsedIngress]) -> list[ParsedIngress]:
    """Oldest first. A tie goes by name, in the direction of the nginx dialect if it has a part in it."""
    if len(unordered := list(ingresses)) < 2:
        return unordered
    ordered = []
    for _, group in groupby(sorted(unordered, key=_age), key=_age):
        if len(tied := list(group)) == 1:
            ordered += tied
            continue
        reverse = any(ingress.dialect.greater_name_wins_ties for ingress in tied)
        ordered += sorted(tied, key=lambda ingress: ingress.source.ref.qualified_name, reverse=reverse)
    return ordered


def entries_of(ingress: ParsedIngress, host: str, diagnostics: list[Diagnostic]) -> Iterator[Entry]:
    for number, rule in enumerate(ingress.source.rules):
        for index, item in enumerate(rule.paths if ingress.rule_hosts[number] == host else ()):
            field = _path_field(number, index)
            path = item.path or "/"
            if not item.path_type and ingress.dialect is not NGINX and not wants_regex(ingress, "/"):
                path = path.removesuffix(".*").removesuffix("*") or "/"
            entry = new_entry(ingress, field, path, item.path_type.lower() == "exact", item.backend)
            if item.path_type not in _PATH_TYPES:
                message = (
                    f"pathType {quoted(item.path_type)} is read as {'Exact' if entry.exact else 'Prefix'}"
                )
                diagnostics.append(entry.finding(Code.BAD_PATH, message, Effect.SERVED, "pathType"))
            if "%" in path and ingress.dialect is NGINX and _ESCAPE.search(path):
                message = f"{quoted(path)} is decoded like a request's path; nginx wants `%25` for its `%`"
                diagnostics.append(entry.finding(Code.DIFFERS, message, Effect.DIFFERS))
            yield entry
            if item.path_type == "Prefix" and _rewrites_below(entry):
                yield new_entry(ingress, field, f"{path}/", entry.exact, item.backend)


@lru_cache(maxsize=256)
def _path_field(rule: int, path: int) -> Field:
    """Every route holds one, and most are the same few."""
    return "spec", "rules", rule, "http", "paths", path


def _rewrites_below(entry: Entry) -> bool:
    """ingress-nginx splits a prefix in two, and the half with a slash no longer equals its target."""
    ingress, path = entry.ingress, entry.path
    is_own_target = ingress.dialect is NGINX and ingress.behaviour.rewrites.target == path
    return is_own_target and not path.endswith("/") and not wants_regex(ingress, path)


def settle_conflicts(entries: list[Entry], host: str, diagnostics: list[Diagnostic]) -> list[Entry]:
    if len(entries) < 2:
        return entries
    kept: dict[object, Entry] = {}
    for entry in sorted(entries, key=lambda entry: entry.ingress.gives_way):
        winner = kept.setdefault(entry.key, entry)
        if winner is not entry and not entry.ingress.gives_way:
            same_age = winner.ingress is not entry.ingress and _age(winner.ingress) == _age(entry.ingress)
            why = "wins by name, as neither is known to be older" if same_age else "came first"
            message = f"{quoted(host + entry.path, 200)} is also in {winner.ingress.ref}, which {why}"
            diagnostics.append(entry.finding(Code.PATH_CONFLICT, message, Effect.SUPERSEDED))
    return list(kept.values())


def wants_regex(ingress: ParsedIngress, path: str) -> bool:
    matching, target = ingress.behaviour.matching, ingress.behaviour.rewrites.target
    if matching.regex or matching.whole_regex:
        return True
    if ingress.dialect is NGINX:
        return target not in ("", path)
    return bool(target) and ("$" in target or patterns.has_regex_syntax(path))


def in_match_order(
    entries: list[Entry],
    dialect: Dialect,
    owner: Tenant | None,
    diagnostics: list[Diagnostic],
    recall: Recall = afresh,
) -> list[PathRule]:
    """Where a regex spreads, the owner's reaches all the host's paths, and a guest's only its tenant's."""
    causes: dict[Tenant | None, Entry] = {}
    for entry in entries if dialect.regex_takes_host else ():
        if wants_regex(entry.ingress, entry.path):
            causes.setdefault(entry.ingress.tenant, entry)

    def cause_of(entry: Entry) -> Entry | None:
        return causes.get(owner) or causes.get(entry.ingress.tenant)

    def length(entry: Entry) -> int:
        return len(entry.path if cause_of(entry) else entry.key[0])

    rule_of = _ordered_rule if len(entries) > 1 else _path_rule
    path_rules = [
        recall(rule_of, entry.place, (entry, bool(causes and cause_of(entry))), diagnostics)
        for entry in entries
    ]
    if causes:
        path_rules.sort(key=lambda item: item.entry.path if cause_of(item.entry) else "", reverse=True)
        path_rules.sort(key=lambda item: (-length(item.entry), not item.entry.exact, _narrowness(item)))
        diagnostics += _regex_traps(path_rules, cause_of)
    else:
        path_rules.sort(key=attrgetter("order"))
    return path_rules


@lru_cache(maxsize=8192)
def _as_requested(path: str) -> str:
    return cleaned(rule_path(path)) or rule_path(path)


def _age(ingress: ParsedIngress) -> float:
    return math.inf if ingress.source.created is None else ingress.source.created


def _ordered_rule(entry: Entry, takes_host: bool, diagnostics: list[Diagnostic]) -> PathRule:
    rule = _path_rule(entry, takes_host, diagnostics)
    return structs.replace(rule, order=(_rank(rule), -len(entry.key[0]), *_narrowness(rule)))


def _path_rule(entry: Entry, takes_host: bool, diagnostics: list[Diagnostic]) -> PathRule:
    matching = entry.ingress.behaviour.matching
    is_regex = takes_host or wants_regex(entry.ingress, entry.path)
    ignore_case = takes_host or matching.ignore_case or (is_regex and entry.ingress.dialect is NGINX)
    try:
        kinds.line(entry.path)
        if is_regex:
            match = patterns.path_pattern(
                entry.path,
                ignore_case=ignore_case,
                whole=matching.whole_regex,
                decoded=entry.ingress.dialect is NGINX,
            ).match()
        else:
            path = _plain_path(entry, ignore_case, diagnostics)
            match = EVERYTHING if path is ANY_PATH else Match(path)
    except ValueError as error:
        problem = f"the path {quoted(entry.path)} {error}"
        diagnostics.append(
            entry.finding(Code.BAD_REGEX if is_regex else Code.BAD_PATH, problem, Effect.PATH_DENIED)
        )
        text = entry.path[: kinds.MAX_LINE]
        covering = patterns.covering_match(text if is_regex else "/" + text.removeprefix("/"), ignore_case)
        return PathRule(entry, covering.narrowed(*matching.conditions), problem)
    return PathRule(entry, match.narrowed(*matching.conditions) if matching.conditions else match)


def _plain_path(entry: Entry, ignore_case: bool, diagnostics: list[Diagnostic]) -> PathMatch:
    if not entry.path.startswith("/"):
        raise ValueError("does not start with a slash")
    if not _REGEX_LOOKS.isdisjoint(entry.path):
        message = (
            f"the path {quoted(entry.path)} looks like a regex, but is matched as plain text; set use-regex"
        )
        diagnostics.append(entry.finding(Code.BAD_PATH, message, Effect.SERVED))
    path = entry.key[0]
    if _as_requested(entry.path) != rule_path(entry.path):
        message = f"the path {quoted(entry.path)} is read as {quoted(path)}, as a request's would be"
        diagnostics.append(entry.finding(Code.BAD_PATH, message, Effect.SERVED))
    if entry.exact:
        return PathMatch(PathKind.EXACT, path, ignore_case)
    if path == "/":
        return ANY_PATH
    return PathMatch(PathKind.PREFIX if path.endswith("/") else PathKind.SEGMENTS, path, ignore_case)


def _rank(path_rule: PathRule) -> int:
    if path_rule.match.path == ANY_PATH and (
        path_rule.entry.ingress.gives_way or not path_rule.match.conditions
    ):
        return 3
    if path_rule.pattern:
        return 2
    return 0 if path_rule.match.path.kind is PathKind.EXACT else 1


def _narrowness(path_rule: PathRule) -> tuple[bool, float, int, int]:
    conditions = path_rule.entry.ingress.behaviour.matching.conditions
    if not conditions:
        return path_rule.entry.ingress.gives_way, math.inf, 0, 0
    methods = next((len(condition.value) for condition in conditions if condition.name == METHOD), math.inf)
    headers = sum(condition.subject is Subject.HEADER for condition in conditions)
    return path_rule.entry.ingress.gives_way, methods, -headers, headers - len(conditions)


def _regex_traps(
    path_rules: list[PathRule], cause_of: Callable[[Entry], Entry | None]
) -> Iterator[Diagnostic]:
    warned = set()
    for item in path_rules:
        entry, cause = item.entry, cause_of(item.entry)
        innocent = entry.path != "/" and not wants_regex(entry.ingress, entry.path)
        if cause and innocent and entry.ingress is not cause.ingress and entry.ingress.ref not in warned:
            warned.add(entry.ingress.ref)
            message = (
                f"{cause.ingress.ref} turns every path of the host into a regex, "
                f"so {quoted(entry.path)} also takes longer names and any case"
            )
            yield entry.finding(Code.REGEX_SPREADS, message, Effect.SERVED)
    if len(path_rules) ** 2 <= _MOST_COMPARISONS:
        yield from _shadowed(path_rules)


def _shadowed(path_rules: list[PathRule]) -> Iterator[Diagnostic]:
    for index, later in enumerate(path_rules):
        path = later.entry.path
        if path == "/" or patterns.has_regex_syntax(path.replace(".", "")):
            continue
        for earlier in path_rules[:index]:
            rival = earlier.entry
            competes = earlier.pattern and not earlier.match.conditions and rival.path != path
            same_tenant = rival.ingress.tenant == later.entry.ingress.tenant
            if (
                competes
                and same_tenant
                and regex.captured(earlier.pattern or "", rule_path(path)) is not None
            ):
                message = (
                    f"the regex {quoted(rival.path)} of {rival.ingress.ref} is tried first, "
                    f"and takes the requests for {quoted(path)}"
                )
                yield later.entry.finding(Code.SHADOWED_PATH, message, Effect.SUPERSEDED)
                break
