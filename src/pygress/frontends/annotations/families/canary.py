from msgspec import Struct

from pygress.diagnostics import Effect
from pygress.frontends.annotations import kinds
from pygress.frontends.annotations.declaration import Option, reported_apart
from pygress.frontends.annotations.family import Family
from pygress.frontends.annotations.values import Values
from pygress.model.matching import Condition
from pygress.model.routes import Forward

ENABLED = Option(
    "canary",
    kinds.BOOLEAN,
    "Take a share of the Ingress with the same host and path, under that one's guards and rewrites.",
    note="it does not spread to other paths that have the same Service",
    differs_if=reported_apart,
    on_error=Effect.ROUTE_DENIED,
    selects=True,
)
HEADER = Option(
    "canary-by-header", kinds.HEADER_NAME, "Take requests where this header is `always`, not `never`."
)
HEADER_VALUE = Option("canary-by-header-value", kinds.LINE, "Take those where it has this value.")
HEADER_PATTERN = Option("canary-by-header-pattern", kinds.PATTERN, "Take those where it contains this regex.")
COOKIE = Option("canary-by-cookie", kinds.TOKEN, "Then, those where this cookie is `always`, not `never`.")
WEIGHT = Option("canary-weight", kinds.integer(0, 10**6), "Then, this share of the rest.")
TOTAL = Option("canary-weight-total", kinds.integer(1, 10**6), "What the share is out of; 100 by default.")
_RULES = (HEADER, HEADER_VALUE, HEADER_PATTERN, COOKIE, WEIGHT, TOTAL)


class Canary(Struct, frozen=True):
    header: str = ""
    header_value: str = ""
    header_pattern: str = ""
    cookie: str = ""
    weight: int = 0
    total: int = 100


def build(values: Values) -> Canary | None:
    if not values.get(ENABLED):
        if values.get(ENABLED) is False or not values.has(ENABLED):  # a bad value has its own report
            values.report_inactive(_RULES, "canary: true")
        return None
    if not values.has(HEADER):
        values.report_inactive((HEADER_VALUE, HEADER_PATTERN), "canary-by-header")
    total = values.get(TOTAL, 100)
    return Canary(
        values.get(HEADER, ""),
        values.get(HEADER_VALUE, ""),
        values.get(HEADER_PATTERN, ""),
        values.get(COOKIE, ""),
        values.get(WEIGHT, 0),
        max(total, 100) if values.dialect.nginx_semantics else total,
    )


FAMILY = Family("Canary", (ENABLED, *_RULES), build, produces=(Forward, Condition))
