"""Finds the watches of one client that a resource concerns.

Without ADS, Envoy opens a stream for every name, so those watches are indexed instead of scanned.
"""

from collections.abc import Iterable, Iterator

from pygress.xds import type_urls
from pygress.xds.protocol.watch import Watch


class WatchIndex:
    """The watches of one client for one type."""

    __slots__ = ("_all", "_by_name", "_scanned")

    def __init__(self) -> None:
        self._all: dict[Watch, set[str]] = {}  # with the names that each is indexed by
        self._scanned: list[Watch] = []
        self._by_name: dict[str, list[Watch]] = {}

    def __iter__(self) -> Iterator[Watch]:
        return iter(self._all)

    def __len__(self) -> int:
        return len(self._all)

    def concerned_with(self, name: str) -> list[Watch]:
        indexed = self._by_name.get(name)
        return self._scanned + indexed if indexed else self._scanned

    def add(self, watch: Watch) -> None:
        self._all[watch] = set()
        if watch.link.type_url in (None, type_urls.VIRTUAL_HOST):
            self._scanned.append(watch)

    def remove(self, watch: Watch) -> None:
        self.unindex(watch, list(self._all[watch]))
        del self._all[watch]
        if watch in self._scanned:
            self._scanned.remove(watch)

    def index(self, watch: Watch, names: Iterable[str]) -> None:
        if watch in self._scanned:
            return
        if watch.wildcard:
            self.unindex(watch, list(self._all[watch]))
            self._scanned.append(watch)
            return
        for name in names:
            if name not in self._all[watch]:
                self._all[watch].add(name)
                self._by_name.setdefault(name, []).append(watch)

    def unindex(self, watch: Watch, names: Iterable[str]) -> None:
        for name in names:
            if name in self._all[watch]:
                self._all[watch].remove(name)
                self._by_name[name].remove(watch)
                if not self._by_name[name]:
                    del self._by_name[name]
