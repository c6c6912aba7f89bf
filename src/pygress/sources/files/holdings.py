"""Which file holds which object, and so what the store gets."""

from collections.abc import Callable, Iterable

from msgspec import Struct, structs

from pygress.diagnostics import Code, Diagnostic, Effect, Field, Position, Ref
from pygress.objects import Object
from pygress.sources.files.reading import Reading
from pygress.sources.store import Store

SOURCE = "files"
_BLANK = "the file is empty; to remove its objects, delete it or leave a comment in it"


class Definition(Struct, frozen=True, gc=False):
    obj: Object
    path: str
    document: int
    item: Field
    current: bool = True  # False for a last good version, and for one whose file has just gone
    is_stand_in: bool = False


class _HeldFile(Struct, gc=False):
    signature: int | None
    refs: tuple[Ref, ...]


def _precedence(claim: Definition) -> tuple[bool, bool, str]:
    return claim.current, not claim.is_stand_in, claim.path


def _stand_ins(reading: Reading, kept: list[Definition]) -> list[Definition]:
    """For what has no last good version."""
    known = {claim.obj.ref for claim in kept}
    return [
        Definition(obj, reading.path, document, item, current=False, is_stand_in=True)
        for ref, (obj, document, item) in reading.stand_ins.items()
        if ref not in known
    ]


class Holdings:
    def __init__(self, store: Store, locate: Callable[[Definition], Position]) -> None:
        self._store = store
        self._locate = locate
        self._files: dict[str, _HeldFile] = {}
        self._claims: dict[Ref, tuple[Definition, ...]] = {}

    def winner(self, ref: Ref) -> Definition | None:
        claims = self._claims.get(ref)
        return claims[-1] if claims else None

    def objects_in(self, is_wanted: Callable[[str], bool]) -> list[Ref]:
        return [ref for path, held in self._files.items() if is_wanted(path) for ref in held.refs]

    def signature(self, path: str) -> int | None:
        held = self._files.get(path)
        return held.signature if held else None

    def update(self, readings: Iterable[Reading], gone: Iterable[str] = ()) -> None:
        """The store hears nothing until all are in, so an object can move between them."""
        touched: dict[Ref, None] = {}
        for reading in readings:
            kept = self._kept(reading)
            defined = [
                Definition(obj, reading.path, document, item) for obj, document, item in reading.objects
            ]
            touched |= self._replace(reading.path, kept + defined + _stand_ins(reading, kept))
            self._files[reading.path].signature = reading.signature
            if reading.blank and kept:
                blank = Diagnostic(Code.BAD_FILE, None, (), _BLANK, Effect.STALE, Position(reading.path))
                reading.problems.append(blank)
            self._store.report((SOURCE, reading.path), reading.problems)
        for path in self._files.keys() & gone:
            touched |= self._replace(path, [])
            del self._files[path]
            self._store.report((SOURCE, path), ())
        for ref in touched:
            self._publish(ref)

    def demote(self, path: str) -> bool:
        """The file has gone and may come back. Meanwhile its objects yield to those in other files.

        Returns whether it has any.
        """
        if held := self._files.get(path):
            self._replace(path, self._outdated(path, held.refs))
        return bool(held and held.refs)

    def _kept(self, reading: Reading) -> list[Definition]:
        held = self._files.get(reading.path)
        if not (reading.incomplete or reading.blank or reading.malformed):
            return []
        refs = set(reading.malformed)
        if held and (reading.incomplete or reading.blank):
            refs.update(held.refs)
        kept = self._outdated(reading.path, sorted(refs - {located.obj.ref for located in reading.objects}))
        renewed = {located.obj.ref for located in reading.stand_ins.values()}
        return [claim for claim in kept if not (claim.is_stand_in and claim.obj.ref in renewed)]

    def _outdated(self, path: str, refs: Iterable[Ref]) -> list[Definition]:
        """The file's own last version of each, or else the one in service."""
        latest = (
            max(reversed(self._claims[ref]), key=lambda claim: claim.path == path)
            for ref in refs
            if ref in self._claims
        )
        return [structs.replace(claim, path=path, current=False) for claim in latest]

    def _replace(self, path: str, claims: list[Definition]) -> dict[Ref, None]:
        old_refs = self._files[path].refs if path in self._files else ()
        by_ref: dict[Ref, list[Definition]] = {ref: [] for ref in old_refs}
        for claim in claims:
            by_ref.setdefault(claim.obj.ref, []).append(claim)
        self._files[path] = _HeldFile(None, tuple(ref for ref, own in by_ref.items() if own))
        for ref, own in by_ref.items():
            others = [claim for claim in self._claims.get(ref, ()) if claim.path != path]
            # As with `kubectl apply`, the last one wins.
            self._claims[ref] = tuple(sorted(others + own, key=_precedence))
        return dict.fromkeys(by_ref)

    def _publish(self, ref: Ref) -> None:
        claims = self._claims[ref]
        if claims:
            self._store.put(SOURCE, claims[-1].obj)
        else:
            del self._claims[ref]
            self._store.remove(SOURCE, ref)
        losers = [self._duplicate(claim, claims[-1]) for claim in claims[:-1] if claim.current]
        self._store.report((SOURCE, ref), losers)

    def _duplicate(self, loser: Definition, winner: Definition) -> Diagnostic:
        where = "further down in this file" if loser.path == winner.path else f"in {winner.path}"
        message, position = f"it is defined again {where}", self._locate(loser)
        return Diagnostic(Code.DUPLICATE_OBJECT, loser.obj.ref, (), message, Effect.SUPERSEDED, position)
