"""Background work for the objects of one kind, which starts with the first of them."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Protocol

from pygress.diagnostics import Ref
from pygress.sources.store import Store


class Workers(Protocol):
    secrets: set[Ref]  # those that the objects name

    def reconcile(self, objects: set[Ref], /) -> None: ...

    async def settled(self) -> None: ...

    async def close(self) -> None: ...


class Following:
    """Tells the workers of each change to an object of `kind` in `namespace`, or to a Secret of theirs."""

    def __init__(self, store: Store, kind: str, namespace: str | None, start: Callable[[], Workers]) -> None:
        self._store = store
        self._kind = kind
        self._namespace = namespace
        self._start = start
        self._objects = refs_of(store, kind, namespace)
        self._workers: Workers | None = None
        self._changed = asyncio.Event()
        store.listen(self._notice)

    async def run(self) -> None:
        try:
            while True:
                self._reconcile()
                await self._changed.wait()
        finally:
            if self._workers:
                await self._workers.close()

    async def wait_synced(self, deadline: float = 5) -> None:
        """Wait until each worker has succeeded or failed once, for at most `deadline` seconds."""
        self._reconcile()
        if self._workers:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._workers.settled(), deadline)

    def _notice(self, ref: Ref | None) -> None:
        if ref and ref.kind == self._kind and self._namespace in (None, ref.namespace):
            self._objects.add(ref)
            self._changed.set()
        elif self._workers and ref in self._workers.secrets:
            self._changed.set()

    def _reconcile(self) -> None:
        self._changed.clear()
        self._objects = {ref for ref in self._objects if self._store.get(ref)}
        if self._objects and not self._workers:
            self._workers = self._start()
        if self._workers:
            self._workers.reconcile(self._objects)


def refs_of(store: Store, kind: str, namespace: str | None) -> set[Ref]:
    """A `namespace` of None stands for all."""
    return {obj.ref for obj in store.of_kind(kind) if namespace in (None, obj.ref.namespace)}
