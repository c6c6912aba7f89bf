from msgspec import Struct

from pygress.frontends.annotations import kinds
from pygress.frontends.annotations.declaration import Option
from pygress.frontends.annotations.family import Family
from pygress.frontends.annotations.values import Values
from pygress.frontends.resolve.services import ServiceName
from pygress.model.policies import ErrorPages

SERVICE = Option(
    "default-backend",
    kinds.OBJECT_NAME,
    "The Service that takes over while there is no endpoint, and serves error pages. In the nginx "
    "dialect it is told X-Code, X-Format, X-Namespace, X-Ingress-Name, X-Service-Name and X-Service-Port.",
)
STATUSES = Option(
    "custom-http-errors",
    kinds.STATUSES,
    "For these statuses, fetch `/` from that Service or the gateway's default one, with X-Code, X-Format and "
    "X-Original-URI, and answer with the result. The nginx dialect adds the request's query and headers.",
    note="the page is fetched by GET without the request's body, the backend's own may have 1 MiB at most, "
    "and if the new one cannot be had the old stands",
)
GATEWAY_ONLY = Option(
    "disable-proxy-intercept-errors",
    kinds.BOOLEAN,
    "Do so only for the gateway's own errors, not the backend's.",
)


class Fallback(Struct, frozen=True):
    service: ServiceName | None
    statuses: tuple[int, ...]
    gateway_errors_only: bool


def build(values: Values) -> Fallback:
    service = None
    if name := values.get(SERVICE):
        written = values.where(SERVICE)
        service = ServiceName(name[0] or written.ref.namespace, name[1], None, written.ref, written.field)
    elif not values.lookup.options.default_backend:
        values.report_inactive((STATUSES,), "default-backend, or the flag --default-backend-service")
    return Fallback(service, values.get(STATUSES, ()), values.get(GATEWAY_ONLY, False))


FAMILY = Family("Fallback", (SERVICE, STATUSES, GATEWAY_ONLY), build, produces=(ErrorPages,))
