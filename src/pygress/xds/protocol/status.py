"""How far a client is, for admin pages and CSDS."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

from pygress.xds.protocol.values import Rejection
from pygress.xds.protocol.watch import Watch
from pygress.xds.resource import Resource


class SyncState(StrEnum):
    """Named as in CSDS, and listed from best to worst."""

    SYNCED = "SYNCED"
    STALE = "STALE"  # sent, and not answered yet
    NOT_SENT = "NOT_SENT"
    ERROR = "ERROR"


@dataclass(frozen=True, slots=True)
class TypeStatus:
    type_url: str
    state: SyncState
    version: str  # the last one sent
    wildcard: bool
    names: int  # how many are subscribed to by name
    rejections: tuple[Rejection, ...]


@dataclass(frozen=True, slots=True)
class ResourceStatus:
    name: str
    state: SyncState
    resource: Resource | None
    rejection: Rejection | None


def summarise(type_url: str, watches: list[Watch]) -> TypeStatus:
    return TypeStatus(
        type_url,
        max(map(_state, watches), key=list(SyncState).index),
        watches[-1].version,
        any(watch.wildcard for watch in watches),
        sum(len(watch.names) for watch in watches),
        tuple(rejection for watch in watches for rejection in watch.ledger.rejections()),
    )


def _state(watch: Watch) -> SyncState:
    if watch.ledger.rejected:
        return SyncState.ERROR
    if watch.unsent or watch.view.differences() or not watch.started:
        return SyncState.NOT_SENT
    return SyncState.STALE if watch.ledger.flights else SyncState.SYNCED


def resource_statuses(watch: Watch) -> Iterator[ResourceStatus]:
    unsent = watch.unsent_names().union(watch.view.differences())
    unanswered = set[str]().union(*(flight.held for flight in watch.ledger.flights))
    selected: dict[str, Resource | None] = dict.fromkeys(map(watch.view.resolve, watch.names))
    selected.update((resource.name, resource) for resource in watch.selection())
    for name, resource in selected.items():
        if rejection := watch.ledger.rejected.get(name):
            state = SyncState.ERROR
        elif resource is None or name in unsent:
            state = SyncState.NOT_SENT
        else:
            state = SyncState.STALE if name in unanswered else SyncState.SYNCED
        yield ResourceStatus(name, state, resource, rejection)
