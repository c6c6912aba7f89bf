"""A task for each service of a registry whose list of services changes."""

import asyncio
from collections.abc import Callable, Collection, Coroutine

from pygress.sources.registries.feed import RegistryFeed


class Followers:
    def __init__(
        self,
        group: asyncio.TaskGroup,
        feed: RegistryFeed,
        follow: Callable[[str], Coroutine[None, None, None]],
    ) -> None:
        self._group = group
        self._feed = feed
        self._follow = follow
        self._tasks: dict[str, asyncio.Task[None]] = {}

    def keep(self, units: Collection[str]) -> None:
        """Follow exactly these units."""
        self._feed.listed(units)
        for unit in self._tasks.keys() - set(units):
            self._tasks.pop(unit).cancel()
        for unit in sorted(set(units) - self._tasks.keys()):
            self._tasks[unit] = self._group.create_task(self._follow(unit))
