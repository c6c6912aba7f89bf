"""Envoy accepts whatever generated annotations, settings and paths lead to.

It runs in validation mode, which builds every listener, route and cluster, but opens no socket.
"""

import json
import os
import subprocess

import pytest
from envoy.config.core.v3.extension_pb2 import TypedExtensionConfig
from envoy.config.listener.v3.listener_pb2 import Listener

from pygress import xds
from pygress.diagnostics import Code
from pygress.frontends.annotations.catalog import DECLARED
from pygress.frontends.annotations.configmap.catalog import OWN
from pygress.outputs.envoy import layout, tls
from pygress.outputs.envoy.bootstrap import Wiring, bootstrap
from pygress.outputs.envoy.profile import Profile, Transport
from pygress.outputs.envoy.wire import named, socket_address
from pygress.proto.envoy import encode, typed
from pygress.proto.wire import framed
from tests.support.manifests.builders import ingress
from tests.support.manifests.generated import AWKWARD, Generator, build, read, samples_of
from tests.support.xds.envoy import ENVOY

SEEDS = range(int(os.environ.get("PYGRESS_TEST_SEEDS", 6)))
MANAGER = "envoy.extensions.filters.network.http_connection_manager.v3."
MANAGER_URL = f"type.googleapis.com/{MANAGER}HttpConnectionManager"
ONLY_DYNAMIC = (xds.ENDPOINTS, xds.SCOPED_ROUTE_CONFIGURATION)
PROFILES = {"shipped": Profile(Transport.DELTA_ADS, scoped=True), "default": Profile()}
STATIC_FIELDS = {xds.CLUSTER: 2, xds.SECRET: 3}


@pytest.fixture(params=PROFILES)
def profile(request):
    return PROFILES[request.param]


@pytest.fixture(autouse=True)
def static_secrets(monkeypatch):
    """Envoy builds a TLS context only once it has the secret."""
    monkeypatch.setattr(tls, "sds", lambda name, _: {"name": name})


def listener(number, network_filter, **more):
    fields = {"name": f"extra-{number}", "address": socket_address("127.0.0.1", 1 + number), **more}
    chains = [{"filters": [named("manager", network_filter)]}]
    return encode("envoy.config.listener.v3.listener.Listener", fields | {"filter_chains": chains})


def manager(table, *http_filters):
    router = named("router", typed("envoy.extensions.filters.http.router.v3.router.Router"))
    fields = {"stat_prefix": "extra", "http_filters": [*http_filters, router]}
    body = encode(MANAGER + "http_connection_manager.HttpConnectionManager", fields) + framed(4, table)
    return {"type_url": MANAGER_URL, "value": body}


def as_static(number, resource):
    """A bootstrap can hold a route table or a discovered filter only inside a listener."""
    if resource.type_url == xds.ROUTE_CONFIGURATION:
        return framed(1, listener(number, manager(resource.body)))
    if resource.type_url == xds.EXTENSION_CONFIG:
        packed = TypedExtensionConfig.FromString(resource.body).typed_config
        config = {"type_url": packed.type_url, "value": packed.value}
        if resource.name.startswith(layout.filter_name("")):
            return framed(1, listener(number, manager(b""), listener_filters=[named(resource.name, config)]))
        is_manager = packed.type_url == MANAGER_URL
        return framed(
            1, listener(number, config if is_manager else manager(b"", named(resource.name, config)))
        )
    if resource.type_url == xds.LISTENER:  # this mode crashes on a listener filter that is discovered
        parsed = Listener.FromString(resource.body)
        kept = [each for each in parsed.listener_filters if not each.HasField("config_discovery")]
        del parsed.listener_filters[:]
        parsed.listener_filters.extend(kept)
        return framed(1, parsed.SerializeToString())
    return framed(STATIC_FIELDS[resource.type_url], resource.body)


