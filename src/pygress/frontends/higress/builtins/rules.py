"""From a built-in's rules to their effects, and to the rule that takes a request."""

import json
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgspec import Struct, structs

from pygress.diagnostics import Effect, Ref
from pygress.frontends.higress.builtins import tokens
from pygress.frontends.higress.builtins.catalog import READERS, Standalone, WithConsumers
from pygress.frontends.higress.builtins.effects import Effects
from pygress.frontends.higress.builtins.reading import Reading
from pygress.model.credentials import ApiKeys, Tokens
from pygress.model.guards import Authentication
from pygress.model.plugins import Plugin, PluginPhase, Rule, Scope, covers_host
from pygress.model.routes import Shut
from pygress.objects.fields import Fields, Malformed

_DISABLE = "_disable_"
_NOTHING = Effects()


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


def translate(plugin: Plugin, global_auth: object, reading: Reading) -> PluginPolicies:
    """`global_auth` is as written, so that a default which is broken shuts no more than it covered."""
    reader = READERS[reading.built_in.name]
    if isinstance(reader, WithConsumers):
        effects = list(_Consumers(reader, reading).effects(plugin.rules, global_auth))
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


def _configuration(rule: Rule) -> Fields | None:
    """None if it cannot be read, which has been reported."""
    return Fields(json.loads(rule.configuration.reveal()), rule.field) if rule.configuration else None


def _failed(reading: Reading, error: Malformed | None = None) -> Effects:
    is_guard = reading.built_in.is_guard
    if error:
        reading.fault(error, Effect.ROUTE_DENIED if is_guard else Effect.NOT_ENFORCED)
    return Effects(answer=Shut(f"{reading.ref} cannot be honoured")) if is_guard else _NOTHING


def _enabled(config: Fields) -> Fields | None:
    rest = {key: value for key, value in config.raw.items() if key != _DISABLE}
    return None if config.flag(_DISABLE) else Fields(rest, config.path)


def _standalone(rule: Rule, reader: Standalone, reading: Reading) -> Effects:
    if (config := _configuration(rule)) is None:
        return _failed(reading)
    try:
        return _NOTHING if (config := _enabled(config)) is None else reader.read(config, reading)
    except Malformed as error:
        return _failed(reading, error)


def _borrows_consumers(rule: Rule) -> bool:
    config = _configuration(rule)
    return config is not None and not config.raw.keys() & {"consumers", "credentials"}


class _Consumers:
    def __init__(self, reader: WithConsumers, reading: Reading) -> None:
        self._read, self._reading = reader.read, reading
        self._default: ApiKeys | Tokens | None = None
        self._has_default = False

    def effects(self, rules: tuple[Rule, ...], global_auth: object) -> Iterator[Effects]:
        """The default, if there is one, is the last rule."""
        self._has_default = rules[-1].scope == Scope()
        guards_all = global_auth is not False and (global_auth is not None or len(rules) == 1)
        if self._has_default:
            is_needed = guards_all or any(map(_borrows_consumers, rules[:-1]))
            self._read_default(rules[-1], is_needed)
        yield from map(self._of_rule, rules[:-1] if self._has_default else rules)
        if self._has_default:
            yield self._guard(self._default, None) if guards_all else _NOTHING

    def _read_default(self, rule: Rule, is_needed: bool) -> None:
        if (config := _configuration(rule)) is None or not is_needed:
            return
        try:
            config.flag("global_auth")
            if config.raw.get("allow"):
                self._reading.note((*config.path, "allow"), "counts only in a rule", Effect.IGNORED)
            self._default = self._read(config, self._reading)
        except Malformed as error:
            _failed(self._reading, error)

    def _of_rule(self, rule: Rule) -> Effects:
        if (config := _configuration(rule)) is None:
            return _failed(self._reading)
        try:
            if (config := _enabled(config)) is None:
                return _NOTHING
            allowed = None if config.raw.get("allow") is None else config.texts("allow")
            if not _borrows_consumers(rule):
                return self._guard(self._read(config, self._reading), allowed)
            self._reading.known(config, "allow")
            if allowed is None:
                raise Malformed(config.path, "needs allow, or consumers of its own")
            if not self._has_default:
                raise Malformed((*config.path, "allow"), "needs the consumers of defaultConfig, which is off")
            return self._guard(self._default, allowed)
        except Malformed as error:
            return _failed(self._reading, error)

    def _guard(self, check: ApiKeys | Tokens | None, allowed: tuple[str, ...] | None) -> Effects:
        if check is None:
            return _failed(self._reading)
        if isinstance(check, Tokens):
            check = tokens.for_consumers(check, allowed, self._reading.built_in.is_go)
        else:
            check = structs.replace(check, allowed=allowed)
        return Effects((Authentication((), always=(check,)),))
