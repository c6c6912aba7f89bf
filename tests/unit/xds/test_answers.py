"""ACKs, NACKs, nonces and versions."""

import pytest

from pygress import xds
from pygress.xds import CLUSTER, ENDPOINTS, LISTENER, SECRET
from tests.support.xds.envoy import Recorder
from tests.support.xds.peers import ENVOY, TIMEOUT, Bench, resource

either = pytest.mark.parametrize("connect", [Bench.sotw, Bench.delta])


def secrets(names, content="1"):
    return [resource(SECRET, name, content) for name in names]


@either
def test_a_first_request_is_answered_whatever_nonce_or_error_it_brings(connect):
    peer = connect(Bench(*secrets("a"))).send(SECRET, "a", nonce="2026-01-01", error="from the last stream")
    assert peer.read() == [(SECRET, "a")]
    assert peer.client.rejections() == []


@either
def test_nonces_never_repeat_across_types_or_streams(connect):
    bench = Bench(*secrets("a"))
    nonces = [r.nonce for _ in range(2) for r in connect(bench).send(SECRET, "a").send(LISTENER).responses()]
    assert all(nonces) and len(set(nonces)) == 4


@either
def test_neither_an_ack_nor_equal_content_brings_a_response(connect):
    bench = Bench(*secrets("a"))
    peer = connect(bench).send(SECRET, "a")
    assert peer.accept() == [(SECRET, "a")]
    bench.cache.set_snapshot(secrets("a"))
    assert peer.read() == []


@either
def test_rejected_content_is_not_sent_again_and_its_correction_goes_at_once(connect):
    bench = Bench(*secrets("a"))
    peer = connect(bench).send(SECRET, "a")
    peer.read()
    peer.nack(SECRET)
    bench.cache.set_snapshot(secrets("a"))
    bench.wait(10 * TIMEOUT)
    assert peer.read() == []
    assert [(r.message, r.names) for r in peer.client.rejections()] == [("no", ("a",))]
    bench.cache.update(secrets("a", "2"))
    assert peer.accept() == [(SECRET, "a")]
    assert peer.client.rejections() == []


def test_only_an_error_makes_a_nack_whatever_the_version_says():
    calls = Recorder()
    peer = Bench(*secrets("a"), callbacks=calls).sotw().send(SECRET, "a").send(LISTENER)
    peer.read()
    peer.send(SECRET, "a", version="an old one")
    peer.send(LISTENER, version=peer.last[LISTENER].version, error="")
    assert calls.acks == {SECRET: 1}
    assert [rejection.type_url for rejection in calls.nacks] == [LISTENER]


def test_sotw_a_stale_request_is_not_answered_but_its_names_are_once_repeated():
    peer = Bench(*secrets("ab")).sotw().send(SECRET, "a")
    peer.accept()
    assert peer.send(SECRET, "a", "b", nonce="stale").read() == []
    assert peer.send(SECRET, "a", "b").read() == [(SECRET, "b")]


def test_sotw_a_name_dropped_in_a_stale_request_is_sent_again_when_it_returns():
    peer = Bench(*secrets("ab")).sotw().send(SECRET, "a", "b")
    peer.accept()
    assert peer.send(SECRET, "a", nonce="stale").send(SECRET, "a", "b").read() == [(SECRET, "b")]


def test_delta_subscriptions_count_with_any_nonce_and_within_an_ack_or_a_nack():
    peer = Bench(*secrets("abcd")).delta().send(SECRET, "a")
    peer.accept()
    assert peer.send(SECRET, "b", nonce="stale").read() == [(SECRET, "b")]
    assert peer.send(SECRET, "c", nonce=peer.last[SECRET].nonce).read() == [(SECRET, "c")]
    assert peer.send(SECRET, "d", nonce=peer.last[SECRET].nonce, error="no").read() == [(SECRET, "d")]


def test_a_version_depends_on_content_alone():
    def version(*snapshots):
        bench = Bench()
        for snapshot in snapshots:
            bench.cache.set_snapshot(snapshot)
        return bench.sotw().send(SECRET).responses()[0].version

    assert version(secrets("ab")) == version(secrets("xa", "2"), secrets("ba"))
    different = [secrets("ab"), secrets("a"), secrets("ab", "2"), secrets("cd"), []]
    assert len(set(map(version, different))) == len(different)


def test_sotw_a_reconnecting_client_is_answered_although_its_version_is_current():
    bench = Bench(*secrets("ab"))
    version = bench.sotw().send(SECRET, "a").responses()[0].version
    assert bench.sotw().send(SECRET, "a", "b", version=version).read() == [(SECRET, "a", "b")]


