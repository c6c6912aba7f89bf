"""What holds for every type of registry, first in the store and then through Envoy."""

import sys
from collections import Counter

import pytest

from tests.support.registries.following import bridge, route_to
from tests.support.traffic.echo import Echo
from tests.support.traffic.gateway import PYGRESS, Gateway
from tests.support.waiting import wait_until

PYGRESS_POLLING_FAST = """
from pygress.cli import main
from pygress.sources.registries import entry, eureka, watchers
entry.MIN_REFRESH_SECONDS = eureka.POLL_SECONDS = watchers.LAST_RETRY_SECONDS = 0.2
main()
"""


def test_instances_come_turn_unhealthy_and_leave(server, following):
    host = server.host("orders")
    following.apply(*server.objects())
    assert following.problems() == []
    server.register("orders", 1001)
    following.expect(host, {1001: 1})
    server.register("orders", 1002, weight=3)
    following.expect(host, {1001: 1, 1002: 3})
    server.register("orders", 1001, healthy=False)
    following.expect(host, {1002: 1})
    server.deregister("orders", 1002)
    following.expect(host, {})
    server.register("orders", 1001)
    following.expect(host, {1001: 1})
    server.deregister("orders", 1001)
    wait_until(lambda: not following.weights(host))
    assert following.problems() == []


def test_the_first_round_is_whole_and_has_protocols_and_pinned_ports(server, following):
    server.register("Stock", 1003, metadata={"protocol": "GRPC"})
    server.register("prices", 1004)
    stock, prices = server.host("stock"), server.host("prices")
    following.apply(
        *server.objects(vport={"default": 80, "services": [{"name": stock.upper(), "value": 9000}]})
    )
    assert (following.service(stock).protocol, following.service(stock).port) == ("grpc", 9000)
    assert (following.service(prices).protocol, following.service(prices).port) == ("http", 80)
    following.apply(bridge())
    assert following.call(following.store.of_kind, "DiscoveredService") == []


@pytest.fixture
def backends():
    with Echo("a") as a, Echo("b") as b:
        yield a.port, b.port


def test_traffic_follows_instances_and_survives_a_restart(server, backends, tmp_path):
    a, b = backends
    server.register("shop", a)
    gateway = Gateway(tmp_path)
    gateway.argv[: len(PYGRESS)] = [sys.executable, "-c", PYGRESS_POLLING_FAST]
    gateway.write(*server.objects(), route_to(server.host("shop").upper()))

    def answers():
        replies = (gateway.request("shop.test") for _ in range(20))
        return Counter(reply.echo.get("backend", reply.status) for reply in replies)

    def until_only(*names, steady=False):
        def reached():
            seen = answers()
            assert not steady or seen.keys() <= {"a", "b"}, seen
            return seen.keys() == set(names)

        wait_until(reached, f"traffic to reach {names}")

    def is_down():
        return any(found["code"] == "registry-down" for found in gateway.diagnostics())

    with gateway:
        until_only("a")
        server.register("shop", b)
        until_only("a", "b", steady=True)
        server.register("shop", a, healthy=False)
        until_only("b", steady=True)

        server.stop()
        wait_until(is_down, "the outage to be reported")
        assert answers() == {"b": 20}
        server.start()
        wait_until(lambda: not is_down(), "the registry to be back")
        assert answers() == {"b": 20}  # though most registries come back empty

        server.register("shop", b)
        server.register("shop", a)
        until_only("a", "b", steady=True)
        server.deregister("shop", b)
        until_only("a", steady=True)
        server.deregister("shop", a)
        until_only(503)
