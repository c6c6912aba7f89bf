"""What nginx takes and Envoy's defaults would not: header names and counts, methods, curves and suites."""

import socket
import ssl

import pytest
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa

from tests.support.authority import Party
from tests.support.manifests.builders import secret, service
from tests.support.traffic.echo import Echo
from tests.support.traffic.gateway import PATIENCE, trusting

ROOT = Party("root")
VERSIONS = pytest.mark.parametrize("version", [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3])


def head_from(sock):
    with sock.makefile("rb") as lines:
        return b"".join(iter(lines.readline, b"\r\n")).decode()


def exchange(lab, line, request_headers="", response_headers="", annotations=""):
    """The heads that the backend and the client get."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(PATIENCE)
        case = f"{{paths: {{/: raw}}, annotations: {{{annotations}}}}}"
        host, gateway = lab.deploy(case, *service("raw", server.getsockname()[1]))
        gateway.annotated.note_request(host)
        with socket.create_connection(("127.0.0.1", gateway.http_port), PATIENCE) as client:
            client.sendall(f"{line} HTTP/1.1\r\nHost: {host}\r\n{request_headers}\r\n".encode())
            with server.accept()[0] as backend:
                asked = head_from(backend)
                backend.sendall(f"HTTP/1.1 200 Fine\r\nContent-Length: 0\r\n{response_headers}\r\n".encode())
                return asked, head_from(client)


def test_names_and_the_reason_are_relayed_as_written(lab):
    asked, told = exchange(lab, "GET /", "SOAPAction: read\r\n", "X-Session-ID: 7\r\n")
    assert "\r\nSOAPAction: read\r\n" in asked
    assert "\r\nX-Session-ID: 7\r\n" in told
    assert told.startswith("HTTP/1.1 200 Fine\r\n")


@pytest.mark.shows("proxy-buffer-size")
def test_many_headers_and_large_ones(lab):
    many = "".join(f"X-{number}: v\r\n" for number in range(500))
    large = f"Set-Cookie: a={'x' * 100_000}\r\n"
    asked, told = exchange(lab, "GET /", many, many + large, "proxy-buffer-size: 128k")
    assert many in asked
    assert many + large in told


@pytest.mark.parametrize("method", ["LIST", "VERSION-CONTROL", "RPC_IN_DATA"])
def test_any_method(lab, method):
    assert exchange(lab, f"{method} /")[0].startswith(f"{method} / ")


def test_a_method_in_small_letters_is_refused(lab):
    host, gateway = lab.deploy("{}")
    assert gateway.request(host, "/app", method="get").status == 400


def test_a_fragment_is_dropped(lab):
    assert exchange(lab, "GET /a?b#c")[0].startswith("GET /a?b ")


@VERSIONS
@pytest.mark.parametrize("curve", [ec.SECP384R1(), ec.SECP521R1()], ids=lambda curve: curve.name)
def test_a_client_and_a_certificate_on_a_larger_curve(lab, version, curve):
    party = Party("curve.example", ROOT, key=ec.generate_private_key(curve))
    case = "{host: curve.example, alone: true, tls: [{hosts: [curve.example], secretName: own}]}"
    _, gateway = lab.deploy(case, secret("own", party.pair))
    client = trusting()
    client.maximum_version = version
    client.set_ecdh_curve(curve.name)
    assert gateway.request("curve.example", "/app", tls=client).certificate == party.der


def old_server(suite):
    context = Party("old", ROOT, key=rsa.generate_private_key(65537, 2048)).as_server()
    context.maximum_version = ssl.TLSVersion.TLSv1_2
    context.set_ciphers(suite)
    return context


def status_through(lab, context, dialect="nginx"):
    with Echo(tls=context) as backend:
        case = "{paths: {/: inner}, annotations: {backend-protocol: HTTPS}}"
        host, gateway = lab.deploy(case, *service("inner", backend.port), dialect=dialect)
        return gateway.request(host).status


@pytest.mark.parametrize("suite", ["AES256-GCM-SHA384", "ECDHE-RSA-AES128-SHA"])
def test_only_the_nginx_dialect_offers_a_backend_old_suites(lab, suite):
    context = old_server(suite)
    assert (status_through(lab, context), status_through(lab, context, "standard")) == (200, 502)


@VERSIONS
@pytest.mark.parametrize(
    "key",
    [ec.generate_private_key(ec.SECP521R1()), ed25519.Ed25519PrivateKey.generate()],
    ids=["P-521", "Ed25519"],
)
def test_a_backend_with_another_key_and_curve(lab, version, key):
    context = Party("inner", ROOT, key=key).as_server()
    context.maximum_version = version
    context.set_ecdh_curve("secp521r1")
    assert status_through(lab, context) == 200


@pytest.mark.parametrize("referer", ["https://a.test/#b", "https://ann@a.test/", "https://a.test/b c"])
def test_the_declared_differences_in_headers_still_hold(lab, referer):
    asked, told = exchange(lab, "GET /", f"Referer: {referer}\r\nA.B: c\r\n", "X-Accel-Redirect: /file\r\n")
    assert ("Referer" in asked, "A.B: c" in asked, "X-Accel-Redirect: /file" in told) == (False, True, True)
