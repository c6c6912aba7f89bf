"""What one namespace writes about a host, and what another's routes there answer."""

import pytest

from tests.support.authority import Party
from tests.support.manifests.builders import ingress, secret, service
from tests.support.traffic.gateway import Gateway

ROOT, NAMED = Party("root"), Party("named")
CHALLENGE = "/.well-known/acme-challenge/token"
SOLVER = "cm-acme-http-solver-x"
EVERYONE = {"whitelist-source-range": "0.0.0.0/0,::/0"}
BROKEN = {"auth-tls-secret": "absent"}
CANARY = {"canary": "true", "canary-weight": "100"}
REGEX = {"use-regex": "true"}

# The guest's annotations and path, and what /blog then answers. The owner has /api and /.
GUESTS = {
    "a missing authority": (BROKEN, "/blog", 503),
    "a client certificate check": ({"auth-tls-secret": "ca"}, "/blog", 503),
    "a snippet beyond us": ({"server-snippet": "content_by_lua_block {}"}, "/blog", 503),
    "a snippet that refuses": ({"server-snippet": "deny all;"}, "/blog", 503),
    "a snippet that adds a header": ({"server-snippet": "add_header X-Guest 1;"}, "/blog", "b"),
    "passthrough": ({"ssl-passthrough": "true"}, "/blog", "b"),
    "old TLS": ({"higress.io/tls-max-protocol-version": "TLSv1.1"}, "/blog", "b"),
    "app-root": ({"app-root": "/blog"}, "/blog", "b"),
    "an alias": ({"server-alias": "alias.test"}, "/blog", "b"),
    "a canary": (CANARY, "/api", "a"),
    "a regex": (REGEX, "/blog.*", "b"),
    "a long regex for everything": (REGEX, "/.*.*.*.*", "a"),
    "a broken regex for everything": (REGEX, "/(?<=/).*.*", "a"),
    "the same path with a slash": ({}, "/api/", "a"),
    "the same path for one method": ({"higress.io/match-method": "GET"}, "/api", "a"),
}


def aged(year, namespace, name, host, backend="web", path="/", annotations=None, **more):
    obj = ingress(name, host, backend, path=path, annotations=annotations, namespace=namespace, **more)
    obj["metadata"]["creationTimestamp"] = f"{year}-01-01T00:00:00Z"
    return obj


def started(folder, a, b, *flags):
    with Gateway(folder, "--enable-ssl-passthrough", *flags) as gateway:
        shared = (
            *service("web", a.port, namespace="shop"),
            *service(SOLVER, b.port, namespace="shop"),
            *service("web", b.port, namespace="blog"),
            secret("ca", {"ca.crt": ROOT.pem}, "blog"),
            secret("tls", {"tls.crt": NAMED.pem, "tls.key": NAMED.key_pem}, "blog"),
        )
        gateway.apply(*shared, file="shared.yaml")
        yield gateway


@pytest.fixture(scope="module")
def gateway(tmp_path_factory, a, b):
    yield from started(tmp_path_factory.mktemp("tenants"), a, b)


@pytest.fixture
def exclusive(tmp_path, a, b):
    yield from started(tmp_path, a, b, "--exclusive-hosts")


def answer(gateway, host, path="/", **details):
    reply = gateway.request(host, path, **details)
    return reply.echo.get("backend", reply.status)


def owned(host):
    return aged(2020, "shop", "root", host), aged(2020, "shop", "api", host, path="/api")


@pytest.mark.parametrize("case", GUESTS)
def test_a_guest_changes_no_answer_of_the_owner(gateway, case):
    annotations, path, own_answer = GUESTS[case]
    gateway.apply(*owned("shop.test"), aged(2024, "blog", "guest", "shop.test", "web", path, annotations))
    for target, tls in (("/", False), ("/api", False), ("/api/x", True), ("/APIary", True)):
        reply = gateway.request("shop.test", target, tls=tls)
        assert reply.echo.get("backend") == "a"
        assert "x-guest" not in reply.headers
    assert answer(gateway, "shop.test", "/blog") == own_answer
    assert answer(gateway, "alias.test") == 404
    assert "foreign-host" in {found["code"] for found in gateway.diagnostics()}


def test_a_guests_regex_spreads_to_its_own_paths_alone(gateway):
    plain = aged(2024, "blog", "plain", "shop.test", path="/news")
    regex = aged(2024, "blog", "regex", "shop.test", path="/blog.*", annotations=REGEX)
    gateway.apply(aged(2020, "shop", "api", "shop.test", path="/api"), plain, regex)
    assert [answer(gateway, "shop.test", path) for path in ("/APIary", "/NEWSroom")] == [404, "b"]


