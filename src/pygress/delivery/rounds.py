"""Turns changes in the store into published configuration, one round at a time."""

import asyncio
import logging
import time
from collections.abc import Callable, Iterator

from pygress.diagnostics import Code, Diagnostic, Effect
from pygress.engine.engine import Engine
from pygress.sources.store import Store

log = logging.getLogger(__name__)

SLICE_SECONDS = 0.004


class Rounds:
    """A round starts at the first change, with no timer. What arrives meanwhile makes up the next one."""

    def __init__(self, store: Store, engine: Engine, observe_seconds: Callable[[float], None]) -> None:
        self.before: list[Callable[[], None]] = []  # may attach stages to the engine, or detach them
        self.after: list[Callable[[], None]] = []  # publish, with no pause between them
        self.head_start: Callable[[], None] | None = None  # called often while the first round works
        self._store = store
        self._engine = engine
        self._observe_seconds = observe_seconds
        self._wanted = asyncio.Event()
        self._is_working = False

    def is_busy(self) -> bool:
        return self._is_working or self._wanted.is_set()

    def request(self) -> None:
        self._wanted.set()

    async def first(self) -> None:
        self._store.listen(lambda ref: self.request() if ref else None)
        await self._round(self.head_start)

    async def follow(self) -> None:
        while True:
            await self._wanted.wait()
            try:
                await self._round()
            except Exception as error:
                log.exception("a change could not be applied")
                message = f"a change could not be applied ({type(error).__name__}; see the log)"
                failure = Diagnostic(Code.INTERNAL_ERROR, None, (), message, Effect.OLD_CONFIG_KEPT)
                self._store.report(Rounds, [failure])
            else:
                self._store.report(Rounds, ())

    async def _round(self, meanwhile: Callable[[], None] | None = None) -> None:
        started = time.perf_counter()
        self._wanted.clear()
        self._is_working = True
        try:
            for prepare in self.before:
                prepare()
            self._engine.apply(self._store.take_changes())
            await sharing_the_loop(self._engine.steps(pipelined=bool(meanwhile)), meanwhile)
            for publish in self.after:
                publish()
        finally:
            self._is_working = False
        self._observe_seconds(time.perf_counter() - started)


async def sharing_the_loop(steps: Iterator[None], meanwhile: Callable[[], None] | None = None) -> None:
    pause_at = time.perf_counter() + SLICE_SECONDS
    for _ in steps:
        if time.perf_counter() > pause_at:
            if meanwhile:
                meanwhile()
            await asyncio.sleep(0)
            pause_at = time.perf_counter() + SLICE_SECONDS
