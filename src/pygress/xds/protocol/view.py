"""What one client may see of one type. Only differences from the store are kept, so in sync it is empty."""

from collections.abc import Iterable, Mapping
from functools import reduce
from operator import xor

from pygress.xds.protocol.store import ResourceStore, fingerprint
from pygress.xds.resource import VERSION_DIGITS, Key, Resource


def version_of(resources: Iterable[Resource]) -> str:
    return _format(reduce(xor, map(fingerprint, resources), 0))


def _format(digest: int) -> str:
    return f"{digest:0{VERSION_DIGITS}x}"


class View:
    __slots__ = ("_lagging", "_store", "_substitutes", "type_url")

    def __init__(self, store: ResourceStore, type_url: str) -> None:
        self._store = store
        self.type_url = type_url
        self._lagging: dict[str, Resource | None] = {}  # what was there before a change that has to wait
        self._substitutes: dict[str, Resource] = {}  # see `holdback`

    def differences(self) -> Mapping[str, Resource | None]:
        return self._lagging | self._substitutes if self._substitutes else self._lagging

    def lag(self, name: str, old: Resource | None) -> None:
        self._lagging.setdefault(name, old)

    def catch_up(self, name: str) -> Resource | None:
        """Stop lagging behind the store. Returns what was there until now."""
        old = self._lagging.pop(name)
        if not self._lagging:
            self._lagging = {}  # an emptied dict keeps its size, and is slow to walk
        return old

    def substitute(self, name: str, resource: Resource | None) -> None:
        if resource:
            self._substitutes[name] = resource
        else:
            del self._substitutes[name]

    def get(self, name: str) -> Resource | None:
        return self._substitutes.get(name) or self.released(name)

    def released(self, name: str) -> Resource | None:
        return self._lagging[name] if name in self._lagging else self.latest(name)

    def latest(self, name: str) -> Resource | None:
        return self._store.table(self.type_url).get(name)

    def resolve(self, name: str) -> str:
        """The name of the resource that goes by this name or alias, as the string that all clients share."""
        if resource := self.latest(name):
            return resource.name
        return self._store.aliases.get((self.type_url, name), name)

    def resources(self) -> Iterable[Resource]:
        table = self._store.table(self.type_url)
        if not (differences := self.differences()):
            return table.values()
        return filter(None, {**table, **differences}.values())

    def version(self) -> str:
        digest = self._store.digests.get(self.type_url, 0)
        for name, resource in self.differences().items():
            digest ^= fingerprint(resource) ^ fingerprint(self.latest(name))
        return _format(digest)


class Views:
    """One client's view of each type."""

    def __init__(self, store: ResourceStore) -> None:
        self._store = store
        self._views: dict[str, View] = {}

    @property
    def serial(self) -> int:
        return self._store.serial

    def of(self, type_url: str) -> View:
        if type_url not in self._views:
            self._views[type_url] = View(self._store, type_url)
        return self._views[type_url]

    def get(self, key: Key) -> Resource | None:
        return self.of(key[0]).get(key[1])

    def latest(self, key: Key) -> Resource | None:
        return self._store.get(key)

    def released(self, key: Key) -> Resource | None:
        return self.of(key[0]).released(key[1])

    def provides(self, key: Key) -> bool:
        return key in self._store.static or self.get(key) is not None