def test_a_guests_lost_guard_shuts_all_the_routes_of_its_namespace(gateway):
    guests = (
        aged(2024, "blog", "x", "shop.test", "web", "/x", BROKEN),
        aged(2024, "blog", "y", "shop.test", path="/y"),
    )
    gateway.apply(*owned("shop.test"), *guests)
    assert [answer(gateway, "shop.test", path) for path in ("/", "/x", "/y")] == ["a", 503, 503]


def test_a_guests_tls_redirects_its_own_paths_alone(gateway):
    gateway.apply(*owned("shop.test"), aged(2024, "blog", "x", "shop.test", path="/blog", secret="tls"))
    assert [answer(gateway, "shop.test", path) for path in ("/api", "/blog")] == ["a", 308]


def test_the_owners_broken_guard_shuts_guests_and_aliases_but_not_its_challenge(gateway):
    gateway.apply(
        aged(2020, "shop", "root", "x.shop.test", annotations=BROKEN | {"server-alias": "y.shop.test"}),
        aged(2020, "shop", "open", "*.shop.test"),
        aged(2024, "blog", "guest", "x.shop.test", path="/blog"),
        aged(2024, "blog", "solver", "x.shop.test", path=f"{CHALLENGE}2"),
        aged(2025, "shop", "solver", "x.shop.test", SOLVER, CHALLENGE, EVERYONE),
    )
    paths = ("/", "/blog", f"{CHALLENGE}2", CHALLENGE)
    for host in ("x.shop.test", "y.shop.test"):
        assert [answer(gateway, host, path) for path in paths] == [503, 503, 503, "b"]


def test_a_challenge_answers_from_within_a_shut_ingress(gateway):
    edited = aged(2020, "shop", "root", "shop.test", annotations={"auth-type": "basic"})
    edited["spec"]["rules"] += ingress("-", "shop.test", SOLVER, path=CHALLENGE)["spec"]["rules"]
    gateway.apply(edited)
    assert [answer(gateway, "shop.test", path) for path in ("/", CHALLENGE)] == [503, "b"]


@pytest.mark.parametrize("path", [CHALLENGE, "/other"])
def test_a_list_of_all_addresses_leaves_passthrough_alone(gateway, path):
    relayed = aged(2020, "shop", "root", "shop.test", annotations={"ssl-passthrough": "true"})
    gateway.apply(relayed, aged(2025, "shop", "solver", "shop.test", SOLVER, path, EVERYONE))
    assert [answer(gateway, "shop.test", target) for target in ("/", path)] == ["a", "b"]
    with pytest.raises(OSError):  # the handshake reaches a backend that speaks plain HTTP
        gateway.request("shop.test", tls=True)


def test_a_newer_namespace_takes_no_alias(gateway):
    older = aged(2020, "shop", "root", "shop.test", annotations={"server-alias": "alias.test"})
    gateway.apply(older, aged(2024, "blog", "real", "alias.test"))
    assert answer(gateway, "alias.test") == "a"
    assert [found["code"] for found in gateway.diagnostics() if found["severity"] == "error"] == [
        "foreign-host"
    ]


@pytest.mark.parametrize("ingress_class", ["nginx", "pygress"])
@pytest.mark.parametrize(
    "annotations", [BROKEN, {"auth-tls-secret": "ca"}, {"server-snippet": "deny all;"}, {}]
)
def test_the_owner_of_the_default_host_cannot_take_healthz(gateway, annotations, ingress_class):
    hostless = aged(2020, "blog", "any", "", annotations=annotations)
    hostless["spec"]["ingressClassName"] = ingress_class
    gateway.apply(hostless)
    assert answer(gateway, "10.0.0.1", "/healthz") == 200


@pytest.mark.parametrize("wider", ["", "*.shop.test"])
def test_a_host_without_tls_inherits_no_other_tenants_handshake(gateway, wider):
    old_tls = {f"higress.io/tls-{end}-protocol-version": "TLSv1.0" for end in ("min", "max")}
    gateway.apply(*owned("x.shop.test"), aged(2024, "blog", "wide", wider, annotations=old_tls))
    assert answer(gateway, "x.shop.test", tls=True) == "a"


def test_exclusive_hosts_serve_one_namespace_until_it_leaves(exclusive):
    guest = aged(2024, "blog", "guest", "shop.test", path="/api/blog")
    exclusive.apply(*owned("shop.test"), guest)
    assert answer(exclusive, "shop.test", "/api/blog") == "a"
    assert [found["code"] for found in exclusive.diagnostics()] == ["foreign-host"]
    exclusive.apply(guest)
    assert answer(exclusive, "shop.test", "/api/blog") == "b"
