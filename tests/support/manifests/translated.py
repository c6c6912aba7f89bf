"""The model that some manifests translate to, without a proxy."""

from pygress.app.translation import Translation
from pygress.diagnostics import Ref
from pygress.frontends.resolve.options import Options
from tests.support.manifests.generated import by_ref, read


class Translated(Translation):
    def __init__(self, *manifests, **options):
        super().__init__(Options(**options))
        self.apply(by_ref(map(read, manifests)))
        self.settle()

    def status(self, kind, name, namespace="default"):
        return self.model.statuses.values.get(Ref(kind, namespace, name))

    def codes(self):
        return sorted((each.ref.name, each.code.value) for each in self.diagnostics())


def unusual(holder):
    """The reasons of those conditions of a status that do not just say that all is well."""
    return {
        each.type: (each.holds, each.reason)
        for each in holder.conditions
        if each.reason not in (each.type, "NoConflicts")
    }