@either
def test_a_nack_is_no_rollback_so_going_back_to_the_accepted_content_is_sent(connect):
    bench = Bench(*secrets("a"))
    peer = connect(bench).send(SECRET, "a")
    peer.accept()
    bench.cache.update(secrets("a", "2"))
    peer.read()
    peer.nack(SECRET)
    bench.cache.update(secrets("a"))
    assert peer.read() == [(SECRET, "a")]


@either
def test_what_was_rejected_alongside_a_corrected_resource_gets_another_chance(connect):
    bench = Bench(*secrets("ab"))
    peer = connect(bench).send(SECRET, "a", "b")
    peer.read()
    assert peer.nack(SECRET).read() == []
    bench.cache.update(secrets("a", "2"))
    assert peer.accept() == [(SECRET, "a"), (SECRET, "b")]
    assert peer.client.rejections() == []


def test_for_envoy_a_rejected_batch_is_halved_until_the_culprit_stands_alone():
    calls, names = Recorder(), [f"{number:02}" for number in range(64)]
    peer = Bench(*secrets(names), callbacks=calls).delta(ENVOY).send(SECRET, *names)
    accepted, responses = [], 0
    while found := peer.read():
        [(_, *batch)], responses = found, responses + 1
        accepted += batch if "37" not in batch else []
        peer.ack(SECRET, "no" if "37" in batch else None)
    assert sorted([*accepted, "37"]) == names
    # A real Envoy would accept the secret when it comes again, so the batches are reported too.
    assert [len(rejection.names) for rejection in calls.nacks] == [64, 32, 16, 8, 4, 2, 1]
    assert calls.nacks[-1].names == ("37",)
    assert responses == 13


def test_a_batch_of_extension_configs_is_not_halved_as_envoy_complains_only_once():
    calls, kind = Recorder(), xds.EXTENSION_CONFIG
    bench = Bench(resource(kind, "bad"), resource(kind, "good"), callbacks=calls)
    peer = bench.delta(ENVOY).send(kind, "bad", "good")
    peer.read()
    assert peer.nack(kind).read() == []
    assert [sorted(rejection.names) for rejection in calls.nacks] == [["bad", "good"]]
    bench.cache.update([resource(kind, "bad", "corrected")])
    assert peer.read() == [(kind, "bad")]
    assert peer.ack(kind).read() == [(kind, "good")]


@either
def test_a_rejection_ends_when_the_client_unsubscribes(connect):
    peer = connect(Bench(*secrets("a"))).send(SECRET, "a")
    peer.read()
    assert peer.nack(SECRET).client.status()[SECRET].state == xds.SyncState.ERROR
    assert peer.send(SECRET, unsubscribe=["a"]).client.status()[SECRET].state == xds.SyncState.SYNCED


@either
@pytest.mark.parametrize("type_url", [ENDPOINTS, LISTENER, CLUSTER])
def test_a_slow_client_gets_the_latest_state_and_no_queue(connect, type_url):
    bench = Bench(resource(type_url, "a"))
    peer = connect(bench).send(type_url, "a")
    peer.read()
    for step in range(100):
        bench.cache.update([resource(type_url, "a", str(step))])
        assert peer.read() == []
    [response] = peer.ack(type_url).responses()
    assert [r.body for r in response.resources] == [b"99"]
    assert peer.ack(type_url).read() == []


@either
def test_a_change_that_is_undone_before_it_is_sent_is_not_sent(connect):
    bench = Bench(*secrets("a"))
    peer = connect(bench).send(SECRET, "a")
    peer.read()
    bench.cache.update(secrets("a", "2"))
    bench.cache.update(secrets("a"))
    assert peer.ack(SECRET).read() == []


@either
def test_a_client_that_never_answers_still_gets_changes_and_costs_bounded_memory(connect):
    bench = Bench(*secrets("a"))
    peer = connect(bench).send(SECRET, "a")
    peer.read()
    for step in range(100):
        bench.cache.update(secrets("a", f"v{step}"))
        bench.wait(TIMEOUT)
        assert peer.read() == [(SECRET, "a")]
    assert len(peer.stream.watches[SECRET].ledger.flights) <= 32


def test_sotw_the_changes_of_one_publication_stand_close_together():
    first, second = "example.test/First", "example.test/Second"
    bench = Bench(*(resource(kind, name) for kind in (first, second) for name in "abc"))
    peer = bench.sotw().send(first).send(second)
    peer.accept()
    bench.cache.update([resource(first, "b", "2"), resource(second, "b", "2")])
    assert ["".join(r.name for r in each.resources) for each in peer.responses()] == ["acb", "bac"]
