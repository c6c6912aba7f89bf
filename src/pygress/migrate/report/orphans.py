"""Canaries without a primary. They have no route, and the fault of an Ingress can be the reason."""

from collections.abc import Iterable, Mapping

from pygress.diagnostics import Code, Diagnostic, Field, Ref
from pygress.engine.model import Model
from pygress.explain.request import path_fits
from pygress.model.gateway import HostKey, ingress_host
from pygress.model.hostnames import names_covering
from pygress.model.routes import ANY_HOST
from pygress.objects.ingress import Ingress

Orphans = dict[tuple[HostKey, Ref | None, Field], list[Ref]]


def orphans_by_route(
    model: Model, ingresses: Mapping[Ref, Ingress], diagnostics: Iterable[Diagnostic]
) -> Orphans:
    """By the host and the origin of the route that takes their paths."""
    orphans: Orphans = {}
    for each in diagnostics:
        match each.code, each.ref, each.field:
            case Code.ORPHAN_CANARY, Ref() as ref, ("spec", "rules", int(number), _, _, int(index), *_):
                rule = ingresses[ref].rules[number]
                path = rule.paths[index].path or "/"
                keys = map(ingress_host, names_covering(rule.host.lower() or ANY_HOST))
                key = next(filter(model.hosts.values.get, keys))
                for route in model.hosts.values[key].routes:
                    if any(not own.conditions and path_fits(own.path, path) for own in route.matches):
                        orphans.setdefault((key, route.origin.ref, route.origin.field), []).append(ref)
                        break
    return orphans
