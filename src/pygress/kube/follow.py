"""List and watch: keeping up with one collection for as long as the process runs."""

import asyncio
import logging
import random
import time
from collections.abc import AsyncIterator, Callable
from typing import NamedTuple, Protocol

from pygress.backoff import Backoff
from pygress.kube.client import JSON, KubeClient
from pygress.kube.documents import Document, Page, WatchEvent, decode
from pygress.kube.errors import ApiError, KubeError
from pygress.kube.resources import ApiResource

log = logging.getLogger(__name__)

PAGE_SIZE = 1000
WATCH_SECONDS = (300, 600)
ABSENT_SECONDS = 5.0
_HEALTHY_WATCH_SECONDS = 1.0
# A resumed watch is answered 200 at once. What it missed, or word that it has expired, comes after that.
_REPLAY_SECONDS = 0.5
_ITEMS_PER_TURN = 50


class Collection(NamedTuple):
    resource: ApiResource
    namespace: str = ""  # empty for all
    labels: str = ""
    fields: str = ""
    dispensable: bool = False  # without the right to list it, it counts as empty

    def __str__(self) -> str:
        return self.resource.plural + (f" in {self.namespace}" if self.namespace else "")

    @property
    def path(self) -> str:
        return self.resource.path(self.namespace)

    def query(self, **members: object) -> dict[str, str]:
        members |= {"labelSelector": self.labels, "fieldSelector": self.fields}
        return {name: str(value) for name, value in members.items() if value}


class Sink(Protocol):
    def changed(self, document: Document) -> None: ...

    def deleted(self, namespace: str, name: str) -> None: ...


class Observer(Protocol):
    def behind(self, collection: Collection, error: KubeError | None) -> None:
        """Changes are being missed. There is no error when the server only asks for a new list."""

    def current(self, collection: Collection) -> None: ...


async def pages(client: KubeClient, collection: Collection, size: int) -> AsyncIterator[Page]:
    """One consistent snapshot. Version "0" would be cheaper, but it can go back in time, and is not paged."""

    def fetch(token: str) -> asyncio.Task[bytes]:
        query = collection.query(limit=size, **{"continue": token})
        return asyncio.create_task(client.get(collection.path, query))

    coming = fetch("")
    try:
        while (page := decode(await coming, Page)).metadata.next_page:
            coming = fetch(page.metadata.next_page)  # the server prepares it while this one is read
            yield page
        yield page
    finally:
        if not coming.cancel() and not coming.cancelled():
            coming.exception()  # or asyncio would log that nobody asked


