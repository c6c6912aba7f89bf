"""Applying together what changed during an outage.

Watches come back one by one. An Ingress that moved to a new Service meanwhile would answer 503 if it were
applied before that Service and its endpoints.
"""

import asyncio
from collections.abc import Callable, Hashable
from contextlib import AbstractContextManager, nullcontext

from pygress.diagnostics import Ref
from pygress.objects import Object

PATIENCE_SECONDS = 15.0


class CatchUp:
    """Passes changes straight on, unless some watch is behind. One that stays behind is waited for once."""

    def __init__(
        self,
        forward: Callable[[Ref, Object | None], None],
        together: Callable[[], AbstractContextManager[None]] = nullcontext,
    ) -> None:
        self._together = together
        self._forward = forward
        self._awaited: set[Hashable] = set()
        self._held: dict[Ref, Object | None] = {}
        self._deadline: asyncio.TimerHandle | None = None

    def offer(self, ref: Ref, obj: Object | None) -> None:
        if not self._awaited:
            self._forward(ref, obj)
            return
        self._held[ref] = obj
        if self._deadline is None:
            self._deadline = asyncio.get_running_loop().call_later(PATIENCE_SECONDS, self._flush)

    def fell_behind(self, watch: Hashable) -> None:
        self._awaited.add(watch)

    def caught_up(self, watch: Hashable) -> None:
        self._awaited.discard(watch)
        if not self._awaited:
            self._flush()

    def _flush(self) -> None:
        if self._deadline:
            self._deadline.cancel()
        held, self._held, self._deadline = self._held, {}, None
        self._awaited.clear()
        # Deletions go last, so that a Secret which passes from one Ingress to another stays loaded.
        with self._together():
            for ref, obj in sorted(held.items(), key=lambda change: change[1] is None):
                self._forward(ref, obj)
