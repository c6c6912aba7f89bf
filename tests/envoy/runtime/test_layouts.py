"""The layout of the route tables follows the gateway's size, and no client can tell."""

import contextlib
import http.client
import itertools
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from aiohttp import web

from pygress.outputs.envoy.layout import MOST_ROOMY_ROUTES, MOST_SMALL_HOSTS
from tests.support.manifests.builders import ingress, service
from tests.support.traffic.echo import Echo
from tests.support.traffic.gateway import Gateway

CLOSED = {"allowlist-source-range": "192.0.2.0/24"}
SITES = [
    *(ingress(name, host, "a") for name, host in (("exact", "shop.test"), ("wild", "*.any.test"))),
    ingress("exact-admin", "shop.test", "a", path="/admin", annotations=CLOSED),
    ingress("wild-admin", "*.any.test", "a", path="/admin", annotations=CLOSED),
    ingress("covered", "closed.any.test", "a", annotations=CLOSED),
    ingress("flaky", "shop.test", "a", path="/flaky", annotations={"proxy-next-upstream": "error http_503"}),
    ingress("once", "shop.test", "a", path="/once", annotations={"proxy-next-upstream": "off"}),
    ingress("cut", "shop.test", "cutting", path="/cut"),
    ingress("cut-once", "shop.test", "cutting", path="/cut-once", annotations={"proxy-next-upstream": "off"}),
    ingress("moved", "shop.test", "a", path="/moved", annotations={"permanent-redirect": "https://b.test/"}),
    ingress("shared", "shop.test", "a", path="/shared", annotations={"enable-cors": "true"}),
    STANDARD := ingress("standard", "standard.test", "a"),
]
STANDARD["spec"]["ingressClassName"] = "pygress"
HOSTS = [ingress(f"host-{n}", f"host-{n}.test", "a") for n in range(MOST_SMALL_HOSTS)]
WILDCARDS = [ingress(f"wild-{n}", f"*.wild-{n}.test", "a") for n in range(40)]
PATHS = [ingress(f"path-{n}", "shop.test", "a", path=f"/{n}") for n in range(MOST_ROOMY_ROUTES)]
SIZES = {
    "small": [],
    "large": HOSTS,
    "crowded": HOSTS + PATHS,
    "large with wildcards": HOSTS + WILDCARDS,
    "wildcards": WILDCARDS,
}
ANSWERS = {"/": 200, "/a%20b?c=%zz": 200, "/admin": 403, "//admin": 403, "/x/../%61dmin/": 403}


@pytest.fixture(scope="module")
def cutting():
    """A backend that closes the connection once it has a request."""

    async def cut(request):
        backend.seen.append(request.method)
        request.transport.abort()
        return web.Response()

    with Echo(handler=cut) as backend:
        yield backend


@pytest.fixture(scope="module")
def gateway(tmp_path_factory, a, cutting):
    with Gateway(tmp_path_factory.mktemp("layouts"), "--access-log", "off") as running:
        running.apply(*SITES, *service("a", a.port), *service("cutting", cutting.port))
        yield running


@contextlib.contextmanager
def connected(gateway):
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", gateway.http_port, 60)) as connection:
        connection.connect()
        connection.auto_open = False
        assert status(connection, "shop.test") == 200  # Envoy has accepted it
        yield connection


def status(connection, host, path="/", method="GET", **headers):
    connection.request(method, path, headers={"Host": host, **headers})
    response = connection.getresponse()
    response.read()
    return response.status


def check(connection):
    for host in ("shop.test", "SHOP.test.:80", "www.any.test"):
        assert {path: status(connection, host, path) for path in ANSWERS} == ANSWERS, host
        for key in ("0", "128", "129", "130"):
            assert status(connection, host, "//admin", **{"x-pygress-scope": key}) == 403
    assert status(connection, "closed.any.test") == 403
    assert [status(connection, "unknown.test", path) for path in ("/", "//")] == [404, 404]


def statistic(gateway, name):
    page = gateway.admin("/metrics/envoy").body.decode()
    return sum(map(int, re.findall(rf"(?m)^envoy_{name}\{{.*\}} (\d+)$", page)))


def test_connections_from_every_layout_meet_the_guards_in_every_other(gateway):
    updates = statistic(gateway, "listener_manager_listener_modified")
    with contextlib.ExitStack() as stack:
        connections = []
        for objects in [*SIZES.values()] * 2:
            gateway.apply(*objects, file="more.yaml")
            connections = [*connections[-3:], stack.enter_context(connected(gateway))]
            for connection in connections:
                check(connection)
    assert statistic(gateway, "listener_manager_listener_modified") == updates


