"""Built-in plugins without a proxy: bad configurations, tenants, Istio, bounds and the docs."""

import json

import pytest

from pygress.admin.plain import plain
from pygress.diagnostics import Effect
from pygress.engine.stages import listed
from pygress.frontends.higress.builtins.catalog import READERS
from pygress.model.gateway import ingress_host
from pygress.model.guards import Authentication
from pygress.model.quotas import Quotas
from pygress.model.routes import Forward, Shut
from pygress.model.screening import Screening
from pygress.objects.builtin_plugins import GUARDS, IMPLEMENTED, needs_module
from pygress.objects.mentions import mentioned
from pygress.objects.reading import identify, read_object
from pygress.outputs.istio.stages import IstioOutput
from pygress.outputs.istio.target import Target
from scripts import plugin_table
from tests.support.istio.input import Input
from tests.support.manifests.builders import ingress, service
from tests.support.manifests.built_ins import built_in

SECRET = "hunter2"
COMMON = (*service("a", 8000), ingress("web", "shop.test", "a"), ingress("other", "other.test", "a"))
JWKS = '{"keys": [{"kty": "oct", "k": "azE"}]}'
ENDPOINT = {"service_name": "a.default.svc.cluster.local", "path_prefix": "/"}
AMOUNT = {"key": SECRET, "query_per_hour": 1}
GOOD = {
    "key-auth": {"keys": ["key"], "consumers": [{"name": "ada", "credential": SECRET}]},
    "basic-auth": {"consumers": [{"name": "ada", "credential": f"ada:{SECRET}"}]},
    "jwt-auth": {"consumers": [{"name": "ada", "jwks": JWKS, "from_headers": [{"name": "jwt"}]}]},
    "ext-auth": {
        "http_service": {"endpoint": ENDPOINT, "authorization_request": {"headers_to_add": {"key": SECRET}}},
        "match_list": [{"match_rule_method": ["OPTIONS"]}],
    },
    "ip-restriction": {"deny": ["10.0.0.1"]},
    "request-block": {"block_urls": ["/admin"], "block_regexp_urls": ["^/a+"]},
    "cors": {"allow_origin_patterns": ["*"]},
    "custom-response": {"rules": [{"enable_on_status": [404], "headers": ["a=b"]}]},
    "key-rate-limit": {"limit_by_header": "key", "limit_keys": [AMOUNT]},
    "cluster-key-rate-limit": {
        "rule_name": "r",
        "rule_items": [{"limit_by_cookie": "c", "limit_keys": [AMOUNT]}],
    },
    "transformer": {"reqRules": [{"operate": "add", "headers": [{"key": "key", "value": SECRET}]}]},
}


def covering(name, config):
    return built_in(name, {"matchRules": [{"ingress": ["web"], "config": config}]})


def translated(*objects, **options):
    return Input(*COMMON, *objects, has_redis=True, **options).engine


def routes_of(engine, host="shop.test"):
    return [route for route in engine.model.hosts.values[ingress_host(host)].routes if route.origin.ref]


def spoilt(value):
    """Each member in turn, of another type or with text that fits nowhere."""
    yield from ([[SECRET]], {"a": {}}, f"{SECRET}\n(", -1, None)
    if isinstance(value, dict):
        yield from (value | {key: bad} for key, member in value.items() for bad in spoilt(member))
    elif isinstance(value, list):
        yield from ([bad] for bad in spoilt(value[0]))


def test_the_docs_and_the_list_of_names_follow_the_readers():
    assert READERS.keys() == IMPLEMENTED
    assert plugin_table.PAGE.read_text() == plugin_table.page(), "run python -m scripts.plugin_table"


