"""Listeners on ports of their own: isolation, TLS in both directions, and relays."""

import socket
import socketserver
import ssl
import threading
from collections import Counter
from contextlib import ExitStack, contextmanager, suppress

import pytest
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.support.authority import Party
from tests.support.manifests.builders import manifest, secret, service
from tests.support.manifests.gateway_api import (
    config_maps,
    gateway,
    listener,
    listener_set,
    route,
    rule,
    tls_policy,
)
from tests.support.ports import free_port
from tests.support.traffic.echo import Echo
from tests.support.traffic.gateway import send
from tests.support.waiting import wait_until

ROOT, OTHER_ROOT = Party("root", hosts=()), Party("other root", hosts=())
SERVER = Party("app.test", ROOT, hosts=("app.test", "spiffe://test/app"))
MATERIAL = [
    secret("tls", SERVER.pair),
    manifest("ConfigMap", "root", data={"ca.crt": ROOT.pem}),
    manifest("ConfigMap", "other-root", data={"ca.crt": OTHER_ROOT.pem}),
]
CLOSED = "closed"


def outcome(port, host="app.test", path="/", **details):
    try:
        reply = send(port, host, path, **details)
    except (ssl.SSLError, ConnectionResetError, BrokenPipeError):
        return CLOSED
    return reply.headers.get("x-backend", reply.status)


def serve(proxy, port, *objects):
    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    proxy.apply(*objects, *MATERIAL)
    wait_until(listens)


@pytest.fixture
def port():
    return free_port()


def test_the_most_specific_listener_takes_all_of_a_name(proxy, port):
    hostnames = {"any": None, "wide": "*.test", "empty": "empty.test"}
    web = gateway(
        *(listener(name, port, "HTTP", own) for name, own in hostnames.items()),
        allowedListeners={"namespaces": {"from": "Same"}},
    )
    serve(
        proxy,
        port,
        web,
        listener_set(
            "team", listener("own", port, "HTTP", "team.test"), listener("late", port, "HTTP", "*.test")
        ),
        route("any", None, rule("/", "a"), section="any"),
        route("wide", None, rule("/wide", "b"), section="wide"),
        route("team", None, rule("/", "c"), parent={"kind": "ListenerSet", "name": "team"}),
    )
    hosts = ("other.example", "a.b.test", "empty.test", "team.test")
    assert [outcome(port, host, "/wide") for host in hosts] == ["a", "b", 404, "c"]
    assert outcome(port, "a.b.test") == outcome(proxy.http_port, "other.example") == 404


def test_a_request_for_another_listener_than_its_connections_is_misdirected(proxy, port):
    hostnames = {"any": None, "exact": "exact.test", "wide": "*.wide.test", "within": "in.wide.test"}
    web = gateway(*(listener(name, port, "HTTPS", own, "tls") for name, own in hostnames.items()))
    serve(proxy, port, web, route("all", None, rule("/", "a")))
    groups = [
        ("one.example", "two.example"),
        ("exact.test", "EXACT.test"),
        ("a.wide.test", "b.wide.test"),
        ("in.wide.test",),
    ]
    for own in groups:
        for other in groups:
            assert outcome(port, other[0], "//", tls=True, sni=own[-1]) == ("a" if own is other else 421)
    assert outcome(port, "one.example", tls=True, sni="") == "a"


def test_a_listener_without_its_certificate_keeps_its_name_and_closes(proxy, port):
    web = gateway(
        listener("any", port, "HTTPS", None, "tls"), listener("lost", port, "HTTPS", "app.test", "lost")
    )
    serve(proxy, port, web, route("all", None, rule("/", "a")))
    assert [outcome(port, tls=True, sni=name) for name in ("app.test", "other.test")] == [CLOSED, 421]


def test_the_hello_chooses_among_several_certificates(proxy, port):
    other = Party("other.test", ROOT, key=rsa.generate_private_key(65537, 2048))
    web = gateway(listener("https", port, "HTTPS", None, "tls", "other", "twin"))
    serve(proxy, port, web, secret("other", other.pair), secret("twin", SERVER.pair))
    assert [send(port, host, tls=True).certificate for host in ("app.test", "other.test")] == [
        SERVER.der,
        other.der,
    ]


def test_client_certificates(proxy, port):
    lenient, broken, joined = free_port(), free_port(), free_port()

    def checking(*names, **members):
        return {"validation": {"caCertificateRefs": config_maps(*names), **members}}

    by_port = {
        lenient: checking("root", mode="AllowInsecureFallback"),
        broken: checking("lost"),
        joined: checking("root", "lost", "other-root"),
    }
    frontend = {
        "default": checking("root"),
        "perPort": [{"port": key, "tls": own} for key, own in by_port.items()],
    }
    listeners = (listener(f"on-{each}", each, "HTTPS", None, "tls") for each in (port, *by_port))
    serve(proxy, port, gateway(*listeners, tls={"frontend": frontend}), route("all", None, rule("/", "a")))
    clients = [Party("ada", ROOT).as_client(), Party("eve", OTHER_ROOT).as_client(), True]
    assert [outcome(port, tls=client) for client in clients] == ["a", CLOSED, CLOSED]
    assert [outcome(joined, tls=client) for client in clients] == ["a", "a", CLOSED]
    assert {outcome(broken, tls=client) for client in clients} == {CLOSED}
    forged = {"ssl-client-verify": "SUCCESS"}
    told = [send(lenient, "app.test", tls=client, headers=forged).echo["headers"] for client in clients]
    assert [headers["ssl-client-verify"].partition(":")[0] for headers in told] == [
        "SUCCESS",
        "FAILED",
        "NONE",
    ]


