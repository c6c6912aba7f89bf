"""Settings that show in connections, TLS, encodings and logs."""

import contextlib
import gzip
import http.client
import socket
import ssl

import pytest

from tests.support.authority import Authority
from tests.support.manifests.builders import der, ingress, tls_secret
from tests.support.traffic.gateway import PATIENCE, trusting
from tests.support.waiting import wait_until


def connect(port):
    return socket.create_connection(("127.0.0.1", port), PATIENCE)


def handshake(gateway, version=None, ciphers=None):
    """The version, cipher suite and protocol that were agreed, or None."""
    context = trusting()
    context.set_alpn_protocols(["h2", "http/1.1"])
    if version:
        context.minimum_version = context.maximum_version = version
    if ciphers:
        context.set_ciphers(ciphers)
    with (
        contextlib.suppress(ssl.SSLError),
        context.wrap_socket(connect(gateway.https_port), server_hostname="app.test") as tls,
    ):
        return tls.version(), tls.cipher()[0], tls.selected_alpn_protocol()
    return None


def test_tls_versions_and_http2(gateway, configure):
    configure({})
    assert handshake(gateway, ssl.TLSVersion.TLSv1_2)[::2] == ("TLSv1.2", "h2")
    configure({"ssl-protocols": "TLSv1.3", "use-http2": "false"})
    assert handshake(gateway, ssl.TLSVersion.TLSv1_2) is None
    assert handshake(gateway)[::2] == ("TLSv1.3", "http/1.1")


def test_ciphers_that_envoy_lacks_are_left_out(gateway, configure):
    suites = "DHE-RSA-AES128-GCM-SHA256:ECDHE-ECDSA-AES256-GCM-SHA384:ECDHE-RSA-AES256-GCM-SHA384"
    configure({"ssl-protocols": "TLSv1.2", "ssl-ciphers": suites})
    version, cipher, _ = handshake(gateway)
    assert version == "TLSv1.2"
    assert cipher in suites.split(":")[1:]
    assert handshake(gateway, ciphers="AES128") is None
    assert "differs" in {found["code"] for found in gateway.diagnostics()}


def test_the_default_certificate_comes_and_goes(gateway, configure, tmp_path):
    secret = tls_secret("fallback", *Authority(tmp_path).issue("fallback", "*.test"))
    configure({}, secret, ingress("other", "other.test", "a", secret="absent"))
    for host in ("app.test", "other.test", "unknown.test"):
        assert gateway.request(host, tls=True).certificate == der(secret)
    configure({}, secret | {"stringData": {"tls.crt": "junk", "tls.key": "junk"}})
    assert gateway.request("app.test", tls=True).certificate != der(secret)
    assert [found["code"] for found in gateway.diagnostics()] == ["bad-certificate"]


@pytest.mark.parametrize(
    ("settings", "encodings"),
    [
        ({}, [None, None]),
        ({"use-gzip": "true", "gzip-level": "9"}, ["gzip", "gzip"]),
        ({"use-gzip": "true", "enable-brotli": "true"}, ["gzip", "br"]),
        ({"use-gzip": "true", "gzip-min-length": "100000"}, [None, None]),
        ({"enable-brotli": "true", "brotli-types": "text/css"}, [None, None]),
        ({"use-gzip": "true", "gzip-types": "*"}, ["gzip", "gzip"]),
    ],
)
def test_compression(settings, encodings, gateway, configure):
    configure(settings)
    replies = [gateway.request("app.test", headers={"accept-encoding": own}) for own in ("gzip", "gzip, br")]
    assert [reply.headers.get("content-encoding") for reply in replies] == encodings
    body = gzip.decompress(replies[0].body) if encodings[0] else replies[0].body
    assert body.startswith(b'{"backend": "a"')
    assert gateway.request("app.test").echo["backend"] == "a"


def test_limits_on_a_clients_connection(gateway, configure):
    configure({"keep-alive": "1", "keep-alive-requests": "2", "client-header-timeout": "1s"})
    with connect(gateway.http_port) as idle, connect(gateway.http_port) as slow:
        slow.sendall(b"GET / HTTP/1.1\r\n")
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", gateway.http_port)) as busy:
            closing = []
            for _ in range(2):
                busy.request("GET", "/", headers={"host": "app.test"})
                with busy.getresponse() as response:
                    closing.append(response.will_close)
                    response.read()
        assert closing == [False, True]
        assert slow.recv(100).startswith(b"HTTP/1.1 408")
        assert idle.recv(100) == b""


def test_the_room_for_headers(gateway, configure):
    configure({"large-client-header-buffers": "2 4k"})
    statuses = [gateway.request("app.test", headers={"x-big": "x" * size}).status for size in (7000, 9000)]
    assert statuses == [200, 431]


def test_the_access_log_can_be_turned_off(gateway, configure):
    configure({"disable-access-log": "true"})
    gateway.request("app.test", "/unlogged")
    configure({})
    gateway.request("app.test", "/logged")
    log = gateway.folder / "access.log"
    wait_until(lambda: '"/logged"' in log.read_text(), "the log to be flushed")
    assert "/unlogged" not in log.read_text()


def test_a_block_list_too_long_for_one_regex(gateway, configure):
    configure({"block-user-agents": ",".join(f"~*{number}-crawler-{number}" for number in range(300))})
    agents = ("0-crawler-0", "a 299-CRAWLER-299", "browser")
    assert [gateway.request("app.test", headers={"user-agent": a}).status for a in agents] == [403, 403, 200]
