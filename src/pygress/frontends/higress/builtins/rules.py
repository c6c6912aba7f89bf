"""From a built-in's rules to their effects, and to the rule that takes a request."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgspec import Struct

from pygress.diagnostics import Ref
from pygress.frontends.higress.builtins.catalog import READERS, Standalone, WithConsumers
from pygress.frontends.higress.builtins.configurations import configuration_of, enabled, failed
from pygress.frontends.higress.builtins.consumers import ConsumerRules
from pygress.frontends.higress.builtins.effects import Effects
from pygress.frontends.higress.builtins.reading import PluginReading
from pygress.model.plugins import Plugin, PluginPhase, Rule, Scope, covers_host
from pygress.objects.fields import Malformed


class Request(NamedTuple):
    """All that a rule can ask about."""

    host: str  # empty where rules for domains, and defaults, do not count
    routes: tuple[str, ...]  # namespace/name, also of a canary's primary
    service: tuple[str, int | None] = ("", None)


class PluginPolicies(Struct, frozen=True):
    """A built-in plugin, translated. Its rules are indexed, as there may be one for each route."""

    rank: tuple[int, int, Ref]
    is_guard: bool
    is_early: bool  # it comes before the routes' own authentication
    rules: tuple[tuple[Scope, Effects], ...]
    by_name: dict[str, list[int]]  # of a route, an exact domain or a service
    unnamed: tuple[int, ...]  # the rules with wildcards, and the default

    @property
    def ref(self) -> Ref:
        return self.rank[2]

    def domains(self) -> Iterator[str]:
        return (domain for scope, _ in self.rules for domain in scope.domains)

    def rule_for(self, request: Request) -> int | None:
        names = (request.host, *request.routes, request.service[0])
        candidates = [*self.unnamed, *(index for name in names for index in self.by_name.get(name, ()))]
        return next((index for index in sorted(candidates) if _fits(self.rules[index][0], request)), None)


def translate(plugin: Plugin, global_auth: object, reading: PluginReading) -> PluginPolicies:
    """`global_auth` is as written, so that a default which is broken shuts no more than it covered."""
    reader = READERS[reading.built_in.name]
    if isinstance(reader, WithConsumers):
        effects = list(ConsumerRules(reader.read, reading).effects(plugin.rules, global_auth))
    else:
        effects = [_standalone(rule, reader, reading) for rule in plugin.rules]
    return _indexed(plugin, reading.built_in.is_guard, effects)


def _indexed(plugin: Plugin, is_guard: bool, effects: Iterable[Effects]) -> PluginPolicies:
    by_name: dict[str, list[int]] = {}
    unnamed = []
    for index, rule in enumerate(plugin.rules):
        names = rule.scope.ingresses or rule.scope.domains or [name for name, _ in rule.scope.services]
        if not names or any("*" in name for name in names):
            unnamed.append(index)
        for name in names:
            by_name.setdefault(name, []).append(index)
    rules = tuple(zip((rule.scope for rule in plugin.rules), effects, strict=True))
    return PluginPolicies(
        plugin.rank, is_guard, plugin.phase is PluginPhase.AUTHN, rules, by_name, tuple(unnamed)
    )


def _fits(scope: Scope, request: Request) -> bool:
    service, port = request.service
    if scope.services and not any(
        name == service and (None in (wanted, port) or wanted == port) for name, wanted in scope.services
    ):
        return False
    if scope.ingresses:
        return any(name in scope.ingresses for name in request.routes)
    return bool(request.host) and (
        not scope.domains or any(covers_host(each, request.host) for each in scope.domains)
    )


def _standalone(rule: Rule, reader: Standalone, reading: PluginReading) -> Effects:
    if (config := configuration_of(rule)) is None:
        return failed(reading)
    try:
        return Effects() if (config := enabled(config)) is None else reader.read(config, reading)
    except Malformed as error:
        return failed(reading, error)
