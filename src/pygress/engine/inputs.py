"""The tables that objects enter."""

from typing import Any

from pygress.diagnostics import Ref
from pygress.engine.memo import Table
from pygress.objects import Object


class Inputs:
    def __init__(self) -> None:
        self.objects: Table[Ref, Object] = Table()
        # The objects that may lead to the proxy's own loopback. None is all of them.
        self.loopback_users: Table[Ref, bool] | None = None
        self._by_kinds: dict[tuple[str, ...], Table[Ref, Any]] = {}
        self._tables_of: dict[str, list[Table[Ref, Any]]] = {}

    def of_kind(self, *kinds: str) -> Table[Ref, Any]:
        if kinds not in self._by_kinds:
            table = self._by_kinds[kinds] = Table()
            table.values.update((ref, obj) for ref, obj in self.objects.values.items() if ref.kind in kinds)
            for kind in kinds:
                self._tables_of.setdefault(kind, []).append(table)
        return self._by_kinds[kinds]

    def put(self, ref: Ref, obj: Object | None) -> None:
        self.objects.put(ref, obj)
        for table in self._tables_of.get(ref.kind, ()):
            table.put(ref, obj)
