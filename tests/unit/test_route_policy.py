"""RoutePolicies without a proxy: their definition, bad ones, and Istio."""

import json
from pathlib import Path

import pytest

from pygress.diagnostics import Effect
from pygress.engine.stages import listed
from pygress.frontends.resolve.key_sets import key_set
from pygress.model.routes import Shut
from pygress.outputs.istio.stages import IstioOutput
from pygress.outputs.istio.target import Target
from scripts.policy_definition import definition
from tests.support.istio.input import Input
from tests.support.manifests.builders import secret, service
from tests.support.manifests.recipes import named_by, route_policy

COMMON = (
    *service("a", 8000),
    secret("keys", {"mobile": "k1", "jwks": '{"keys": [{"kty": "oct", "k": "azE"}]}'}),
    secret("login", {"client_id": "shop", "clientSecret": "hunter2"}),
)
ENDPOINTS = dict.fromkeys(("authorization", "token", "jwks"), "https://login.test/")
OIDC = {"issuer": "https://login.test", "clientSecret": "login", "endpoints": ENDPOINTS}
JWT = {"issuer": "login", "jwksSecret": "keys"}


def translated(spec, **details):
    return Input(*COMMON, route_policy("p", **spec), named_by("p", "shop.test"), **details).engine


def test_the_charts_definition_is_up_to_date():
    assert (Path(__file__).parents[2] / "charts/pygress/crds/routepolicies.yaml").read_text() == definition()


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({}, "spec is empty"),
        ({"apiKey": None, "rateLimit": {"requests": 1}}, "spec.apiKey.secret is required"),
        ({"apiKey": {"secret": "other/keys"}}, "spec.apiKey.secret must be a lower-case name"),
        ({"jwt": {"issuer": "login"}}, "needs jwksUri or jwksSecret"),
        ({"jwt": JWT | {"audience": ["a"]}}, "did you mean audiences?"),
        ({"jwt": JWT | {"claimsToHeaders": {"sub": "Host"}}}, "sets Host, which the gateway needs"),
        ({"jwt": JWT | {"claimsToHeaders": {"sub": "a b"}}}, "must be the name of a header"),
        ({"jwt": JWT | {"requireClaims": {"groups": []}}}, "at least 1"),
        ({"jwt": JWT | {"jwksSecret": "login"}}, "has no key jwks"),
        ({"jwt": {"issuer": "a", "jwksUri": "http://127.0.0.1/"}}, "own loopback"),
        ({"jwt": {"issuer": "a", "jwksUri": "https://a:b@c/"}}, "no valid host"),
        ({"oidc": OIDC | {"clientSecret": "keys"}}, "has no client-id"),
        ({"oidc": OIDC | {"forward": "all"}}, "must be one of"),
        ({"rateLimit": {"requests": 1, "per": "500ms"}}, "whole seconds"),
        ({"rateLimit": [], 7: 1}, "spec"),
    ],
)
def test_a_bad_policy_says_why_and_shuts_its_routes(spec, message):
    policy = route_policy("p") | {"spec": spec}
    engine = Input(*COMMON, policy, named_by("p", "shop.test"), may_use_loopback=lambda _: False).engine
    own = [each for each in engine.diagnostics() if each.ref.kind == "RoutePolicy"]
    assert message in own[0].message and own[0].code != "internal-error"
    (host,) = (host for host in engine.model.hosts.values.values() if host.name == "shop.test")
    assert isinstance(host.routes[0].action, Shut)


def test_no_private_key_reaches_a_proxy():
    public = {"kty": "RSA", "kid": "1", "n": "AQAB", "e": "AQAB"}
    written = json.dumps({"keys": [public | {"d": "private"}, public | {"use": "enc"}, {"kty": "EC"}]})
    assert json.loads(key_set(written.encode("utf-8-sig")).reveal()) == {"keys": [public]}


def test_the_keys_that_one_ingress_repeats_are_bounded():
    route = named_by("p", "shop.test")
    (path,) = (paths := route["spec"]["rules"][0]["http"]["paths"])
    paths += (path | {"path": f"/{number}"} for number in range(500))
    keys = secret("many", {f"user-{number}": str(number) for number in range(5000)})
    engine = Input(*COMMON, keys, route_policy("p", apiKey={"secret": "many"}), route).engine
    assert any("repeated on every route" in each.message for each in engine.diagnostics())


@pytest.mark.parametrize(
    ("spec", "effect"),
    [
        ({"apiKey": {"secret": "keys"}}, Effect.ROUTE_DENIED),
        ({"jwt": JWT}, Effect.ROUTE_DENIED),
        ({"oidc": OIDC}, Effect.ROUTE_DENIED),
        ({"rateLimit": {"requests": 1}}, Effect.ROUTE_DENIED),
        ({"healthCheck": {}}, Effect.IGNORED),
    ],
)
def test_under_istio_each_is_declared_and_a_guard_shuts_its_route(spec, effect):
    engine = translated(spec)
    assert engine.diagnostics() == []
    output = IstioOutput(engine.model, Target(companion_socket="/run/companion.sock"))
    output.runner.settle()
    assert [each.effect for each in listed(output.diagnostics) if each.code == "istio-unsupported"] == [
        effect
    ]
    services = json.dumps([obj.spec for obj in output.objects() if obj.kind.name == "VirtualService"])
    assert ("a.default.svc" in services) == (effect is Effect.IGNORED)
