"""A route that is filled in from its shape is the same message as one that is spelt in full."""

from envoy.config.route.v3.route_pb2 import RouteConfiguration

from pygress import xds
from pygress.outputs.envoy import hosts, route_shapes
from tests.support.manifests.generated import Generator, build


def route_tables(objects):
    _, output = build(objects)
    return [
        RouteConfiguration.FromString(each.body)
        for each in output.resources()
        if each.type_url == xds.ROUTE_CONFIGURATION
    ]


def test_shapes_change_nothing(monkeypatch):
    histories = [
        [obj for changes in Generator(seed).edits(8) for obj in changes.values() if obj] for seed in range(4)
    ]
    hosts._shared.cache_clear()
    hosts._stencils.cache_clear()
    by_shape = list(map(route_tables, histories))
    assert hosts._shared.cache_info().misses
    assert hosts._stencils.cache_info().hits
    monkeypatch.setattr(route_shapes, "shape_of", lambda _: None)
    assert list(map(route_tables, histories)) == by_shape
