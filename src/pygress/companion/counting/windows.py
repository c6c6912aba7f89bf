"""Fixed windows in this process's memory."""

import time
from collections import OrderedDict
from typing import NamedTuple

MOST_WINDOWS = 50_000  # of one limit, so that its clients push out no other limit's counts
_SWEEP_SECONDS = 60


class Window(NamedTuple):
    used: int
    ends: float  # by `time.monotonic`


class LocalWindows:
    def __init__(self, capacity: int = MOST_WINDOWS) -> None:
        self._capacity = capacity
        self._counters: dict[str, OrderedDict[bytes, Window]] = {}  # each in the order of its windows' ends
        self._next_sweep = 0.0

    def count(self, counter: str, client: bytes, seconds: int) -> Window:
        now = time.monotonic()
        if now >= self._next_sweep:
            self._sweep(now)
        windows = self._counters.setdefault(counter, OrderedDict())
        if (window := windows.get(client)) is None or window.ends <= now:
            windows.pop(client, None)
            window = Window(0, now + seconds)
            if len(windows) >= self._capacity:
                windows.popitem(last=False)
        windows[client] = window = Window(window.used + 1, window.ends)
        return window

    def _sweep(self, now: float) -> None:
        self._next_sweep = now + _SWEEP_SECONDS
        for counter, windows in list(self._counters.items()):
            while windows and next(iter(windows.values())).ends <= now:
                windows.popitem(last=False)
            if not windows:
                del self._counters[counter]
