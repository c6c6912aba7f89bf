"""Shares of a route that no annotation can ask for, through a real Envoy."""

from collections import Counter

from pygress.model.backends import Backend, ServiceAddress
from pygress.model.headers import HeaderEdit, HeaderEdits, Operation
from pygress.model.matching import Match, PathKind, PathMatch
from pygress.model.routes import Destination, Forward, Origin, Respond, Route
from pygress.model.settings import GatewaySettings
from pygress.outputs.envoy.clusters import cluster_name
from pygress.outputs.envoy.routes import draft_route, envoy_routes
from pygress.proto.envoy import encode
from pygress.xds import ROUTE_CONFIGURATION, Resource
from tests.support.xds.envoy import Lab, synchronously

WEB = Backend(ServiceAddress("shop", "web", 80))
MARKED = HeaderEdits((HeaderEdit(Operation.SET, "x-mark", ("yes",)),))
SHARES = {
    "/lone": (Destination(WEB, headers=MARKED, host_rewrite="inner"),),
    "/mixed": (Destination(WEB, 3, host_rewrite="three"), Destination(Respond(500), 1)),
    "/missing": (Destination(Respond(404)),),
    "/unready": (Destination(Respond(503)),),
}


def table():
    routes = [
        Route(Origin(None), (Match(PathMatch(PathKind.EXACT, path)),), Forward(destinations))
        for path, destinations in SHARES.items()
    ]
    rendered = [fields for route in routes for fields in envoy_routes(draft_route(route, GatewaySettings))]
    fields = {"name": "main", "virtual_hosts": [{"name": "all", "domains": ["*"], "routes": rendered}]}
    return Resource(
        ROUTE_CONFIGURATION, "main", encode("envoy.config.route.v3.route.RouteConfiguration", fields)
    )


@synchronously
async def test_each_share_gets_its_own_host_headers_or_answer(tmp_path):
    async with Lab("ads", tmp_path) as lab:
        port = await lab.backend(lambda request: f"{request.host} {request.headers.get('x-mark', 'no')}")
        await lab.start(
            [lab.wiring.listener(lab.port), table(), *lab.wiring.backend(cluster_name(WEB), port)]
        )
        assert await lab.get("/lone") == (200, "inner yes")
        assert await lab.get("/missing") == (404, "")
        assert await lab.get("/unready") == (503, "")
        answers = Counter([await lab.get("/mixed") for _ in range(300)])
        assert set(answers) == {(200, "three no"), (500, "")}
        assert 35 < answers[500, ""] < 115  # 75, give or take five standard deviations
