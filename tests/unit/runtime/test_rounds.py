"""Rounds and feeds around a real engine."""

import asyncio
import contextlib
from collections import Counter
from unittest.mock import Mock

import pytest

from pygress import xds
from pygress.app.control_plane import ControlPlane
from pygress.app.default_certificate import with_certificate
from pygress.app.lifetime import background
from pygress.app.settings import Settings
from pygress.delivery import feeds, rounds
from pygress.diagnostics import Code
from pygress.frontends.resolve.options import Options
from pygress.objects.reading import identify, read_object
from pygress.outputs.envoy.profile import Profile
from tests.support.manifests.builders import ingress
from tests.support.manifests.recipes import named_by, route_policy
from tests.support.waiting import await_until

PLAIN = feeds.ProxyGroup(Profile())


@pytest.fixture(autouse=True)
def ordinary_garbage_collection(monkeypatch):
    monkeypatch.setattr("pygress.app.collector.Collector.pause", lambda _: None)
    monkeypatch.setattr("pygress.app.collector.Collector.run", lambda *_: asyncio.sleep(0))


@contextlib.asynccontextmanager
async def running():
    plane = ControlPlane(with_certificate(Settings(options=Options(classes={"": None}))))
    async with background(plane.run()):
        await plane.published.wait()
        yield plane


def add_host(plane, name):
    document = ingress(name, f"{name}.test", name)
    plane.store.put("test", read_object(identify(document), document))


def routed(plane, name):
    tables = [
        found for found in plane.feeds.cache.resources(PLAIN) if found.type_url == xds.ROUTE_CONFIGURATION
    ]
    return any(f"{name}.test".encode() in table.body for table in tables)


def test_a_round_yields_and_what_arrives_meanwhile_is_one_more_round(monkeypatch):
    monkeypatch.setattr(rounds, "SLICE_SECONDS", -1)

    async def scenario():
        async with running() as plane:
            plane.feeds.hold(PLAIN)
            await await_until(lambda: not plane.rounds.is_busy())
            seen = []
            plane.rounds.after.append(
                lambda: seen.append([routed(plane, name) for name in ("one", "two", "three")])
            )
            for name in ("one", "two", "three"):
                add_host(plane, name)
                await asyncio.sleep(0)
                assert not seen
            await await_until(lambda: not plane.rounds.is_busy())
            assert seen == [[True, False, False], [True, True, True]]

    asyncio.run(scenario())


def test_an_output_lives_from_its_first_client_until_after_its_last(monkeypatch):
    monkeypatch.setattr(feeds, "LINGER_SECONDS", 0)

    async def scenario():
        async with running() as plane:
            first, second = (Mock(group=PLAIN, **{"node.is_envoy": False}) for _ in "12")
            for name in ("early", "late"):
                add_host(plane, name)
                await await_until(lambda: not plane.rounds.is_busy())
                assert plane.feeds.cache.groups() == []
                plane.feeds.on_connect(first)
                plane.feeds.on_connect(second)
                plane.feeds.on_disconnect(first)
                await await_until(lambda name=name: routed(plane, name))
                plane.feeds.on_disconnect(second)
                await await_until(lambda: not plane.feeds.cache.groups())

    asyncio.run(scenario())


def test_a_change_that_the_cache_refuses_is_reported_and_not_lost(monkeypatch):
    def refuse(*_):
        raise xds.InvalidResources("planted")

    async def scenario():
        async with running() as plane:
            plane.feeds.hold(PLAIN)
            await await_until(plane.feeds.cache.groups)
            with monkeypatch.context() as patch:
                patch.setattr(plane.feeds.cache, "update", refuse)
                add_host(plane, "one")
                await await_until(
                    lambda: Code.INTERNAL_ERROR in [found.code for found in plane.diagnostics()]
                )
                await await_until(lambda: not plane.rounds.is_busy())
            add_host(plane, "two")
            await await_until(
                lambda: Code.INTERNAL_ERROR not in [found.code for found in plane.diagnostics()]
            )
            assert routed(plane, "one") and routed(plane, "two")

    asyncio.run(scenario())


def first_publications(monkeypatch, *documents):
    """The types of the resources in each, for five hosts after these objects."""
    monkeypatch.setattr("pygress.engine.stages.BATCH", 2)
    monkeypatch.setattr(rounds, "SLICE_SECONDS", 0)
    publications = []

    async def start():
        plane = ControlPlane(with_certificate(Settings(options=Options(classes={"": None}))))
        plane.feeds.hold_for_new_envoy(PLAIN)
        plane.feeds.cache.open_group(PLAIN).observe(publications.append)
        for document in documents:
            plane.store.put("test", read_object(identify(document), document))
        for number in range(5):
            add_host(plane, f"h{number}")
        async with background(plane.run()):
            await plane.published.wait()

    asyncio.run(start())
    return [[change.type_url for change in changes] for changes in publications]


def test_a_new_envoy_gets_backends_early_and_everything_else_at_once(monkeypatch):
    *early, last = first_publications(monkeypatch)
    assert Counter(kind for kinds in early for kind in kinds) == {xds.CLUSTER: 5, xds.ENDPOINTS: 5}
    assert {xds.LISTENER, xds.ROUTE_CONFIGURATION} <= set(last)


def test_a_cluster_with_a_health_check_goes_with_the_routes(monkeypatch):
    policy = route_policy("checked", healthCheck={"path": "/healthz"})
    *early, last = first_publications(monkeypatch, policy, named_by("checked", "checked.test"))
    assert sum(kinds.count(xds.CLUSTER) for kinds in early) == 5
    assert last.count(xds.CLUSTER) == 1
