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
        self._by_kind: dict[str, Table[Ref, Any]] = {}

    def of_kind(self, kind: str) -> Table[Ref, Any]:
        if kind not in self._by_kind:
            table = self._by_kind[kind] = Table()
            table.values.update((ref, obj) for ref, obj in self.objects.values.items() if ref.kind == kind)
        return self._by_kind[kind]

    def put(self, ref: Ref, obj: Object | None) -> None:
        self.objects.put(ref, obj)
        if ref.kind in self._by_kind:
            self._by_kind[ref.kind].put(ref, obj)
