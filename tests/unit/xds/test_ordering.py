"""Make before break."""

import pytest

from pygress.xds import CLUSTER, ENDPOINTS, LISTENER, SECRET, VIRTUAL_HOST
from pygress.xds import ROUTE_CONFIGURATION as ROUTES
from tests.support.xds.peers import ENVOY, TIMEOUT, Bench, backend, cluster, resource, routes

either = pytest.mark.parametrize("connect", [Bench.sotw, Bench.delta])


def serving_x(connect=Bench.delta):
    bench = Bench(routes("x"), *backend("x"))
    peer = connect(bench).send(CLUSTER).send(ENDPOINTS, "x").send(ROUTES, "main")
    peer.accept()
    return bench, peer


def switch_to_y(bench):
    return bench.cache.set_snapshot([routes("y"), *backend("y")])


def test_delta_a_switch_goes_cluster_endpoints_route_and_then_removes_in_reverse():
    bench, peer = serving_x()
    switch_to_y(bench)
    assert peer.read() == [(CLUSTER, "y")]
    assert peer.send(ENDPOINTS, "y").read() == [(ENDPOINTS, "y")]  # without waiting for the cluster's ACK
    assert peer.ack(CLUSTER).read() == []  # which alone does not mean that it is warm
    assert peer.ack(ENDPOINTS).read() == [(ROUTES, "main")]
    assert peer.ack(ROUTES).read() == [(CLUSTER, "-x")]
    assert peer.ack(CLUSTER).read() == [(ENDPOINTS, "-x")]


def test_sotw_the_old_cluster_stays_in_the_set_until_the_route_is_acked():
    bench, peer = serving_x(Bench.sotw)
    switch_to_y(bench)
    assert peer.read() == [(CLUSTER, "x", "y")]
    both = peer.last[CLUSTER].version
    assert peer.ack(CLUSTER).read() == []
    assert peer.send(ENDPOINTS, "x", "y").read() == [(ENDPOINTS, "y")]
    assert peer.ack(ENDPOINTS).read() == [(ROUTES, "main")]
    assert peer.ack(ROUTES).read() == [(CLUSTER, "y")]
    assert peer.last[CLUSTER].version != both


def test_separate_streams_of_one_client_are_ordered_together():
    bench = Bench(routes("x"), *backend("x"))
    clusters, table = (
        bench.delta(type_url=CLUSTER).send(CLUSTER),
        bench.delta(type_url=ROUTES).send(ROUTES, "main"),
    )
    assert (clusters.accept(), table.read()) == ([(CLUSTER, "x")], [])
    assert bench.delta(type_url=ENDPOINTS).send(ENDPOINTS, "x").accept() == [(ENDPOINTS, "x")]
    assert table.read() == [(ROUTES, "main")]


@either
def test_additions_go_out_as_clusters_endpoints_listeners_routes_hosts(connect):
    bench = Bench(routes("x"), *backend("x"), resource(LISTENER, "web"), resource(VIRTUAL_HOST, "main/a"))
    peer = (
        connect(bench)
        .send(VIRTUAL_HOST)
        .send(ROUTES, "main")
        .send(LISTENER)
        .send(ENDPOINTS, "x")
        .send(CLUSTER)
    )
    assert [found[0] for found in peer.accept()] == [CLUSTER, ENDPOINTS, LISTENER, ROUTES, VIRTUAL_HOST]


@either
def test_a_changed_cluster_is_followed_by_its_unchanged_endpoints_and_secrets(connect):
    def secured(content):
        return resource(CLUSTER, "x", content, [(ENDPOINTS, "x"), (SECRET, "ca")])

    bench = Bench(secured("1"), resource(ENDPOINTS, "x"), resource(SECRET, "ca"), *backend("other"))
    peer = connect(bench).send(CLUSTER).send(ENDPOINTS, "x", "other").send(SECRET, "ca")
    peer.accept()
    bench.cache.update([secured("2")])
    assert peer.accept()[1:] == [(ENDPOINTS, "x"), (SECRET, "ca")]


@either
def test_endpoints_are_sent_again_when_a_reconnecting_client_asks_for_them_before_its_clusters(connect):
    peer = connect(Bench(*backend("x"))).send(ENDPOINTS, "x")
    peer.accept()
    assert peer.send(CLUSTER, initial_versions={"x": "older"}).read() == [(CLUSTER, "x"), (ENDPOINTS, "x")]


def test_current_endpoints_are_sent_after_all_to_an_envoy_that_returns_without_asking_for_clusters():
    bench = Bench(*backend("x"))
    peer = bench.delta(ENVOY).send(ENDPOINTS, "x", initial_versions={"x": backend("x")[1].version})
    assert peer.read() == []
    bench.wait(TIMEOUT)
    assert peer.read() == [(ENDPOINTS, "x")]


def test_sotw_an_envoy_that_returns_warming_a_deleted_cluster_gets_an_empty_assignment():
    bench = Bench(*backend("x"))
    peer = bench.sotw(ENVOY).send(ENDPOINTS, "deleted", version="1")
    bench.wait(TIMEOUT)
    assert peer.read() == [(ENDPOINTS, "deleted")]


def test_a_client_that_returns_up_to_date_is_sent_no_resource():
    resources = [routes("x"), *backend("x")]
    bench = Bench(*resources)
    peer = bench.delta(ENVOY)
    for held in resources:
        peer.send(
            held.type_url,
            "*" if held.type_url == CLUSTER else held.name,
            initial_versions={held.name: held.version},
        )
    assert peer.accept() == [(CLUSTER,)]
    bench.wait(TIMEOUT)
    assert peer.read() == []


