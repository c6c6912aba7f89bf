"""The status of Gateways and ListenerSets."""

from collections.abc import Callable

from pygress.frontends.gateway_api.context import Objection, condition
from pygress.frontends.gateway_api.gateways import ParsedGateway
from pygress.frontends.gateway_api.listeners import Declaration, DeclaredListener
from pygress.frontends.gateway_api.parents import Parent, ParentListener
from pygress.model.hostnames import intersection
from pygress.model.routes import ANY_HOST
from pygress.model.status import (
    ACCEPTED,
    PROGRAMMED,
    RESOLVED_REFS,
    GatewayStatus,
    ListenerStatus,
    StatusCondition,
)

_NOT_VALID = "ListenersNotValid"
_INSECURE = StatusCondition(
    "InsecureFrontendValidationMode",
    True,
    "ConfigurationChanged",
    "clients without a valid certificate are let in",
)
_OVERLAPPING = StatusCondition(
    "OverlappingTLSConfig",
    True,
    "OverlappingHostnames",
    "another HTTPS listener on this port has some of its names",
)

RouteCount = Callable[[str], int]  # by the listener's name


def gateway_status(
    gateway: ParsedGateway, declaration: Declaration, parent: Parent, routes: RouteCount, listener_sets: int
) -> GatewayStatus:
    listeners = _listeners(declaration, parent, routes, gateway.refusal)
    refused = [each.name for each in listeners if not each.conditions[0].holds]
    accepted = _accepted(gateway.refusal, refused, len(refused) < len(listeners) or listener_sets > 0)
    conditions = [
        accepted,
        condition(PROGRAMMED, None if accepted.holds else Objection("Invalid", accepted.message)),
        condition(RESOLVED_REFS, gateway.egress.objection or _unresolved(declaration)),
    ]
    if any(each.mode == "AllowInsecureFallback" for each in gateway.source.spec.tls.frontend.validations()):
        conditions.append(_INSECURE)
    return GatewayStatus(
        declaration.generation, declaration.proxies, tuple(conditions), listeners, listener_sets
    )


def listener_set_status(
    gateway: ParsedGateway, declaration: Declaration, parent: Parent, routes: RouteCount
) -> GatewayStatus:
    refusal = declaration.refusal
    if gateway.refusal and not refusal:
        refusal = Objection("ParentNotAccepted", f"{declaration.gateway} is not accepted")
    idle = [each.spec.name for each in parent.listeners if each.idle]
    accepted = _accepted(refusal, idle, len(idle) < len(parent.listeners))
    programmed = condition(
        PROGRAMMED, None if accepted.holds else Objection(accepted.reason, accepted.message)
    )
    listeners = _listeners(declaration, parent, routes, refusal)
    return GatewayStatus(declaration.generation, declaration.proxies, (accepted, programmed), listeners)


def _accepted(refusal: Objection | None, invalid: list[str], has_valid: bool) -> StatusCondition:
    if refusal or not invalid:
        return condition(ACCEPTED, refusal)
    return StatusCondition(
        ACCEPTED, has_valid, _NOT_VALID, f"these listeners are not valid: {', '.join(invalid)}"
    )


def _unresolved(declaration: Declaration) -> Objection | None:
    names = [each.spec.name for each in declaration.listeners if each.unresolved]
    return Objection("ListenersNotResolved", f"see the listeners {', '.join(names)}") if names else None


def _listeners(
    declaration: Declaration, parent: Parent, routes: RouteCount, refusal: Objection | None
) -> tuple[ListenerStatus, ...]:
    return tuple(
        ListenerStatus(
            own.spec.name, own.kinds, routes(own.spec.name), _conditions(own, settled, declaration, refusal)
        )
        for own, settled in zip(declaration.listeners, parent.listeners, strict=False)
    )


def _conditions(
    own: DeclaredListener, settled: ParentListener, declaration: Declaration, refusal: Objection | None
) -> tuple[StatusCondition, ...]:
    conflict, idle = settled.conflict, settled.idle or refusal
    return (
        condition(ACCEPTED, conflict or own.refusal),
        condition(PROGRAMMED, conflict or (idle and Objection("Invalid", idle.message))),
        condition(RESOLVED_REFS, own.unresolved),
        StatusCondition("Conflicted", bool(conflict), *(conflict or ("NoConflicts", ""))),
        *([_OVERLAPPING] if any(_overlap(own, other) for other in declaration.listeners) else []),
    )


def _overlap(one: DeclaredListener, other: DeclaredListener) -> bool:
    if (
        one is other
        or one.spec.port != other.spec.port
        or not one.spec.protocol == other.spec.protocol == "HTTPS"
    ):
        return False
    return bool(intersection(one.spec.hostname or ANY_HOST, other.spec.hostname or ANY_HOST))
