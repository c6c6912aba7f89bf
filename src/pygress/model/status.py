"""The status of the Gateway API's objects and of RoutePolicies, as far as configuration decides it.

`Programmed` holds here when nothing in the configuration prevents it. Whoever writes status lowers it while
no proxy serves the gateway, and adds the addresses.
"""

from msgspec import Struct

from pygress.diagnostics import Ref

ACCEPTED = "Accepted"
PROGRAMMED = "Programmed"
RESOLVED_REFS = "ResolvedRefs"


class StatusCondition(Struct, frozen=True):
    type: str
    holds: bool
    reason: str
    message: str = ""


class PolicyStatus(Struct, frozen=True):
    generation: int
    conditions: tuple[StatusCondition, ...]


class GatewayClassStatus(Struct, frozen=True):
    generation: int
    conditions: tuple[StatusCondition, ...]
    features: tuple[str, ...]  # sorted


class ListenerStatus(Struct, frozen=True):
    name: str
    kinds: tuple[str, ...]  # of route, all in the Gateway API's group
    attached_routes: int
    conditions: tuple[StatusCondition, ...]


class GatewayStatus(Struct, frozen=True):
    """Of a Gateway or a ListenerSet."""

    generation: int
    gateway: str  # the id of the gateway whose proxies serve it
    conditions: tuple[StatusCondition, ...]
    listeners: tuple[ListenerStatus, ...]
    attached_listener_sets: int | None = None  # None for a ListenerSet


class ParentStatus(Struct, frozen=True):
    """For one parent of a route, or one ancestor of a policy."""

    parent: Ref  # a Gateway or a ListenerSet
    conditions: tuple[StatusCondition, ...]
    section_name: str = ""
    port: int = 0
    names_namespace: bool = True  # False where the route's reference leaves it out


class RouteStatus(Struct, frozen=True):
    """Of a route or a BackendTLSPolicy. One without a parent of ours has none."""

    generation: int
    parents: tuple[ParentStatus, ...]


ObjectStatus = GatewayClassStatus | GatewayStatus | RouteStatus
