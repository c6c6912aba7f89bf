"""A host without TLS settings shakes hands like the wildcard or default host, unless that is a newcomer."""

import math
from collections.abc import Callable
from typing import NamedTuple

from pygress.frontends.ingress.merging import MergedHost
from pygress.frontends.resolve.options import Options
from pygress.model.routes import ANY_HOST
from pygress.model.tls import ServerTls
from pygress.objects.tenants import Tenant, tenant_of


class WideHandshake(NamedTuple):
    """It holds no certificate, so that a renewal wakes none of the hosts below."""

    tenant: Tenant
    age: float
    can_harm: bool


def wide_handshake(merged: MergedHost, options: Options) -> WideHandshake | None:
    if not (merged.tls and merged.oldest):
        return None
    can_harm = merged.tls != ServerTls(merged.tls.certificate) or options.default_certificate is not None
    return WideHandshake(tenant_of(merged.oldest), _age(merged), can_harm)


def needs_own_handshake(
    name: str, merged: Callable[[], MergedHost | None], wide: Callable[[str], WideHandshake | None]
) -> bool:
    wider = wide(f"*.{name.partition('.')[2]}") or wide(ANY_HOST)
    if not (wider and wider.can_harm and (own := merged()) and own.oldest):
        return False
    return wider.tenant != tenant_of(own.oldest) and wider.age > _age(own)


def _age(merged: MergedHost) -> float:
    return math.inf if merged.age is None else merged.age
