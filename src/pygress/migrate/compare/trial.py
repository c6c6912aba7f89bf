"""Asks both gateways, at a bounded rate, and keeps the differences that last."""

import threading
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from pygress.migrate.compare.client import LOCATION, NO_ANSWER, STATUS, Answer, GatewayClient
from pygress.migrate.compare.probes import SAFE_METHODS, TrialRequest

_CONCURRENCY = 8
_ROUNDS = 3


class Difference(NamedTuple):
    aspect: str
    old: str | None
    new: str | None


class ProbeOutcome(NamedTuple):
    probe: TrialRequest
    differences: list[Difference]
    status: str  # the old gateway's
    varied: bool  # the answers differed at first and agreed later

    @property
    def unanswered(self) -> bool:
        return not self.differences and self.status.startswith(NO_ANSWER)


class Pace:
    """Lets callers pass one at a time, evenly spaced, with no burst after a stall."""

    def __init__(self, per_second: float) -> None:
        self._gap, self._next = 1 / per_second, 0.0
        self._lock = threading.Lock()

    def wait(self) -> None:
        with self._lock:
            time.sleep(max(0.0, self._next - time.monotonic()))
            self._next = time.monotonic() + self._gap


def run(
    probes: Iterable[TrialRequest], old: GatewayClient, new: GatewayClient, rate: float
) -> Iterator[ProbeOutcome]:
    pace = Pace(rate)
    pool = ThreadPoolExecutor(_CONCURRENCY)
    try:
        yield from pool.map(lambda probe: _outcome(probe, old, new, pace), probes)
    finally:
        pool.shutdown(cancel_futures=True)


def _outcome(probe: TrialRequest, old: GatewayClient, new: GatewayClient, pace: Pace) -> ProbeOutcome:
    """A safe request that differs is repeated, since canaries and sign-in nonces vary by themselves."""
    olds: list[Answer] = []
    news: list[Answer] = []
    for _ in range(_ROUNDS if probe.method in SAFE_METHODS else 1):
        pace.wait()
        olds.append(old.ask(probe))
        news.append(new.ask(probe))
        if not (differing := differences(olds, news)):
            break
    return ProbeOutcome(probe, differing, olds[-1][STATUS], varied=len(olds) > 1 and not differing)


def differences(olds: list[Answer], news: list[Answer]) -> list[Difference]:
    """None if any two answers agree. Otherwise those of the closest two."""
    if len({answer.get(LOCATION) for answer in olds}) == len(olds) > 1:
        olds, news = (list(map(_without_query, answers)) for answers in (olds, news))
    return min((_between(old, new) for old in olds for new in news), key=len)


def _between(old: Answer, new: Answer) -> list[Difference]:
    silent = [answer[STATUS].startswith(NO_ANSWER) for answer in (old, new)]
    if all(silent):
        return []
    aspects = [STATUS] if any(silent) else dict.fromkeys([STATUS, *old, *new])
    return [
        Difference(name, old.get(name), new.get(name)) for name in aspects if old.get(name) != new.get(name)
    ]


def _without_query(answer: Answer) -> Answer:
    return {name: value.partition("?")[0] if name == LOCATION else value for name, value in answer.items()}
