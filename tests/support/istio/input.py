"""Manifests in an engine, for tests of what Istio is given."""

from pygress.app.translation import Translation
from pygress.frontends.resolve.options import FILE_CLASSES, Options
from pygress.objects.reading import identify, read_object


class Input:
    def __init__(self, *objects, may_use_loopback=None, **options):
        self.engine = Translation(
            Options(classes=dict.fromkeys(FILE_CLASSES), **options), may_use_loopback=may_use_loopback
        )
        self.apply(*objects)

    def apply(self, *objects, remove=()):
        changes = dict.fromkeys(map(identify, remove))
        for document in objects:
            ref = identify(document)
            changes[ref] = read_object(ref, document)
        self.engine.apply(changes)
        self.engine.settle()
