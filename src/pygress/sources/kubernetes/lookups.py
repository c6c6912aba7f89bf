"""Fetching the wanted Secrets and ConfigMaps: one by one when they are few, and by a list when many."""

import asyncio
import re
from collections.abc import Callable, Coroutine, Hashable
from typing import Any

from pygress.backoff import Backoff
from pygress.diagnostics import Ref
from pygress.kube.client import KubeClient
from pygress.kube.documents import Document, decode
from pygress.kube.errors import ApiError, KubeError
from pygress.kube.follow import Collection, pages
from pygress.kube.resources import SECRET

LIST_FROM = 200
PAGE_SIZE = 250
CONCURRENT_REQUESTS = 32
HELM_RELEASE = "helm.sh/release.v1"

_NAME = re.compile(r"[a-z0-9][a-z0-9.-]{0,252}")


class Lookups:
    """Serves one collection. A ref is in one request at a time, so an old answer never follows a newer."""

    def __init__(
        self,
        client: KubeClient,
        collection: Collection,
        deliver: Callable[[Ref, Document | None], None],
        report: Callable[[Hashable, KubeError | None], None],
        progressed: Callable[[], None],
    ) -> None:
        self._client = client
        self._collection = collection
        self._deliver = deliver
        self._report = report
        self._progressed = progressed
        self._queued: set[Ref] = set()
        self._in_flight: set[Ref] = set()
        self._abandoned: set[Ref] = set()
        self._wake = asyncio.Event()
        self._slots = asyncio.Semaphore(CONCURRENT_REQUESTS)

    @property
    def idle(self) -> bool:
        return not (self._queued or self._in_flight)

    def request(self, ref: Ref) -> None:
        self._queued.add(ref)
        self._wake.set()

    def cancel(self, ref: Ref) -> None:
        self._queued.discard(ref)
        if ref in self._in_flight:
            self._abandoned.add(ref)

    async def run(self) -> None:
        async with asyncio.TaskGroup() as group:
            while True:
                await self._wake.wait()
                self._wake.clear()
                refs = self._queued - self._in_flight
                self._queued &= self._in_flight
                self._in_flight |= refs
                if len(refs) >= LIST_FROM:
                    group.create_task(self._persist(self._list, refs, self._collection.resource.plural))
                else:
                    for ref in refs:
                        group.create_task(self._persist(self._get, {ref}, ref))
                self._progressed()

    async def _persist(
        self, fetch: Callable[[set[Ref]], Coroutine[Any, Any, None]], refs: set[Ref], subject: Hashable
    ) -> None:
        backoff = Backoff()
        while refs:
            try:
                await fetch(refs)
            except KubeError as error:
                self._report(subject, error)
                await asyncio.sleep(backoff.next(error.retry_after))
                for ref in refs & self._abandoned:
                    self._answer(refs, ref, None)
        self._report(subject, None)
        self._progressed()

    async def _get(self, refs: set[Ref]) -> None:
        (ref,) = refs
        async with self._slots:
            document = await fetch(self._client, self._collection, ref)
        self._answer(refs, ref, document)

    async def _list(self, refs: set[Ref]) -> None:
        resource = self._collection.resource
        collection = self._collection._replace(fields=f"type!={HELM_RELEASE}" if resource == SECRET else "")
        async for page in pages(self._client, collection, PAGE_SIZE):
            for document in page.items or ():
                metadata = document["metadata"]
                if (ref := Ref(resource.kind, metadata["namespace"], metadata["name"])) in refs:
                    self._answer(refs, ref, document)
            if not refs:
                return
        for ref in list(refs):
            self._answer(refs, ref, None)

    def _answer(self, refs: set[Ref], ref: Ref, document: Document | None) -> None:
        refs.remove(ref)
        self._in_flight.remove(ref)
        if ref in self._queued:
            self._wake.set()
        if ref in self._abandoned:
            self._abandoned.remove(ref)
        else:
            self._deliver(ref, document)


async def fetch(client: KubeClient, collection: Collection, ref: Ref) -> Document | None:
    if not _NAME.fullmatch(ref.name):
        return None
    try:
        document = decode(await client.get(collection.resource.path(ref.namespace, ref.name)), Document)
    except ApiError as error:
        # A bare 404 comes from a proxy, and says nothing of the object.
        if error.reason != "NotFound":
            raise
        return None
    return None if document.get("type") == HELM_RELEASE else document
