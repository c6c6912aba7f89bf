"""The layout of the route tables follows the gateway's size, and no client can tell."""

import contextlib
import http.client
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from pygress.outputs.envoy.layout import MOST_SMALL_HOSTS
from tests.support.manifests.builders import ingress, service
from tests.support.traffic.gateway import Gateway

CLOSED = {"allowlist-source-range": "192.0.2.0/24"}
SITES = [
    *(ingress(name, host, "a") for name, host in (("exact", "shop.test"), ("wild", "*.any.test"))),
    ingress("exact-admin", "shop.test", "a", path="/admin", annotations=CLOSED),
    ingress("wild-admin", "*.any.test", "a", path="/admin", annotations=CLOSED),
    ingress("covered", "closed.any.test", "a", annotations=CLOSED),
]
HOSTS = [ingress(f"host-{n}", f"host-{n}.test", "a") for n in range(MOST_SMALL_HOSTS)]
WILDCARDS = [ingress(f"wild-{n}", f"*.wild-{n}.test", "a") for n in range(40)]
SIZES = {"small": [], "large": HOSTS, "large with wildcards": HOSTS + WILDCARDS, "wildcards": WILDCARDS}
ANSWERS = {"/": 200, "/a%20b?c=%zz": 200, "/admin": 403, "//admin": 403, "/x/../%61dmin/": 403}


@pytest.fixture(scope="module")
def gateway(tmp_path_factory, a):
    with Gateway(tmp_path_factory.mktemp("layouts"), "--access-log", "off") as running:
        running.apply(*SITES, *service("a", a.port))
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
        ("large with wildcards", "shop.test", False),
        ("large with wildcards", "www.any.test", True),
    ],
)
def test_only_a_large_gateways_many_wildcards_need_a_detour(gateway, size, host, runs_lua):
    gateway.apply(*SIZES[size], file="more.yaml")
    before = statistic(gateway, r"\w*lua_executions")
    assert gateway.request(host).status == 200
    assert (statistic(gateway, r"\w*lua_executions") > before) == runs_lua
