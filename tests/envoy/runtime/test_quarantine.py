"""With validation switched off, Envoy rejects one tenant's objects, and no other tenant notices."""

import ssl

import pytest

from tests.support.authority import Party
from tests.support.extensions.wasm import SKELETON
from tests.support.manifests.builders import ingress, manifest, secret, service
from tests.support.odd_certificates import odd_pair
from tests.support.ports import free_port
from tests.support.traffic.children import envoy_of, restart_envoy
from tests.support.traffic.gateway import Gateway, send
from tests.support.traffic.remote_envoy import RemoteEnvoy, bootstrap_for
from tests.support.traffic.unvalidated import (
    REFUSED_CIPHER,
    REFUSED_NETWORK,
    REFUSED_TIMEOUT,
    without_validation,
)
from tests.support.waiting import wait_until

SHOP = Party("shop.test")
NO_BYTE = r"\x{100}"  # Envoy compiles a regex for bytes
NOBODY = {"whitelist-source-range": "10.9.0.0/16"}
BAD_LIST = {"whitelist-source-range": f"{REFUSED_NETWORK},127.0.0.1"}


def blog(host, path="/", name="blog", secret=None, **annotations):
    built = ingress(name, host, "b", path=path, annotations=annotations, secret=secret, namespace="blog")
    built["spec"]["rules"][0]["http"]["paths"][0]["pathType"] = "ImplementationSpecific"
    built["metadata"]["creationTimestamp"] = "2024-01-01T00:00:00Z"
    return built


def shop(host="shop.test", path="/", **annotations):
    own = ingress("shop", host, "a", path=path, annotations=annotations, secret="tls", namespace="shop")
    own["metadata"]["creationTimestamp"] = "2020-01-01T00:00:00Z"
    return own, secret("tls", SHOP.pair, "shop")


def started(folder, a, b, *flags, objects=(), command="run"):
    gateway = without_validation(Gateway(folder, "--access-log", "off", *flags, command=command))
    services = [*service("a", a.port, namespace="shop"), *service("b", b.port, namespace="blog")]
    gateway.write(*services, file="services.yaml")
    gateway.write(*shop(), file="shop.yaml")
    gateway.write(*objects)
    return gateway


@pytest.fixture(scope="module")
def running(tmp_path_factory, a, b):
    flags = ("--enable-ssl-passthrough", "--tcp-services-configmap", "blog/tcp")
    with started(tmp_path_factory.mktemp("quarantine"), a, b, *flags) as gateway:
        yield gateway


@pytest.fixture
def gateway(running):
    yield running
    running.write(*shop(), file="shop.yaml")
    running.apply("# Nothing.")
    assert not quarantined(running)
    assert running.api("proxies")["items"][0]["state"] != "rejected"


def quarantined(gateway):
    return {each["object"] for each in gateway.api("diagnostics?q=proxy-rejected")["items"]}


def answer(gateway, host, path="/", **details):
    reply = gateway.request(host, path, **details)
    return reply.echo.get("backend", reply.status)


def assert_the_shop_can_change(gateway):
    """In its route table, and on the TLS listener."""
    assert answer(gateway, "shop.test", tls=True) == "a"
    newer = Party("new.test")
    added = ingress("new", "new.test", "a", secret="new", namespace="shop"), secret("new", newer.pair, "shop")
    gateway.apply(*shop(**NOBODY), *added, file="shop.yaml")
    assert answer(gateway, "shop.test", tls=True) == 403
    assert gateway.request("new.test", tls=True).certificate == newer.der


def test_a_route_is_shut_without_falling_to_another_until_it_is_mended(gateway):
    others = blog("*.blog.test", name="wild"), blog("my.blog.test", name="root")
    gateway.apply(*others, blog("my.blog.test", "/admin", **BAD_LIST))
    assert [answer(gateway, "my.blog.test", path) for path in ("/admin", "//admin/x", "/")] == [503, 503, "b"]
    [found] = gateway.api("diagnostics?q=proxy-rejected")["items"]
    assert found["object"] == "Ingress blog/blog" and found["line"] and "quarantined" in found["message"]
    assert "Ingress blog/root" not in gateway.log

    gateway.apply(*others, blog("my.blog.test", "/admin", **NOBODY))
    assert answer(gateway, "my.blog.test", "/admin") == 403 and not quarantined(gateway)


