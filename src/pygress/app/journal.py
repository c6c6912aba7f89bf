"""The current diagnostics. Each is logged once when it appears, at a cost that follows the change alone."""

import asyncio
import logging
from collections import Counter
from collections.abc import Callable, Hashable, Iterable

from pygress.app.snapshot import located
from pygress.diagnostics import Diagnostic, Position, Ref, Severity
from pygress.engine.memo import Table
from pygress.sources.store import Store

log = logging.getLogger(__name__)

LOGGED_AT_ONCE = 100
# Finding a line number parses a file, which can wait until the change itself is on its way.
_COURTESY_SECONDS = 0.02
_LEVELS = {Severity.ERROR: logging.ERROR, Severity.WARNING: logging.WARNING, Severity.INFO: logging.INFO}


class Journal:
    def __init__(self, store: Store, locate: Callable[[Diagnostic], Position | None]) -> None:
        self.current: set[Diagnostic] = set()
        self.counts: Counter[Severity] = Counter()
        self._store = store
        self._locate = locate
        self._holders: Counter[Diagnostic] = Counter()
        self._touched: set[Diagnostic] = set()
        self._problems: set[Diagnostic] = set()
        self._have_problems_changed = True
        self._unlogged: set[Diagnostic] = set()
        self._news = asyncio.Event()

    def follow(
        self, findings: Table[Hashable, tuple[Diagnostic, ...]], on_problem: Callable[[], None]
    ) -> None:
        """`on_problem` must lead to a call of `settle`."""

        def on_store(ref: Ref | None) -> None:
            if ref is None:
                self._have_problems_changed = True
                on_problem()

        findings.watch(lambda _key, old, new: self._replace(old or (), new or ()))
        self._store.listen(on_store)

    def settle(self) -> None:
        """Call between rounds: what came and went within one is never seen."""
        if self._have_problems_changed:
            self._have_problems_changed = False
            before, self._problems = self._problems, set(self._store.problems())
            self._replace(before - self._problems, self._problems - before)
        touched, self._touched = self._touched, set()
        for diagnostic in touched:
            if self._holders[diagnostic] <= 0:
                del self._holders[diagnostic]
                self._retire(diagnostic)
            elif diagnostic not in self.current:
                self._admit(diagnostic)

    async def write_log(self) -> None:
        while True:
            await self._news.wait()
            await asyncio.sleep(_COURTESY_SECONDS)
            self._news.clear()
            news, self._unlogged = in_order(self._unlogged), set()
            for diagnostic in news[:LOGGED_AT_ONCE]:
                log.log(_LEVELS[diagnostic.severity], "%s", located(diagnostic, self._locate(diagnostic)))
                await asyncio.sleep(0)
            if rest := news[LOGGED_AT_ONCE:]:
                text = "%d more diagnostics are not logged: see /api/diagnostics on the admin port"
                log.log(_LEVELS[rest[0].severity], text, len(rest))

    def _replace(self, old: Iterable[Diagnostic], new: Iterable[Diagnostic]) -> None:
        self._holders.subtract(old)
        self._holders.update(new)
        self._touched.update(old, new)

    def _admit(self, diagnostic: Diagnostic) -> None:
        self.current.add(diagnostic)
        self.counts[diagnostic.severity] += 1
        self._unlogged.add(diagnostic)
        self._news.set()

    def _retire(self, diagnostic: Diagnostic) -> None:
        if diagnostic in self.current:
            self.current.remove(diagnostic)
            self.counts[diagnostic.severity] -= 1


def in_order(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    """The most serious first."""
    return sorted(diagnostics, key=lambda d: (-_LEVELS[d.severity], d.ref or (), d.code, d.message))
