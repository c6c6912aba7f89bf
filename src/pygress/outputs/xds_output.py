"""What the outputs that yield xDS resources have in common."""

from typing import Any

from pygress.engine.memo import Table
from pygress.engine.stages import StageGroup
from pygress.engine.views import Changes, Merge
from pygress.xds import Key, Resource


class XdsOutput(StageGroup):
    def __init__(self) -> None:
        super().__init__()
        self._resources: Merge[Key, Resource] = self.add(Merge())
        self._changes = Changes(self._resources)

    def publish(self, table: Table[Any, Resource]) -> None:
        self._resources.include(table, lambda _, resource: [(resource.key, resource)])

    def publish_each(self, table: Table[Any, tuple[Resource, ...]]) -> None:
        self._resources.include(table, lambda _, resources: ((each.key, each) for each in resources))

    def take(self) -> tuple[list[Resource], list[Key]]:
        """The resources to add or replace, and to remove, since the last call."""
        changes = self._changes.take()
        return list(filter(None, changes.values())), [key for key in changes if changes[key] is None]

    def resources(self) -> list[Resource]:
        return [self._resources.values[key] for key in sorted(self._resources.values)]
