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
    "rewrite": ({"rewrite-target": "/inner", "upstream-vhost": "inner.test"}, Scripts.NONE),
    "request header": ({"rewrite-target": "/", "x-forwarded-prefix": "/app"}, Scripts.FIRST),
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


def rendered(*objects):
    output = IstioOutput(Input(*service("web", 1, namespace=NAMESPACE), *objects).engine.model, Target())
    output.runner.settle()
    return [obj.spec for obj in output.objects()]


def secure(name, **details):
    return ingress(name, "a.test", "web", secret="tls", namespace=NAMESPACE, **details)


@pytest.mark.parametrize("kind", ["address list", "rate limit"])
@pytest.mark.parametrize(("others", "scripts"), [([], Scripts.NONE), ([secure("web")], Scripts.FIRST)])
def test_a_script_is_needed_if_an_odd_path_could_fall_to_an_open_route(kind, others, scripts, certificate):
    found = rendered(certificate, secure("admin", path="/admin", annotations=KINDS[kind][0]), *others)
    ports = {server["port"]["name"] for spec in found for server in spec.get("servers", ())}
    assert servers.PORT_NAMES[scripts] in ports


@pytest.mark.parametrize("kind", ["plain", "cors", "auth service"])
def test_a_route_is_built_for_one_port_and_has_one_patch(kind, certificate):
    found = rendered(certificate, secure("web", annotations=KINDS[kind][0]))
    *_, redirect, forward = next(spec["http"] for spec in found if "http" in spec)
    assert [[match["port"] for match in route["match"]] for route in (redirect, forward)] == [[80], [443]]
    places = [patch["match"] for spec in found for patch in spec.get("configPatches", ())]
    assert sum(forward["name"] in str(place) for place in places) == 1


@pytest.mark.parametrize(("open_path", "routes"), [([], 1), (["/a/b/c"], 3), (["/a"], 4)])
def test_one_redirect_serves_all_paths_unless_a_route_lies_between(open_path, routes, certificate):
    exempt = (secure("open", path=path, annotations={"ssl-redirect": "false"}) for path in open_path)
    found = rendered(certificate, secure("root"), secure("b", path="/a/b"), *exempt)
    listed = next(spec["http"] for spec in found if "http" in spec)
    assert sum(route["match"][0].get("port") != 443 for route in listed) == routes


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
