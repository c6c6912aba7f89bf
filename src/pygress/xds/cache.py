"""What to serve to each group of nodes."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Collection, Hashable, Iterable
from contextlib import suppress
from dataclasses import dataclass

from pygress.xds.credentials import Credentials
from pygress.xds.protocol.client import Client
from pygress.xds.protocol.store import Change, ResourceStore, by_key
from pygress.xds.protocol.values import Node, Refused, Rejection
from pygress.xds.resource import Key, Resource, checked_key


class Group:
    """One group's resources, and everyone who follows them."""

    def __init__(self, static: Collection[Key]) -> None:
        self.store = ResourceStore(static)
        self.clients: dict[Client, None] = {}
        self.observers: list[Callable[[list[Change]], None]] = []
        self.waiters: set[asyncio.Event] = set()

    def add_client(self, client: Client) -> None:
        self.clients[client] = None

    def remove_client(self, client: Client) -> None:
        del self.clients[client]
        self.note_progress()

    def observe(self, observer: Callable[[list[Change]], None]) -> None:
        self.observers.append(observer)

    def stop_observing(self, observer: Callable[[list[Change]], None]) -> None:
        with suppress(ValueError):
            self.observers.remove(observer)

    def note_progress(self) -> None:
        for waiter in self.waiters:
            waiter.set()


@dataclass(frozen=True, slots=True)
class Outcome:
    """True if every client has applied the publication. `pending` had not answered when time ran out."""

    applied: tuple[Client, ...]
    rejections: tuple[Rejection, ...]
    pending: tuple[Client, ...]

    def __bool__(self) -> bool:
        return not self.rejections and not self.pending


class Publication:
    """One successful `set_snapshot` or `update`."""

    def __init__(self, group: Group, keys: Collection[Key] | None) -> None:
        self._group = group
        self.serial = group.store.serial
        self._keys = keys

    async def applied(self, timeout: float | None = None) -> Outcome:
        """Wait until each client connected now has answered this or a later state, or has left."""
        clients = list(self._group.clients)
        progress = asyncio.Event()
        self._group.waiters.add(progress)
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(timeout):
                    for client in clients:
                        while self._is_pending(client):
                            progress.clear()
                            await progress.wait()
        finally:
            self._group.waiters.discard(progress)
        rejections = {c: self._rejections(c) for c in clients if c in self._group.clients}
        return Outcome(
            applied=tuple(c for c, own in rejections.items() if not own and not self._is_pending(c)),
            rejections=tuple(rejection for own in rejections.values() for rejection in own),
            pending=tuple(c for c, own in rejections.items() if not own and self._is_pending(c)),
        )

    def _is_pending(self, client: Client) -> bool:
        return client in self._group.clients and client.applied < self.serial

    def _rejections(self, client: Client) -> list[Rejection]:
        keys = self._keys
        if keys is None or any(key in keys for key in client.lags_for_a_rejection()):
            return client.rejections()
        return [r for r in client.rejections() if any((r.type_url, name) in keys for name in r.names)]


def _one_group(node: Node) -> None:
    return None


class Cache:
    """Resources for groups of nodes. Use it from the thread that runs the server's event loop.

    `group_of` picks a client's group; by default all are in group None. `assign_group` does so in its place
    from the caller's credentials too, and may be a coroutine. A group answers nothing until it has been
    published to. `static` lists what clients have from their bootstrap, so it may be referred to.
    With `hold_back`, a client keeps a resource's working version if the new one needs something it rejected.
    """

    def __init__(
        self,
        group_of: Callable[[Node], Hashable] = _one_group,
        *,
        static: Iterable[Key] = (),
        assign_group: Callable[[Node, Credentials], Hashable | Awaitable[Hashable]] | None = None,
        hold_back: bool = True,
    ) -> None:
        if not callable(assign_group or group_of):
            raise TypeError("a Cache takes a function that picks a client's group, not a group or resources")
        if assign_group and group_of is not _one_group:
            raise TypeError("pass either group_of or assign_group, not both")
        self.assign_group = assign_group
        self.group_of = group_of
        self.hold_back = hold_back
        self._static = frozenset(checked_key(key, "each item of `static`") for key in static)
        self._groups: dict[Hashable, Group] = {}

    def set_snapshot(self, resources: Iterable[Resource], group: Hashable = None) -> Publication:
        """Replace all of a group's resources. Raises `InvalidResources` and changes nothing if any dangle."""
        wanted = by_key(resources)
        remove = [resource.key for resource in self.resources(group) if resource.key not in wanted]
        return Publication(self._publish(group, wanted, remove), None)

    def update(
        self, upsert: Iterable[Resource] = (), remove: Iterable[Key] = (), group: Hashable = None
    ) -> Publication:
        """Remove some resources, then add or replace others, as one step that costs only what it changes."""
        if isinstance(remove, str) and remove:
            raise TypeError(f"`remove` takes a list of keys, not {remove!r}; name a group with `group=`")
        wanted, removed = by_key(upsert), [checked_key(key, "each item of `remove`") for key in remove]
        return Publication(self._publish(group, wanted, removed), {*wanted, *removed})

    def drop(self, group: Hashable) -> None:
        """Forget a group. Its clients keep what they have, reconnect, and wait for it to be published."""
        if dropped := self._groups.pop(group, None):
            for client in dropped.clients:
                client.evict(Refused("this node's group was dropped", "UNAVAILABLE"))
            if dropped.observers:
                self.open_group(group).observers = dropped.observers

    def get(self, key: Key, group: Hashable = None) -> Resource | None:
        key = checked_key(key, "a key")
        return self._groups[group].store.get(key) if group in self._groups else None

    def resources(self, group: Hashable = None) -> list[Resource]:
        return list(self._groups[group].store.resources()) if group in self._groups else []

    def groups(self) -> list[Hashable]:
        """The groups that have been published to."""
        return [name for name, group in self._groups.items() if group.store.serial]

    def open_group(self, name: Hashable) -> Group:
        """For transports: the group, published or not."""
        if name not in self._groups:
            self._groups[name] = Group(self._static)
        return self._groups[name]

    def close_group(self, name: Hashable) -> None:
        """For transports: forget a group that has no resources and no followers."""
        group = self._groups.get(name)
        if group and not (group.store.serial or group.clients or group.observers):
            del self._groups[name]

    def _publish(self, name: Hashable, upsert: dict[Key, Resource], remove: list[Key]) -> Group:
        group = self.open_group(name)
        changes = group.store.apply(upsert, remove)
        for client in group.clients:
            client.publish(changes)
        for observer in group.observers:
            observer(changes)
        return group
