"""One WasmPlugin. Whatever is wrong with it, its rules stand, so that it can shut what it covers."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec import structs

from pygress.diagnostics import Code, Diagnostic, Effect, Field, quoted
from pygress.frontends.higress.builtins.reading import PluginReading
from pygress.frontends.higress.builtins.rules import PluginPolicies, translate
from pygress.frontends.higress.plugins import scopes
from pygress.frontends.higress.plugins.binary import needs_private_abi, unfitness
from pygress.frontends.higress.plugins.secrets import Filler, Unusable
from pygress.frontends.resolve.lookup import Lookup
from pygress.model.plugins import Module, ModuleSource, Plugin, PluginPhase, Rule, Scope
from pygress.model.text import Sensitive
from pygress.objects.builtin_plugins import IMPLEMENTED, BuiltIn, built_in_of, may_be_built_in_guard
from pygress.objects.fields import Fields, Malformed
from pygress.objects.higress import WasmModule, WasmPlugin

# Envoy takes the module anew with each configuration.
MAX_SENT_BYTES = 128 << 20

_SPEC_KEYS = (
    *("url", "sha256", "imagePullPolicy", "imagePullSecret", "verificationKey", "pluginName", "vmConfig"),
    *("phase", "priority", "failStrategy", "pluginConfig", "defaultConfig", "defaultConfigDisable"),
    "matchRules",
)
_RULE_KEYS = (*scopes.IN_MATCH_RULES, "config", "configDisable", "routeType")
_INLINE_RULES = "_rules_"


class ParsedPlugin(NamedTuple):
    plugin: Plugin | None
    diagnostics: tuple[Diagnostic, ...]
    policies: PluginPolicies | None = None  # in place of the plugin, for a built-in that is implemented


def parse_plugin(source: WasmPlugin, lookup: Lookup) -> ParsedPlugin:
    home = lookup.options.controller_namespace
    if home not in (None, source.ref.namespace):
        message = f"plugins count only in the namespace {home}"
        field = ("metadata", "namespace")
        return ParsedPlugin(
            None, (Diagnostic(Code.BAD_PLUGIN, source.ref, field, message, Effect.NOT_ENFORCED),)
        )
    reader = _Reader(source, lookup)
    if built_in := reader.implemented:
        policies = reader.policies(built_in)
        return ParsedPlugin(None, tuple(reader.diagnostics), policies)
    return ParsedPlugin(reader.plugin(), tuple(reader.diagnostics))


class _Reader:
    def __init__(self, source: WasmPlugin, lookup: Lookup) -> None:
        self.diagnostics: list[Diagnostic] = []
        self._ref = source.ref
        self._spec = Fields(source.spec, ("spec",))
        self._lookup = lookup
        self._is_unreadable = source.is_unreadable
        fetched = lookup.find(WasmModule, source.ref.namespace, source.ref.name)
        code = fetched.code if fetched and fetched.url == source.spec.get("url") else b""
        self._built_in = built_in_of(source, needs_private_abi(code))
        # Higress's console writes FAIL_OPEN on its guards, whose modules always load there.
        is_guard = self._built_in.is_guard if self._built_in else not code and may_be_built_in_guard(source)
        is_implemented = self._built_in and self._built_in.name in IMPLEMENTED and not source.is_unreadable
        self.implemented = self._built_in if is_implemented else None
        asks_open = source.spec.get("failStrategy") in ("FAIL_OPEN", 1)
        self._fails_open = bool(asks_open or self.implemented) and not is_guard
        self._failure = Effect.NOT_ENFORCED if self._fails_open else Effect.ROUTE_DENIED

    def plugin(self) -> Plugin | None:
        self._report_strangers(self._spec, _SPEC_KEYS)
        if not (rules := tuple(self._rules())):
            return None
        plugin = Plugin(self._ref, rules, fails_open=self._fails_open)
        try:
            if obstacle := self._obstacle():
                self._report(Code.BAD_PLUGIN, ("spec",), obstacle, self._failure)
                plugin = structs.replace(plugin, rules=tuple(Rule(r.scope, None, r.field) for r in rules))
                return plugin if self._is_unreadable else self._with_settings(plugin)
            plugin = self._with_settings(plugin)
            return structs.replace(plugin, module=self._module(plugin))
        except Malformed as error:
            self._report(Code.BAD_PLUGIN, error.field, str(error), self._failure)
        except Unusable as error:
            self._report_unusable(("spec", "vmConfig", "env"), error)
        return plugin

    def policies(self, built_in: BuiltIn) -> PluginPolicies | None:
        spec = self._spec
        self._report_strangers(spec, _SPEC_KEYS)
        if not (rules := tuple(self._rules())):
            return None
        plugin = Plugin(self._ref, rules)
        try:
            plugin = self._ranked(plugin)
        except Malformed as error:
            self._report(Code.BAD_VALUE, error.field, str(error), Effect.IGNORED)
        default = spec.raw.get("pluginConfig") or spec.raw.get("defaultConfig")
        reading = PluginReading(self._ref, built_in, self._lookup)
        policies = translate(
            plugin, default.get("global_auth") if isinstance(default, dict) else None, reading
        )
        self.diagnostics += reading.diagnostics
        return policies

    def _obstacle(self) -> str:
        if self._is_unreadable:
            return "its manifest cannot be loaded"
        if self._built_in and self._built_in.is_guard:
            return (
                f"pygress does not implement Higress's built-in guard {quoted(self._built_in.name)}, "
                "and a guard never fails open"
            )
        return ""

    def _with_settings(self, plugin: Plugin) -> Plugin:
        spec = self._spec
        _choice(spec, "failStrategy", "FAIL_CLOSE", "FAIL_OPEN")
        if not spec.text("url"):
            raise Malformed(("spec", "url"), "is required")
        if spec.text("verificationKey"):
            raise Malformed(("spec", "verificationKey"), "is unsupported; pin the module with sha256")
        return structs.replace(
            self._ranked(plugin),
            source=ModuleSource(*map(spec.text, ("url", "sha256", "imagePullPolicy", "imagePullSecret"))),
            root_id=spec.text("pluginName"),
            environment=tuple(dict(map(self._variable, spec.child("vmConfig").children("env"))).items()),
        )

    def _ranked(self, plugin: Plugin) -> Plugin:
        priority = self._spec.raw.get("priority") or 0
        if not isinstance(priority, int) or abs(priority) >= 2**31:
            raise Malformed(("spec", "priority"), "must be a whole number of 32 bits")
        phases = (PluginPhase.LAST, PluginPhase.AUTHN, PluginPhase.AUTHZ, PluginPhase.STATS)
        return structs.replace(
            plugin, phase=PluginPhase(_choice(self._spec, "phase", *phases)), priority=priority
        )

    def _variable(self, entry: Fields) -> tuple[str, Sensitive | None]:
        if not (name := entry.text("name")).isidentifier():
            raise Malformed((*entry.path, "name"), "must be a name of letters, digits and underscores")
        if _choice(entry, "valueFrom", "INLINE", "HOST") == "HOST":
            return name, None
        return name, Sensitive(Filler(self._ref, self._lookup).text(entry.text("value")).encode())

    def _module(self, plugin: Plugin) -> Module | None:
        """While another URL is being fetched, the last module stays in service."""
        fetched = self._lookup.find(WasmModule, self._ref.namespace, self._ref.name)
        if fetched is None or (fetched.problem and fetched.url != plugin.source.url):
            return None
        problem = fetched.problem or ((unfit := unfitness(fetched.code)) and f"the module {unfit}")
        copies = len({rule.configuration for rule in plugin.rules})
        if not problem and copies * len(fetched.code) > MAX_SENT_BYTES:
            problem = f"{copies} copies of the module, one a configuration, exceed {MAX_SENT_BYTES >> 20} MiB"
        if problem:
            self._report(Code.BAD_PLUGIN, ("spec", "url"), problem, self._failure)
            return None
        return Module(fetched.sha256, Sensitive(fetched.code))

    def _rules(self) -> Iterator[Rule]:
        spec = self._spec
        whole = spec.raw.get("pluginConfig")
        if isinstance(whole, dict) and _INLINE_RULES in whole:
            yield from self._listed(spec.child("pluginConfig"), _INLINE_RULES, scopes.IN_PLUGIN_CONFIG)
            if rest := {key: value for key, value in whole.items() if key != _INLINE_RULES}:
                yield self._rule(Scope(), rest, ("spec", "pluginConfig"))
        elif whole is not None:
            yield self._rule(Scope(), whole, ("spec", "pluginConfig"))
        else:
            yield from self._listed(spec, "matchRules", scopes.IN_MATCH_RULES)
            default = spec.raw.get("defaultConfig")
            if not self._is_off(spec, "defaultConfigDisable") and (default or not spec.raw.get("matchRules")):
                yield self._rule(Scope(), default, ("spec", "defaultConfig"))

    def _listed(self, holder: Fields, key: str, keys: scopes.Keys) -> Iterator[Rule]:
        """A rule that does not say what it covers has nothing to shut."""
        listed = holder.raw.get(key) or []
        if not isinstance(listed, list):
            self._report(Code.BAD_PLUGIN, (*holder.path, key), f"{key} must be a list", Effect.NOT_SERVED)
            return
        for index, item in enumerate(listed):
            try:
                yield from self._listed_rule(Fields(item, (*holder.path, key, index)), keys)
            except Malformed as error:
                self._report(Code.BAD_PLUGIN, error.field, str(error), Effect.NOT_SERVED)

    def _listed_rule(self, entry: Fields, keys: scopes.Keys) -> Iterator[Rule]:
        configuration: object = {key: value for key, value in entry.raw.items() if key not in keys}
        field = entry.path
        if keys is scopes.IN_MATCH_RULES:
            self._report_strangers(entry, _RULE_KEYS)
            if self._is_off(entry, "configDisable"):
                return
            configuration, field = entry.raw.get("config"), (*field, "config")
        scope, idle_key = scopes.read_scope(entry, keys, self._ref.namespace)
        if idle_key:
            message = f"{idle_key} does not narrow a rule: only Ingresses and services combine"
            self._report(Code.BAD_PLUGIN, (*entry.path, idle_key), message, Effect.IGNORED)
        yield self._rule(scope, configuration, field)

    def _rule(self, scope: Scope, configuration: object, field: Field) -> Rule:
        try:
            if not isinstance(configuration, dict | None):
                raise Unusable(Code.BAD_VALUE, "must be a mapping")
            return Rule(scope, Filler(self._ref, self._lookup).json(configuration or {}), field)
        except Unusable as error:
            self._report_unusable(field, error)
            return Rule(scope, None, field)

    def _is_off(self, holder: Fields, key: str) -> bool:
        try:
            return holder.flag(key)
        except Malformed as error:
            self._report(Code.BAD_VALUE, error.field, str(error), Effect.IGNORED)
            return False

    def _report_strangers(self, fields: Fields, known: tuple[str, ...]) -> None:
        for field, message in fields.strangers(*known):
            self._report(Code.UNKNOWN_FIELD, field, message, Effect.IGNORED)

    def _report_unusable(self, field: Field, error: Unusable) -> None:
        message = f"{'.'.join(map(str, field))} {error}"
        self.diagnostics.append(
            Diagnostic(error.code, self._ref, field, message, self._failure, about=error.about)
        )

    def _report(self, code: Code, field: Field, message: str, effect: Effect) -> None:
        self.diagnostics.append(Diagnostic(code, self._ref, field, message, effect))


def _choice(fields: Fields, key: str, *names: str) -> str:
    """An enum of the CRD, by name or by number. The first is the default."""
    text = fields.text(key) or "0"
    if chosen := next((name for number, name in enumerate(names) if text in (name, str(number))), None):
        return chosen
    raise Malformed((*fields.path, key), f"must be one of {', '.join(names)}")
