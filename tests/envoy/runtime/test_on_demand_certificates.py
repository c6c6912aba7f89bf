import pytest

from pygress.delivery.on_demand import MAX_SPELLINGS
from tests.support.authority import Authority
from tests.support.manifests.builders import der, ingress, service, tls_secret
from tests.support.traffic.gateway import Gateway


@pytest.fixture(scope="module")
def gateway(tmp_path_factory, a):
    with Gateway(tmp_path_factory.mktemp("on-demand"), "--on-demand-certificates") as gateway:
        gateway.apply(*service("web", a.port), file="service.yaml")
        yield gateway


def publish(gateway, host):
    secret = tls_secret("web", *Authority(gateway.folder / "pki").issue("web", host))
    gateway.apply(ingress("web", host, "web", secret="web"), secret)
    return der(secret)


def served(gateway, name):
    return gateway.request(name, tls=True).certificate


def test_a_certificate_follows_rotation_removal_and_return(gateway):
    default = served(gateway, "shop.test")
    for _ in range(2):
        first = publish(gateway, "shop.test")
        assert served(gateway, "shop.test") == served(gateway, "SHOP.test") == first
        second = publish(gateway, "shop.test")
        assert served(gateway, "shop.test") == served(gateway, "SHOP.test") == second != first
        gateway.delete("objects.yaml")
        assert served(gateway, "shop.test") == default


def test_more_spellings_than_are_kept_all_get_their_certificate(gateway):
    host = "abcdefghijkl.test"
    certificate = publish(gateway, host)
    spellings = [host[:length].upper() + host[length:] for length in range(2 * MAX_SPELLINGS)]
    for name in spellings * 2:
        assert served(gateway, name) == certificate
        gateway.wait_for("/api/applied")
