"""Reading McpBridges, with no server."""

import subprocess
import sys

import pytest
import yaml
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from pygress.cli import main
from pygress.diagnostics import Effect
from pygress.objects.higress import Instance, discovered_ref
from pygress.sources.registries import publish_offline
from pygress.sources.registries.bridge import _KNOWN
from pygress.sources.store import Store
from tests.support.registries.following import NAMESPACE, bridge, secret, typed
from tests.support.registries.routes import routed_to

STATIC = {"type": "static", "name": "Web", "domain": "10.0.0.1:8080", "port": 80}
DNS = {"type": "dns", "name": "api", "domain": "api.example.com", "port": 443}
CONSUL = {"type": "consul", "name": "c", "domain": "consul.example.com", "port": 8500}


def load(*documents, namespace=NAMESPACE):
    store = Store()
    for document in documents:
        store.put("test", typed(document))
    publish_offline(store, namespace)
    return store


def hosts(store):
    return [service.ref.name for service in store.of_kind("DiscoveredService")]


def findings(store):
    return [(problem.code, problem.field[1:], problem.effect) for problem in store.problems()]


def test_static_and_dns_entries_are_published():
    two = "10.0.0.1:8080, [2001:DB8::1]:9090"
    store = load(bridge(STATIC | {"domain": two, "protocol": "Triple"}, DNS | {"protocol": "https"}, CONSUL))
    web, api = store.get(discovered_ref("web.static")), store.get(discovered_ref("api.dns"))
    assert web.instances == (Instance("10.0.0.1", 8080), Instance("2001:db8::1", 9090))
    assert (web.port, web.protocol) == (80, "grpc")
    assert api.instances == (Instance("api.example.com", 443),)
    assert (api.port, api.protocol, api.sni) == (443, "https", "api.example.com")
    assert store.problems() == []


@pytest.mark.parametrize(
    ("change", "sni"), [({"sni": "other.test"}, "other.test"), ({"domain": "a.test,b.test"}, "")]
)
def test_sni_defaults_only_to_a_single_name(change, sni):
    assert load(bridge(DNS | change)).get(discovered_ref("api.dns")).sni == sni


@pytest.mark.parametrize(
    ("entry", "field"),
    [
        *(
            (STATIC | {"domain": text}, "domain")
            for text in ("", "10.0.0.1", "10.0.0.1:0", "::1:80", "a.test:80")
        ),
        *((STATIC | {"domain": text}, "domain") for text in ("10.0.0.1:80,", "[10.0.0.1]:80", "0.0.0.0:80")),
        *((DNS | {"domain": text}, "domain") for text in ("single", "10.0.0.1", "a.test:80", "a..test")),
        *(
            (CONSUL | {"domain": text}, "domain")
            for text in ("", "http://a.test", "a.test/x", "u:hunter2@a.test")
        ),
        (STATIC | {"name": ""}, "name"),
        (STATIC | {"port": None}, "port"),
        (STATIC | {"port": 70000}, "port"),
        (STATIC | {"type": "etcd"}, "type"),
        (STATIC | {"protocol": "htps"}, "protocol"),
        (DNS | {"sni": "a b"}, "sni"),
        (DNS | {"proxyName": "egress"}, "proxyName"),
        (CONSUL | {"proxyName": "egress"}, "proxyName"),
        (CONSUL | {"consulRefreshInterval": "30s"}, "consulRefreshInterval"),
        (CONSUL | {"authSecretName": "other/login"}, "authSecretName"),
        (CONSUL | {"type": "nacos2", "nacosGroups": "DEFAULT_GROUP"}, "nacosGroups"),
        (CONSUL | {"type": "nacos2", "nacosAddressServer": "ftp://a.test"}, "nacosAddressServer"),
        (CONSUL | {"type": "zookeeper", "zkServicesPath": ["/a/../b"]}, "zkServicesPath"),
        (CONSUL | {"vport": 80}, "vport"),
    ],
)
def test_a_bad_entry_names_its_field_and_leaves_the_others(entry, field):
    store = load(bridge(entry, STATIC | {"name": "good"}))
    assert findings(store) == [("bad-registry", ("registries", 0, field), Effect.NOT_SERVED)]
    assert "hunter2" not in store.problems()[0].message
    assert hosts(store) == ["good.static"]


def test_unknown_unsupported_and_repeated_parts_are_reported():
    odd = STATIC | {"protocl": "https", "enableMCPServer": True, "allowMcpServers": []}
    store = load(bridge(odd, STATIC | {"port": 81}, proxies=[{"name": "egress"}]))
    assert findings(store) == [
        ("unsupported-setting", ("proxies",), Effect.IGNORED),
        ("unknown-field", ("registries", 0, "protocl"), Effect.IGNORED),
        ("unsupported-setting", ("registries", 0, "enableMCPServer"), Effect.IGNORED),
        ("bad-registry", ("registries", 0), Effect.SUPERSEDED),
    ]
    assert store.get(discovered_ref("web.static")).port == 81


@pytest.mark.parametrize(
    ("secrets", "codes"),
    [
        ([secret(consulToken="token\n")], []),
        ([secret(consulToken="token", namespace="other")], ["missing-secret"]),
        ([secret(token="token")], ["bad-secret"]),
        ([secret(consulToken="a\r\nx-injected: b")], ["bad-secret"]),
    ],
)
def test_the_secret_comes_from_the_bridges_namespace(secrets, codes):
    store = load(bridge(CONSUL | {"authSecretName": "login"}), *secrets)
    assert [problem.code for problem in store.problems()] == codes


def test_which_bridges_count():
    bridges = bridge(STATIC, namespace="team"), bridge(DNS, name="second")
    assert (hosts(load(*bridges)), len(load(*bridges).problems())) == ([], 2)
    assert hosts(load(*bridges, namespace=None)) == ["web.static"]


_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text("a1.:[]/@% ,\né", max_size=8),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["default", "services", 1]), inner)
    ),
    max_leaves=3,
)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.sampled_from(["static", "dns", "consul", "eureka", "nacos3", "zookeeper"]),
    st.dictionaries(st.sampled_from(_KNOWN), _VALUES, max_size=2),
)
def test_no_value_is_an_internal_error(kind, change):
    store = load(bridge(DNS | {"type": kind} | change, STATIC | {"name": "good"}))
    assert "internal-error" not in [problem.code for problem in store.problems()]
    assert "good.static" in hosts(store)


def test_nothing_is_imported_without_a_bridge():
    script = """
import asyncio, sys
from pygress.sources.registries import Registries, publish_offline
from pygress.sources.store import Store
publish_offline(Store(), None)
asyncio.run(Registries(Store(), None).wait_synced())
print([name for name in sys.modules if ".registries." in name or name in ("aiohttp", "grpc", "kazoo")])
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


def test_explain_and_check_know_a_bridges_services(tmp_path):
    def command(name, destination, *arguments):
        routed = routed_to(destination)
        (tmp_path / "input.yaml").write_text(yaml.safe_dump_all([bridge(STATIC | {"port": 81}), routed]))
        return CliRunner().invoke(main, [name, *arguments, str(tmp_path)], catch_exceptions=False).stdout

    # The port is the entry's, which the Ingress does not name.
    assert "web.static:81" in command("explain", "web.static", "http://a.test/")
    assert "no registry has" not in command("check", "web.static")
    assert "no registry has" in command("check", "other.static")
