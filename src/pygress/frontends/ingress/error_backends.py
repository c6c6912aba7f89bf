"""What the Services that stand in for a failing backend are told."""

from collections.abc import Mapping

from pygress.frontends.ingress import destinations
from pygress.frontends.ingress.context import HostContext
from pygress.frontends.ingress.entries import Entry
from pygress.frontends.resolve import variables
from pygress.frontends.resolve.dialects import NGINX
from pygress.model.backends import Backend
from pygress.model.headers import HeaderEdit, HeaderEdits, Operation
from pygress.model.policies import ErrorPages
from pygress.model.routes import Action, Forward
from pygress.model.text import Source, Text, Variable

_FACTS = ("namespace", "ingress_name", "service_name", "service_port")
_DETAILS: Mapping[str, Text] = {
    "x-format": (Variable(Source.HEADER, "accept"),),
    **{f"x-{name.replace('_', '-')}": (Variable(Source.ROUTE_FACT, name),) for name in _FACTS},
}
_PAGE_DETAILS: Mapping[str, Text] = {
    "x-original-uri": (variables.REQUEST_URI,),
    "x-request-id": (Variable(Source.REQUEST_ID),),
    "x-forwarded-for": (variables.CLIENT_ADDRESS,),
    **_DETAILS,
}
_NO_ENDPOINTS = HeaderEdits(
    tuple(HeaderEdit(Operation.SET, *header) for header in {"x-code": ("503",), **_DETAILS}.items())
)


def error_pages(entry: Entry, context: HostContext) -> ErrorPages | None:
    fallback = entry.ingress.behaviour.fallback
    if not fallback.statuses:
        return None
    backend: Backend | None
    if fallback.service:
        backend = destinations.service_backend(fallback.service, context)
    elif (backend := destinations.gateway_default_backend(context)) is None:
        return None
    details, is_nginx = tuple(_PAGE_DETAILS.items()), entry.ingress.dialect is NGINX
    return ErrorPages(fallback.statuses, backend, details, fallback.gateway_errors_only, is_nginx)


def fallback_headers(entry: Entry, action: Action, context: HostContext) -> HeaderEdits:
    """Empty unless the action leads to the `default-backend` Service in place of the path's own."""
    name = entry.ingress.behaviour.fallback.service
    if not (name and entry.ingress.dialect is NGINX and isinstance(action, Forward) and entry.backend):
        return HeaderEdits()
    own = destinations.destinations_of(
        entry, entry.ingress.behaviour.upstream, entry.ingress.behaviour.balancing.balancer, context
    )
    return HeaderEdits() if destinations.available(own, context) else _NO_ENDPOINTS
