"""istiod tries every patch on every route, and Envoy keeps a Lua state for each copy of a script."""

import pytest

from pygress.outputs.istio import servers
from pygress.outputs.istio.filters import Scripts
from pygress.outputs.istio.stages import IstioOutput
from pygress.outputs.istio.target import Target
from tests.support.authority import Authority
from tests.support.istio.input import Input
from tests.support.manifests.builders import ingress, service, tls_secret

NAMESPACE = Target().namespace
# Annotations, and the scripts that they cost an HTTPS host.
KINDS = {
    "plain": ({}, Scripts.NONE),
    "tuned": ({"proxy-body-size": "8m", "proxy-read-timeout": "300", "load-balance": "ewma"}, Scripts.NONE),
    "address list": ({"allowlist-source-range": "10.0.0.0/8"}, Scripts.NONE),
    "rate limit": ({"limit-rps": "5", "limit-rpm": "100"}, Scripts.FIRST),
    "cors": ({"enable-cors": "true"}, Scripts.FIRST),
    "rewrite": ({"rewrite-target": "/inner", "upstream-vhost": "inner.test"}, Scripts.FIRST),
    "auth service": ({"auth-url": "http://10.0.0.1/check"}, Scripts.ALL),
}


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    pair = Authority(tmp_path_factory.mktemp("pki")).issue("hosts", "*.test")
    return tls_secret("tls", *pair, namespace=NAMESPACE)


def specs(kind, hosts, paths, annotations, class_name, certificate):
    objects = [certificate]
    for number in range(hosts * paths):
        name, host, path = f"n{number}", f"h{number // paths}.test", f"/p{number}"
        obj = ingress(name, host, name, path=path, annotations=annotations, secret="tls", namespace=NAMESPACE)
        obj["spec"]["ingressClassName"] = class_name
        objects += [obj, *service(name, 8000, namespace=NAMESPACE)]
    output = IstioOutput(Input(*objects).engine.model, Target())
    output.runner.settle()
    return [obj.spec for obj in output.objects() if obj.kind.name == kind]


@pytest.mark.parametrize("class_name", ["nginx", "higress"])
@pytest.mark.parametrize("kind", KINDS)
def test_more_hosts_with_the_same_policies_need_no_more_patches(kind, class_name, certificate):
    def count(hosts, paths):
        envoy_filters = specs("EnvoyFilter", hosts, paths, KINDS[kind][0], class_name, certificate)
        return sum(len(spec["configPatches"]) for spec in envoy_filters)

    paths = 1 if kind == "rate limit" else 3  # each Ingress of one host has a bucket of its own
    assert count(1, 1) == count(4, paths) <= 50


@pytest.mark.parametrize("kind", KINDS)
def test_an_https_host_gets_only_the_scripts_that_it_needs(kind, certificate):
    annotations, scripts = KINDS[kind]
    gateways = specs("Gateway", 1, 2, annotations, "nginx", certificate)
    ports = {server["port"]["name"] for spec in gateways for server in spec["servers"] if "tls" in server}
    assert ports == {servers.PORT_NAMES[scripts]}


def test_an_address_list_needs_the_script_if_an_odd_path_could_fall_to_an_open_route(certificate):
    details = {"secret": "tls", "namespace": NAMESPACE}
    admin = ingress("admin", "a.test", "web", path="/admin", annotations=KINDS["address list"][0], **details)
    output = IstioOutput(
        Input(certificate, admin, ingress("web", "a.test", "web", **details)).engine.model, Target()
    )
    output.runner.settle()
    ports = {server["port"]["name"] for obj in output.objects() for server in obj.spec.get("servers", ())}
    assert servers.PORT_NAMES[Scripts.FIRST] in ports


def test_a_certificates_renewal_leaves_its_hosts_gateway_alone(certificate):
    web = ingress("web", "a.test", "web", secret="tls", namespace=NAMESPACE)
    live = Input(certificate, web, *service("web", 8000, namespace=NAMESPACE))
    output = IstioOutput(live.engine.model, Target())
    output.runner.settle()
    output.changes.take()
    path, everyone = "/.well-known/acme-challenge/a-B_1", {"whitelist-source-range": "0.0.0.0/0,::/0"}
    solver = ingress("solver", "a.test", "solver", path=path, annotations=everyone, namespace=NAMESPACE)
    solver["spec"]["rules"][0]["http"]["paths"][0]["pathType"] = "Exact"
    live.apply(solver, *service("solver", 8089, namespace=NAMESPACE))
    output.runner.settle()
    changed = {kind.name for kind, _ in output.changes.take()}
    assert "VirtualService" in changed and "Gateway" not in changed
