"""The EnvoyFilters that complete routes with what a VirtualService cannot say.

istiod tries every patch on every route, so routes that need the same share one. It is named by a hash of
its content, and so are its routes: no older or newer patch can ever reach them.
"""

import json
from collections.abc import Iterable

from pygress.outputs.envoy.wire import header_value, plain_format
from pygress.outputs.istio import filters, names, patches
from pygress.outputs.istio.envoy_json import CONFIGS, as_json
from pygress.outputs.istio.objects import IstioObject, Json, present
from pygress.outputs.istio.served import IstioGateway
from pygress.outputs.istio.target import Target

HSTS = "strict-transport-security"


def over_tls(patch: Json, hsts: str) -> Json:
    """A route's patch as the HTTPS port needs it."""
    configs = {name: config for name, config in patch.get(CONFIGS, {}).items() if name not in filters.SCRIPTS}
    headers = patch.get("response_headers_to_add", [])
    if hsts:
        header = header_value(HSTS, plain_format(hsts))
        headers = [*headers, as_json("envoy.config.core.v3.base.HeaderValueOption", header)]
    return present(**patch | {CONFIGS: configs, "response_headers_to_add": headers})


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
