"""Routes and Ingresses on one address."""

import threading
from collections import Counter

from tests.support.authority import Party
from tests.support.manifests.builders import ingress, manifest, secret
from tests.support.manifests.gateway_api import config_maps, gateway, listener, route, route_filter, rule
from tests.support.traffic.steady_load import SteadyLoad
from tests.support.waiting import wait_until

HOST = "shop.test"
SERVER = Party(HOST)
WEB = [
    gateway(listener("http", 80), listener("https", 443, "HTTPS", None, "tls")),
    secret("tls", SERVER.pair),
]


def outcome(proxy, host, path="/", **details):
    reply = proxy.request(host, path, **details)
    return reply.headers.get("x-backend", reply.status)


def test_a_host_moves_under_load_and_its_guard_holds(proxy):
    guard = {"allowlist-source-range": "127.0.0.1/32"}
    old = ingress("shop", HOST, "a", secret="tls", annotations=guard | {"ssl-redirect": "false"})
    new = route("shop", HOST, rule("/", "b"), annotations=guard)
    everyone = route("everyone", None, rule("/", "c"))
    strangers, done = Counter(), threading.Event()

    def ask_as_a_stranger():
        while not done.wait(0.002):
            strangers.update(outcome(proxy, HOST, client="127.0.0.2", tls=tls) for tls in (None, True))

    proxy.apply(old, WEB[1])
    stranger = threading.Thread(target=ask_as_a_stranger)
    stranger.start()
    try:
        with SteadyLoad(HOST, proxy.http_port, proxy.https_port, newcomer=True) as load:
            for objects in ([old, *WEB, everyone], [old, *WEB, everyone, new]):
                proxy.apply(*objects)
                load.witness()
            assert load.backends.keys() == {"a"}
            proxy.apply(*WEB, everyone, new)
            wait_until(lambda: outcome(proxy, HOST) == outcome(proxy, HOST, tls=True) == "b")
        assert stranger.is_alive()
    finally:
        done.set()
        stranger.join()
    assert load.backends.keys() == {"a", "b"}
    assert strangers.keys() == {403}


def test_an_ingress_without_a_host_keeps_the_unknown_hosts(proxy):
    routes = [route("everyone", None, rule("/", "b")), route("named", "named.test", rule("/", "c"))]
    proxy.apply(*WEB, *routes, ingress("old", "", "a"))
    assert [outcome(proxy, host) for host in ("unknown.test", "named.test")] == ["a", "c"]
    (held,) = (each for each in proxy.diagnostics() if each["code"] == "host-conflict")
    assert (held["object"], "Ingress default/old" in held["message"]) == ("HTTPRoute default/everyone", True)
    proxy.apply(*WEB, *routes)
    assert outcome(proxy, "unknown.test") == "b"


def test_a_listener_without_routes_takes_nothing_from_a_wildcard_ingress(proxy):
    proxy.apply(gateway(listener("http", 80, "HTTP", "app.wide.test")), ingress("old", "*.wide.test", "a"))
    assert outcome(proxy, "app.wide.test") == "a"


def test_each_listener_has_only_its_own_routes(proxy):
    redirect = rule("/", filters=[route_filter("RequestRedirect", scheme="https")])
    proxy.apply(
        *WEB,
        route("up", HOST, redirect, section="http"),
        route("shop", HOST, rule("/", "a"), section="https"),
    )
    claims_tls = {"x-forwarded-proto": "https", "x-pygress-server": "tls"}
    assert (outcome(proxy, HOST, headers=claims_tls), outcome(proxy, HOST, tls=True)) == (302, "a")


def test_a_listener_that_demands_certificates_leaves_an_ingresss_handshake_alone(proxy):
    root = Party("root", hosts=())
    frontend = {"default": {"validation": {"caCertificateRefs": config_maps("root")}}}
    proxy.apply(
        gateway(listener("https", 443, "HTTPS", None, "tls"), tls={"frontend": frontend}),
        manifest("ConfigMap", "root", data={"ca.crt": root.pem}),
        WEB[1],
        route("shop", HOST, rule("/", "b")),
        ingress("old", "old.test", "a"),
    )
    assert outcome(proxy, HOST, tls=Party("ada", root).as_client()) == "b"
    reply = proxy.request("old.test", tls=True)
    assert (reply.echo["backend"], reply.certificate != SERVER.der) == ("a", True)
    assert outcome(proxy, HOST, tls=True, sni="old.test") == 421
