"""Wasm plugins, as two chains of filters that come by ECDS: one before authentication and one after it.

A chain holds the rules too, so any change is one atomic update that touches no listener and no route.
Lua chooses each plugin's configuration and notes it as filter state, which picks one of its Wasm filters.
Envoy forgets the route when a plugin edits a header, so Lua at the end has it find the same one again.
"""

import base64
import hashlib
from collections.abc import Collection, Iterable, Iterator, Sequence

from pygress.model.plugins import Module, Plugin, PluginPhase, Rule, Scope
from pygress.model.text import Sensitive
from pygress.outputs.envoy import filters
from pygress.outputs.envoy.draft import METADATA
from pygress.outputs.envoy.wire import digest, header_value, named
from pygress.proto.envoy import Fields, encode, typed_struct
from pygress.xds import EXTENSION_CONFIG, Resource

_FACTS_HEADER = "x-pygress-route"
_ROUTE_FACTS = (f"%METADATA(ROUTE:{METADATA}:{key})%" for key in ("primary", "bridged"))
_FACTS = "|".join(("%ROUTE_NAME%", *_ROUTE_FACTS, "%UPSTREAM_CLUSTER%"))
_SKIP, _SHUT = "skip", "shut"


def chain_resource(name: str, plugins: Sequence[Plugin], refused: Collection[str]) -> Resource:
    config = named(name, chain_config(name, plugins, refused))
    body = encode("envoy.config.core.v3.extension.TypedExtensionConfig", config)
    return Resource(EXTENSION_CONFIG, name, body)


def chain_config(name: str, plugins: Sequence[Plugin], refused: Collection[str]) -> Fields:
    """`plugins` are all of the gateway's, in order. `refused` are instances that Envoy cannot start."""
    is_early = name == filters.EARLY_PLUGINS
    own = [plugin for plugin in plugins if (plugin.phase is PluginPhase.AUTHN) == is_early]
    # The early chain also notes the headers for the late one, as authentication may change them.
    choices = [_choices(plugin, refused, plugin in own) for plugin in (plugins if is_early else own)]
    chain = [
        *([_facts(), _lua("choose", f"local PLUGINS = {_literal(choices)}\n")] if choices else []),
        *(switch for plugin in own for switch in _switch(plugin, refused)),
        *([_lua("hold")] if own or not is_early else []),
    ]
    return typed_struct(filters.CHAIN, {"default_filter_chain": {"filters": chain}} if chain else {})


def instance_name(plugin: Plugin, rule: Rule) -> str | None:
    """Names the plugin with one configuration, if that could run. Envoy quotes it when it cannot."""
    if plugin.module is None or rule.configuration is None:
        return None
    parts = (_machine_id(plugin), plugin.module.sha256, plugin.root_id, _fingerprint(rule.configuration))
    return f"{plugin.ref.qualified_name}/{digest(parts)}"


def _machine_id(plugin: Plugin) -> str:
    """The configurations of a plugin share one virtual machine, which two plugins never do."""
    return digest((plugin.ref, [(name, value and _fingerprint(value)) for name, value in plugin.environment]))


def _fingerprint(value: Sensitive) -> str:
    return hashlib.sha256(value.reveal()).hexdigest()


def _running(plugin: Plugin, rule: Rule, refused: Collection[str]) -> str | None:
    name = instance_name(plugin, rule)
    return None if name in refused else name


def _state_key(plugin: Plugin) -> str:
    return f"pygress.plugin.{plugin.ref.qualified_name}"


def _choice(instance: str) -> str:
    """Dumps hide whatever lies under a key that starts like this."""
    return f"secret/{instance}"


def _choices(plugin: Plugin, refused: Collection[str], is_own: bool) -> Fields:
    rules = []
    for rule in plugin.rules:
        instance = _running(plugin, rule, refused) if is_own else None
        failure = _SHUT if is_own and not plugin.fails_open else _SKIP
        rules.append({"choice": _choice(instance) if instance else failure, **_conditions(rule.scope)})
    return {"key": _state_key(plugin), "rules": rules}