def test_a_refused_regex_shuts_only_its_literal_start(gateway):
    regex = blog("shop.test", f"/Blog/{NO_BYTE}", **{"use-regex": "true"})
    gateway.apply(regex)
    assert answer(gateway, "shop.test", "/blog/x", tls=True) == 503
    assert quarantined(gateway) == {"Ingress blog/blog"}
    assert_the_shop_can_change(gateway)


def test_a_wildcard_route_that_others_borrow_leaves_their_own_alone(gateway):
    borrowers = [ingress(f"s{n}", f"s{n}.shared.test", "a", path="/own", namespace="shop") for n in range(20)]
    wildcard = blog("*.shared.test", **BAD_LIST)
    for borrower in (*borrowers, wildcard):
        borrower["spec"]["ingressClassName"] = "higress"
    gateway.apply(*borrowers, wildcard)
    for _ in range(2):
        assert {answer(gateway, f"s{n}.shared.test", "/own") for n in range(20)} == {"a"}
        assert answer(gateway, "s0.shared.test") == answer(gateway, "any.shared.test") == 503
        restart_envoy(gateway)
    assert quarantined(gateway) == {"Ingress blog/blog"}
    assert_the_shop_can_change(gateway)


def test_many_faults_at_once_are_all_found(gateway):
    hosts = [blog(f"h{n}.test", name=f"h{n}", **(BAD_LIST if n % 3 else {})) for n in range(45)]
    gateway.apply(*hosts)
    assert [answer(gateway, f"h{n}.test") for n in range(45)] == ["b", 503, 503] * 15
    assert len(quarantined(gateway)) == 30


def test_a_certificate_gives_way_to_the_default_one(gateway):
    default = gateway.request("unknown.test", tls=True).certificate
    site, good = blog("blog.test", secret="tls"), Party("blog.test")
    for _ in range(2):  # the second time, it replaces one that was in use
        gateway.apply(site, secret("tls", odd_pair("long exponent", "blog.test"), "blog"))
        reply = gateway.request("blog.test", tls=True)
        assert (reply.status, reply.certificate) == (200, default)
        assert quarantined(gateway) == {"Secret blog/tls"}
        gateway.apply(site, secret("tls", good.pair, "blog"))
        assert gateway.request("blog.test", tls=True).certificate == good.der
    gateway.apply(site, secret("tls", odd_pair("explicit curve", "blog.test"), "blog"))
    assert_the_shop_can_change(gateway)


def test_refused_ciphers_give_way_to_the_usual_ones(gateway):
    gateway.apply(blog("blog.test", **{"ssl-ciphers": REFUSED_CIPHER}))
    assert answer(gateway, "blog.test", tls=True) == "b"
    assert "'blog.test'" in str(gateway.diagnostics())
    assert_the_shop_can_change(gateway)


def test_a_cluster_shuts_the_routes_that_need_it(gateway):
    slow = {"proxy-connect-timeout": str(REFUSED_TIMEOUT)}
    gateway.apply(blog("blog.test", "/slow", **slow), blog("blog.test", name="root"))
    assert [answer(gateway, "blog.test", path) for path in ("/slow", "/")] == [503, "b"]
    assert quarantined(gateway) == {"Ingress blog/blog"}
    assert_the_shop_can_change(gateway)


def test_a_relayed_name_is_closed_and_not_terminated_in_its_place(gateway):
    gateway.apply(blog("blog.test", **{"ssl-passthrough": "true"}, **BAD_LIST))
    with pytest.raises((ssl.SSLError, ConnectionError)):
        gateway.request("blog.test", tls=True)
    assert_the_shop_can_change(gateway)


def test_a_relayed_port_is_closed_and_its_neighbour_is_not(gateway):
    good, bad = free_port(), free_port()
    ports = manifest("ConfigMap", "tcp", "blog", data={good: "blog/b:80", bad: "blog/b:80::PROXY"})
    gateway.apply(ports)
    assert send(good, "any").echo["backend"] == "b"
    with pytest.raises(ConnectionError):
        send(bad, "any")
    assert quarantined(gateway) == {"ConfigMap blog/tcp"}


def test_a_guests_regex_without_a_literal_start_does_not_hide_the_owner(gateway):
    gateway.apply(blog("shop.test", f"/{NO_BYTE}", name="zz", **{"use-regex": "true"}))
    assert answer(gateway, "shop.test", tls=True) == "a"
    assert quarantined(gateway) == {"Ingress blog/zz"}