def test_a_cluster_deleted_during_an_outage_goes_only_after_the_route():
    peer = Bench(routes("y"), *backend("y")).delta(ENVOY)
    peer.send(CLUSTER, initial_versions={"x": "1"}).send(ROUTES, "main", initial_versions={"main": "1"})
    assert peer.accept() == [(CLUSTER, "y")]
    assert peer.send(ENDPOINTS, "y").accept() == [(ENDPOINTS, "y"), (ROUTES, "main"), (CLUSTER, "-x")]


def test_a_changed_listener_is_followed_by_its_route_table_but_not_by_its_certificates():
    def listener(content):
        return resource(LISTENER, "web", content, [(ROUTES, "main"), (SECRET, "tls")])

    bench = Bench(listener("1"), routes(), resource(SECRET, "tls"))
    peer = bench.delta().send(LISTENER).send(ROUTES, "main").send(SECRET, "tls")
    peer.accept()
    bench.cache.update([listener("2")])
    assert peer.accept() == [(LISTENER, "web"), (ROUTES, "main")]


def test_a_changed_route_table_is_followed_by_its_own_virtual_hosts():
    bench = Bench(routes(), resource(VIRTUAL_HOST, "main/a"), resource(VIRTUAL_HOST, "other/a"))
    peer = bench.delta().send(ROUTES, "main").send(VIRTUAL_HOST)
    peer.accept()
    bench.cache.update([routes(content="2")])
    assert peer.accept() == [(ROUTES, "main"), (VIRTUAL_HOST, "main/a")]


def test_after_a_rejected_route_the_old_cluster_and_its_endpoints_stay_until_the_correction():
    bench, peer = serving_x()
    bench.cache.set_snapshot([routes()])
    peer.read()
    peer.nack(ROUTES)
    bench.wait(10 * TIMEOUT)
    assert peer.read() == []
    bench.cache.update([routes(content="fixed")])
    assert peer.accept() == [(ROUTES, "main"), (CLUSTER, "-x"), (ENDPOINTS, "-x")]


def test_a_client_that_stops_answering_gets_each_step_after_a_timeout():
    bench, peer = serving_x()
    switch_to_y(bench)
    steps = []
    for _ in range(4):
        steps.append(peer.read())
        bench.wait(TIMEOUT)
    assert steps == [[(CLUSTER, "y")], [(ROUTES, "main")], [(CLUSTER, "-x"), (ENDPOINTS, "-x")], []]


def test_a_client_that_never_asks_for_endpoints_is_waited_for_only_once():
    bench = Bench(routes("x"), *backend("x"))
    peer = bench.delta().send(CLUSTER).send(ROUTES, "main")
    assert peer.accept() == [(CLUSTER, "x")]
    bench.wait(TIMEOUT)
    assert peer.accept() == [(ROUTES, "main")]
    switch_to_y(bench)
    assert peer.accept() == [(CLUSTER, "y"), (ROUTES, "main"), (CLUSTER, "-x")]


def test_a_client_that_names_its_clusters_gets_the_route_first_and_keeps_the_old_one_until_it_lets_go():
    bench = Bench(routes("x"), *backend("x"))
    peer = bench.sotw().send(ROUTES, "main").send(CLUSTER, "x").send(ENDPOINTS, "x")
    peer.accept()
    switch_to_y(bench)
    assert peer.accept() == [(ROUTES, "main")]
    assert peer.send(CLUSTER, "x", "y").accept() == [(CLUSTER, "x", "y")]
    assert peer.send(CLUSTER, "y").accept() == []


def test_a_stream_of_new_clusters_starves_neither_routes_nor_endpoints():
    bench, peer = serving_x()
    bench.cache.update([routes("x", "0"), *backend("0")])
    assert peer.read() == [(CLUSTER, "0")]
    for step in range(1, 50):
        bench.cache.update([routes("x", str(step)), *backend(str(step))])
    bench.cache.update([resource(ENDPOINTS, "x", "moved")])
    assert peer.accept() == [(ENDPOINTS, "x")]
    peer.ack(CLUSTER).send(ENDPOINTS, "0").read()
    table, clusters = peer.ack(ENDPOINTS).responses()
    assert table.resources[0].body == b"x,0"
    assert len(clusters.resources) == 49


def test_an_ack_withheld_for_a_warming_cluster_does_not_block_the_next_cluster():
    bench, peer = serving_x()
    bench.cache.update(backend("slow"))
    peer.read()
    peer.send(ENDPOINTS, "slow").accept()
    bench.cache.update(backend("next"))
    assert peer.read() == [(CLUSTER, "next")]


def test_an_answer_that_is_no_longer_owed_is_not_waited_for():
    bench, peer = serving_x()
    bench.cache.update([routes("x", "y"), *backend("y")])
    peer.read()
    peer.send(ENDPOINTS, "y").ack(CLUSTER).send(ENDPOINTS, unsubscribe=["y"])
    assert peer.read() == [(ROUTES, "main")]


def test_a_cluster_that_returns_before_its_removal_is_never_removed():
    bench, peer = serving_x()
    bench.cache.set_snapshot([routes()])
    peer.read()
    bench.cache.set_snapshot([routes("x"), cluster("x"), resource(ENDPOINTS, "x")])
    assert peer.ack(ROUTES).accept() == [(ROUTES, "main")]
