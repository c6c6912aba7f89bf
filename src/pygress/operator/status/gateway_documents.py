"""The `status` of Gateway API objects: ours, merged into what is stored. Entries of others stay."""

from collections.abc import Callable, Hashable, Iterable
from typing import Any

from pygress.model.status import (
    ACCEPTED,
    PROGRAMMED,
    RESOLVED_REFS,
    GatewayClassStatus,
    GatewayStatus,
    ListenerStatus,
    ParentStatus,
    StatusCondition,
)
from pygress.objects.gateway_api import GROUP
from pygress.operator.status.addresses import is_ip
from pygress.operator.status.serving import NO_PROXY, Serving

Json = dict[str, Any]

MAX_MESSAGE_LENGTH = 1024
MAX_ADDRESSES = 16
MAX_CONDITIONS = 8
# The list, the reference in each entry, and the most entries that the definitions allow.
_OF_POLICIES = ("ancestors", "ancestorRef", 16)
_OF_ROUTES = ("parents", "parentRef", 32)
# The types that the API gives to an object's own controller. Any other belongs to someone else.
_OWN_TYPES = {ACCEPTED, PROGRAMMED, RESOLVED_REFS, "Conflicted", "PartiallyInvalid", "SupportedVersion"}
_OWN_TYPES |= {"OverlappingTLSConfig", "InsecureFrontendValidationMode", "Ready", "Scheduled"}


class StatusDraft:
    """Each method gives the members of one object's `status` that are ours to set."""

    def __init__(self, stored: Json, generation: int, now: str) -> None:
        self._stored = stored
        self._generation = generation
        self._now = now

    def of_class(self, status: GatewayClassStatus) -> Json:
        return {
            "conditions": self._conditions(status.conditions, self._stored),
            "supportedFeatures": [{"name": feature} for feature in status.features],
        }

    def of_gateway(self, status: GatewayStatus, serving: Serving) -> Json:
        """Of a ListenerSet too, which has no addresses."""
        is_gateway = status.attached_listener_sets is not None
        pending = None if serving.has_proxies else NO_PROXY
        obstacle = (serving.obstacle if is_gateway else None) or pending
        stored = {entry["name"]: entry for entry in self._stored.get("listeners") or ()}
        listeners = [self._listener(each, pending, stored.get(each.name, {})) for each in status.listeners]
        members: Json = {
            "conditions": self._conditions(_lowered(status.conditions, obstacle), self._stored),
            "listeners": listeners or None,
        }
        if is_gateway:
            members["attachedListenerSets"] = status.attached_listener_sets
            members["addresses"] = self._addresses(serving) or None
        return members

    def of_abandoned(self) -> Json:
        """For a Gateway or ListenerSet that is ours no more: as the API server makes a new one's."""
        waiting = {"status": "Unknown", "reason": "Pending", "message": "Waiting for controller"}
        waiting["lastTransitionTime"] = self._now
        own = [{"type": kind, **waiting} for kind in (ACCEPTED, PROGRAMMED)]
        conditions = _merged(self._stored.get("conditions") or [], own, _type, _is_own, MAX_CONDITIONS)
        return dict.fromkeys(self._stored) | {"conditions": conditions}

    def of_route(self, kind: str, parents: Iterable[ParentStatus], controller: str) -> Json:
        """Of a policy too."""
        member, reference, most = _OF_POLICIES if kind == "BackendTLSPolicy" else _OF_ROUTES

        def identity(entry: Json) -> Hashable:
            return entry["controllerName"], frozenset(entry[reference].items())

        stored = self._stored.get(member) or []
        known = {identity(entry): entry for entry in stored}
        own = []
        for parent in parents:
            entry: Json = {reference: _reference(parent), "controllerName": controller}
            entry["conditions"] = self._conditions(parent.conditions, known.get(identity(entry), {}))
            own.append(entry)
        entries = _merged(stored, own, identity, lambda entry: entry["controllerName"] == controller, most)
        return {member: entries} if entries or stored else {}

    def _listener(self, listener: ListenerStatus, pending: StatusCondition | None, stored: Json) -> Json:
        return {
            "name": listener.name,
            "supportedKinds": [{"group": GROUP, "kind": kind} for kind in listener.kinds],
            "attachedRoutes": listener.attached_routes,
            "conditions": self._conditions(_lowered(listener.conditions, pending), stored),
        }

    def _addresses(self, serving: Serving) -> list[Json]:
        """DNS follows these. So one appears once a proxy is behind it, and outlasts a loss of proxies."""
        stored: list[Json] = self._stored.get("addresses") or []
        if serving.addresses is None:
            return stored
        shown = {entry["value"] for entry in stored}
        return [
            {"type": "IPAddress" if is_ip(address) else "Hostname", "value": address}
            for address in serving.addresses[:MAX_ADDRESSES]
            if serving.has_proxies or address in shown
        ]

    def _conditions(self, conditions: Iterable[StatusCondition], holder: Json) -> list[Json]:
        stored = holder.get("conditions") or []
        since = {(entry["type"], entry["status"]): entry["lastTransitionTime"] for entry in stored}
        own = [
            {
                "type": condition.type,
                "status": str(condition.holds),
                "reason": condition.reason,
                "message": condition.message[:MAX_MESSAGE_LENGTH],
                "observedGeneration": self._generation,
                "lastTransitionTime": since.get((condition.type, str(condition.holds)), self._now),
            }
            for condition in conditions
        ]
        return _merged(stored, own, _type, _is_own, MAX_CONDITIONS)


def _lowered(conditions: Iterable[StatusCondition], by: StatusCondition | None) -> list[StatusCondition]:
    return [by if by and each.type == PROGRAMMED and each.holds else each for each in conditions]


def _reference(status: ParentStatus) -> Json:
    parent = status.parent
    namespace = parent.namespace if status.names_namespace else ""
    optional = {"namespace": namespace, "sectionName": status.section_name, "port": status.port}
    given = {name: value for name, value in optional.items() if value}
    return {"group": GROUP, "kind": parent.kind, "name": parent.name, **given}


def _type(condition: Json) -> Hashable:
    return str(condition["type"])


def _is_own(condition: Json) -> bool:
    return bool(condition["type"] in _OWN_TYPES or condition["type"].startswith("pygress.io/"))


def _merged(
    stored: list[Json],
    own: list[Json],
    identity: Callable[[Json], Hashable],
    is_own: Callable[[Json], bool],
    most: int,
) -> list[Json]:
    """In the stored order, or two controllers would keep sorting each other's entries."""
    wanted = {identity(entry): entry for entry in own}
    kept = [
        wanted.pop(identity(entry), entry)
        for entry in stored
        if identity(entry) in wanted or not is_own(entry)
    ]
    return [*kept, *wanted.values()][:most]
