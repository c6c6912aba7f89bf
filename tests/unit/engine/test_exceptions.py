"""An exception costs one object or one host, shuts it, and passes with its cause."""

import pytest

from pygress import explain
from pygress.diagnostics import Code
from pygress.frontends.ingress import stages as engine_module
from pygress.frontends.policies import defaults
from pygress.outputs.envoy import hosts
from tests.support.manifests.builders import ingress, manifest, service
from tests.support.manifests.generated import build, by_ref, read

SECRET = "hunter2"


def cluster(**annotations):
    return [
        *map(read, service("a", 8000)),
        read(ingress("open", "bad.test", "a")),
        read(ingress("bad", "bad.test", "a", path="/admin", annotations=annotations)),
        read(ingress("good", "fine.test", "a")),
    ]


def break_function(monkeypatch, module, name, when):
    original = getattr(module, name)

    def failing(*arguments):
        result = original(*arguments)
        if when(*arguments):
            raise KeyError(SECRET)
        return result

    monkeypatch.setattr(module, name, failing)


def status(engine, url):
    return explain.explain(engine.model, explain.RequestSpec(url)).status or "forwarded"


def faults(engine):
    found = [found for found in engine.diagnostics() if found.code is Code.INTERNAL_ERROR]
    assert SECRET not in str(found)
    return {fault.ref.name for fault in found if fault.ref}


def assert_recovers(monkeypatch, engine, output):
    monkeypatch.undo()
    repaired = cluster(timeout="5")
    engine.apply(by_ref(repaired))
    engine.settle()
    cold_engine, cold_output = build(repaired)
    assert engine.diagnostics() == cold_engine.diagnostics()
    assert output.resources() == cold_output.resources()


def test_in_one_ingress(monkeypatch):
    break_function(monkeypatch, engine_module, "parse_ingress", lambda own, *_: own.ref.name == "bad")
    engine, output = build(cluster())
    assert faults(engine) == {"bad"}
    assert status(engine, "http://bad.test/admin/users") == 503
    assert status(engine, "http://bad.test/") == status(engine, "http://fine.test/") == "forwarded"
    assert_recovers(monkeypatch, engine, output)


@pytest.mark.parametrize("function", ["merge_host", "build_host"])
def test_in_one_host(function, monkeypatch):
    break_function(monkeypatch, engine_module, function, lambda name, *_: name == "bad.test")
    engine, output = build(cluster())
    assert faults(engine) == {"bad", "open"}
    assert status(engine, "http://bad.test/admin") == status(engine, "http://bad.test/") == 503
    assert status(engine, "http://fine.test/") == "forwarded"
    assert_recovers(monkeypatch, engine, output)


def test_in_rendering_one_host(monkeypatch):
    _, healthy = build(cluster())
    break_function(monkeypatch, hosts, "_filled_in", lambda _, route: "'bad'" in repr(route.origin))
    engine, output = build(cluster())
    assert faults(engine) == {"bad", "open"}
    changed = {table.name: table.body for table in set(output.resources()) - set(healthy.resources())}
    assert changed.pop("small").count(b"default/bad") == 0
    (body,) = changed.values()
    assert b"bad.test" in body
    assert b"default/a" not in body
    assert_recovers(monkeypatch, engine, output)


def test_in_the_settings_shuts_the_routes_that_they_may_guard(monkeypatch):
    settings = read(manifest("ConfigMap", "settings", data={"block-cidrs": "10.0.0.0/8"}))

    def has_settings(lookup):
        return lookup.options.config_map and lookup.find(type(settings), "default", "settings")

    break_function(monkeypatch, defaults, "read_defaults", has_settings)
    engine, output = build([*cluster(), settings])
    assert faults(engine) == {"settings"}
    assert status(engine, "http://fine.test/") == 503
    engine.apply({settings.ref: None})
    assert_recovers(monkeypatch, engine, output)
