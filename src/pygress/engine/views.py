"""Tables that rearrange others. They follow each change at once, and compute nothing."""

from collections.abc import Callable, Hashable, ItemsView, Iterable, Iterator, Mapping, ValuesView
from functools import partial
from typing import Any, Generic, Self, TypeVar

from pygress.engine.memo import Table

K = TypeVar("K", bound=Hashable)
G = TypeVar("G", bound=Hashable)
V = TypeVar("V")
W = TypeVar("W")

_Watcher = Callable[[Any, Any, Any], None]
_Entries = Callable[[Any, Any], Iterable[tuple[Any, Any]]]
_ABSENT = object()


class _View(Table[K, V]):
    def __init__(self) -> None:
        super().__init__()
        self._followed: list[tuple[Table[Any, Any], _Watcher]] = []

    def close(self) -> None:
        while self._followed:
            table, watcher = self._followed.pop()
            table.unwatch(watcher)

    def _follow(self, table: Table[Any, Any], watcher: _Watcher) -> None:
        self.upstream[table] = None
        self._followed.append((table, watcher))
        table.watch(watcher)


class Subset(_View[K, V]):
    """The part of a table whose keys pass a test."""

    def __init__(self, over: Table[K, V], wanted: Callable[[K], bool]) -> None:
        super().__init__()
        self._follow(over, lambda key, _old, new: self.put(key, new) if wanted(key) else None)


class Mapped(_View[K, V]):
    """A table's values through a cheap function, which may depend on more than they: see `apply_again`."""

    def __init__(self, over: Table[K, W], convert: Callable[[K, W | None], V | None]) -> None:
        super().__init__()
        self._over: Table[K, Any] = over
        self._convert: Callable[[K, Any], V | None] = convert
        self._follow(over, lambda key, _old, new: self.put(key, convert(key, new)))

    def apply_again(self) -> bool:
        """Whether any value has changed."""
        values = {key: self._convert(key, value) for key, value in self._over.values.items()}
        changes = {key: value for key, value in values.items() if value != self.values.get(key)}
        for key, value in changes.items():
            self.put(key, value)
        return bool(changes)


class _OneMember(Mapping[K, W]):
    """Most groups have one, and this is a fifth of the size of a dict."""

    __slots__ = ("item", "key")

    def __init__(self, key: K, item: W) -> None:
        self.key, self.item = key, item

    def __getitem__(self, key: K) -> W:
        if key != self.key:
            raise KeyError(key)
        return self.item

    def __iter__(self) -> Iterator[K]:
        return iter((self.key,))

    def __len__(self) -> int:
        return 1

    def values(self) -> ValuesView[W]:
        return {None: self.item}.values()

    def items(self) -> ItemsView[K, W]:
        return {self.key: self.item}.items()


class Index(_View[G, Mapping[K, W]]):
    """Regroups tables: `entries(key, value)` yields (group, item) pairs, and a group maps keys to items.

    Groups change in place, so a change costs its own entries and not the size of the group. Their order
    depends on history: sort before the order can reach a result, and never keep a group in a result.
    """

    def __init__(self, over: Table[K, V], entries: Callable[[K, V], Iterable[tuple[G, W]]]) -> None:
        super().__init__()
        self.include(over, entries)

    def include(self, over: Table[Any, V], entries: Callable[[Any, V], Iterable[tuple[G, W]]]) -> Self:
        """Regroup one more table, which shares no key with the others."""
        self._follow(over, partial(self._regroup, entries))
        return self

    def _regroup(self, entries: _Entries, key: K, old: object, new: object) -> None:
        groups: dict[G, Any] = self.values
        after = () if new is None else entries(key, new)
        if old is not None and (before := dict(entries(key, old))):
            kept = dict(after)
            for group in before.keys() - kept.keys():
                members = groups[group]
                if is_last := len(members) == 1:
                    del groups[group]
                else:
                    del members[key]
                self._announce(group, members, None if is_last else members)
            after = [(group, item) for group, item in kept.items() if before.get(group, _ABSENT) != item]
        for group, item in after:
            if type(members := (existing := groups.get(group))) is dict:
                members[key] = item
            elif existing is None or existing.key == key:
                members = groups[group] = _OneMember(key, item)
            else:
                members = groups[group] = {existing.key: existing.item, key: item}
            self._announce(group, existing, members)

    def _announce(self, group: G, old: Any, new: Any) -> None:
        if self._readers:
            self._invalidate_readers(group)
        for watcher in self._watchers:
            watcher(group, old, new)


