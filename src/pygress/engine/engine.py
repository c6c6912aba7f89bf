"""Objects in, model out, at a cost that follows the change. It has no I/O, clock or log."""

from collections.abc import Hashable, Mapping

from pygress.diagnostics import Diagnostic, Ref
from pygress.engine.inputs import Inputs
from pygress.engine.memo import Table
from pygress.engine.model import Model
from pygress.engine.stages import Runner, StageGroup, listed
from pygress.objects import Object


class Engine(Runner):
    """Front ends and outputs are attached to it, and it knows none of them."""

    def __init__(self) -> None:
        super().__init__()
        self.inputs = Inputs()
        self.model = Model()
        self.findings: Table[Hashable, tuple[Diagnostic, ...]] = Table()
        self.attach(self.model)

    def apply(self, changes: Mapping[Ref, Object | None]) -> None:
        """Call it only between runs of `steps`."""
        for ref, obj in changes.items():
            self.inputs.put(ref, obj)

    def attach(self, *groups: StageGroup) -> None:
        for group in groups:
            self.groups.append(group)
            group.diagnostics.watch(lambda key, _old, new: self.findings.put(key, new))

    def detach(self, group: StageGroup) -> None:
        self.groups.remove(group)
        group.close()
        for key in group.diagnostics.values:
            self.findings.put(key, None)

    def diagnostics(self) -> list[Diagnostic]:
        return listed(self.findings)
