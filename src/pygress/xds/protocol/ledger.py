"""The responses of one watch that await an answer, and those that were rejected.

Envoy drops a whole response, or the rest of it, for one bad resource. So a rejected batch can be split and
sent again in halves, until the good resources are in and the rejection names only the bad one.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from pygress.xds.protocol.values import Rejection
from pygress.xds.resource import Key, Resource

Held = dict[str, Resource | None]
"""For each name in a response, the version that the client had before it."""

_MAX_FLIGHTS = 32
_NO_NAME = ""  # files the rejection of a response in which nothing changed


class Resend(NamedTuple):
    batch: int
    held: Held


class Flight(NamedTuple):
    batch: int
    held: Held
    nonce: str
    position: int
    sent_at: float


class Ledger:
    __slots__ = ("clearances", "flights", "pins", "rejected", "retries")

    def __init__(self) -> None:
        self.clearances = 0  # counts the times that a rejection ended
        self.flights: list[Flight] = []
        self.retries: list[Resend] = []
        self.rejected: dict[str, Rejection] = {}
        self.pins: dict[str, set[Key]] = {}  # what the versions that stay in force after a NACK refer to

    def launch(self, flight: Flight) -> None:
        self.flights.append(flight)
        if len(self.flights) > _MAX_FLIGHTS:
            self.flights[:2] = [_merged(self.flights[:2])]

    def land(self, nonce: str) -> Flight | None:
        """Take the flight with this nonce, together with earlier ones that the client skipped."""
        for index, flight in enumerate(self.flights, start=1):
            if flight.nonce == nonce:
                landed, self.flights = self.flights[:index], self.flights[index:]
                return _merged(landed)
        return None

    def clear(self, names: Iterable[str]) -> None:
        """Drop the rejections of these names."""
        before = len(self.rejected)
        for name in (*names, _NO_NAME) if before else ():
            self.rejected.pop(name, None)
            self.pins.pop(name, None)
        self.clearances += len(self.rejected) < before

    def reject(self, flight: Flight, rejection: Rejection) -> None:
        for name in rejection.names or (_NO_NAME,):
            self.rejected[name] = rejection
            if held := flight.held.get(name):
                self.pins.setdefault(name, set()).update(held.references)

    def split(self, flight: Flight, names: list[str]) -> None:
        middle = len(names) // 2
        for half in (names[middle:], names[:middle]):
            self.retries.append(Resend(flight.batch, {name: flight.held[name] for name in half}))

    def take_retry(self) -> Resend | None:
        return self.retries.pop() if self.retries else None

    def retry_companions(self, corrected: Held, batch: int) -> None:
        """Give another chance to resources that were rejected along with one that has now changed."""
        rejections = {id(r): r for name in corrected if (r := self.rejected.get(name))}
        for rejection in rejections.values():
            others = [n for n in rejection.names if n not in corrected and self.rejected.get(n) is rejection]
            if others:
                self.retries.append(Resend(batch, dict.fromkeys(others)))

    def rejections(self) -> list[Rejection]:
        """The rejections in force, each narrowed to the names that it still applies to."""
        return [
            replace(rejection, names=tuple(n for n in rejection.names if self.rejected.get(n) is rejection))
            for rejection in {id(r): r for r in self.rejected.values()}.values()
        ]


def _merged(flights: list[Flight]) -> Flight:
    last = flights[-1]
    for earlier in reversed(flights[:-1]):
        last.held.update(earlier.held)
    return last._replace(batch=min(flight.batch for flight in flights))
