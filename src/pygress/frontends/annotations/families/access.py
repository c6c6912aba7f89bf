import ipaddress
from functools import lru_cache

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


@lru_cache(maxsize=64)
def effective(access: IpAccess | None) -> IpAccess | None:
    """A list that admits every address of both families is no guard."""
    if access is None or access.deny or access.allow is None:
        return access
    ranges = [ipaddress.ip_network(text) for text in access.allow]
    v4 = ipaddress.collapse_addresses(each for each in ranges if isinstance(each, ipaddress.IPv4Network))
    v6 = ipaddress.collapse_addresses(each for each in ranges if isinstance(each, ipaddress.IPv6Network))
    return None if [*map(str, v4), *map(str, v6)] == ["0.0.0.0/0", "::/0"] else access


FAMILY = Family("Address lists", (ALLOW, DENY), build, produces=(IpAccess,), on_error=Effect.ROUTE_DENIED)
