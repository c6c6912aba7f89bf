"""On a shared host, no rule goes before an older tenant's rule whose own path it would take."""

import re
from collections.abc import Iterator

from pygress.diagnostics import Code, Diagnostic, Effect, quoted
from pygress.frontends.ingress.entries import PathRule
from pygress.model import regex
from pygress.model.matching import PathKind
from pygress.objects.tenants import Tenant

_ANY_NAME = "z0-q_7"  # what takes this below a path is taken to want all that is below it
_REGEX_SYNTAX = re.compile(r"\.(?=[*+?{])|[\\*+?()|\[{$]")
_MOST_MATCHES = 20_000  # for one tenant; its further regexes go after all older rules


def with_elders_first(
    rules: list[PathRule], tenants: list[Tenant], diagnostics: list[Diagnostic]
) -> list[PathRule]:
    """`rules` are in the order of matching, which stays within each tenant. `tenants` are oldest first."""
    if len(tenants) < 2:
        return rules
    indexed: dict[Tenant, list[tuple[int, PathRule]]] = {tenant: [] for tenant in tenants}
    for index, rule in enumerate(rules):
        indexed[rule.entry.ingress.tenant].append((index, rule))
    places: dict[int, tuple[int, int, int]] = {}
    elders: dict[str, tuple[int, PathRule]] = {}  # by a path that they take, with their places
    for rank, own in enumerate(indexed.values()):
        floor, budget = 0, _MOST_MATCHES
        for index, rule in own:
            place = max(index, floor)
            budget -= len(elders) if rule.pattern else 0
            for elder_place, elder in _threatened(rule, elders, budget < 0):
                if elder_place > place:
                    place = elder_place
                    diagnostics.append(_gives_way(rule, elder))
            places[index] = place, rank, index
            # What the elder leaves of this rule must not fall to a shorter rule of its own tenant.
            if rule.pattern or rule.problem or rule.match.path.ignore_case:
                floor = place
        for index, rule in own:
            for path in _samples(rule):
                if path not in elders or elders[path][0] < places[index][0]:
                    elders[path] = places[index][0], rule
    return [rules[index] for index in sorted(places, key=places.__getitem__)]


def _stem(rule: PathRule) -> str:
    if not rule.pattern:
        return rule.match.path.value.lower()
    return _REGEX_SYNTAX.split(rule.entry.path.removeprefix("^"), maxsplit=1)[0].lower() or "/"


def _samples(rule: PathRule) -> Iterator[str]:
    if not (rule.match.conditions or rule.entry.ingress.gives_way):
        yield (stem := _stem(rule))
        if rule.match.path.kind is not PathKind.EXACT:
            yield _below(stem)


def _below(path: str) -> str:
    return f"{path.rstrip('/')}/{_ANY_NAME}"


def _threatened(
    rule: PathRule, elders: dict[str, tuple[int, PathRule]], is_over_budget: bool
) -> list[tuple[int, PathRule]]:
    if pattern := rule.pattern:
        return [
            elder
            for path, elder in elders.items()
            if is_over_budget or regex.captured(pattern, path) is not None
        ]
    stem = _stem(rule)
    paths = [stem] if rule.match.path.kind is PathKind.EXACT else [stem, _below(stem)]
    return [elders[path] for path in paths if path in elders]


def _gives_way(rule: PathRule, elder: PathRule) -> Diagnostic:
    message = (
        f"{quoted(rule.entry.path)} would take requests from {quoted(elder.entry.path)} of "
        f"{elder.entry.ingress.ref}, whose namespace came first, so it is tried after that"
    )
    return rule.entry.finding(Code.FOREIGN_HOST, message, Effect.SUPERSEDED)
