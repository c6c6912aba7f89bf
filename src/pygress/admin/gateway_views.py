"""The API's documents for gateways and policies."""

from collections import Counter
from collections.abc import Iterable

from pygress.admin.state import State
from pygress.admin.views import Document, diagnostic, place
from pygress.diagnostics import Diagnostic, Ref
from pygress.engine.model import Model
from pygress.model.gateway import Listener
from pygress.model.status import (
    ACCEPTED,
    PROGRAMMED,
    RESOLVED_REFS,
    GatewayStatus,
    RouteStatus,
    StatusCondition,
)

_GOOD_CONDITIONS = (ACCEPTED, PROGRAMMED, RESOLVED_REFS, "InForce")  # any other names a fault by holding


def gateway_ids(model: Model) -> list[str]:
    """With the Gateways that no proxy serves, whose conditions say why."""
    stated = {each.gateway for each in model.statuses.values.values() if isinstance(each, GatewayStatus)}
    return sorted(stated.union(model.gateways.values))


def gateway(state: State, identity: str) -> Document:
    model = state.model
    served = model.gateways.values.get(identity)
    hosts = Counter(key.table for key in model.hosts.values if key.gateway == identity)
    statuses = {
        ref: status
        for ref, status in model.statuses.values.items()
        if isinstance(status, GatewayStatus) and status.gateway == identity
    }
    return {
        "id": identity,
        "listeners": [_listener(each, hosts[each.table]) for each in served.listeners] if served else [],
        "objects": [_declared(state, ref, statuses[ref]) for ref in sorted(statuses)],
    }


def policy(state: State, ref: Ref, diagnostics: Iterable[Diagnostic]) -> Document:
    status = state.model.statuses.values.get(ref)
    parts = status.parents if isinstance(status, RouteStatus) else filter(None, [status])
    conditions = [each for part in parts for each in part.conditions]
    return {
        **place(state, ref, ()),
        "problems": _problems(conditions),
        "diagnostics": [diagnostic(state, each) for each in diagnostics if each.ref == ref],
    }


def _listener(listener: Listener, hosts: int) -> Document:
    return {
        "name": listener.name,
        "port": listener.public_port,
        "protocol": listener.protocol.value,
        "hosts": None if listener.relay else hosts,
        "backends": [str(backend.address) for backend in listener.backends()],
    }


def _declared(state: State, ref: Ref, status: GatewayStatus) -> Document:
    listeners = [
        {"name": each.name, "routes": each.attached_routes, "problems": _problems(each.conditions)}
        for each in status.listeners
    ]
    return {**place(state, ref, ()), "problems": _problems(status.conditions), "listeners": listeners}


def _problems(conditions: Iterable[StatusCondition]) -> list[Document]:
    return [
        {"condition": each.type, "reason": each.reason, "message": each.message}
        for each in conditions
        if each.holds != (each.type in _GOOD_CONDITIONS)
    ]
