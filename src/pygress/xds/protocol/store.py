"""The resources of one group of nodes, changed atomically and never left with a dangling reference."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from itertools import chain
from typing import NamedTuple

from pygress.xds.resource import Key, Resource, checked_key
from pygress.xds.type_urls import short_name

_PROBLEMS_SHOWN = 5


class InvalidResources(ValueError):
    """A publication was refused, and nothing changed."""


class Change(NamedTuple):
    type_url: str
    name: str
    old: Resource | None
    new: Resource | None


def fingerprint(resource: Resource | None) -> int:
    """A resource's share of its type's version. Shares combine by XOR, so a change costs one step."""
    return int(resource.version, 16) if resource else 0


def by_key(resources: Iterable[Resource]) -> dict[Key, Resource]:
    keyed: dict[Key, Resource] = {}
    if not isinstance(resources, Iterable):
        raise TypeError(f"expected a list of Resources, not one {type(resources).__name__}")
    for resource in resources:
        if not isinstance(resource, Resource):
            hint = "; wrap it in Resource.of()" if hasattr(resource, "DESCRIPTOR") else ""
            raise TypeError(f"expected a Resource, not a {type(resource).__name__}{hint}")
        first = keyed.setdefault(resource.key, resource)
        if first is not resource and first != resource:
            raise InvalidResources(f"{_describe(resource.key)} is given twice, with different contents")
    return keyed


class ResourceStore:
    def __init__(self, static: Collection[Key] = ()) -> None:
        self.serial = 0  # counts publications; zero until the first
        self.digests: defaultdict[str, int] = defaultdict(int)
        self.aliases: dict[Key, str] = {}
        self._tables: defaultdict[str, dict[str, Resource]] = defaultdict(dict)
        self._reference_counts: dict[Key, int] = {}
        self.static = static

    def table(self, type_url: str) -> Mapping[str, Resource]:
        return self._tables.get(type_url) or {}

    def get(self, key: Key) -> Resource | None:
        return self.table(key[0]).get(key[1])

    def resources(self) -> Iterable[Resource]:
        return chain.from_iterable(table.values() for table in self._tables.values())

    def apply(self, upsert: Mapping[Key, Resource], remove: Iterable[Key]) -> list[Change]:
        wanted: dict[Key, Resource | None] = {**dict.fromkeys(remove), **upsert}
        changes = [
            Change(*key, old, new)
            for key, new in wanted.items()
            if (old := self.get(key)) is not new and old != new
        ]
        counts = self._counts_after(changes)
        for key in counts:
            checked_key(key, "each of a resource's references")
        self._refuse_dangling(wanted, changes, counts)
        for key, count in counts.items():
            if count:
                self._reference_counts[key] = count
            else:
                del self._reference_counts[key]
        for change in changes:
            self._commit(change)
        self.serial += 1
        return changes

    def _counts_after(self, changes: list[Change]) -> dict[Key, int]:
        """The new number of referrers of each key for which it differs."""
        growth = Counter(chain.from_iterable(c.new.required for c in changes if c.new))
        growth.subtract(chain.from_iterable(c.old.required for c in changes if c.old))
        return {key: self._reference_counts.get(key, 0) + step for key, step in growth.items() if step}

    def _refuse_dangling(
        self, wanted: Mapping[Key, Resource | None], changes: list[Change], counts: Mapping[Key, int]
    ) -> None:
        removed = ((change.type_url, change.name) for change in changes if change.new is None)
        missing = {
            key
            for key in chain(counts, removed)
            if (wanted[key] if key in wanted else self.get(key)) is None
            and counts.get(key, self._reference_counts.get(key, 0))
            and key not in self.static
        }
        if not missing:
            return
        untouched = (resource for resource in self.resources() if resource.key not in wanted)
        problems = [
            f"{_describe(resource.key)} refers to {_describe(key)}, which would not exist"
            for resource in chain(filter(None, wanted.values()), untouched)
            for key in resource.required
            if key in missing
        ]
        if len(problems) > _PROBLEMS_SHOWN:
            problems[_PROBLEMS_SHOWN:] = [f"and {len(problems) - _PROBLEMS_SHOWN} more"]
        raise InvalidResources("; ".join(problems))

    def _commit(self, change: Change) -> None:
        type_url, name, old, new = change
        self.digests[type_url] ^= fingerprint(old) ^ fingerprint(new)
        for alias in old.aliases if old else ():
            if self.aliases.get((type_url, alias)) == name:
                del self.aliases[type_url, alias]
        if new is None:
            del self._tables[type_url][name]
            return
        self._tables[type_url][name] = new
        for alias in new.aliases:
            self.aliases[type_url, alias] = name


def _describe(key: Key) -> str:
    return f"{short_name(key[0])} {key[1]!r}"
