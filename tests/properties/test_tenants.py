"""Whatever Ingresses and Secrets one namespace writes, another keeps its answers and can change them.

A real Envoy serves them, in the layout that `pygress run` ships. Requests go only to the other namespace's
hosts, so nothing that the generated values name is ever called.
"""

import os

import pytest

from tests.support.authority import Party
from tests.support.manifests.builders import ingress, secret, service
from tests.support.manifests.generated import SECRETS, SERVICES, Generator
from tests.support.odd_certificates import ODDITIES, odd_pair
from tests.support.traffic.children import restart_envoy
from tests.support.traffic.echo import Echo
from tests.support.traffic.gateway import Gateway
from tests.support.traffic.unvalidated import (
    REFUSED_CIPHER,
    REFUSED_NETWORK,
    REFUSED_TIMEOUT,
    without_validation,
)

SEEDS = range(int(os.environ.get("PYGRESS_TEST_SEEDS", 2)))
ROUNDS = 5
SHOP = Party("a.test", hosts=("a.test", "x.a.test", "b.test"))
OLDER = {"creationTimestamp": "2020-01-01T00:00:00Z"}
# Each host has a rule for `/`, as the paths that an owner leaves free are open to others.
SITES = {"a.test": "nginx", "x.a.test": "pygress", "b.test": "higress"}
RIVAL_HOSTS = (*SITES, "*.a.test", "*.test", "www.a.test", "own.test", "")
FAULTS = (
    {"whitelist-source-range": REFUSED_NETWORK},
    {"ssl-ciphers": REFUSED_CIPHER},
    {"proxy-connect-timeout": str(REFUSED_TIMEOUT)},
)


class Rival(Generator):
    """Writes in the namespace `default`."""

    def documents(self):
        ingresses = [self.ingress_document(f"web{n}", RIVAL_HOSTS) for n in range(self.randint(3, 12))]
        for built in self.some(ingresses, 3):
            fault = self.choice(FAULTS).items()
            built["metadata"]["annotations"] |= {f"nginx.ingress.kubernetes.io/{k}": v for k, v in fault}
        for built in ingresses:
            built["metadata"]["creationTimestamp"] = "2024-01-01T00:00:00Z"
        return [*ingresses, *map(self.odd_secret, SECRETS)]

    def odd_secret(self, name):
        pair = odd_pair(self.choice(ODDITIES), "own.test") if self.random() < 0.6 else Party("own.test").pair
        data = pair | {"ca.crt": pair["tls.crt"], "auth": "ann:{PLAIN}word"}
        return secret(name, {key: self.perhaps_spoiled(text).encode() for key, text in data.items()})


def shop(guarded):
    """The paths in `guarded` admit nobody here."""
    for host, ingress_class in SITES.items():
        for path in ("/", *guarded):
            guard = {} if path == "/" else {"whitelist-source-range": "10.9.0.0/16"}
            name = host + path.replace("/", "-") + "x"
            built = ingress(name, host, "shop", path=path, annotations=guard, secret="tls", namespace="shop")
            built["metadata"] |= OLDER
            built["spec"]["ingressClassName"] = ingress_class
            yield built
    yield secret("tls", SHOP.pair, "shop")


def answers(gateway, paths):
    def answer(host, path, tls):
        reply = gateway.request(host, path, tls=tls)
        seen = reply.echo
        return (
            reply.status,
            reply.certificate,
            seen.get("backend"),
            seen.get("path"),
            reply.headers.get("location"),
        )

    return {
        (host, path, tls): answer(host, path, tls) for host in SITES for path in paths for tls in (None, True)
    }


@pytest.fixture(scope="module", params=["validated", "unvalidated"])
def gateway(request, tmp_path_factory):
    gateway = Gateway(tmp_path_factory.mktemp("tenants"), "--access-log", "off", "--enable-ssl-passthrough")
    with Echo("shop") as own, Echo("rival") as other:
        services = [each for name in SERVICES for each in service(name, other.port)]
        gateway.write(*services, *service("shop", own.port, namespace="shop"), file="services.yaml")
        with without_validation(gateway) if request.param == "unvalidated" else gateway:
            yield gateway


@pytest.mark.parametrize("seed", SEEDS)
def test_the_other_namespace_keeps_its_answers_and_its_new_guards_apply(gateway, seed):
    rival, guarded, paths = Rival(seed), [], ("/", "/cart?x=1", "//odd%20path")
    gateway.apply("# Nothing.", file="rival.yaml")
    gateway.apply(*shop(guarded), file="shop.yaml")
    before = answers(gateway, paths)
    assert {before[host, "/", True][:3] for host in SITES} == {(200, SHOP.der, "shop")}

    def assert_unharmed():
        assert answers(gateway, paths) == before
        assert {status for (_, _, tls), (status, *_) in answers(gateway, guarded).items() if tls} == {403}

    for number in range(ROUNDS):
        guarded.append(f"/guarded{number}")
        gateway.write(*rival.documents(), file="rival.yaml")
        gateway.apply(*shop(guarded), file="shop.yaml")
        assert_unharmed()
    restart_envoy(gateway)
    assert_unharmed()
