"""What a stream is sent for what it asks."""

import pytest

from pygress import xds
from pygress.xds import CLUSTER, ENDPOINTS, LISTENER, SCOPED_ROUTE_CONFIGURATION, SECRET, VIRTUAL_HOST
from tests.support.xds.peers import ENVOY, TIMEOUT, Bench, resource

either = pytest.mark.parametrize("connect", [Bench.sotw, Bench.delta])


def bench_of(type_url, names="ab"):
    return Bench(*(resource(type_url, name) for name in names))


def changes_heard(bench, peer, content):
    """Which of the clusters a and b reach the peer when both change."""
    peer.accept()
    bench.cache.update([resource(CLUSTER, name, content) for name in "ab"])
    return "".join(name for _, *names in peer.accept() for name in names)


def test_sotw_an_empty_list_means_everything_only_until_something_is_named():
    bench = bench_of(CLUSTER)
    peer = bench.sotw()
    steps = [(), ("*", "a"), ("a",), ()]
    heard = [changes_heard(bench, peer.send(CLUSTER, *names), f"v{n}") for n, names in enumerate(steps)]
    assert heard == ["ab", "ab", "a", ""]


def test_delta_the_wildcard_stays_until_it_is_unsubscribed():
    bench = bench_of(CLUSTER)
    peer = bench.delta()
    assert changes_heard(bench, peer.send(CLUSTER), "2") == "ab"
    assert changes_heard(bench, peer.send(CLUSTER, "a"), "3") == "ab"
    assert changes_heard(bench, peer.send(CLUSTER, unsubscribe=["*"]), "4") == "a"
    assert changes_heard(bench, peer.send(CLUSTER, unsubscribe=["a"]), "5") == ""


@either
def test_an_envoy_that_names_no_secret_is_not_sent_all_of_them(connect):
    assert connect(bench_of(SECRET), ENVOY).send(SECRET).read() == []


@either
@pytest.mark.parametrize("type_url", [LISTENER, "networking.istio.io/v1/Gateway"])
def test_a_wildcard_is_answered_even_when_nothing_of_its_type_exists(connect, type_url):
    assert connect(bench_of(CLUSTER)).send(type_url).read() == [(type_url,)]


@either
def test_only_types_that_were_asked_for_are_sent(connect):
    bench = bench_of(CLUSTER)
    peer = connect(bench).send(CLUSTER)
    peer.accept()
    bench.cache.update([resource(LISTENER, "l")])
    assert peer.read() == []


@either
def test_a_resource_marked_by_name_only_stays_out_of_the_wildcard(connect):
    bench = Bench(resource(LISTENER, "web"), resource(LISTENER, "api", by_name_only=True))
    assert connect(bench).send(LISTENER).read() == [(LISTENER, "web")]
    assert connect(bench).send(LISTENER, "api").read() == [(LISTENER, "api")]


def test_sotw_a_name_that_is_dropped_and_listed_again_is_sent_again():
    peer = bench_of(ENDPOINTS).sotw().send(ENDPOINTS, "a", "b")
    peer.accept()
    assert peer.send(ENDPOINTS, "b").read() == []
    assert peer.send(ENDPOINTS, "a", "b").read() == [(ENDPOINTS, "a")]


def test_delta_subscribing_twice_sends_twice():
    peer = bench_of(ENDPOINTS).delta()
    assert peer.send(ENDPOINTS, "a").accept() == peer.send(ENDPOINTS, "a").accept() == [(ENDPOINTS, "a")]


def test_sotw_a_subset_is_served_without_waiting_and_a_missing_name_follows_once_it_exists():
    bench = bench_of(ENDPOINTS)
    peer = bench.sotw().send(ENDPOINTS, "a", "late")
    assert peer.accept() == [(ENDPOINTS, "a")]
    bench.cache.update([resource(ENDPOINTS, "late")])
    assert peer.read() == [(ENDPOINTS, "late")]


def test_delta_a_missing_name_is_reported_removed_at_once_and_follows_once_it_exists():
    bench = bench_of(SECRET)
    peer = bench.delta().send(SECRET, "a", "late")
    assert peer.accept() == [(SECRET, "a", "-late")]
    bench.cache.update([resource(SECRET, "late")])
    assert peer.read() == [(SECRET, "late")]


@pytest.mark.parametrize("type_url", [LISTENER, CLUSTER, SCOPED_ROUTE_CONFIGURATION, "example.test/v1/Thing"])
def test_sotw_types_where_omission_deletes_are_always_sent_whole(type_url):
    bench = bench_of(type_url)
    peer = bench.sotw().send(type_url, "a", "b")
    peer.accept()
    bench.cache.update([resource(type_url, "a", "2")])
    assert peer.accept() == [(type_url, "a", "b")]
    bench.cache.set_snapshot([])
    bench.wait(TIMEOUT)
    assert peer.accept() == [(type_url,)]


def test_sotw_endpoints_carry_only_what_changed():
    bench = bench_of(ENDPOINTS)
    peer = bench.sotw().send(ENDPOINTS, "a", "b")
    peer.accept()
    bench.cache.set_snapshot([resource(ENDPOINTS, "a", "2")])
    assert peer.accept() == [(ENDPOINTS, "a")]


def test_delta_carries_only_changes_and_removals():
    bench = bench_of(LISTENER, "abc")
    peer = bench.delta().send(LISTENER)
    peer.accept()
    bench.cache.update([resource(LISTENER, "a", "2")], [(LISTENER, "b")])
    assert peer.accept() == [(LISTENER, "a", "-b")]


def test_delta_no_name_appears_twice_in_a_response():
    assert bench_of(CLUSTER).delta().send(CLUSTER, "a", "*", "a", "x", "x").read() == [
        (CLUSTER, "a", "b", "-x")
    ]