def _conditions(scope: Scope) -> Fields:
    # As cluster names begin.
    services = (f"{kind}{name}:{port or ''}" for name, port in scope.services for kind in ("", "fixed/"))
    conditions = {
        "ingresses": dict.fromkeys(scope.ingresses, ""),
        "domains": list(scope.domains),
        "services": dict.fromkeys(services, ""),
    }
    return {name: members for name, members in conditions.items() if members}


def _literal(value: object) -> str:
    """Lua's spelling of nested dicts and lists of text, in which no character can end a string."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"[{_literal(key)}] = {_literal(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "{" + ", ".join(map(_literal, value)) + "}"
    plain = (
        chr(byte) if 32 <= byte < 127 and byte not in b'"\\' else f"\\{byte:03}"
        for byte in str(value).encode()
    )
    return f'"{"".join(plain)}"'


def _extension(name: str, kind: str, fields: Fields | None = None) -> Fields:
    return named(name, {"@type": f"type.googleapis.com/{kind}", **(fields or {})})


def _facts() -> Fields:
    """Lua cannot ask for these itself."""
    mutations = {"request_mutations": [{"append": header_value(_FACTS_HEADER, _FACTS)}]}
    kind = filters.HTTP + "header_mutation.v3.HeaderMutation"
    return _extension("pygress.plugins.facts", kind, {"mutations": mutations})


def _lua(step: str, preamble: str = "") -> Fields:
    source = preamble + filters.joined_lua("text", f"plugins_{step}")
    return _extension(f"pygress.plugins.{step}", filters.LUA, filters.lua_config(source, digest(source)))


def _switch(plugin: Plugin, refused: Collection[str]) -> Iterator[Fields]:
    instances = {
        _choice(name): {"action": _run(_wasm(name, plugin, plugin.module, rule.configuration))}
        for rule in plugin.rules
        if plugin.module and rule.configuration and (name := _running(plugin, rule, refused))
    }
    if instances:
        state = "envoy.extensions.matching.common_inputs.network.v3.FilterStateInput"
        tree = {
            "input": _extension("choice", state, {"key": _state_key(plugin)}),
            "exact_match_map": {"map": instances},
        }
        skip = _extension(_SKIP, "envoy.extensions.filters.common.matcher.action.v3.SkipFilter")
        fields = {
            "extension_config": _extension("composite", filters.HTTP + "composite.v3.Composite"),
            "xds_matcher": {"matcher_tree": tree, "on_no_match": {"action": skip}},
        }
        yield _extension(
            _state_key(plugin), "envoy.extensions.common.matching.v3.ExtensionWithMatcher", fields
        )


def _run(wasm: Fields) -> Fields:
    return _extension("run", filters.HTTP + "composite.v3.ExecuteFilterAction", {"typed_config": wasm})


def _wasm(name: str, plugin: Plugin, module: Module, configuration: Sensitive) -> Fields:
    text = {
        "@type": "type.googleapis.com/google.protobuf.StringValue",
        "value": configuration.reveal().decode(),
    }
    config = {
        "name": name,
        "root_id": plugin.root_id,
        "configuration": text,
        # Reloading also answers 503, but replaces a machine that has crashed.
        "failure_policy": "FAIL_OPEN" if plugin.fails_open else "FAIL_RELOAD",
        "vm_config": {
            "vm_id": _machine_id(plugin),
            "runtime": "envoy.wasm.runtime.v8",
            "code": {"local": {"inline_bytes": base64.b64encode(module.code.reveal()).decode()}},
            "environment_variables": _environment(plugin.environment),
        },
    }
    return _extension("wasm", filters.HTTP + "wasm.v3.Wasm", {"config": config})


def _environment(variables: Iterable[tuple[str, Sensitive | None]]) -> Fields:
    return {
        "host_env_keys": [name for name, value in variables if value is None],
        "key_values": {name: value.reveal().decode() for name, value in variables if value},
    }
