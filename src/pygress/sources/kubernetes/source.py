"""Keeps the store equal to a cluster.

A watched object goes through the namespace filter, the catch-up after an outage, and the wait for its
Secrets, in that order. With nothing to wait for, that is one synchronous call from socket to store.
"""

import asyncio
import logging
import sys
from collections.abc import Callable, Coroutine, Hashable
from typing import Any, NamedTuple

from pygress.diagnostics import Code, Diagnostic, Effect, Ref
from pygress.engine.memo import Table
from pygress.kube.client import KubeClient
from pygress.kube.documents import Document
from pygress.kube.errors import KubeError
from pygress.kube.follow import Collection, Follower, Notifier, Sink
from pygress.kube.resources import ENDPOINT_SLICE, GATEWAY_API, INGRESS, NAMESPACE, ROUTE_POLICY, SERVICE
from pygress.objects import Object
from pygress.objects.gateway_api import ROUTE_KINDS, VERSIONS
from pygress.sources.kubernetes.catchup import CatchUp
from pygress.sources.kubernetes.lookups import Lookups, fetch
from pygress.sources.kubernetes.namespaces import NamespaceFilter
from pygress.sources.kubernetes.object_status import REPORTED_KINDS, ObjectStatus, status_of
from pygress.sources.kubernetes.reading import read_document
from pygress.sources.kubernetes.references import References
from pygress.sources.kubernetes.scope import WatchScope
from pygress.sources.kubernetes.stored_status import StoredStatus, stored_status
from pygress.sources.store import Store

log = logging.getLogger(__name__)

SOURCE = "kubernetes"
_ROUTING = (INGRESS, SERVICE, ENDPOINT_SLICE, *GATEWAY_API)
_SELECTED_BY_NAMESPACE = ("Ingress", "Gateway", "ListenerSet", *ROUTE_KINDS)


class _KindSink(NamedTuple):
    kind: str
    receive: Callable[[Ref, Document | None], None]

    def changed(self, document: Document) -> None:
        metadata = document["metadata"]
        self.receive(Ref(self.kind, sys.intern(metadata.get("namespace", "")), metadata["name"]), document)

    def deleted(self, namespace: str, name: str) -> None:
        self.receive(Ref(self.kind, namespace, name), None)


