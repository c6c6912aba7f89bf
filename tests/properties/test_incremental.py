"""After any edits the output equals a cold build, in any process."""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

import pytest

from pygress import xds
from pygress.diagnostics import Code
from pygress.frontends.ingress import stages
from pygress.outputs.envoy.profile import Profile, Transport
from tests.support.manifests.generated import Generator, build

PROFILES = (
    Profile(Transport.DELTA_ADS, scoped=True),
    Profile(),
    Profile(Transport.DELTA, resumable_certificates=1),
)
SEEDS = range(int(os.environ.get("PYGRESS_TEST_SEEDS", 18)))


def history(seed, rounds):
    """The objects, the engine and its output after each round of edits."""
    objects = {}
    engine, output = build((), PROFILES[seed % len(PROFILES)])
    for changes in Generator(seed, spite=0.05).edits(rounds):
        objects = {ref: obj for ref, obj in (objects | changes).items() if obj}
        engine.apply(changes)
        engine.settle()
        yield objects, engine, output


@pytest.mark.parametrize("seed", SEEDS)
def test_warm_output_equals_a_cold_build(seed, monkeypatch):
    if seed % 2:  # every host remembers its paths' routes, as a busy one does
        monkeypatch.setattr(stages, "MANY_INGRESSES", 0)
    for objects, engine, output in history(seed, 12):
        cold_engine, cold_output = build(reversed(objects.values()), PROFILES[seed % len(PROFILES)])
        assert engine.diagnostics() == cold_engine.diagnostics()
        assert [str(found) for found in engine.diagnostics() if found.code is Code.INTERNAL_ERROR] == []
        assert engine.model.hosts.values == cold_engine.model.hosts.values
        assert engine.model.endpoints.values == cold_engine.model.endpoints.values
        assert output.resources() == cold_output.resources()


@pytest.mark.parametrize("seed", SEEDS[:6])
def test_a_pipelined_build_ends_like_any_other(seed, monkeypatch):
    monkeypatch.setattr("pygress.engine.stages.BATCH", 1)
    *_, (objects, engine, output) = history(seed, 12)
    pipelined, pipelined_output = build((), PROFILES[seed % len(PROFILES)])
    pipelined.apply(objects)
    for _ in pipelined.steps(pipelined=True):
        pass
    assert pipelined.diagnostics() == engine.diagnostics()
    assert pipelined_output.resources() == output.resources()


@pytest.mark.parametrize("seed", SEEDS)
def test_deltas_replay_to_the_same_state_and_nothing_dangles(seed):
    replayed = {}
    for _, _, output in history(1000 + seed, 20):
        upsert, remove = output.take()
        for key in remove:
            del replayed[key]
        replayed.update((resource.key, resource) for resource in upsert)
        assert replayed == {resource.key: resource for resource in output.resources()}
        referred = {key for resource in replayed.values() for key in resource.references}
        assert referred - replayed.keys() == set()
        assert {key for key in replayed if key[0] == xds.ENDPOINTS} <= referred
        assert output.take() == ([], [])


@pytest.mark.parametrize("seed", range(3))
def test_removing_everything_leaves_nothing_behind(seed):
    *_, (objects, engine, output) = history(seed, 20)
    engine.apply(dict.fromkeys(objects))
    engine.settle()
    empty_engine, empty_output = build((), PROFILES[seed])
    assert output.resources() == empty_output.resources()
    assert len(engine.findings.values) == len(empty_engine.findings.values)
    assert engine.model.addresses.values == empty_engine.model.addresses.values


def fingerprints():
    for seed in range(6):
        for _, engine, output in history(seed, 10):
            versions = [(resource.key, resource.version) for resource in output.resources()]
            yield hashlib.sha256(repr((versions, engine.diagnostics())).encode()).hexdigest()


def test_processes_agree_whatever_their_hash_seed():
    printed = subprocess.check_output(
        [sys.executable, "-c", "from tests.properties.test_incremental import *; print(*fingerprints())"],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"PYTHONHASHSEED": "1" if os.environ.get("PYTHONHASHSEED") != "1" else "2"},
        text=True,
    )
    assert printed.split() == list(fingerprints())