class Merge(_View[K, V]):
    """Collects the entries that other tables offer. Of several for one key, that of the least rank stands.

    Offers of one rank may share a key only with equal values, or for a moment while the key changes hands.
    """

    def __init__(self) -> None:
        super().__init__()
        # Left out where a key has just one offer, of rank 0, as nearly all have.
        self._offers: dict[K, list[tuple[int, V]]] = {}
        self._amendments: Mapping[K, Any] = {}

    def include(
        self, over: Table[G, W], entries: Callable[[G, W], Iterable[tuple[K, V | None]]], rank: int = 0
    ) -> Self:
        self._follow(over, partial(self._exchange, entries, rank))
        return self

    def mirror(self, over: Table[G, W], entry: Callable[[G, W], tuple[K, V | None]]) -> None:
        """A quicker `include`, for one entry each. Its key must be fixed, and offered by no other table."""

        def follow(source: G, old: W | None, new: W | None) -> None:
            if new is not None:
                self.put(*entry(source, new))
            elif old is not None:
                self.put(entry(source, old)[0], None)

        self._follow(over, follow)

    def amend(self, over: Table[K, W], apply: Callable[[K, V | None, W], V]) -> None:
        """While `over` has a key, `apply` changes whichever offer stands for it. One table may do this."""
        self._amendments, self._amended = over.values, apply
        self._follow(over, lambda key, _old, _new: self._replace(key, 0, None, None))

    def _exchange(self, entries: _Entries, rank: int, source: object, old: object, new: object) -> None:
        after = {} if new is None else dict(entries(source, new))
        if old is None:
            for key, value in after.items():
                if value is None:
                    continue
                if rank or key in self.values or key in self._amendments:
                    self._replace(key, rank, None, value)
                else:  # the first offer
                    self.put(key, value)
            return
        before = dict(entries(source, old))
        for key, value in after.items():
            if (previous := before.pop(key, None)) != value:
                self._replace(key, rank, previous, value)
        for key, previous in before.items():
            if previous is not None:
                self._replace(key, rank, previous, None)

    def _replace(self, key: K, rank: int, old: V | None, new: V | None) -> None:
        if (offers := self._offers.pop(key, None)) is None:
            offers = [(0, self.values[key])] if key in self.values else []
        if old is not None:
            offers.remove((rank, old))
        if new is not None:
            offers.append((rank, new))
        if len(offers) > 1 or (offers and offers[0][0]) or key in self._amendments:
            offers.sort(key=lambda offer: offer[0])
            self._offers[key] = offers
        value = offers[0][1] if offers else None
        self.put(key, self._amended(key, value, self._amendments[key]) if key in self._amendments else value)


class Changes(Generic[K, V]):
    """What has changed in a table since it was last asked."""

    def __init__(self, table: Table[K, V]) -> None:
        self._table = table
        self._existed: dict[K, bool] = {}
        table.watch(self._note)

    def take(self) -> dict[K, V | None]:
        """None is a removal. A key that came and went in between is left out."""
        changed, self._existed = self._existed, {}
        values = self._table.values
        return {key: values.get(key) for key, existed in changed.items() if existed or key in values}

    def _note(self, key: K, old: V | None, _new: V | None) -> None:
        self._existed.setdefault(key, old is not None)


def as_is(key: K, value: V) -> list[tuple[K, V]]:
    """The entries of a table that a `Merge` takes over unchanged."""
    return [(key, value)]