class Follower:
    """Tells its sink of every change to a collection, deletions that happened out of its sight included."""

    _accept = JSON

    def __init__(self, client: KubeClient, collection: Collection, sink: Sink, observer: Observer) -> None:
        self.collection = collection
        self.served = collection  # in the version that the server has
        self._client = client
        self._sink = sink
        self._observer = observer
        self._known: dict[str, str] = {}  # namespace/name -> version
        self._version: str | None = None
        self._is_resuming = False
        self._was_refused = False
        self._backoff = Backoff()
        self._hurry = asyncio.Event()

    async def run(self) -> None:
        while True:
            try:
                await self._follow()
            except KubeError as error:
                expired = self._needs_new_list(error)
                if expired:
                    self._version = None
                    if self._is_resuming:  # the server is back, and others wait for this list
                        self._backoff.reset()
                self._is_resuming = self._version is not None
                self._observer.behind(self.collection, None if expired else error)
                await self._pause(error.retry_after)

    def hurry(self) -> None:
        """The server is back: cut the present pause short."""
        self._hurry.set()

    async def list(self) -> None:
        for resource in self.collection.resource.versions():
            self.served = self.collection._replace(resource=resource)
            try:
                await self._list_served()
            except ApiError as error:
                if not await self._is_absent(error):
                    raise
            else:
                return
        for key in set(self._known):
            self._deleted(key)
        self._version = None

    async def _list_served(self) -> None:
        gone = set(self._known)
        version = None
        async for page in pages(self._client, self.served, PAGE_SIZE):
            version = page.metadata.resource_version
            for count, document in enumerate(page.items or (), 1):
                gone.discard(_key(document))
                self._changed(document)
                if count % _ITEMS_PER_TURN == 0:
                    await asyncio.sleep(0)
        for key in gone:
            self._deleted(key)
        self._version = version

    async def _follow(self) -> None:
        if self._version is None:
            await self.list()
        if self._version is None:
            self._observer.current(self.collection)
            await asyncio.sleep(ABSENT_SECONDS)
            return
        started = time.monotonic()
        try:
            await self._watch()
        finally:
            if lasted := time.monotonic() - started > _HEALTHY_WATCH_SECONDS:
                self._backoff.reset()
        if not lasted:
            await self._pause()

    async def _watch(self) -> None:
        seconds = random.randint(*WATCH_SECONDS)
        query = self.collection.query(
            watch="true", allowWatchBookmarks="true", resourceVersion=self._version, timeoutSeconds=seconds
        )
        headers = {"Accept": self._accept}
        async with self._client.open("GET", self.served.path, query, headers, None, seconds + 30) as reply:
            replay = asyncio.get_running_loop().call_later(_REPLAY_SECONDS, self._caught_up)
            if not self._is_resuming:
                replay.cancel()
                self._caught_up()
            try:
                await self._read(reply.content.iter_any())
            finally:
                replay.cancel()

    def _caught_up(self) -> None:
        self._is_resuming = False
        self._observer.current(self.collection)

    async def _read(self, chunks: AsyncIterator[bytes]) -> None:
        unfinished = b""
        async for chunk in chunks:
            *lines, unfinished = (unfinished + chunk).split(b"\n")
            for count, line in enumerate(lines, 1):
                self._handle(decode(line, WatchEvent))
                if count % _ITEMS_PER_TURN == 0:
                    await asyncio.sleep(0)

    def _handle(self, event: WatchEvent) -> None:
        document = event.object
        if event.type == "ERROR":
            raise ApiError(document.get("code", 500), document.get("reason", ""), document.get("message", ""))
        if event.type == "DELETED":
            self._deleted(_key(document))
        elif event.type != "BOOKMARK":
            self._changed(document)
        self._version = document["metadata"]["resourceVersion"]

    def _changed(self, document: Document) -> None:
        key, version = _key(document), document["metadata"]["resourceVersion"]
        if self._known.get(key) != version:
            self._known[key] = version
            self._sink.changed(document)

    def _deleted(self, key: str) -> None:
        self._known.pop(key, None)
        self._sink.deleted(*key.split("/", 1))

    def _needs_new_list(self, error: KubeError) -> bool:
        """The version is too old, or too new after a restore of etcd, or the custom kind is gone."""
        if not isinstance(error, ApiError):
            return False
        if error.status == 404:
            return self.collection.resource.optional
        return error.status == 410 or "too large resource version" in str(error).lower()

    async def _is_absent(self, error: ApiError) -> bool:
        if self.collection.dispensable and error.status == 403 and not self._known:
            if not self._was_refused:
                log.warning("there is no right to list %s, so pygress does without them", self.collection)
            self._was_refused = True
            return True
        resource = self.served.resource
        if not resource.optional or error.status != 403:
            return resource.optional and error.status == 404
        # RBAC refuses before the server looks for the kind. Discovery, open to all, tells the two apart.
        try:
            return f'"{resource.plural}"'.encode() not in await self._client.get(resource.group_path)
        except ApiError as refusal:
            return refusal.status == 404

    async def _pause(self, at_least: float = 0) -> None:
        seconds = self._backoff.next()
        self._hurry.clear()
        timer = asyncio.get_running_loop().call_later(seconds, self._hurry.set)
        try:
            # Two watches that open and fail at once would otherwise hurry each other without end.
            await asyncio.sleep(max(at_least, seconds / 5))
            await self._hurry.wait()
        finally:
            timer.cancel()


class Notifier(Follower):
    """Follows metadata alone, and remembers nothing. In place of a list it calls `restarted`."""

    _accept = f"{JSON};as=PartialObjectMetadata;g=meta.k8s.io;v=v1,{JSON}"

    def __init__(
        self,
        client: KubeClient,
        collection: Collection,
        sink: Sink,
        observer: Observer,
        restarted: Callable[[Collection], None],
    ) -> None:
        super().__init__(client, collection, sink, observer)
        self._restarted = restarted

    async def list(self) -> None:
        accept = self._accept.replace("Metadata", "MetadataList")
        page = await self._client.get(self.collection.path, self.collection.query(limit=1), accept)
        self._version = decode(page, Page).metadata.resource_version
        self._restarted(self.collection)

    def _changed(self, document: Document) -> None:
        self._sink.changed(document)


def _key(document: Document) -> str:
    metadata = document["metadata"]
    return f"{metadata.get('namespace', '')}/{metadata['name']}"