def test_backends_are_verified_and_shown_the_gateways_certificate(proxy):
    context = SERVER.as_server()
    context.verify_mode = ssl.CERT_REQUIRED
    context.load_verify_locations(cadata=ROOT.pem)
    uri = [{"type": "URI", "uri": "spiffe://test/app"}]
    policies = {
        "good": (("app.test", "root"), {}, "secure"),
        "by-uri": (("other.test", "root"), {"subjectAltNames": uri}, "secure"),
        "other-name": (("other.test", "root"), {}, 502),
        "other-root": (("app.test", "other-root"), {}, 502),
        "system": (("app.test",), {"wellKnownCACertificates": "System"}, 502),
        "lost": (("app.test", "lost"), {}, 500),
    }
    with Echo("secure", tls=context) as backend:
        proxy.apply(
            gateway(listener("http", 80), tls={"backend": {"clientCertificateRef": {"name": "tls"}}}),
            route("app", None, *(rule(f"/{name}", name) for name in policies)),
            *(obj for name in policies for obj in service(name, backend.port)),
            *(tls_policy(name, name, *own, **more) for name, (own, more, _) in policies.items()),
            *MATERIAL,
        )
        answers = {name: outcome(proxy.http_port, path=f"/{name}") for name in policies}
    assert answers == {name: expected for name, (*_, expected) in policies.items()}


def test_tls_routes_pass_through_or_terminate_on_one_port(proxy, port):
    def tls_route(name, hostname, backend):
        return route(name, hostname, rule(None, backend), kind="TLSRoute")

    own = Party("pass.test")
    with Echo("secure", tls=own.as_server()) as backend:
        serve(
            proxy,
            port,
            gateway(
                listener("through", port, "TLS", "*.test"), listener("ending", port, "TLS", "app.test", "tls")
            ),
            *service("secure", backend.port),
            tls_route("wide", "*.pass.test", "secure"),
            tls_route("lost", "lost.pass.test", "nowhere"),
            tls_route("ended", "app.test", "a"),
        )
        replies = [send(port, host, tls=True) for host in ("a.b.pass.test", "app.test")]
        assert [(each.echo["backend"], each.certificate) for each in replies] == [
            ("secure", own.der),
            ("a", SERVER.der),
        ]
        assert {outcome(port, host, tls=True) for host in ("lost.pass.test", "no.test", "no.example")} == {
            CLOSED
        }


def test_the_oldest_tcp_route_is_served_by_weight(proxy, port):
    weighted = rule(None, "a", "b", {"name": "c", "weight": 0}, "nowhere")
    serve(
        proxy,
        port,
        gateway(listener("tcp", port, "TCP")),
        route("younger", None, rule(None, "c"), kind="TCPRoute", created=2),
        route("z-older", None, weighted, kind="TCPRoute", created=1),
    )
    assert {outcome(port) for _ in range(60)} == {"a", "b", CLOSED}


def test_a_port_can_change_its_protocol(proxy, port):
    serve(proxy, port, gateway(listener("own", port)), route("app", None, rule("/", "a")))
    assert outcome(port) == "a"
    serve(
        proxy,
        port,
        gateway(listener("own", port, "TCP")),
        route("app", None, rule(None, "b"), kind="TCPRoute"),
    )
    wait_until(lambda: outcome(port) == "b")


@contextmanager
def udp_service(name):
    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            self.request[1].sendto(name.encode(), self.client_address)

    with socketserver.UDPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        objects = service(name, server.server_address[1])
        objects[0]["spec"]["ports"][0]["protocol"] = objects[1]["ports"][0]["protocol"] = "UDP"
        yield objects
        server.shutdown()


def test_udp_clients_are_shared_by_weight(proxy, port):
    def ask():
        with socket.socket(type=socket.SOCK_DGRAM) as client, suppress(OSError):
            client.settimeout(1)
            client.sendto(b"?", ("127.0.0.1", port))
            return client.recv(100).decode()

    weights = {"most": 7, "few": 1, "some": 2}
    with ExitStack() as stack:
        services = [obj for name in weights for obj in stack.enter_context(udp_service(name))]
        shares = rule(None, *({"name": name, "weight": weight} for name, weight in weights.items()))
        proxy.apply(
            gateway(listener("udp", port, "UDP")), route("dns", None, shares, kind="UDPRoute"), *services
        )
        wait_until(ask)
        counted = Counter(ask() for _ in range(500))
    assert {name: counted[name] / 50 for name in weights} == pytest.approx(weights, abs=1)
