"""Who an object belongs to. Every rule between tenants asks here."""

from typing import NewType

from pygress.diagnostics import Ref

Tenant = NewType("Tenant", str)


def tenant_of(ref: Ref) -> Tenant:
    """Messages show it after the word "namespace"."""
    return Tenant(ref.namespace)