def complaint(resources, profile, folder):
    held = [resource for resource in resources if resource.type_url not in ONLY_DYNAMIC]
    static = b"".join(as_static(number, resource) for number, resource in enumerate(held))
    (folder / "static.pb").write_bytes(framed(2, static))
    rest = bootstrap(profile, Wiring("node", str(folder / "xds"), str(folder / "companion")))
    command = [ENVOY, "--mode", "validate", "-l", "error", "-c", "static.pb", "--config-yaml"]
    result = subprocess.run([*command, json.dumps(rest)], cwd=folder, capture_output=True)
    # Having given its verdict, this mode crashes on its way out if statistics share a scope, as ours do.
    is_accepted = b"configuration 'static.pb' OK" in result.stdout
    return "" if is_accepted else f"Envoy refused: {result.stderr.decode(errors='replace')[-1500:]}"


def trouble(objects, profile, folder):
    engine, output = build(objects, profile)
    faults = (str(found) for found in engine.diagnostics() if found.code is Code.INTERNAL_ERROR)
    return next(faults, "") or complaint(output.resources(), profile, folder)


def check(surroundings, suspects, profile, folder):
    """Narrows a failure down by halves."""
    if problem := trouble(surroundings + suspects, profile, folder):
        middle = len(suspects) // 2
        if middle:
            check(surroundings, suspects[:middle], profile, folder)
            check(surroundings, suspects[middle:], profile, folder)
        pytest.fail(f"{problem}\n{suspects!r:.20000}", pytrace=False)


def surroundings(seed):
    return [make() for make in Generator(seed, spite=0.1).surroundings()]


@pytest.mark.parametrize("seed", SEEDS)
def test_annotations_and_paths(seed, profile, tmp_path):
    generator = Generator(seed, spite=0.4)
    count = 60 if profile.scoped else 300  # the scoped layout repeats hosts in several tables
    ingresses = [generator.ingress(f"web{n}", [f"h{n}.test", f"*.h{n // 2}.test"]) for n in range(count)]
    check(surroundings(seed), ingresses, profile, tmp_path)


@pytest.mark.parametrize("seed", SEEDS)
def test_settings(seed, profile, tmp_path):
    generator = Generator(seed, spite=0.4)
    ingresses = [Generator(n, spite=0).ingress(f"web{n}") for n in range(5)]
    check(surroundings(seed) + ingresses, [generator.settings(most=150)], profile, tmp_path)


def test_each_awkward_text_in_a_regex_path(profile, tmp_path):
    documents = (
        ingress(f"web{n}", f"h{n}.test", "a", path=f"/(a){text}", annotations={"rewrite-target": "/$1"})
        for n, text in enumerate(AWKWARD)
    )
    check(surroundings(0), list(map(read, documents)), profile, tmp_path)


def test_a_bad_route_would_be_noticed(profile, tmp_path):
    route = {"match": {"safe_regex": {"regex": "("}}, "direct_response": {"status": 200}}
    hosts = [{"name": "any", "domains": ["*"], "routes": [route]}]
    body = encode("envoy.config.route.v3.route.RouteConfiguration", {"virtual_hosts": hosts})
    assert "missing )" in complaint([xds.Resource(xds.ROUTE_CONFIGURATION, "all", body)], profile, tmp_path)


def test_a_bad_discovered_manager_would_be_noticed(tmp_path):
    config = named("https", manager(b"", named("unknown", {"type_url": "type.googleapis.com/no.Such"})))
    body = encode("envoy.config.core.v3.extension.TypedExtensionConfig", config)
    assert "no.Such" in complaint(
        [xds.Resource(xds.EXTENSION_CONFIG, "https", body)], PROFILES["shipped"], tmp_path
    )


def test_every_declaration_has_a_sample_that_it_accepts():
    declared = [*OWN.values(), *(option for _, option in DECLARED.values())]
    assert [option.name for option in declared if not samples_of(option.kind)] == []
