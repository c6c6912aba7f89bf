"""What is published, given what a registry says."""

import asyncio
import math

import pytest

from pygress.diagnostics import Effect, Ref
from pygress.objects.higress import discovered_ref
from pygress.sources.registries import feed as feed_module
from pygress.sources.registries.catalog import Catalog
from pygress.sources.registries.entry import BridgeEntry, Exposure
from pygress.sources.registries.errors import BadAnswer
from pygress.sources.registries.feed import MAX_INSTANCES, RegistryFeed
from pygress.sources.registries.nacos import naming, wire
from pygress.sources.registries.services import ListedInstance, serving
from pygress.sources.store import Store
from tests.support.waiting import await_until

UP, DOWN = ListedInstance("10.0.0.1", 80), ListedInstance("10.0.0.2", 80, healthy=False)


class Bench:
    def __init__(self):
        self.store = Store()
        self._catalog = Catalog(self.store)

    def feed(self, name="a"):
        entry = BridgeEntry(Ref("McpBridge", "ns", "default"), (), "consul", name, Exposure())
        return RegistryFeed(self.store, self._catalog, entry)

    def addresses(self, host):
        service = self.store.get(discovered_ref(host))
        return service and [instance.address for instance in service.instances]

    def findings(self):
        return [(problem.code, problem.effect) for problem in self.store.problems()]


def say(feed, **services):
    feed.listed(services)
    for name, members in services.items():
        feed.update(name, {name: members})


@pytest.fixture
def bench():
    return Bench()


@pytest.mark.parametrize(
    ("weights", "expected"),
    [
        ([100, 100], [1, 1]),
        ([0.1, 0.3, 1], [1, 3, 10]),
        ([0.01, 10000], [1, 1_000_000]),
        ([4 / 3, 2], [666_666, 1_000_000]),
        ([0, -1, math.nan, math.inf, 2], [1]),
    ],
)
def test_weights_keep_their_ratios(weights, expected):
    members = [ListedInstance("10.0.0.1", port, weight=weight) for port, weight in enumerate(weights, 1)]
    assert [instance.weight for instance in serving(members, "http")[1]] == expected


def test_weights_stay_within_what_envoy_takes():
    members = [
        ListedInstance("10.0.0.1", port, weight=10.0 ** (port % 600 - 300))
        for port in range(1, MAX_INSTANCES)
    ]
    weights = [instance.weight for instance in serving(members, "http")[1]]
    assert min(weights) == 1
    assert sum(weights) < 2**32


def test_a_service_speaks_its_commonest_protocol():
    members = [
        ListedInstance("10.0.0.1", port, protocol=name) for port, name in enumerate(["grpc", "", "grpc"], 1)
    ]
    protocol, instances = serving(members, "http")
    assert (protocol, [instance.port for instance in instances]) == ("grpc", [1, 3])


def test_an_unusable_instance_is_left_out_and_reported_until_it_goes(bench):
    feed = bench.feed()
    say(
        feed,
        web=[UP, ListedInstance("a b", 80), ListedInstance("10.0.0.3", 0), ListedInstance("Pod.Test", 80)],
    )
    assert bench.addresses("web") == ["10.0.0.1", "pod.test"]
    assert bench.findings() == [("bad-registry", Effect.IGNORED)]
    say(feed, web=[UP])
    assert bench.findings() == []


def test_a_service_that_cannot_be_read_keeps_its_instances(bench):
    feed = bench.feed()
    say(feed, web=[UP], big=[UP])
    with feed.reading("web"):
        raise BadAnswer("the answer is not JSON")
    feed.update("big", {"big": [DOWN] * (MAX_INSTANCES + 1)})
    assert bench.addresses("web") == bench.addresses("big") == ["10.0.0.1"]
    assert bench.findings() == [("bad-registry", Effect.STALE)] * 2
    say(feed)
    assert (bench.addresses("web"), bench.findings()) == (None, [])


def test_after_an_outage_a_registry_gets_time_to_fill_again(bench, monkeypatch):
    monkeypatch.setattr(feed_module, "REFILL_SECONDS", 0)

    async def scenario():
        feed = bench.feed()
        say(feed, gone=[UP], empty=[UP], sick=[UP], back=[UP])
        feed.down("refused")
        assert bench.findings() == [("registry-down", Effect.STALE)]
        say(feed, empty=[], sick=[DOWN])
        say(feed, empty=[], sick=[DOWN], back=[ListedInstance("10.0.0.9", 80)])
        assert bench.addresses("gone") == bench.addresses("empty") == ["10.0.0.1"]
        assert bench.addresses("sick") == []
        assert bench.findings() == [("bad-registry", Effect.STALE)] * 2
        await await_until(lambda: not bench.findings())
        assert [bench.addresses(host) for host in ("gone", "empty", "back")] == [None, [], ["10.0.0.9"]]

    asyncio.run(scenario())


def test_of_two_registries_with_one_host_the_first_with_instances_wins(bench):
    first, second = bench.feed("a"), bench.feed("b")
    say(first, web=[UP])
    say(second, web=[ListedInstance("10.0.0.9", 80)])
    assert bench.addresses("web") == ["10.0.0.1"]
    say(first, web=[DOWN])
    assert bench.addresses("web") == ["10.0.0.9"]
    second.close()
    say(second, web=[UP])
    assert bench.addresses("web") == []


def test_a_nacos_service_hidden_by_shifting_pages_is_kept():
    def services(*pages):
        async def read_page(group, number):
            return naming.ServicePage(*pages[number - 1])

        scope = naming.NacosScope("public", "public", ("G",), 10, 10)
        return asyncio.run(scope.services(read_page, {"G@@c"}))

    assert services((4, ["a", "b"]), (3, ["d"])) == {"G@@a", "G@@b", "G@@c", "G@@d"}
    assert services((3, ["a", "b"]), (3, ["d"])) == {"G@@a", "G@@b", "G@@d"}


def test_the_nacos_envelope_has_the_field_numbers_of_its_proto_file():
    """The mock shares this codec, so it could not notice."""
    metadata = b"\x1a\x01T" + b"\x3a\x06" + b"\x0a\x01k\x12\x01v"
    assert wire.encode(wire.Payload("T", b"{}", {"k": "v"})) == b"\x12\x0b" + metadata + b"\x1a\x04\x12\x02{}"
