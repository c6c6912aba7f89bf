"""The stages of one front end or output, and the runner that keeps them all up to date."""

import math
from collections.abc import Hashable, Iterable, Iterator
from typing import Any, Protocol, TypeVar

from pygress.diagnostics import Diagnostic
from pygress.engine.memo import Stage, Table
from pygress.engine.views import Merge

BATCH = 128

T = TypeVar("T", bound=Table[Any, Any])


class Diagnosed(Protocol):
    @property
    def diagnostics(self) -> tuple[Diagnostic, ...]: ...


D = TypeVar("D", bound=Diagnosed)


class StageGroup:
    """Tables that start and end together."""

    def __init__(self) -> None:
        self.tables: list[Table[Any, Any]] = []
        self.diagnostics: Merge[Hashable, tuple[Diagnostic, ...]] = self.add(Merge())

    def add(self, table: T) -> T:
        self.tables.append(table)
        return table

    def report(self, table: Table[Any, D]) -> None:
        """Show the diagnostics that this table's values carry."""
        self.diagnostics.mirror(table, lambda key, value: ((table, key), value.diagnostics or None))

    def close(self) -> None:
        for table in self.tables:
            table.close()


class Runner:
    """Runs each stage after those that it follows or has read.

    Until it has read them, the order of the groups stands in. A stage that has run too early is dirty again
    afterwards, so only time is lost.
    """

    def __init__(self, groups: Iterable[StageGroup] = ()) -> None:
        self.groups = list(groups)
        self._order: list[Stage[Any, Any]] = []
        self._ordered_for: object = None

    def steps(self, pipelined: bool = False) -> Iterator[None]:
        """Bring every stage up to date, yielding after each unit of work.

        `pipelined` takes keys through the eager stages in batches, so that the first results come early. A
        value may then be wrong for a while, so it suits only a run whose watchers wait for its end.
        """
        while any(stage.is_dirty for stage in self._stages()):
            for place, stage in enumerate(self._order):
                while stage.is_dirty:
                    yield from stage.refresh(BATCH if pipelined else math.inf)
                    for later in self._order[place + 1 :] if stage.is_dirty else ():
                        if later.eager:
                            yield from later.refresh()

    def settle(self) -> None:
        for _ in self.steps():
            pass

    def _stages(self) -> list[Stage[Any, Any]]:
        tables = [table for group in self.groups for table in group.tables]
        shape = (tables, sum(len(table.upstream) for table in tables))
        if shape != self._ordered_for:
            self._ordered_for = shape
            self._order = [table for table in _upstream_first(tables) if isinstance(table, Stage)]
        return self._order


def _upstream_first(tables: list[Table[Any, Any]]) -> list[Table[Any, Any]]:
    """The given order, but a table moves back to just after the last of those that it depends on."""
    given = {table: (index, 0) for index, table in enumerate(tables)}
    places: dict[Table[Any, Any], tuple[int, int]] = {}

    def place_of(table: Table[Any, Any]) -> tuple[int, int]:
        if table not in places:
            places[table] = given.get(table, (-1, 0))  # this also ends a circle
            for index, depth in map(place_of, table.upstream):
                places[table] = max(places[table], (index, depth + 1))
        return places[table]

    return sorted(tables, key=place_of)


def in_order(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    return sorted(set(diagnostics), key=lambda one: (one.ref or (), list(map(str, one.field)), str(one)))


def listed(table: Table[Hashable, tuple[Diagnostic, ...]]) -> list[Diagnostic]:
    return in_order(diagnostic for group in table.values.values() for diagnostic in group)
