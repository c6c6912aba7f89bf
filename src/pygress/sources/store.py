"""The current objects of all sources, and the changes that no round has taken yet."""

from collections.abc import Callable, Hashable, Iterable

from pygress.diagnostics import Code, Diagnostic, Effect, Ref
from pygress.objects import Object


class Store:
    """Used from the event loop's thread only. Where two sources hold one ref, the lesser source name wins."""

    def __init__(self) -> None:
        self._sources: dict[str, dict[Ref, Object]] = {}
        self._pending: dict[Ref, Object | None] = {}
        self._problems: dict[Hashable, tuple[Diagnostic, ...]] = {}
        self._retained: dict[Ref, Object | None] = {}
        self._listeners: list[Callable[[Ref | None], None]] = []

    def listen(self, listener: Callable[[Ref | None], None]) -> None:
        """Call `listener` with the ref of each changed object, or with None when problems changed."""
        self._listeners.append(listener)

    def get(self, ref: Ref) -> Object | None:
        return self._held(ref) or self._retained.get(ref)

    def source_of(self, ref: Ref) -> str | None:
        for source, held in self._sources.items():
            if ref in held:
                return source
        return None

    def retain(self, ref: Ref) -> None:
        """Once this object has been seen, its last contents outlive its deletion."""
        self._retained[ref] = self._held(ref)

    def of_kind(self, kind: str) -> list[Object]:
        """Walks every object: for start-up and one-off commands."""
        refs = {ref for held in self._sources.values() for ref in held if ref.kind == kind}
        return [obj for ref in sorted(refs) if (obj := self.get(ref))]

    def put(self, source: str, obj: Object) -> None:
        if source not in self._sources:
            self._sources = dict(sorted({**self._sources, source: {}}.items()))
        held = self._sources[source]
        if held.get(obj.ref) != obj:
            held[obj.ref] = obj
            self._changed(obj.ref)

    def remove(self, source: str, ref: Ref) -> None:
        if self._sources.get(source, {}).pop(ref, None) is not None:
            self._changed(ref)

    def take_changes(self) -> dict[Ref, Object | None]:
        changes, self._pending = self._pending, {}
        return changes

    def report(self, topic: Hashable, diagnostics: Iterable[Diagnostic]) -> None:
        """Replace what a source has to say on one topic, such as a file or a registry."""
        if not ((reported := tuple(diagnostics)) or self._problems):
            return
        changed = reported != self._problems.pop(topic, ())
        if reported:
            self._problems[topic] = reported
        if changed:
            self._notify(None)

    def problems(self) -> list[Diagnostic]:
        return [diagnostic for reported in self._problems.values() for diagnostic in reported]

    def _held(self, ref: Ref) -> Object | None:
        for held in self._sources.values():
            if obj := held.get(ref):
                return obj
        return None

    def _changed(self, ref: Ref) -> None:
        if ref in self._retained:
            obj = self._held(ref)
            self._retained[ref] = obj or self._retained[ref]
            message = "it has been deleted, so its guards will be gone at the next start"
            gone = Diagnostic(Code.MISSING_RESOURCE, ref, (), message, Effect.NOT_LOADED)
            self.report((Store, ref), () if obj else [gone])
        self._pending[ref] = self.get(ref)
        self._notify(ref)

    def _notify(self, ref: Ref | None) -> None:
        for listener in self._listeners:
            listener(ref)
