from pygress.diagnostics import Effect
from pygress.frontends.annotations import kinds
from pygress.frontends.annotations.declaration import Option
from pygress.frontends.annotations.family import Family
from pygress.frontends.annotations.values import Values
from pygress.model.guards import IpAccess

ALLOW = Option(
    "allowlist-source-range",
    kinds.ADDRESS_RANGES,
    "Admit only these clients; others get 403.",
    aliases=("whitelist-source-range",),
)
DENY = Option(
    "denylist-source-range", kinds.ADDRESS_RANGES, "Refuse these clients with 403, even if allowed."
)


def build(values: Values) -> IpAccess | None:
    allow, deny = values.get(ALLOW), values.get(DENY, ())
    return IpAccess(allow, deny) if allow or deny else None


FAMILY = Family("Address lists", (ALLOW, DENY), build, produces=(IpAccess,), on_error=Effect.ROUTE_DENIED)
