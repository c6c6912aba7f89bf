"""Incremental computation: tables, and pure stages over them.

A stage reads other tables through a `Reader`, which records each read, misses included. A changed
value marks exactly its readers dirty, and a result equal to the last one stops the work there.
"""

import math
from collections.abc import Callable, Generator, Hashable, Iterator
from itertools import chain
from types import GeneratorType
from typing import Any, Generic, Protocol, TypeVar, cast

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")
W = TypeVar("W")

_Read = tuple["Table[Any, Any]", Any]
_Dependent = tuple["Stage[Any, Any]", Any]
_Parts = dict[Hashable, tuple[object, Any, set[_Read]]]  # the inputs, result and reads of each
Stepwise = Generator[None, None, V]
"""A long computation, which yields so that the caller can share its thread, and returns its value."""


class Table(Generic[K, V]):
    """A mapping that knows who read each key. `None` stands for absence."""

    def __init__(self) -> None:
        self.values: dict[K, V] = {}
        self.upstream: dict[Table[Any, Any], None] = {}  # the tables that this one has followed or read
        self._watchers: list[Callable[[K, V | None, V | None], None]] = []
        # Most keys have one reader, and a bare tuple is a fifth of the size of a set.
        self._readers: dict[K, _Dependent | set[_Dependent]] = {}

    def put(self, key: K, value: V | None) -> None:
        old = self.values.get(key)
        if old == value:
            return
        if value is None:
            del self.values[key]
        else:
            self.values[key] = value
        if self._readers:
            self._invalidate_readers(key)
        for watcher in self._watchers:
            watcher(key, old, value)

    def watch(self, watcher: Callable[[K, V | None, V | None], None]) -> None:
        """Call `watcher(key, old, new)` for every present value, and then for every change."""
        self._watchers.append(watcher)
        for key, value in self.values.items():
            watcher(key, None, value)

    def unwatch(self, watcher: Callable[[K, V | None, V | None], None]) -> None:
        self._watchers.remove(watcher)

    def close(self) -> None:
        """Stop following other tables, so that they do not keep this one alive."""

    def _invalidate_readers(self, key: K) -> None:
        readers = self._readers.get(key)
        if readers is not None:
            for stage, reader_key in readers if isinstance(readers, set) else (readers,):
                stage.invalidate(reader_key)

    def _add_reader(self, key: K, dependent: _Dependent) -> None:
        """One more, for a key that has a reader."""
        readers = self._readers[key]
        if isinstance(readers, set):
            readers.add(dependent)
        elif readers != dependent:
            self._readers[key] = {readers, dependent}

    def _drop_reader(self, key: K, dependent: _Dependent) -> None:
        readers = self._readers[key]
        if isinstance(readers, set):
            readers.discard(dependent)
            if readers:
                return
        del self._readers[key]


class Reader(Protocol):
    def get(self, table: Table[K, V], key: K) -> V | None: ...

    def part(self, name: Hashable, inputs: object, compute: Callable[[], V]) -> V:
        """A part of a large value. It is kept until its inputs differ, or anything read changes."""


class Untracked:
    """Reads for a one-off question, which nothing will refresh."""

    def get(self, table: Table[K, V], key: K) -> V | None:
        return table.values.get(key)

    def part(self, name: Hashable, inputs: object, compute: Callable[[], V]) -> V:
        return compute()


class _Recorder:
    __slots__ = ("_earlier", "parts", "reads")

    def __init__(self, earlier: _Parts | None) -> None:
        self.reads: set[_Read] = set()
        self.parts: _Parts = {}
        self._earlier = earlier

    def get(self, table: Table[K, V], key: K) -> V | None:
        self.reads.add((table, key))
        return table.values.get(key)

    def part(self, name: Hashable, inputs: object, compute: Callable[[], V]) -> V:
        part = self._earlier.get(name) if self._earlier else None
        if part is None or part[0] != inputs:
            others, self.reads = self.reads, set()
            try:
                part = inputs, compute(), self.reads
            finally:
                others |= self.reads
                self.reads = others
        else:
            self.reads |= part[2]
        self.parts[name] = part
        return cast(V, part[1])


