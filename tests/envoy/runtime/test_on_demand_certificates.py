import contextlib
import http.client
import socket
import ssl
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from pygress.delivery.on_demand import MAX_SPELLINGS
from tests.support.authority import Authority, Party
from tests.support.manifests.builders import der, ingress, secret, service, tls_secret
from tests.support.odd_certificates import odd_pair
from tests.support.traffic.children import envoy_of
from tests.support.traffic.gateway import Gateway, trusting
from tests.support.traffic.remote_envoy import RemoteEnvoy, bootstrap_for
from tests.support.traffic.unvalidated import without_validation
from tests.support.waiting import wait_until


@pytest.fixture(scope="module")
def gateway(tmp_path_factory, a):
    with without_validation(
        Gateway(tmp_path_factory.mktemp("on-demand"), "--on-demand-certificates")
    ) as gateway:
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


def tls_host(party, name, day=1, pair=None):
    own = secret(name, pair or party.pair)
    own["metadata"]["creationTimestamp"] = f"2026-01-{day:02}T00:00:00Z"
    return ingress(name, f"{name}.test", "web", secret=name), own


def test_a_refused_certificate_never_reaches_a_handshake(gateway):
    parties = {name: Party(f"{name}.test") for name in ("good", "rotated", "new")}
    envoy, default, done = envoy_of(gateway), served(gateway, "unknown.test"), Event()
    gateway.apply(*tls_host(parties["rotated"], "rotated"))

    def knock():
        while not done.is_set():
            assert served(gateway, "new.test") == default

    with ThreadPoolExecutor() as pool:
        knocking = pool.submit(knock)
        try:
            bad = (tls_host(None, n, pair=odd_pair("long exponent", f"{n}.test")) for n in ("rotated", "new"))
            gateway.apply(*tls_host(parties["good"], "good"), *next(bad), *next(bad))
        finally:
            done.set()
        knocking.result()
    assert served(gateway, "good.test") == parties["good"].der
    assert served(gateway, "rotated.test") == default
    assert sum("quarantined" in found["message"] for found in gateway.diagnostics()) == 2
    # Envoy was never sent either as a secret.
    assert "Secret rejected" not in gateway.log and envoy_of(gateway) == envoy


def connect(gateway, host, context, session=None):
    connection = http.client.HTTPConnection(host)
    raw = socket.create_connection(("127.0.0.1", gateway.https_port), 60)
    connection.sock = context.wrap_socket(raw, server_hostname=host, session=session)
    return connection


def stays_open(connection):
    connection.request("GET", "/")
    response = connection.getresponse()
    response.read()
    return response.status == 200 and not response.will_close


def resumes(gateway, host):
    context = trusting()
    context.maximum_version = ssl.TLSVersion.TLSv1_2
    with contextlib.closing(connect(gateway, host, context)) as first:
        assert stays_open(first)
        with contextlib.closing(connect(gateway, host, context, first.sock.session)) as second:
            return second.sock.session_reused


def test_growing_and_shrinking_drains_nothing_and_an_outage_loses_no_host(tmp_path, a):
    parties = [Party(f"h{number}.test") for number in range(25)]
    hosts = [tls_host(party, f"h{number}", number + 1) for number, party in enumerate(parties)]
    flags = ("--resumable-certificates", 10, "--access-log", "off")
    with Gateway(tmp_path, *flags, command="serve") as server, contextlib.ExitStack() as stack:

        def serve(numbers):
            server.apply(*service("web", a.port), *(obj for number in numbers for obj in hosts[number]))

        serve(range(1, 12))
        stack.enter_context(RemoteEnvoy(tmp_path, bootstrap_for(server)))
        wait_until(lambda: server.request("h11.test", tls=True).status == 200, "the start")
        assert resumes(server, "h10.test") and not resumes(server, "h11.test")
        kept = [connect(server, f"h{number}.test", trusting()) for number in (2, 10, 11)]
        for connection in kept:
            stack.callback(connection.close)
        for numbers in (range(2, 12), range(12), range(1, 12), range(25)):
            serve(numbers)
            assert all(map(stays_open, kept))
        server.stop()
        assert [served(server, f"h{number}.test") for number in range(25)] == [each.der for each in parties]