class KubernetesSource:
    def __init__(self, store: Store, client: KubeClient, scope: WatchScope) -> None:
        self.synced = asyncio.Event()
        self.statuses: Table[Ref, ObjectStatus] = Table()
        self.stored_statuses: Table[Ref, StoredStatus] = Table()
        self._store = store
        self._client = client
        self._scope = scope
        self._references = References(self._publish, self._look_up, self._forget)
        self._catch_up = CatchUp(self._references.offer, self._references.together)
        self._filter = NamespaceFilter(self._catch_up.offer) if scope.namespace_selector else None
        self._lookups = {
            collection: Lookups(client, collection, self._receive, self._report, self._check_synced)
            for collection in scope.referenced_collections()
        }
        self._by_place = {(c.resource.kind, c.namespace): c for c in self._lookups}
        self._followers = self._make_followers()
        self._behind = {follower.collection for follower in self._followers}
        self._unlisted = set(self._behind)
        self._listed = asyncio.Event()
        self._troubles: dict[Hashable, str] = {}
        self._failure: asyncio.Future[KubeError] | None = None

    async def run(self) -> None:
        """Until cancelled. While the server is out of reach, the store keeps what it has."""
        await self._run(Follower.run)

    async def read_once(self) -> None:
        """Without watches or retries: raises the first `KubeError`."""
        self._failure = asyncio.get_running_loop().create_future()
        tasks = [asyncio.create_task(self._run(self._list_once)), asyncio.create_task(self.synced.wait())]
        awaited: list[asyncio.Future[Any]] = [*tasks, self._failure]
        done, _ = await asyncio.wait(awaited, return_when=asyncio.FIRST_COMPLETED)
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
        for finished in done:
            if isinstance(outcome := finished.result(), KubeError):
                raise outcome

    def covers(self, namespace: str) -> bool:
        """Whether the Ingresses of a namespace are read."""
        listed = not self._scope.namespaces or namespace in self._scope.namespaces
        return listed and (self._filter is None or namespace in self._filter.selected)

    async def exists(self, ref: Ref) -> bool:
        """Asks the server for a Secret or ConfigMap that may not be wanted yet."""
        collection = self._collection_of(ref)
        return collection is not None and await fetch(self._client, collection, ref) is not None

    def behind(self, collection: Collection, error: KubeError | None) -> None:
        if collection.resource in _ROUTING and collection not in self._behind and self.synced.is_set():
            self._catch_up.fell_behind(collection)
        self._behind.add(collection)
        if error:
            self._report(collection, error)
        else:
            log.info("the watch of %s cannot be resumed; listing again", collection)

    def current(self, collection: Collection) -> None:
        if collection in self._troubles:
            self._report(collection, None)
            for follower in self._followers:
                follower.hurry()
        self._behind.discard(collection)
        self._catch_up.caught_up(collection)
        self._unlisted.discard(collection)
        if not self._unlisted:
            self._listed.set()

    def _make_followers(self) -> list[Follower]:
        sinks: dict[Collection, Sink] = {
            collection: _KindSink(collection.resource.kind, self._receive)
            for collection in self._scope.whole_collections()
        }
        if self._filter:
            sinks[Collection(NAMESPACE, labels=self._scope.namespace_selector)] = self._filter
        followers = [Follower(self._client, collection, sink, self) for collection, sink in sinks.items()]
        for collection in self._lookups:
            touched = _KindSink(collection.resource.kind, self._touched)
            followers.append(Notifier(self._client, collection, touched, self, self._look_up_again))
        return followers

    async def _run(self, follow: Callable[[Follower], Coroutine[Any, Any, None]]) -> None:
        self._references.pin(self._scope.named)
        async with asyncio.TaskGroup() as group:
            for follower in self._followers:
                group.create_task(follow(follower))
            # By then all mentions are known, so that many can be fetched by one list, and the watches
            # have begun, so that nothing falls between a look-up and its watch.
            await self._listed.wait()
            for lookups in self._lookups.values():
                group.create_task(lookups.run())
            self._check_synced()

    async def _list_once(self, follower: Follower) -> None:
        try:
            await follower.list()
        except KubeError as error:
            self._report(follower.collection, error)
        else:
            self.current(follower.collection)

    def _check_synced(self) -> None:
        if not self.synced.is_set() and all(lookups.idle for lookups in self._lookups.values()):
            self._references.keep_order(self._store.get)
            self.synced.set()

    def _receive(self, ref: Ref, document: Document | None) -> None:
        if ref.kind in REPORTED_KINDS:
            self.statuses.put(ref, status_of(ref.kind, document) if document else None)
        if ref.kind in VERSIONS or ref.kind == ROUTE_POLICY.kind:
            self.stored_statuses.put(ref, stored_status(document) if document else None)
        obj = read_document(ref, document) if document else None
        if isinstance(obj, Diagnostic):
            self._store.report((SOURCE, ref), [obj])
            self._references.answered(ref)
            return
        self._store.report((SOURCE, ref), ())
        if self._filter and ref.kind in _SELECTED_BY_NAMESPACE:
            self._filter.offer(ref, obj)
        else:
            self._catch_up.offer(ref, obj)

    def _publish(self, ref: Ref, obj: Object | None) -> None:
        if obj is None:
            self._store.remove(SOURCE, ref)
        else:
            self._store.put(SOURCE, obj)

    def _collection_of(self, ref: Ref) -> Collection | None:
        return self._by_place.get((ref.kind, "")) or self._by_place.get((ref.kind, ref.namespace))

    def _look_up(self, ref: Ref) -> None:
        if collection := self._collection_of(ref):
            self._lookups[collection].request(ref)
        else:
            asyncio.get_running_loop().call_soon(self._references.answered, ref)

    def _touched(self, ref: Ref, _metadata: Document | None) -> None:
        if self._references.is_wanted(ref):
            self._look_up(ref)

    def _look_up_again(self, collection: Collection) -> None:
        for ref in self._references.wanted:
            if self._collection_of(ref) == collection:
                self._look_up(ref)

    def _forget(self, ref: Ref) -> None:
        self.statuses.put(ref, None)
        self._store.report((SOURCE, ref), ())
        if collection := self._collection_of(ref):
            self._lookups[collection].cancel(ref)

    def _report(self, subject: Hashable, error: KubeError | None) -> None:
        """One diagnostic stands for all trouble, since an outage hits every watch at once."""
        if error and self._failure:
            if not self._failure.done():
                self._failure.set_result(KubeError(f"cannot read {subject}: {error}"))
            return
        before = next(iter(self._troubles.values()), None)
        if error:
            self._troubles[subject] = f"cannot read {subject}: {error}"
        else:
            self._troubles.pop(subject, None)
        message = next(iter(self._troubles.values()), None)
        if message == before:
            return
        if message is None:
            log.info("reading the cluster again")
        diagnostics = [Diagnostic(Code.SOURCE_DOWN, None, (), message, Effect.STALE)] if message else []
        self._store.report(SOURCE, diagnostics)
