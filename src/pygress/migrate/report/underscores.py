"""Routes that wait for a header which their gateway drops."""

from collections.abc import Callable, Iterator

from pygress.diagnostics import Code, Diagnostic, Effect, Ref, quoted
from pygress.engine.model import Model
from pygress.model.matching import Subject


def dropped_headers(model: Model, expects_them: Callable[[Ref], bool]) -> Iterator[Diagnostic]:
    """One setting decides for all the classes that share a gateway, and ingress-nginx's is the default."""
    for key, host in model.hosts.values.items():
        settings = model.settings.values.get(key.gateway)
        for route in host.routes if settings and not settings.clients.allows_underscores else ():
            for condition in (each for match in route.matches for each in match.conditions):
                is_dropped = condition.subject is Subject.HEADER and "_" in condition.name
                if is_dropped and (ref := route.origin.ref) and expects_them(ref):
                    message = (
                        f"the header {quoted(condition.name)} is dropped before routing, for its underscore; "
                        "set enable-underscores-in-headers in the controller's ConfigMap"
                    )
                    yield Diagnostic(Code.DIFFERS, ref, route.origin.field, message, Effect.DIFFERS)
