"""Envoy accepts whatever generated annotations, settings and paths lead to.

It runs in validation mode, which builds every listener, route and cluster, but opens no socket.
"""

import json
import os
import subprocess

import pytest

from pygress import xds
from pygress.diagnostics import Code
from pygress.frontends.annotations.catalog import DECLARED
from pygress.frontends.annotations.configmap.catalog import OWN
from pygress.outputs.envoy import tls
from pygress.outputs.envoy.bootstrap import Wiring, bootstrap
from pygress.outputs.envoy.profile import Profile
from pygress.outputs.envoy.wire import named, socket_address
from pygress.proto.envoy import encode, framed, typed
from tests.support.manifests.builders import ingress
from tests.support.manifests.generated import AWKWARD, Generator, build, read, samples_of
from tests.support.xds_envoy import ENVOY

SEEDS = range(int(os.environ.get("PYGRESS_TEST_SEEDS", 6)))
MANAGER = "envoy.extensions.filters.network.http_connection_manager.v3."
STATIC_FIELDS = {xds.LISTENER: 1, xds.CLUSTER: 2, xds.SECRET: 3}


@pytest.fixture(autouse=True)
def static_secrets(monkeypatch):
    """Envoy builds a TLS context only once it has the secret."""
    monkeypatch.setattr(tls, "sds", lambda name, _: {"name": name})


def listener_around(table):
    """A bootstrap can hold a route table only inside a listener."""
    router = named("router", typed("envoy.extensions.filters.http.router.v3.router.Router"))
    fields = {"stat_prefix": "table", "http_filters": [router]}
    manager = encode(MANAGER + "http_connection_manager.HttpConnectionManager", fields) + framed(4, table)
    config = {"type_url": f"type.googleapis.com/{MANAGER}HttpConnectionManager", "value": manager}
    chains = [{"filters": [named("manager", config)]}]
    fields = {"name": "table", "address": socket_address("127.0.0.1", 1), "filter_chains": chains}
    return encode("envoy.config.listener.v3.listener.Listener", fields)


def complaint(resources, folder):
    static = b"".join(
        framed(1, listener_around(resource.body))
        if resource.type_url == xds.ROUTE_CONFIGURATION
        else framed(STATIC_FIELDS[resource.type_url], resource.body)
        for resource in resources
        if resource.type_url in (*STATIC_FIELDS, xds.ROUTE_CONFIGURATION)
    )
    (folder / "static.pb").write_bytes(framed(2, static))
    rest = bootstrap(Profile(), Wiring("node", str(folder / "xds"), str(folder / "companion")))
    command = [ENVOY, "--mode", "validate", "-l", "error", "-c", "static.pb", "--config-yaml"]
    result = subprocess.run([*command, json.dumps(rest)], cwd=folder, capture_output=True)
    return f"Envoy refused: {result.stderr.decode(errors='replace')[-1500:]}" if result.returncode else ""


def trouble(objects, folder):
    engine, output = build(objects, Profile())
    faults = (str(found) for found in engine.diagnostics() if found.code is Code.INTERNAL_ERROR)
    return next(faults, "") or complaint(output.resources(), folder)


def check(surroundings, suspects, folder):
    """Narrows a failure down by halves."""
    if problem := trouble(surroundings + suspects, folder):
        middle = len(suspects) // 2
        if middle:
            check(surroundings, suspects[:middle], folder)
            check(surroundings, suspects[middle:], folder)
        pytest.fail(f"{problem}\n{suspects!r:.20000}", pytrace=False)


def surroundings(seed):
    return [make() for make in Generator(seed, spite=0.1).surroundings()]


@pytest.mark.parametrize("seed", SEEDS)
def test_annotations_and_paths(seed, tmp_path):
    generator = Generator(seed, spite=0.4)
    ingresses = [generator.ingress(f"web{n}", [f"h{n}.test", f"*.h{n // 2}.test"]) for n in range(300)]
    check(surroundings(seed), ingresses, tmp_path)


@pytest.mark.parametrize("seed", SEEDS)
def test_settings(seed, tmp_path):
    generator = Generator(seed, spite=0.4)
    ingresses = [Generator(n, spite=0).ingress(f"web{n}") for n in range(5)]
    check(surroundings(seed) + ingresses, [generator.settings(most=150)], tmp_path)


def test_each_awkward_text_in_a_regex_path(tmp_path):
    documents = (
        ingress(f"web{n}", f"h{n}.test", "a", path=f"/(a){text}", annotations={"rewrite-target": "/$1"})
        for n, text in enumerate(AWKWARD)
    )
    check(surroundings(0), list(map(read, documents)), tmp_path)


def test_a_bad_route_would_be_noticed(tmp_path):
    route = {"match": {"safe_regex": {"regex": "("}}, "direct_response": {"status": 200}}
    hosts = [{"name": "any", "domains": ["*"], "routes": [route]}]
    body = encode("envoy.config.route.v3.route.RouteConfiguration", {"virtual_hosts": hosts})
    assert "missing )" in complaint([xds.Resource(xds.ROUTE_CONFIGURATION, "all", body)], tmp_path)


def test_every_declaration_has_a_sample_that_it_accepts():
    declared = [*OWN.values(), *(option for _, option in DECLARED.values())]
    assert [option.name for option in declared if not samples_of(option.kind)] == []
