"""A change recomputes as many keys among many hosts as among few."""

import pytest

from pygress.diagnostics import Ref
from tests.support.manifests.builders import ingress, manifest, service
from tests.support.manifests.generated import build, by_ref, certificate, cost, read


def secret(name, seed):
    pair = certificate(seed)
    data = {"tls.crt": pair.chain.decode(), "tls.key": pair.key.reveal().decode()}
    return manifest("Secret", name, stringData=data)


def site(number):
    web = ingress(f"web{number}", f"h{number}.shop.test", f"s{number}", secret=f"tls{number}")
    web["spec"]["ingressClassName"] = ("nginx", "pygress")[number % 2]
    return [web, secret(f"tls{number}", "one"), *service(f"s{number}", 8000)]


CANARY = {"canary": "true", "canary-weight": "10"}
CHANGES = {
    "a new host": site(1001),
    "a new path": [ingress("other", "h1.shop.test", "s2", path="/other")],
    "an annotation": [ingress("web2", "h2.shop.test", "s2", annotations={"enable-cors": "true"})],
    "a canary": [ingress("canary", "h2.shop.test", "s3", annotations=CANARY)],
    "an alias": [ingress("web2", "h2.shop.test", "s2", annotations={"server-alias": "alias.test"})],
    "an unrelated wildcard": [ingress("wild", "*.other.test", "s1")],
    "a certificate": [secret("tls1", "two")],
    "the default certificate": [secret("two", "two")],
    "an endpoint": service("s1", 8000, 8001),
    "a TCP port": [manifest("ConfigMap", "ports", data={"5000": "default/s1:80"})],
    "an unused ConfigMap": [manifest("ConfigMap", "other", data={"key": "value"})],
}
REMOVALS = [
    Ref("Ingress", "default", "web1"),
    Ref("Service", "default", "s1"),
    Ref("EndpointSlice", "default", "s1-0"),
    Ref("Secret", "default", "tls1"),
]


@pytest.fixture(scope="module")
def clusters():
    return [build(read(obj) for number in range(size) for obj in site(number)) for size in (5, 200)]


@pytest.mark.parametrize("title", CHANGES)
def test_a_change(title, clusters):
    few, many = (cost(*cluster, by_ref(map(read, CHANGES[title]))) for cluster in clusters)
    assert few == many


@pytest.mark.parametrize("ref", REMOVALS, ids=str)
def test_a_removal(ref, clusters):
    few, many = (cost(*cluster, {ref: None}) for cluster in clusters)
    assert few == many != (0, 0)


def test_a_pod_coming_sends_one_resource(clusters):
    assert cost(*clusters[1], by_ref(map(read, CHANGES["an endpoint"])))[1] == 1


def test_an_equal_object_costs_nothing(clusters):
    assert cost(*clusters[1], by_ref(map(read, site(1)))) == (0, 0)
