"""Serving only the Ingresses, Gateways and routes of namespaces that have certain labels."""

from collections.abc import Callable

from pygress.diagnostics import Ref
from pygress.kube.documents import Document
from pygress.objects import Object


class NamespaceFilter:
    """The sink of a watch of the selected namespaces. It keeps every object: a label can come later."""

    def __init__(self, forward: Callable[[Ref, Object | None], None]) -> None:
        self.selected: set[str] = set()
        self._forward = forward
        self._objects: dict[str, dict[Ref, Object]] = {}

    def offer(self, ref: Ref, obj: Object | None) -> None:
        held = self._objects.setdefault(ref.namespace, {})
        if obj is None:
            held.pop(ref, None)
        else:
            held[ref] = obj
        if not held:
            del self._objects[ref.namespace]
        if ref.namespace in self.selected:
            self._forward(ref, obj)

    def changed(self, document: Document) -> None:
        if (name := document["metadata"]["name"]) not in self.selected:
            self.selected.add(name)
            for ref, obj in self._objects.get(name, {}).items():
                self._forward(ref, obj)

    def deleted(self, namespace: str, name: str) -> None:
        self.selected.discard(name)
        for ref in self._objects.get(name, ()):
            self._forward(ref, None)
