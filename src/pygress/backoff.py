"""Pauses between attempts, which double up to a ceiling."""

import random


def doubled(first: float, longest: float, times: int) -> float:
    return min(first * 2.0 ** min(times, 32), longest)


class Backoff:
    """Each pause is shortened by up to half at random, so that replicas do not retry in step.

    The default ceiling is low because endpoints go stale while a watch of the API server is down.
    """

    def __init__(self, first: float = 0.1, longest: float = 5.0) -> None:
        self._first = first
        self._longest = longest
        self._pauses = 0

    def next(self, at_least: float = 0.0) -> float:
        """Seconds until the next attempt. `at_least` is for a server's Retry-After."""
        ceiling = doubled(self._first, self._longest, self._pauses)
        self._pauses += 1
        return max(at_least, ceiling * random.uniform(0.5, 1))

    def reset(self) -> None:
        self._pauses = 0
