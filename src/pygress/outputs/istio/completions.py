"""The EnvoyFilters that complete routes with what a VirtualService cannot say.

istiod tries every patch on every route, so routes that need the same share one. It is named by a hash of
its content, and so are its routes: no older or newer patch can ever reach them.
"""

import json
from collections.abc import Iterable

from pygress.outputs.istio import names, patches
from pygress.outputs.istio.objects import IstioObject, Json
from pygress.outputs.istio.target import Target


def completion(
    patch: Json, port: int, target: Target, others: Iterable[Json] = (), services: Iterable[str] = ()
) -> IstioObject:
    """`port` is the Service's, or 0 for any. `others` must arrive with the patch. Routes take its name."""
    others = list(others)
    name = names.label("route", json.dumps([port, patch, others], sort_keys=True), target.selector)
    return patches.envoy_filter(name, [patches.merge_route(name, patch, port), *others], target, services)
