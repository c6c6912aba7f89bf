"""How the plugins with consumers combine their default configuration with a rule's `allow`."""

from collections.abc import Callable, Iterator

from msgspec import structs

from pygress.diagnostics import Code, Effect
from pygress.frontends.higress.builtins import tokens
from pygress.frontends.higress.builtins.configurations import configuration_of, enabled, failed
from pygress.frontends.higress.builtins.effects import Effects
from pygress.frontends.higress.builtins.reading import PluginReading
from pygress.model.credentials import ApiKeys, Tokens
from pygress.model.guards import Authentication
from pygress.model.plugins import Rule, Scope
from pygress.objects.fields import Fields, Malformed

# Consumers times rules. A route holds the credentials of those whom it refuses only to tell 403 from 401.
_MOST_COPIES = {ApiKeys: 100_000, Tokens: 2_000}

Check = ApiKeys | Tokens


class ConsumerRules:
    def __init__(self, read: Callable[[Fields, PluginReading], Check], reading: PluginReading) -> None:
        self._read, self._reading = read, reading
        self._default: Check | None = None
        self._has_default = self._is_large = False

    def effects(self, rules: tuple[Rule, ...], global_auth: object) -> Iterator[Effects]:
        """The default, if there is one, is the last rule."""
        self._has_default = rules[-1].scope == Scope()
        scoped = rules[:-1] if self._has_default else rules
        guards_all = global_auth is not False and (global_auth is not None or not scoped)
        if self._has_default and (guards_all or any(map(_borrows_consumers, scoped))):
            self._read_default(rules[-1], len(scoped))
        yield from map(self._of_rule, scoped)
        if self._has_default:
            yield self._guard(self._default, None) if guards_all else Effects()

    def _read_default(self, rule: Rule, rule_count: int) -> None:
        if (config := configuration_of(rule)) is None:
            return
        try:
            config.flag("global_auth")
            if config.raw.get("allow"):
                self._reading.note((*config.path, "allow"), "counts only in a rule", Effect.IGNORED)
            self._default = check = self._read(config, self._reading)
        except Malformed as error:
            failed(self._reading, error)
            return
        count = len(check.issuers if isinstance(check, Tokens) else check.consumers)
        self._is_large = count * rule_count > _MOST_COPIES[type(check)]
        if self._is_large:
            problem = f"are too many for {rule_count} rules, so one who is not allowed counts as unknown"
            self._reading.note((*config.path, "consumers"), problem, Effect.DIFFERS, Code.DIFFERS)

    def _of_rule(self, rule: Rule) -> Effects:
        if (config := configuration_of(rule)) is None:
            return failed(self._reading)
        try:
            if (config := enabled(config)) is None:
                return Effects()
            allowed = None if config.raw.get("allow") is None else config.texts("allow")
            if not _borrows_consumers(rule):
                return self._guard(self._read(config, self._reading), allowed)
            self._reading.known(config, "allow")
            if allowed is None:
                raise Malformed(config.path, "needs allow, or consumers of its own")
            if not self._has_default:
                raise Malformed((*config.path, "allow"), "needs consumers, and no defaultConfig is in force")
            return self._guard(self._default, allowed)
        except Malformed as error:
            return failed(self._reading, error)

    def _guard(self, check: Check | None, allowed: tuple[str, ...] | None) -> Effects:
        if check is None:
            return failed(self._reading)
        if isinstance(check, Tokens):
            check = tokens.for_consumers(check, allowed, self._reading.built_in.is_go)
        else:
            check = structs.replace(check, allowed=allowed)
        effects = Effects((Authentication((), always=(check,)),))
        return without_refused(effects) if self._is_large else effects


def without_refused(effects: Effects) -> Effects:
    """With no credential of a consumer who is not allowed."""
    match effects.policies:
        case (Authentication(always=(ApiKeys(allowed=tuple() as allowed) as keys,)),):
            own = tuple(each for each in keys.consumers if each.name in allowed)
            return Effects((Authentication((), always=(structs.replace(keys, consumers=own),)),))
        case (Authentication(always=(Tokens(allowed=tuple() as allowed) as check,)),):
            issuers = tuple(each for each in check.issuers if each.consumer in allowed)
            nobody = ApiKeys((), (), consumer_header="", missing=check.missing)
            kept = structs.replace(check, issuers=issuers) if issuers else nobody
            return Effects((Authentication((), always=(kept,)),))
    return effects


def _borrows_consumers(rule: Rule) -> bool:
    config = configuration_of(rule)
    return config is not None and not config.raw.keys() & {"consumers", "credentials"}
