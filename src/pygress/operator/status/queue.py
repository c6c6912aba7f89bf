"""Writes to the API server at a bounded pace, apart from the path that configuration takes."""

import asyncio
import logging
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Hashable
from typing import Generic, TypeVar

from pygress.backoff import Backoff
from pygress.kube.errors import KubeError

log = logging.getLogger(__name__)

K = TypeVar("K", bound=Hashable)


class WriteQueue(Generic[K]):
    """Holds a key once. `write` says whether it made a request; a key that fails goes to the back."""

    def __init__(
        self, what: str, write: Callable[[K], Awaitable[bool]], per_second: float, delay: float
    ) -> None:
        self._what = what
        self._write = write
        self._interval = 1 / per_second
        self._delay = delay
        self._due: OrderedDict[K, float] = OrderedDict()
        self._postponed: set[K] = set()
        self._filled = asyncio.Event()

    def add(self, key: K) -> None:
        if key not in self._due:
            self._due[key] = asyncio.get_running_loop().time() + self._delay
            self._filled.set()

    def add_later(self, key: K, seconds: float) -> None:
        """For a key that the server refuses, which must not hold up the others."""
        if key not in self._postponed:
            self._postponed.add(key)
            asyncio.get_running_loop().call_later(seconds, self._resume, key)

    def _resume(self, key: K) -> None:
        self._postponed.remove(key)
        self.add(key)

    def discard(self, key: K) -> None:
        self._due.pop(key, None)

    async def run(self) -> None:
        backoff, failing = Backoff(), False
        while True:
            key = await self._take()
            try:
                wrote = await self._write(key)
            except KubeError as error:
                if not failing:
                    log.warning("cannot write %s: %s; retrying", self._what, error)
                failing = True
                self.add(key)
                await asyncio.sleep(backoff.next(error.retry_after))
                continue
            if wrote:
                backoff, failing = Backoff(), False
            await asyncio.sleep(self._interval if wrote else 0)

    async def _take(self) -> K:
        while True:
            self._filled.clear()
            if not self._due:
                await self._filled.wait()
                continue
            key, due = next(iter(self._due.items()))
            if (remaining := due - asyncio.get_running_loop().time()) <= 0:
                del self._due[key]
                return key
            await asyncio.sleep(remaining)
