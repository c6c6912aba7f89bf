"""A change recomputes no more keys among many routes and ListenerSets than among few."""

import pytest

from pygress.outputs.envoy import hosts
from tests.support.authority import Party
from tests.support.manifests.builders import ingress, secret, service
from tests.support.manifests.gateway_api import EVERYWHERE, gateway, listener, listener_set, route, rule
from tests.support.manifests.generated import build, by_ref, cost, read

PARTY = Party("any.test")


def team(number):
    own = listener("https", 443, "HTTPS", f"team{number}.test", f"tls{number}")
    parent = {"kind": "ListenerSet", "name": f"team{number}"}
    return [
        listener_set(f"team{number}", own),
        secret(f"tls{number}", PARTY.pair),
        route(f"team{number}", None, rule("/", "a"), parent=parent),
        route(f"host{number}", f"host{number}.test", rule("/", "a")),
        route(f"path{number}", "shared.test", rule(f"/{number}", "a")),
    ]


CHANGES = {
    "a ListenerSet": team(999)[:3],
    "a route with its own host": [team(999)[3]],
    "a route of a shared host": [team(999)[4]],
    "a ListenerSet's certificate": [secret("tls1", Party("new.test").pair)],
    "the Gateway's certificate": [secret("tls", Party("new.test").pair)],
    "an Ingress that takes a host": [ingress("old", "host1.test", "a")],
    "an endpoint": service("a", 8000, 8001),
}


@pytest.fixture(scope="module")
def clusters():
    web = gateway(
        listener("http", 80), listener("https", 443, "HTTPS", None, "tls"), allowedListeners=EVERYWHERE
    )
    base = [web, secret("tls", PARTY.pair), *service("a", 8000)]
    return [
        build(map(read, base + [obj for number in range(size) for obj in team(number)])) for size in (5, 210)
    ]


@pytest.mark.parametrize("title", CHANGES)
def test_a_change(title, clusters):
    few, many = (cost(*cluster, by_ref(map(read, CHANGES[title]))) for cluster in clusters)
    # A small gateway has another layout, with one more table to send.
    assert all(0 < large <= small for small, large in zip(few, many, strict=True))


def test_one_more_route_of_a_large_host_is_the_only_one_rendered(clusters, monkeypatch):
    rendered, render = [], hosts._render_route
    monkeypatch.setattr(hosts, "_render_route", lambda *given: rendered.append(given) or render(*given))
    cost(*clusters[1], by_ref([read(team(1000)[4])]))
    assert [own.origin.ref.name for own, *_ in rendered] == ["path1000"]
