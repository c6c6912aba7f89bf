"""The EnvoyFilters that complete routes with what a VirtualService cannot say.

istiod tries every patch on every route, so routes that need the same share one. It is named by a hash of
its content, and so are its routes: no older or newer patch can ever reach them.
"""

import json
from collections.abc import Iterable

from pygress.outputs.istio import filters, names, patches
from pygress.outputs.istio.envoy_json import CONFIGS
from pygress.outputs.istio.objects import IstioObject, Json, present
from pygress.outputs.istio.served import IstioGateway
from pygress.outputs.istio.target import Target


def over_tls(patch: Json) -> Json:
    """On the HTTPS port the scripts are the route table's, and a route's own setting would hide them."""
    configs = {name: config for name, config in patch.get(CONFIGS, {}).items() if name not in filters.SCRIPTS}
    return present(**patch | {CONFIGS: configs})


def completion(
    plain: Json,
    secure: Json,
    gateway: IstioGateway,
    target: Target,
    others: Iterable[Json] = (),
    services: Iterable[str] = (),
) -> IstioObject | None:
    """The patches for HTTP and HTTPS, and `others` that must arrive with them. Routes take its name."""
    http, https = gateway.listeners.http.port, gateway.listeners.https.port
    by_port = {0: plain} if plain == secure else {http: plain, https: secure}
    merges, others = {port: value for port, value in by_port.items() if value}, list(others)
    if not merges:
        return None
    name = names.label("route", json.dumps([merges, others], sort_keys=True), target.selector)
    listed = [patches.merge_route(name, value, port) for port, value in merges.items()]
    return patches.envoy_filter(name, [*listed, *others], target, services)