FAULTS_AT_START = (
    blog("*.blog.test", **BAD_LIST),
    blog("blog.test", name="ciphers", **{"ssl-ciphers": REFUSED_CIPHER}),
    blog("slow.test", name="slow", **{"proxy-connect-timeout": str(REFUSED_TIMEOUT)}),
)


def assert_served_around_the_faults(gateway):
    assert answer(gateway, "shop.test", tls=True) == "a"
    assert answer(gateway, "my.blog.test") == answer(gateway, "slow.test") == 503


def test_a_new_gateway_is_not_ready_before_it_has_found_them(tmp_path, a, b):
    with started(tmp_path, a, b, objects=FAULTS_AT_START) as gateway:
        assert_served_around_the_faults(gateway)


@pytest.mark.parametrize(("transport", "layout"), [("delta-ads", "scoped"), ("ads", "single")])
def test_a_separate_proxy_has_not_started_before_they_are_found(transport, layout, tmp_path, a, b):
    with started(tmp_path, a, b, objects=FAULTS_AT_START[:2], command="serve") as server:
        port = free_port()
        flags = ("--transport", transport, "--layout", layout, "--status-port", port)
        with RemoteEnvoy(tmp_path, bootstrap_for(server, *flags)):
            wait_until(lambda: send(port, "localhost", "/started").status == 200, "the start")
            assert answer(server, "shop.test", tls=True) == "a" and answer(server, "my.blog.test") == 503


def test_a_refused_certificate_on_demand_does_not_abort_envoy(tmp_path, a, b):
    objects = blog("blog.test", secret="tls"), secret("tls", odd_pair("long exponent", "blog.test"), "blog")
    flags = ("--on-demand-certificates", "--configmap", "default/settings")
    with started(tmp_path, a, b, *flags, objects=objects) as gateway:
        envoy, default = envoy_of(gateway), gateway.request("unknown.test", tls=True).certificate
        for timeout in ("50", "51"):  # each replaces the listener
            wait_until(lambda: gateway.request("blog.test", tls=True).certificate == default, "the default")
            gateway.apply(
                *objects, manifest("ConfigMap", "settings", "default", data={"keep-alive": timeout})
            )
        wait_until(lambda: gateway.request("blog.test", tls=True).certificate == default, "the default")
        assert gateway.request("shop.test", tls=True).certificate == SHOP.der
        assert envoy_of(gateway) == envoy


def test_what_one_envoy_refused_is_served_by_the_next_that_takes_it(tmp_path, a, b):
    long = blog("blog.test", "/[a-z]{200}", **{"use-regex": "true"})
    with started(tmp_path, a, b, objects=[long], command="serve") as server:
        usual = bootstrap_for(server)
        strict = {key: value for key, value in usual.items() if key != "layered_runtime"}
        with RemoteEnvoy(tmp_path, strict):
            wait_until(lambda: answer(server, "blog.test", "/" + "a" * 200) == 503, "the quarantine")
        with RemoteEnvoy(tmp_path, usual):
            wait_until(lambda: answer(server, "blog.test", "/" + "a" * 200) == "b", "its end")
            wait_until(lambda: not quarantined(server), "the report to go")


@pytest.mark.parametrize(
    "environment", [[], [{"name": "A", "value": "1"}, {"name": "A", "valueFrom": "HOST"}]]
)
def test_a_plugin_that_is_refused_at_the_start_shuts_only_its_own_routes(environment, tmp_path, a, b):
    module = tmp_path / "empty.wasm"
    module.write_bytes(SKELETON)
    rules = [{"domain": ["blog.test"], "config": {"n": number}} for number in range(3)]
    spec = {"url": module.as_uri(), "matchRules": rules, "vmConfig": {"env": environment}}
    plugins = [
        manifest(
            "WasmPlugin",
            phase.lower(),
            "blog",
            "extensions.higress.io/v1alpha1",
            spec=spec | {"phase": phase},
        )
        for phase in ("AUTHN", "STATS")
    ]
    with started(tmp_path, a, b, objects=[blog("blog.test"), *plugins]) as gateway:
        for _ in range(2):
            assert (answer(gateway, "shop.test", tls=True), answer(gateway, "blog.test")) == ("a", 503)
            restart_envoy(gateway)
        assert "cannot start" in str(gateway.diagnostics())
