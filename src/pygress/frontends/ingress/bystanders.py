"""Notes on a route whose paths it answers besides its own Ingress's."""

from collections.abc import Iterable

from msgspec import structs

from pygress.diagnostics import Ref
from pygress.frontends.ingress.entries import Entry
from pygress.model.routes import Route


def with_bystanders(routes: list[Route], kept: list[Entry], others: Iterable[Entry]) -> list[Route]:
    """`others` are canaries, and the entries that lost their path to one of those `kept`."""
    by_key: dict[object, dict[Ref, None]] = {}
    for entry in others:
        by_key.setdefault(entry.key, {})[entry.ingress.ref] = None
    if not by_key:
        return routes
    by_place: dict[object, dict[Ref, None]] = {
        (entry.ingress.ref, entry.field): by_key[entry.key] for entry in kept if entry.key in by_key
    }
    return [
        answering_for(route, refs)
        if (refs := by_place.get((route.origin.ref, route.origin.field)))
        else route
        for route in routes
    ]


def answering_for(route: Route, refs: Iterable[Ref]) -> Route:
    others = tuple(ref for ref in refs if ref != route.origin.ref)
    return structs.replace(route, origin=structs.replace(route.origin, others=others))
