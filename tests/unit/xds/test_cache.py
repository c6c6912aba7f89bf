"""Publishing, groups, callbacks and the wait for clients."""

import asyncio
import subprocess
import sys

import grpc
import pytest

from pygress import xds
from pygress.proto import discovery
from pygress.xds import CLUSTER, ENDPOINTS, LISTENER, SECRET
from pygress.xds import ROUTE_CONFIGURATION as ROUTES
from tests.support.xds.envoy import Recorder, synchronously
from tests.support.xds.peers import TIMEOUT, Bench, backend, resource, routes


def test_building_resources_imports_neither_grpc_nor_protobuf():
    code = "from pygress.xds import Resource; import sys; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert not {"grpc", "aiohttp", "google.protobuf"} & set(loaded)


def test_every_exported_name_resolves():
    assert all(getattr(xds, name) for name in xds.__all__)


@pytest.mark.parametrize(
    "fields", [{"name": ""}, {"name": "*"}, {"type_url": ""}, {"ttl": 0}, {"ttl": float("nan")}]
)
def test_a_resource_that_cannot_be_served_cannot_be_built(fields):
    with pytest.raises(ValueError, match=r"needs a type URL and a name|positive number"):
        xds.Resource(**{"type_url": SECRET, "name": "a", "body": b""} | fields)


MESSAGE = discovery.message_class(CLUSTER)(name="a")


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda cache: cache.update(remove=["v1"]), "pair such as .* not 'v1'"),
        (lambda cache: cache.update(remove=(SECRET, "a")), "each item of `remove`"),
        (lambda cache: cache.update(remove=cache.resources()), "not this Resource"),
        (lambda cache: cache.update(backend("x"), "edge"), "name a group with `group=`"),
        (lambda cache: cache.get("a"), "pair such as"),
        (lambda cache: cache.get(SECRET, "a"), "pair such as"),
        (lambda cache: cache.set_snapshot([MESSAGE]), "not a Cluster; wrap it in Resource.of"),
        (lambda cache: cache.set_snapshot(resource(SECRET, "b")), "list of Resources, not one Resource"),
        (lambda cache: cache.update([resource(SECRET, "b", needs="c")]), "references must be"),
        (lambda _: xds.Cache(static=["local"]), "each item of `static`"),
        (lambda _: xds.Cache("edge"), "a function"),
        (lambda _: xds.Resource.of({"name": "a"}), "protobuf message, not a dict"),
        (lambda _: xds.Resource(CLUSTER, "a", MESSAGE), "must be bytes"),
        (lambda cache: xds.Server(cache, xds.Callbacks), "an instance of Callbacks"),
    ],
)
def test_a_wrong_argument_is_named_and_changes_nothing(call, words):
    cache = Bench(resource(SECRET, "a")).cache
    with pytest.raises(TypeError, match=words):
        call(cache)
    assert cache.resources() == [resource(SECRET, "a")]


def test_a_refusal_takes_any_grpc_status_of_failure_or_its_name():
    for code in set(grpc.StatusCode) - {grpc.StatusCode.OK}:
        assert xds.Refused("no", code).status == xds.Refused("no", code.name).status == code.name
    for wrong in (grpc.StatusCode.OK, "FORBIDDEN", 403):
        with pytest.raises(ValueError, match="not a gRPC status"):
            xds.Refused("no", wrong)


def test_a_client_whose_group_is_not_published_is_logged_once(caplog):
    bench = Bench(cache=xds.Cache(lambda node: node.cluster))
    for group in ("egde", "late"):
        bench.delta(xds.Node("n", group)).send(LISTENER)
    bench.cache.set_snapshot([], "late")
    bench.wait(TIMEOUT)
    bench.wait(TIMEOUT)
    assert caplog.messages == ["node 'n' is waiting: nothing has been published to its group 'egde'"]


def test_a_resource_never_shows_its_body():
    assert "hunter2" not in repr(resource(SECRET, "a", "hunter2"))


def test_a_dangling_reference_is_refused_by_name_and_nothing_changes():
    cache = Bench(routes("x"), *backend("x")).cache
    before = cache.resources()
    with pytest.raises(xds.InvalidResources, match="RouteConfiguration 'main' refers to Cluster 'y'"):
        cache.set_snapshot([routes("y"), *backend("x"), resource(SECRET, "new")])
    with pytest.raises(xds.InvalidResources, match="Cluster 'x' refers to ClusterLoadAssignment 'x'"):
        cache.update([resource(SECRET, "new")], remove=[(ENDPOINTS, "x")])
    assert cache.resources() == before


