"""All the watches of one client, and which of them need attention.

Whoever may have given a watch something to send stirs it, and the client then wakes that watch's stream.
So an event costs only the watches that it concerns, although a client can have thousands.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import chain

from pygress.xds.protocol.watch import Watch
from pygress.xds.protocol.watch_index import WatchIndex
from pygress.xds.resource import Key, Resource


class Subscriptions:
    def __init__(self) -> None:
        self._by_type: defaultdict[str, WatchIndex] = defaultdict(WatchIndex)
        # For each type, the watches that have something to send or an answer to wait for.
        self._busy: defaultdict[str, dict[Watch, None]] = defaultdict(dict)
        self._stirred: dict[Watch, None] = {}
        self._leasing: set[Watch] = set()
        self._rejecting: dict[Watch, int] = {}  # with its ledger's count of clearances when last seen

    def __iter__(self) -> Iterator[Watch]:
        return chain.from_iterable(list(self._by_type.values()))

    @property
    def rejecting(self) -> Collection[Watch]:
        return self._rejecting.keys()

    def types(self) -> list[str]:
        return [type_url for type_url, watches in self._by_type.items() if watches]

    def of(self, type_url: str) -> WatchIndex:
        return self._by_type[type_url]

    def holders(self, key: Key) -> list[Watch]:
        type_url, name = key
        return [w for w in self.of(type_url).concerned_with(name) if w.wildcard or name in w.names]

    def busy(self, types: Iterable[str] | None = None) -> list[Watch]:
        return [watch for type_url in types or self._busy for watch in self._busy[type_url]]

    def add(self, watch: Watch) -> None:
        self._by_type[watch.type_url].add(watch)

    def remove(self, watch: Watch) -> None:
        self._by_type[watch.type_url].remove(watch)
        self._busy[watch.type_url].pop(watch, None)
        self._stirred.pop(watch, None)
        self._leasing.discard(watch)

    def reindex(self, watch: Watch, added: Collection[str], dropped: Collection[str]) -> None:
        self._by_type[watch.type_url].unindex(watch, dropped)
        if added:
            self._by_type[watch.type_url].index(watch, added)

    def refile(self, watch: Watch) -> bool:
        """Take note of what a request or a response did to a watch. True if it ended a rejection."""
        self.stir(watch)
        if watch.leases:
            self._leasing.add(watch)
        ledger = watch.ledger
        has_cleared = self._rejecting.get(watch, ledger.clearances) < ledger.clearances
        if ledger.rejected:
            self._rejecting[watch] = ledger.clearances
        else:
            self._rejecting.pop(watch, None)
        return has_cleared

    def note_change(self, key: Key, old: Resource | None, new: Resource | None) -> None:
        type_url, name = key
        for watch in self._by_type[type_url].concerned_with(name):
            if watch.note_change(name, old, new):
                self.stir(watch)

    def renew_leases(self, now: float) -> None:
        for watch in self._leasing:
            watch.renew_leases(now)
            self.stir(watch)

    def stir(self, watch: Watch) -> None:
        """Note that a watch may have something to send, or may have fallen idle."""
        if not watch.closed:
            self._stirred[watch] = self._busy[watch.type_url][watch] = None

    def stir_busy(self, types: Iterable[str] | None = None) -> None:
        self._stirred.update(dict.fromkeys(self.busy(types)))

    def take_stirred(self) -> Iterable[Watch]:
        stirred, self._stirred = self._stirred, {}
        for watch in stirred:
            if not watch.unsent and not watch.ledger.flights:
                self._busy[watch.type_url].pop(watch, None)
        return stirred
