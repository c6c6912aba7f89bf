"""Keeps one watcher running for each entry, and retries those that fail."""

import asyncio
from collections.abc import Iterable

from pygress.backoff import Backoff
from pygress.diagnostics import Ref
from pygress.objects.higress import McpBridge
from pygress.sources.registries.bridge import Plan
from pygress.sources.registries.catalog import Catalog
from pygress.sources.registries.configured import ConfiguredEntry, Watcher
from pygress.sources.registries.entry import Listing
from pygress.sources.registries.errors import RegistryError, first_cause
from pygress.sources.registries.feed import RegistryFeed
from pygress.sources.store import Store

FIRST_RETRY_SECONDS = 0.5
LAST_RETRY_SECONDS = 8.0


class Watchers:
    def __init__(self, store: Store, namespace: str | None, online: bool = True) -> None:
        self.secrets: set[Ref] = set()
        self._store = store
        self._namespace = namespace
        self._online = online
        self._catalog = Catalog(store)
        self._entries: dict[tuple[str, ...], ConfiguredEntry] = {}
        self._feeds: dict[tuple[str, ...], RegistryFeed] = {}
        self._tasks: dict[asyncio.Task[None], RegistryFeed] = {}

    def reconcile(self, bridges: Iterable[Ref]) -> None:
        plan = Plan(self._store.get, self._namespace)
        for ref in sorted(bridges):
            if isinstance(bridge := self._store.get(ref), McpBridge):
                plan.add(bridge)
        self.secrets = plan.secrets
        self._store.report("McpBridge", plan.diagnostics)
        for entry in plan.entries.values():
            self._apply(entry)
        self._entries = plan.entries
        for key in self._feeds.keys() - plan.entries.keys():
            feed = self._feeds.pop(key)
            self._stop(feed)
            feed.close()

    async def settled(self) -> None:
        for feed in list(self._tasks.values()):
            await feed.settled.wait()

    async def close(self) -> None:
        for feed in self._feeds.values():
            self._stop(feed)
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _apply(self, entry: ConfiguredEntry) -> None:
        feed = self._feeds.get(entry.key)
        if feed is None:
            feed = self._feeds[entry.key] = RegistryFeed(self._store, self._catalog, entry)
        else:
            old = self._entries[entry.key]
            feed.describe(entry)
            if (old.source, old.exposure) == (entry.source, entry.exposure):
                return
            self._stop(feed)
            feed.restart()
        if isinstance(entry.source, Listing):
            feed.update(entry.name, {entry.source.host: entry.source.members})
        elif entry.source and self._online:
            task = asyncio.create_task(_keep_following(entry.source, feed), name=str(entry))
            self._tasks[task] = feed
            task.add_done_callback(self._tasks.pop)

    def _stop(self, feed: RegistryFeed) -> None:
        for task, fed in self._tasks.items():
            if fed is feed and not task.cancelling():
                task.cancel()


async def _keep_following(watcher: Watcher, feed: RegistryFeed) -> None:
    backoff = Backoff(FIRST_RETRY_SECONDS, LAST_RETRY_SECONDS)
    while True:
        cause = await _attempt(watcher, feed)
        if not feed.is_down:
            backoff.reset()
        if cause:
            feed.down(cause)
        await asyncio.sleep(backoff.next())


async def _attempt(watcher: Watcher, feed: RegistryFeed) -> str:
    """Why the watcher ended, unless that was in good order."""
    try:
        await watcher.follow(feed)
    except Exception as error:
        task = asyncio.current_task()
        if task and task.cancelling():  # a TaskGroup that fails while it is cancelled raises only the failure
            raise asyncio.CancelledError from None
        cause = first_cause(error)
        # Another library's message may quote credentials.
        return str(cause) if isinstance(cause, RegistryError) else f"unexpected {type(cause).__name__}"
    return ""