@pytest.mark.parametrize("name", GOOD)
def test_it_needs_no_module_and_shows_no_secret(name):
    document = covering(name, GOOD[name])
    engine = translated(document)
    assert (engine.diagnostics(), engine.model.plugins.values) == ([], {})
    assert not needs_module(read_object(identify(document), document))
    assert routes_of(engine) != routes_of(translated())
    assert routes_of(engine, "other.test") == routes_of(translated(), "other.test")
    assert SECRET not in json.dumps(plain(routes_of(engine))) + repr(routes_of(engine))


@pytest.mark.parametrize("name", GOOD)
def test_no_slip_opens_a_guard_or_shuts_anything_else(name):
    source = Input(*COMMON, has_redis=True)
    unguarded = routes_of(source.engine)
    for config in spoilt(GOOD[name]):
        source.apply(covering(name, config))
        routes, diagnostics = routes_of(source.engine), source.engine.diagnostics()
        is_shut = any(isinstance(route.action, Shut) for route in routes)
        assert is_shut == any(each.effect is Effect.ROUTE_DENIED for each in diagnostics), config
        assert routes != unguarded if name in GUARDS else not is_shut, config
        assert [each for each in diagnostics if each.code == "internal-error" or SECRET in str(each)] == []
    source.apply(remove=[covering(name, {})])
    assert routes_of(source.engine) == unguarded


def test_a_tenants_plugin_covers_nothing():
    engine = translated(covering("key-auth", GOOD["key-auth"]), controller_namespace="system")
    assert routes_of(engine) == routes_of(translated())
    assert [each.effect for each in engine.diagnostics()] == [Effect.NOT_ENFORCED]


def test_a_route_with_two_services_gets_the_rules_of_both():
    hosts = [f"{name}.default.svc.cluster.local" for name in "ab"]
    rules = [{"service": [host], "config": {"deny": [f"10.0.0.{n}"]}} for n, host in enumerate(hosts)]
    weighted = {"canary": "true", "canary-weight": "10"}
    canary = ingress("canary", "shop.test", "b", annotations=weighted)
    engine = translated(*service("b", 8001), canary, built_in("ip-restriction", {"matchRules": rules}))
    split = [route for route in routes_of(engine) if len(route.action.backends()) == 2]
    assert {len(route.policy(Screening).screens) for route in split} == {2}


def test_very_many_consumers_are_not_repeated_on_routes_that_refuse_them():
    consumers = [{"name": f"c{n}", "credential": f"k{n}"} for n in range(1000)]
    rules = [{"ingress": [name], "config": {"allow": ["c7"]}} for name in ("web", *map(str, range(100)))]
    spec = {"defaultConfig": {"keys": ["key"], "consumers": consumers}, "matchRules": rules}
    engine = translated(built_in("key-auth", spec))
    (check,) = routes_of(engine)[-1].policy(Authentication).always
    assert [each.name for each in check.consumers] == ["c7"]
    assert [each.code for each in engine.diagnostics()] == ["differs"]


def test_only_the_cluster_limit_is_shared():
    plugins = (covering(name, GOOD[name]) for name in ("cluster-key-rate-limit", "key-rate-limit"))
    assert [quota.shared for quota in routes_of(translated(*plugins))[-1].policy(Quotas).quotas] == [
        True,
        False,
    ]


def test_a_client_secret_is_not_looked_up_as_a_name():
    document = built_in("oidc", {"imagePullSecret": "pull", "defaultConfig": {"client_secret": SECRET}})
    assert [ref.name for ref in mentioned(read_object(identify(document), document))] == ["pull"]


@pytest.mark.parametrize("name", GOOD)
def test_under_istio_each_is_declared(name):
    engine = translated(covering(name, GOOD[name]))
    assert any(isinstance(route.action, Forward) for route in routes_of(engine))
    output = IstioOutput(engine.model, Target(companion_socket="/run/companion.sock"))
    output.runner.settle()
    effects = {each.effect for each in listed(output.diagnostics) if each.code == "istio-unsupported"}
    assert effects == {Effect.IGNORED if name in ("cors", "custom-response") else Effect.ROUTE_DENIED}
