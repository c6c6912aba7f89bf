"""Following a few collections whose failures are only logged."""

import asyncio
import logging
from collections.abc import Mapping

from pygress.kube.client import KubeClient
from pygress.kube.errors import KubeError
from pygress.kube.follow import Collection, Follower, Sink

log = logging.getLogger(__name__)


class LoggedWatches:
    """Sets `listed` once every sink has had its whole collection."""

    def __init__(self, client: KubeClient, sinks: Mapping[Collection, Sink]) -> None:
        self.listed = asyncio.Event()
        self._followers = [Follower(client, collection, sink, self) for collection, sink in sinks.items()]
        self._unlisted = set(sinks)
        self._failing: set[Collection] = set()
        if not sinks:
            self.listed.set()

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            for follower in self._followers:
                tasks.create_task(follower.run())

    def behind(self, collection: Collection, error: KubeError | None) -> None:
        if error and collection not in self._failing:
            self._failing.add(collection)
            log.warning("cannot read %s: %s; retrying", collection, error)

    def current(self, collection: Collection) -> None:
        self._failing.discard(collection)
        self._unlisted.discard(collection)
        if not self._unlisted:
            self.listed.set()