def test_a_connection_from_before_the_growth_finds_every_host(gateway):
    """Lua then hashes the name, and must agree with Python."""
    gateway.apply(file="more.yaml")
    with connected(gateway) as connection:
        gateway.apply(*HOSTS, file="more.yaml")
        assert {status(connection, f"Host-{n}.test:80") for n in range(len(HOSTS))} == {200}


@pytest.mark.parametrize("size", SIZES)
def test_what_cannot_be_cleaned_is_refused(gateway, size):
    gateway.apply(*SIZES[size], file="more.yaml")
    for host in ("shop.test", "www.any.test", "unknown.test"):
        for method, path in (("get", "/"), ("get", "//"), ("GET", "/../a"), ("GET", "/%")):
            assert gateway.request(host, path, method=method).status == 400, (host, method, path)


@pytest.mark.parametrize("size", SIZES)
def test_trace_is_refused_as_by_nginx_with_nothing_of_its_route(gateway, size):
    gateway.apply(*SIZES[size], file="more.yaml")
    for host, path in itertools.product(("shop.test", "www.any.test"), (*ANSWERS, "/moved", "/shared")):
        reply = gateway.request(host, path, method="TRACE", tls=True)
        assert reply.status == 405
        assert reply.headers.keys() == {"date", "content-length", "strict-transport-security"}
    assert gateway.request("shop.test", "/%", method="TRACE").status == 400
    assert gateway.request("unknown.test", method="TRACE").status == 404
    assert gateway.request("standard.test", "//a", method="TRACE").echo["path"] == "//a"


@pytest.mark.parametrize("size", ["small", "large", "crowded"])
def test_only_what_is_safe_to_repeat_is_sent_again(gateway, cutting, size):
    def status_after_failure(method, path):
        once = {"x-echo-fail-times": "1"}
        return gateway.request("shop.test", f"{path}?{size}{method}", method=method, headers=once).status

    def tries(method, path):
        cutting.seen.clear()
        assert gateway.request("shop.test", path, method=method).status == 502
        return len(cutting.seen)

    gateway.apply(*SIZES[size], file="more.yaml")
    for method, is_safe in {"GET": True, "PUT": True, "POST": False, "PATCH": False}.items():
        assert [tries(method, path) for path in ("/cut", "/cut-once")] == [3 if is_safe else 1, 1]
        statuses = [status_after_failure(method, path) for path in ("/flaky", "//flaky", "/once", "/")]
        assert statuses == [200 if is_safe else 503] * 2 + [503] * 2


@pytest.mark.parametrize("size", ["small", "large", "crowded"])
def test_what_a_table_holds_for_its_hosts_reaches_the_right_requests(gateway, size):
    gateway.apply(*SIZES[size], file="more.yaml")
    forged = dict.fromkeys(("x-pygress-client-ca", "x-pygress-server", "x-envoy-retry-on"), "5xx")
    for path, method in itertools.product(("/", "//"), ("GET", "POST")):
        reply = gateway.request("shop.test", path, method=method, headers=forged, tls=True)
        assert "strict-transport-security" in reply.headers
        assert not [name for name in reply.echo["headers"] if name.startswith(("x-pygress-", "x-envoy-"))]
        assert "strict-transport-security" not in gateway.request("standard.test", path, tls=True).headers
        for size_of_body, expected in ((1 << 20, 200), ((1 << 20) + 1, 413)):
            assert (
                gateway.request("shop.test", path, method=method, body=bytes(size_of_body)).status == expected
            )


def test_no_request_fails_during_a_switch(gateway):
    done = threading.Event()

    def load():
        with connected(gateway) as lasting:
            while not done.is_set():
                with connected(gateway) as fresh:
                    for host in ("shop.test", "www.any.test"):
                        assert (status(fresh, host), status(fresh, host, "//admin")) == (200, 403)
                assert status(lasting, "www.any.test") == 200
                done.wait(0.002)

    gateway.apply(file="more.yaml")
    with ThreadPoolExecutor() as pool:
        loading = pool.submit(load)
        try:
            for size in ("large with wildcards", "small", "wildcards", "large", "small"):
                gateway.apply(*SIZES[size], file="more.yaml")
        finally:
            done.set()
        loading.result()


@pytest.mark.parametrize(
    ("size", "host", "runs_lua"),
    [
        ("small", "shop.test", False),
        ("wildcards", "www.any.test", False),
        ("large", "shop.test", False),
        ("large", "www.any.test", False),
        ("crowded", "shop.test", False),
        ("large with wildcards", "shop.test", False),
        ("large with wildcards", "www.any.test", True),
    ],
)
def test_only_a_large_gateways_many_wildcards_need_a_detour(gateway, size, host, runs_lua):
    gateway.apply(*SIZES[size], file="more.yaml")
    before = statistic(gateway, r"\w*lua_executions")
    assert gateway.request(host).status == 200
    assert (statistic(gateway, r"\w*lua_executions") > before) == runs_lua
