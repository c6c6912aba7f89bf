"""The PROXY protocol, and TCP and UDP services."""

import contextlib
import http.client
import json
import socket
import ssl

import pytest

from tests.support.authority import Authority
from tests.support.manifests.builders import ingress, service
from tests.support.ports import free_port
from tests.support.traffic.echo import Echo
from tests.support.traffic.gateway import PATIENCE, send, trusting

PREAMBLE = b"PROXY TCP4 10.0.0.1 10.0.0.2 1234 443\r\n"
BALANCER = "127.0.0.2"


def behind_balancer(port, host="app.test", *, peer=BALANCER, tls=False, preamble=PREAMBLE):
    """The status and the headers that the backend got. A closed connection has no status."""
    with contextlib.ExitStack() as stack, contextlib.suppress(ConnectionError, ssl.SSLError):
        stream = stack.enter_context(socket.create_connection(("127.0.0.1", port), PATIENCE, (peer, 0)))
        stream.sendall(preamble)
        if tls:
            stream = stack.enter_context(trusting().wrap_socket(stream, server_hostname=host))
        stream.sendall(f"GET / HTTP/1.1\r\nHost: {host}\r\nX-Forwarded-For: 10.9.9.9\r\n\r\n".encode())
        response = stack.enter_context(http.client.HTTPResponse(stream))
        response.begin()
        return response.status, json.load(response)["headers"] if response.status == 200 else {}
    return None, {}


def test_the_proxy_protocol_names_the_client(gateway, configure):
    office = ingress("office", "office.test", "a", annotations={"allowlist-source-range": "10.0.0.1"})
    configure({"use-proxy-protocol": "true"}, office)
    for port, tls in ((gateway.http_port, False), (gateway.https_port, True)):
        status, headers = behind_balancer(port, "office.test", tls=tls)
        assert (status, headers["x-real-ip"], headers["x-forwarded-for"]) == (200, "10.0.0.1", "10.0.0.1")
        assert headers["x-forwarded-port"] == "443"
    assert behind_balancer(gateway.http_port, preamble=b"")[0] is None


@pytest.mark.parametrize("believes_headers", ["true", "false"])
def test_port_443_in_it_means_that_the_balancer_ended_tls(believes_headers, gateway, configure):
    secure = ingress("secure", "secure.test", "a", annotations={"force-ssl-redirect": "true"})
    configure({"use-proxy-protocol": "true", "use-forwarded-headers": believes_headers}, secure)
    status, headers = behind_balancer(gateway.http_port, "secure.test")
    assert (status, headers["x-forwarded-proto"]) == (200, "https")
    plain = PREAMBLE.replace(b"443", b"80")
    assert behind_balancer(gateway.http_port, "secure.test", preamble=plain)[0] == 308


def test_it_outranks_forwarded_headers(gateway, configure):
    keys = ("use-proxy-protocol", "use-forwarded-headers", "compute-full-forwarded-for")
    configure(dict.fromkeys(keys, "true") | {"proxy-real-ip-cidr": f"10.0.0.1,{BALANCER}"})
    _, headers = behind_balancer(gateway.http_port)
    assert (headers["x-real-ip"], headers["x-forwarded-for"]) == ("10.0.0.1", "10.9.9.9,10.0.0.1")


def test_only_trusted_peers_may_send_it(gateway, configure, tmp_path):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*Authority(tmp_path).issue("relayed", "relayed.test"))
    relayed = ingress("relayed", "relayed.test", "relayed", annotations={"ssl-passthrough": "true"})
    with Echo(tls=context) as secure:
        settings = {"use-proxy-protocol": "true", "proxy-real-ip-cidr": BALANCER}
        configure(settings, relayed, *service("relayed", secure.port))
        for peer, expected in ((BALANCER, [200, 200, 200]), ("127.0.0.3", [403, 403, None])):
            replies = [
                behind_balancer(gateway.http_port, peer=peer),
                behind_balancer(gateway.https_port, peer=peer, tls=True),
                behind_balancer(gateway.https_port, "relayed.test", peer=peer, tls=True),
            ]
            assert [status for status, _ in replies] == expected


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(PATIENCE)
        yield server


def test_tcp_ports_come_and_go(gateway, configure):
    by_number, by_name = free_port(), free_port()
    configure({}, tcp={by_number: "default/a:80", by_name: "default/a:http"})
    assert "x-real-ip" not in send(by_number, "any").echo["headers"]
    assert send(by_name, "any").echo["backend"] == "a"
    configure({}, tcp={by_name: "default/a:http"})
    assert send(by_name, "any").status == 200


def test_a_tcp_port_may_read_and_write_the_proxy_protocol(configure, listener):
    port = free_port()
    configure({}, *service("raw", listener.getsockname()[1]), tcp={port: "default/raw:80:PROXY:PROXY"})
    with socket.create_connection(("127.0.0.1", port), PATIENCE) as client:
        client.sendall(PREAMBLE + b"hello\n")
        with listener.accept()[0] as accepted, accepted.makefile("rb") as received:
            assert [received.readline(), received.readline()] == [PREAMBLE, b"hello\n"]


def test_udp(configure):
    port = free_port()
    with socket.socket(type=socket.SOCK_DGRAM) as server, socket.socket(type=socket.SOCK_DGRAM) as client:
        server.bind(("127.0.0.1", 0))
        server.settimeout(PATIENCE)
        client.settimeout(PATIENCE)
        names, endpoints = service("names", server.getsockname()[1])
        names["spec"]["ports"][0]["protocol"] = "UDP"
        configure({}, names, endpoints, udp={port: "default/names:80"}, tcp={port: "default/a:80"})
        client.sendto(b"question", ("127.0.0.1", port))
        question, sender = server.recvfrom(100)
        server.sendto(question.upper(), sender)
        assert client.recv(100) == b"QUESTION"
    assert send(port, "any").status == 200


def test_a_bad_entry_harms_no_other(gateway, configure):
    good = free_port()
    bad = {"web": "default/a:80", 70000: "default/a:80", gateway.http_port: "default/a:80"}
    bad |= {free_port(): "a:80", free_port(): "default/a:0"}
    configure({}, tcp=bad | {good: "default/a:80", free_port(): "default/absent:80"})
    codes = [found["code"] for found in gateway.diagnostics() if found["object"] == "ConfigMap default/tcp"]
    assert sorted(codes) == ["bad-value"] * len(bad) + ["missing-service"]
    assert send(good, "any").status == gateway.request("app.test").status == 200
