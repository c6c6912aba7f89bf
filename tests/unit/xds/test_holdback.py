"""A change that needs a rejected resource does not replace what works."""

import asyncio

import pytest

from pygress import xds
from pygress.xds import CLUSTER, ENDPOINTS, LISTENER, SECRET
from pygress.xds import ROUTE_CONFIGURATION as ROUTES
from tests.support.xds.envoy import synchronously
from tests.support.xds.peers import TIMEOUT, Bench, backend, cluster, resource, routes

either = pytest.mark.parametrize("connect", [Bench.sotw, Bench.delta])


def moved_to_rejected_y(connect=Bench.delta, **options):
    bench = Bench(routes("x"), routes(name="other"), *backend("x"), cache=xds.Cache(**options))
    peer = connect(bench).send(CLUSTER).send(ENDPOINTS, "x").send(ROUTES, "main", "other")
    peer.accept()
    bench.publication = bench.cache.update([routes("y"), *backend("y")], [(CLUSTER, "x"), (ENDPOINTS, "x")])
    peer.read()
    return bench, peer.nack(CLUSTER)


@either
def test_a_route_stays_with_its_old_cluster_and_other_routes_go_on(connect):
    bench, peer = moved_to_rejected_y(connect)
    bench.wait(10 * TIMEOUT)
    assert peer.read() == []
    assert peer.client.held_back() == [(ROUTES, "main")]
    assert peer.client.status()[ROUTES].state is xds.SyncState.NOT_SENT
    bench.cache.update([routes("y", content="2"), routes(name="other", content="2")])
    assert peer.accept() == [(ROUTES, "other")]


def test_the_correction_goes_out_in_the_usual_order():
    bench, peer = moved_to_rejected_y()
    bench.cache.update([cluster("y", "still bad")])
    assert peer.read() == [(CLUSTER, "y")]
    assert peer.nack(CLUSTER).read() == []
    bench.cache.update([cluster("y", "good")])
    assert peer.accept() == [(CLUSTER, "y")]
    assert peer.send(ENDPOINTS, "y").accept() == [
        (ENDPOINTS, "y"),
        (ROUTES, "main"),
        (CLUSTER, "-x"),
        (ENDPOINTS, "-x"),
    ]
    assert peer.client.held_back() == peer.client.rejections() == []


def test_a_route_that_gives_up_the_rejected_cluster_goes_at_once():
    bench, peer = moved_to_rejected_y()
    bench.cache.update([routes()])
    assert peer.accept() == [(ROUTES, "main"), (CLUSTER, "-x"), (ENDPOINTS, "-x")]


def test_deleting_a_held_back_route_frees_what_it_kept():
    bench, peer = moved_to_rejected_y()
    bench.cache.update(remove=[(ROUTES, "main")])
    assert peer.accept() == [(ROUTES, "-main"), (CLUSTER, "-x"), (ENDPOINTS, "-x")]


@synchronously
async def test_a_later_publication_of_the_route_alone_is_not_reported_as_applied():
    bench, peer = moved_to_rejected_y()
    later = bench.cache.update([routes("y", content="2")])
    assert peer.read() == []
    for publication in (bench.publication, later):
        outcome = await asyncio.wait_for(publication.applied(), 10)
        assert [rejection.names for rejection in outcome.rejections] == [("y",)]


def test_hold_back_can_be_switched_off():
    _, peer = moved_to_rejected_y(hold_back=False)
    assert peer.read() == [(ROUTES, "main")]


def test_rejected_endpoints_hold_back_the_route_to_their_new_cluster():
    bench = Bench(routes("x"), *backend("x"))
    peer = bench.delta().send(CLUSTER).send(ENDPOINTS, "x").send(ROUTES, "main")
    peer.accept()
    bench.cache.set_snapshot([routes("y"), *backend("y")])
    peer.accept()
    assert peer.send(ENDPOINTS, "y").read() == [(ENDPOINTS, "y")]
    assert peer.nack(ENDPOINTS).read() == []


def test_a_rejected_change_to_a_working_cluster_holds_nothing_back():
    bench = Bench(routes(), *backend("x"))
    peer = bench.delta().send(CLUSTER).send(ENDPOINTS, "x").send(ROUTES, "main")
    peer.accept()
    bench.cache.update([routes("x"), cluster("x", "bad")])
    peer.read()
    assert peer.nack(CLUSTER).ack(ENDPOINTS).read() == [(ROUTES, "main")]


def test_a_client_with_no_working_version_gets_the_route_for_the_sake_of_its_other_clusters():
    peer = Bench(routes("x"), *backend("x")).delta().send(CLUSTER).send(ROUTES, "main")
    peer.read()
    assert peer.nack(CLUSTER).read() == [(ROUTES, "main")]


def test_a_listener_goes_back_to_its_old_secret_and_stays_there_when_the_client_drops_the_new_one():
    def listener(name):
        return [resource(LISTENER, "web", name, [(SECRET, name)]), resource(SECRET, name)]

    bench = Bench(*listener("old"))
    peer = bench.delta().send(LISTENER).send(SECRET, "old")
    peer.accept()
    bench.cache.set_snapshot(listener("new"))
    peer.accept()
    peer.send(SECRET, "new").read()
    [response] = peer.nack(SECRET).responses()
    assert [r.body for r in response.resources] == [b"old"]
    assert peer.ack(LISTENER).send(SECRET, unsubscribe=["new"]).read() == []
    assert [r.names for r in peer.client.rejections()] == [("new",)]
    bench.cache.update([resource(SECRET, "new", "corrected")])
    assert peer.accept() == [(LISTENER, "web")]
    assert peer.send(SECRET, "new").accept() == [(SECRET, "new"), (SECRET, "-old")]