def test_a_resource_can_go_together_with_its_last_referrer_and_no_sooner():
    cache = Bench(routes("x"), routes("x", name="other"), *backend("x")).cache
    with pytest.raises(xds.InvalidResources, match="'other'"):
        cache.update([routes()], [(CLUSTER, "x")])
    cache.update([routes()], [(CLUSTER, "x"), (ROUTES, "other"), (SECRET, "never there")])
    assert {r.key for r in cache.resources()} == {(ROUTES, "main"), (ENDPOINTS, "x")}


def test_what_the_bootstrap_holds_may_be_referred_to():
    cache = xds.Cache(static=[(CLUSTER, "local")])
    cache.set_snapshot([routes("local")])
    assert cache.get((ROUTES, "main")) == routes("local")


def test_two_contents_under_one_name_are_refused():
    with pytest.raises(xds.InvalidResources, match="Secret 'a' is given twice"):
        xds.Cache().update([resource(SECRET, "a", "1"), resource(SECRET, "a", "2")])


def test_each_group_has_its_own_resources_and_is_silent_until_published():
    bench = Bench(cache=xds.Cache(lambda node: node.cluster))
    east, west = (bench.delta(xds.Node("n", cluster)).send(LISTENER) for cluster in ("east", "west"))
    bench.cache.set_snapshot([resource(LISTENER, "a")], group="east")
    bench.wait(10 * TIMEOUT)
    assert (east.read(), west.read()) == ([(LISTENER, "a")], [])
    bench.cache.set_snapshot([], group="west")
    assert (east.read(), west.read()) == ([], [(LISTENER,)])


def test_dropping_a_group_sends_its_clients_away_without_deleting_their_resources():
    bench = Bench(resource(LISTENER, "a"))
    peer = bench.delta().send(LISTENER)
    peer.accept()
    bench.cache.drop(None)
    with pytest.raises(xds.Refused, match="dropped"):
        peer.read()
    assert bench.delta().send(LISTENER).read() == []
    assert bench.cache.groups() == []


def test_callbacks_see_a_clients_life_and_can_publish_before_the_answer():
    class Lazy(Recorder):
        def on_subscribe(self, client, type_url, names):
            self.events.append(("+", *names))
            bench.cache.update([resource(SECRET, name) for name in names if name != "unknown"])

        def on_unsubscribe(self, client, type_url, names):
            self.events.append(("-", *names))

        def on_ack(self, client, type_url, latency_seconds):
            self.events.append(latency_seconds)
            raise RuntimeError("which is only logged")

    bench = Bench(callbacks=(calls := Lazy()))
    peer = bench.delta().send(SECRET, "a", "unknown")
    assert peer.read() == [(SECRET, "a", "-unknown")]
    bench.wait(2)
    peer.ack(SECRET).send(SECRET, unsubscribe=["unknown"]).close()
    assert calls.events == ["connect", ("+", "a", "unknown"), 2, ("-", "unknown"), ("-", "a"), "disconnect"]


@synchronously
async def test_a_publication_tells_who_applied_it_who_rejected_it_and_who_is_silent():
    bench = Bench(resource(LISTENER, "a"))
    good, bad, silent, leaving = peers = [bench.delta(xds.Node(name)).send(LISTENER) for name in "gbsl"]
    for peer in peers:
        peer.accept()
    publication = bench.cache.update([resource(LISTENER, "a", "2")])
    waiting = asyncio.create_task(publication.applied())
    for peer in peers:
        peer.read()
    good.ack(LISTENER)
    bad.nack(LISTENER)
    leaving.close()
    bench.wait(10 * TIMEOUT)

    outcome = await publication.applied(timeout=0.01)
    assert (outcome.applied, outcome.pending) == ((good.client,), (silent.client,))
    assert [(r.node.id, r.message, r.names) for r in outcome.rejections] == [("b", "no", ("a",))]
    assert not outcome and not waiting.done()
    silent.ack(LISTENER)
    assert (await waiting).applied == (good.client, silent.client)


@synchronously
async def test_a_standing_rejection_counts_only_against_publications_that_include_it():
    bench = Bench(resource(LISTENER, "bad"))
    peer = bench.delta().send(LISTENER)
    peer.read()
    peer.nack(LISTENER)
    unrelated, again = (bench.cache.update([resource(LISTENER, name)]) for name in ("good", "bad"))
    peer.accept()
    assert await unrelated.applied(timeout=60)
    assert (await again.applied(timeout=60)).rejections


@synchronously
async def test_a_publication_is_applied_only_once_its_removals_are():
    bench = Bench(routes("x"), *backend("x"))
    peer = bench.delta().send(CLUSTER).send(ENDPOINTS, "x").send(ROUTES, "main")
    peer.accept()
    publication = bench.cache.set_snapshot([routes()])
    for type_url in (ROUTES, CLUSTER, ENDPOINTS):
        assert not await publication.applied(timeout=0)
        peer.read()
        peer.ack(type_url)
    assert await publication.applied(timeout=0)