def test_delta_unsubscribing_is_silent_even_for_an_unknown_name():
    peer = bench_of(ENDPOINTS).delta().send(ENDPOINTS, "a")
    peer.accept()
    assert peer.send(ENDPOINTS, unsubscribe=["a", "never"]).read() == []


def test_delta_unsubscribing_under_a_wildcard_says_whether_the_name_is_still_covered():
    peer = bench_of(CLUSTER).delta().send(CLUSTER, "*", "a", "missing")
    peer.accept()
    assert peer.send(CLUSTER, unsubscribe=["a", "missing"]).read() == [(CLUSTER, "a", "-missing")]


@pytest.mark.parametrize("published_first", [True, False])
def test_delta_initial_versions_skip_the_equal_send_the_different_and_remove_the_gone(published_first):
    resources = [resource(LISTENER, name) for name in ("equal", "different", "new")]
    bench = Bench(*resources * published_first)
    versions = {"equal": resources[0].version, "different": "0", "gone": "0"}
    peer = bench.delta().send(LISTENER, initial_versions=versions)
    bench.cache.set_snapshot(resources)
    assert peer.accept() == [(LISTENER, "different", "new", "-gone")]
    assert peer.send(LISTENER, "equal", initial_versions=versions).read() == [(LISTENER, "equal")]


def test_delta_names_cannot_pile_up_beyond_the_size_of_a_request():
    peer = Bench(resource(SECRET, "a"), limits=xds.Limits(max_request_bytes=100)).delta()
    peer.send(SECRET, "a" * 60).send(SECRET, "a" * 60).send(SECRET, "b" * 60, unsubscribe=["a" * 60])
    with pytest.raises(xds.Refused, match="no longer fit"):
        peer.send(SECRET, "c" * 60)


def test_a_virtual_host_is_found_and_dropped_by_its_alias():
    def shop(content):
        return resource(VIRTUAL_HOST, "main/shop", content, aliases=("main/shop.test",))

    bench = Bench(shop("1"))
    peer = bench.delta(type_url=VIRTUAL_HOST).send(VIRTUAL_HOST, "main/shop.test", "main/unknown.test")
    assert peer.accept() == [(VIRTUAL_HOST, "main/shop")]
    assert peer.last[VIRTUAL_HOST].unknown_aliases == ["main/unknown.test"]
    bench.cache.update([shop("2")])
    assert peer.accept() == [(VIRTUAL_HOST, "main/shop")]
    peer.send(VIRTUAL_HOST, unsubscribe=["main/shop.test"])
    bench.cache.update([shop("3")])
    assert peer.read() == []


def test_delta_a_ttl_is_renewed_without_the_body_until_it_is_taken_off():
    bench = Bench(resource(SECRET, "a", ttl=30), resource(SECRET, "b"))
    peer = bench.delta().send(SECRET, "a", "b")
    peer.accept()
    for _ in range(2):
        bench.wait(15)
        assert peer.accept() == [(SECRET,)]
        assert [beat.name for beat in peer.last[SECRET].heartbeats] == ["a"]
    bench.cache.update([resource(SECRET, "a")])
    assert peer.accept() == [(SECRET, "a")]
    bench.wait(60)
    assert peer.read() == []


def test_delta_a_renewal_that_may_come_too_late_carries_the_body():
    bench = Bench(resource(SECRET, "a", ttl=30))
    peer = bench.delta().send(SECRET, "a")
    peer.accept()
    bench.wait(31)
    assert peer.read() == [(SECRET, "a")]


def test_sotw_a_ttl_is_renewed_with_the_whole_set():
    bench = Bench(resource(CLUSTER, "a", ttl=30), resource(CLUSTER, "b"))
    peer = bench.sotw(ENVOY).send(CLUSTER)
    peer.accept()
    bench.wait(15)
    assert peer.accept() == [(CLUSTER, "a", "b")]


@pytest.mark.parametrize(
    ("node", "understands"),
    [
        (ENVOY, True),
        (
            xds.Node(
                client_features=("xds.config.supports-resource-ttl", "xds.config.supports-resource-in-sotw")
            ),
            True,
        ),
        (xds.Node(client_features=("xds.config.resource-in-sotw",)), False),
    ],
)
def test_sotw_a_ttl_goes_only_to_clients_that_understand_it(node, understands):
    bench = Bench(resource(SECRET, "a", ttl=30))
    peer = bench.sotw(node).send(SECRET, "a")
    peer.accept()
    assert peer.last[SECRET].with_ttl is understands
    bench.wait(15)
    assert bool(peer.read()) is understands


def test_delta_gives_envoy_large_new_route_tables_in_parts():
    def tables(letter):
        return [resource(xds.ROUTE_CONFIGURATION, name, letter * 200_000) for name in "abcde"]

    def parts(peer):
        return ["".join(names) for _, *names in peer.accept()]

    bench = Bench(*tables("x"))
    assert parts(bench.delta().send(xds.ROUTE_CONFIGURATION, *"abcde")) == ["abcde"]
    envoy = bench.delta(ENVOY).send(xds.ROUTE_CONFIGURATION, *"abcde")
    assert envoy.read() == [(xds.ROUTE_CONFIGURATION, "a", "b")]
    change = bench.cache.update(tables("y"))
    assert envoy.ack(xds.ROUTE_CONFIGURATION).read() == [(xds.ROUTE_CONFIGURATION, *"abcd")]
    assert envoy.ack(xds.ROUTE_CONFIGURATION).client.applied < change.serial
    assert (parts(envoy), envoy.client.applied) == (["e"], change.serial)
    bench.cache.update(tables("z"))
    assert parts(envoy) == ["abcde"]