class Stage(Table[K, V]):
    """Holds `compute(key, over[key], reader)` for each key of `over`.

    `recover` gives the value for a key whose computation raised, so one fault costs one key. An `eager` stage
    has keys that each depend on few others, so a pipelined run need not wait for all of those before it.
    """

    def __init__(
        self,
        over: Table[K, W],
        compute: Callable[[K, W, Reader], V | Stepwise[V] | None],
        recover: Callable[[K, W, Exception, Reader], V | None] | None = None,
        *,
        eager: bool = False,
    ) -> None:
        super().__init__()
        self.eager = eager
        self._over: Table[K, Any] = over
        self._compute: Callable[[K, Any, Reader], Any] = compute
        self._recover: Callable[[K, Any, Exception, Reader], V | None] | None = recover
        self._reads: dict[K, tuple[Any, ...]] = {}  # tables and keys in turn, which is smaller than pairs
        self._parts: dict[K, _Parts] = {}
        self._dirty: dict[K, None] = {}
        self._common: list[Table[Any, Any]] = []
        self.upstream[over] = None
        over.watch(self._source_changed)

    @property
    def is_dirty(self) -> bool:
        return bool(self._dirty)

    def depend_on(self, table: Table[Any, Any]) -> None:
        """For a table that every key reads. One dependency then stands for all, and none is recorded."""
        self.upstream[table] = None
        self._common.append(table)
        table.watch(self._invalidate_all)

    def close(self) -> None:
        self._over.unwatch(self._source_changed)
        while self._common:
            self._common.pop().unwatch(self._invalidate_all)
        for key in tuple(self._reads):
            self._track(key, set())
        self._dirty.clear()

    def invalidate(self, key: K) -> None:
        self._dirty[key] = None
        self._parts.pop(key, None)

    def refresh(self, most: float = math.inf) -> Iterator[None]:
        """Recompute up to `most` dirty keys, yielding after each so that the caller can share its thread."""
        dirty, sources, compute = self._dirty, self._over.values, self._compute
        while dirty and (most := most - 1) >= 0:
            key, _ = dirty.popitem()
            recorder = _Recorder(self._parts.pop(key, None) if self._parts else None)
            source = sources.get(key)
            try:
                value = None if source is None else compute(key, source, recorder)
                if type(value) is GeneratorType:
                    value = yield from value
            except Exception as error:
                if self._recover is None:
                    raise
                value = self._recover(key, source, error, recorder)
            finally:
                if recorder.reads or self._reads:
                    self._track(key, recorder.reads)
            if recorder.parts:
                self._parts[key] = recorder.parts
            self.put(key, value)
            yield
        if not dirty:
            dirty.clear()  # a drained dict keeps its size

    def _source_changed(self, key: K, _old: object, _new: object) -> None:
        self._dirty[key] = None

    def _invalidate_all(self, *_change: object) -> None:
        self._dirty.update(dict.fromkeys(self._over.values))
        self._parts.clear()

    def _track(self, key: K, reads: set[_Read]) -> None:
        dependent, added = (self, key), reads
        if flat := self._reads.pop(key, None):
            previous = set(zip(flat[::2], flat[1::2], strict=True))
            for table, read_key in previous - reads:
                table._drop_reader(read_key, dependent)
            added = reads - previous
        for table, read_key in added:
            if table._readers.setdefault(read_key, dependent) is not dependent:
                table._add_reader(read_key, dependent)
            self.upstream[table] = None
        if len(reads) == 1:
            (self._reads[key],) = reads
        elif reads:
            self._reads[key] = tuple(chain.from_iterable(reads))


def finished(steps: Stepwise[V]) -> V:
    while True:
        try:
            next(steps)
        except StopIteration as end:
            return cast(V, end.value)


def singleton() -> Table[None, bool]:
    """A table of one key, for a stage that computes one value."""
    table: Table[None, bool] = Table()
    table.put(None, True)
    return table
