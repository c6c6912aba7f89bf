"""WasmPlugins, from manifest to model."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pygress import xds
from pygress.app.translation import Translation
from pygress.diagnostics import Code, Effect, Ref
from pygress.frontends.higress.plugins.binary import unfitness
from pygress.frontends.resolve.options import Options
from pygress.model.plugins import Scope
from pygress.objects.core import Secret
from pygress.objects.higress import WasmModule, WasmPlugin
from pygress.outputs.envoy.profile import Profile
from pygress.outputs.envoy.stages.output import EnvoyOutput

REF, MODULE, KEYS = (Ref(kind, "home", "p") for kind in ("WasmPlugin", "WasmModule", "Secret"))
URL = "file:///p.wasm"
ABI = b"proxy_abi_version_0_2_1"
HEADER = b"\0asm\1\0\0\0"
CODE = HEADER + bytes([7, len(ABI) + 4, 1, len(ABI)]) + ABI + bytes([0, 0])
RULE = {"ingress": ["web"], "config": {"a": 1}}


def engine_with(spec, code=CODE, **options):
    engine = Translation(Options(**options))
    engine.apply(
        {
            REF: WasmPlugin(REF, {"url": URL, **spec}),
            MODULE: WasmModule(MODULE, URL, "0" * 64, code),
            KEYS: Secret(KEYS, {"text": b'a"b', "binary": b"\xff"}),
        }
    )
    engine.settle()
    return engine


def rules_of(engine):
    plugin = engine.model.plugins.values.get(REF)
    return (
        [
            (rule.scope, rule.configuration and json.loads(rule.configuration.reveal()))
            for rule in plugin.rules
        ]
        if plugin
        else []
    )


@pytest.mark.parametrize(
    ("spec", "rules"),
    [
        ({}, [(Scope(), {})]),
        ({"defaultConfigDisable": True}, []),
        ({"matchRules": [RULE | {"configDisable": True}]}, []),
        ({"matchRules": [RULE], "defaultConfig": {}}, [(Scope(("home/web",)), {"a": 1})]),
        ({"matchRules": [RULE], "pluginConfig": {"b": 2}}, [(Scope(), {"b": 2})]),
        ({"matchRules": [{"domain": "A.test."}]}, [(Scope(domains=("a.test",)), {})]),
        ({"matchRules": [{"service": ["db.static:80"]}]}, [(Scope(services=(("db.static", 80),)), {})]),
        ({"defaultConfig": {"k": ["<${secret.p.text}>"]}}, [(Scope(), {"k": ['<a"b>']})]),
    ],
)
def test_rules(spec, rules):
    engine = engine_with(spec)
    assert (rules_of(engine), engine.diagnostics()) == (rules, [])
    assert engine.model.settings.values["ingress"].runs_plugins == bool(rules)


@pytest.mark.parametrize(
    ("value", "code"),
    [
        ("${secret.none.text}", Code.MISSING_SECRET),
        ("${secret.p.none}", Code.BAD_SECRET),
        ("${secret.p.binary}", Code.BAD_SECRET),
        ("${secret.other/p.text}", Code.FOREIGN_REFERENCE),
        ("${secret.p}", Code.BAD_VALUE),
        (float("nan"), Code.BAD_VALUE),
        (json.loads("[" * 70 + "]" * 70), Code.BAD_VALUE),
        (["x" * 1000] * 2000, Code.BAD_VALUE),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_broken_configuration_costs_only_its_rule(value, code):
    engine = engine_with({"matchRules": [{"ingress": ["bad"], "config": {"k": value}}, RULE]})
    assert [configuration for _, configuration in rules_of(engine)] == [None, {"a": 1}]
    assert [(found.code, found.effect) for found in engine.diagnostics()] == [(code, Effect.ROUTE_DENIED)]


def test_a_plugin_outside_the_controllers_namespace_does_not_run():
    engine = engine_with({}, controller_namespace="system")
    assert (rules_of(engine), [found.effect for found in engine.diagnostics()]) == ([], [Effect.NOT_ENFORCED])


def test_removing_the_last_plugin_leaves_no_trace():
    engine, bare = engine_with({}), Translation(Options())
    output, bare_output = EnvoyOutput(engine.model, Profile()), EnvoyOutput(bare.model, Profile())
    engine.attach(output)
    bare.attach(bare_output)
    engine.settle()
    (chain,) = (found for found in output.resources() if found.name == "pygress.late_plugins")
    assert "inline_bytes" in str(xds.to_dict(chain))
    engine.apply({REF: None})
    engine.settle()
    bare.settle()
    assert output.resources() == bare_output.resources()
    assert not any(b"_plugins" in found.body for found in output.resources())


WORDS = ("url", "phase", "priority", "vmConfig", "env", "name", "value", "matchRules", "ingress", "domain")
WORDS += ("service", "config", "pluginConfig", "_rules_", "_match_route_", "defaultConfig", "failStrategy")
JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5) | st.sampled_from(WORDS),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(WORDS), inner, max_size=4),
)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.dictionaries(st.sampled_from(WORDS), JUNK, max_size=4))
def test_no_spec_is_an_internal_error(spec):
    engine = engine_with(spec)
    engine.attach(EnvoyOutput(engine.model, Profile()))
    engine.settle()
    assert Code.INTERNAL_ERROR not in {found.code for found in engine.diagnostics()}


def test_a_truncated_module_is_unfit():
    assert unfitness(CODE) == ""
    assert all(unfitness(CODE[:size]) for size in range(len(CODE)))
