"""The objects in one file, and what is wrong with it."""

import json
import re
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from functools import cached_property
from typing import Any, NamedTuple

from pygress.diagnostics import Code, Diagnostic, Effect, Field, Position, Ref, quoted
from pygress.objects import Object
from pygress.objects.fields import Malformed
from pygress.objects.gateway_api import GROUP, VERSIONS
from pygress.objects.reading import identify, read_object
from pygress.sources.files import salvage
from pygress.sources.files.outline import Outline
from pygress.sources.files.parsing import Flaw, parse
from pygress.sources.files.text import DocumentText, Unreadable, decode, split

_API_KINDS = {kind.lower(): kind for kind in VERSIONS}
_SECRET_KIND = re.compile(r"\bSecret(?:List)?\b")


class LocatedObject(NamedTuple):
    obj: Object
    document: int
    item: Field  # where it is in its document, if that is a list


class Reading:
    def __init__(self, path: str) -> None:
        self.path = path
        self.objects: list[LocatedObject] = []
        self.problems: list[Diagnostic] = []
        self.stand_ins: dict[Ref, LocatedObject] = {}  # by the ref of what could not be loaded
        self.malformed: set[Ref] = set()
        self.incomplete = False  # Part of the file could not be read, so any object may have been in it.
        self.blank = False
        self.signature: int | None = None

    def fail(self, problem: str, line: int | None = None, ref: Ref | None = None) -> None:
        self.incomplete = True
        position = Position(self.path, line)
        self.problems.append(Diagnostic(Code.BAD_FILE, ref, (), problem, Effect.NOT_LOADED, position))


def read_manifests(path: str, data: bytes) -> Reading:
    reading = Reading(path)
    try:
        text = decode(data)
    except Unreadable as error:
        reading.fail(str(error), error.line)
        return reading
    reading.blank = not text or text.isspace()
    for number, document in enumerate(split(text)):
        if document.text:
            _DocumentReader(reading, number, document).read()
    return reading


class _DocumentReader:
    def __init__(self, reading: Reading, number: int, document: DocumentText) -> None:
        self._reading = reading
        self._number = number
        self._document = document

    def read(self) -> None:
        try:
            value, flaws = parse(self._document.text)
        except Unreadable as error:
            self._reading.fail(str(error), self._document.lines_before + (error.line or 1))
            self._salvage(salvage.guess_ref(self._document.text), (), None)
            return
        if not isinstance(value, dict | list | None):
            self._reading.fail("this is text, not a manifest", self._line(()))
            return
        by_item = self._sort_flaws(flaws, dict(_manifests(value, ()))) if flaws else {}
        for item, manifest in _manifests(value, ()):
            self._read_manifest(item, manifest, by_item.get(item))

    def _sort_flaws(self, flaws: Sequence[Flaw], items: dict[Field, Any]) -> dict[Field, Flaw]:
        """The first flaw of each manifest. One at the top of a manifest may hide a whole other one."""
        by_item: dict[Field, Flaw] = {}
        for flaw in flaws:
            prefixes = (flaw.field[:length] for length in range(len(flaw.field)))
            item = next((prefix for prefix in prefixes if prefix in items), None)
            if item is not None:
                by_item.setdefault(item, flaw)
            elif not by_item.get(()):
                by_item[()] = flaw
                self._report_flaw(flaw, (), None)
        return by_item

    def _read_manifest(self, item: Field, manifest: dict[str, Any], flaw: Flaw | None) -> None:
        ref = None
        try:
            ref = identify(manifest)
            if flaw and (ref or flaw.field[len(item) :] in (("kind",), ("apiVersion",))):
                self._report_flaw(flaw, item, ref)
                self._salvage(ref, item, manifest, is_spec_whole=flaw.field[len(item) :][:1] == ("metadata",))
            elif ref:
                self._reading.objects.append(LocatedObject(read_object(ref, manifest), self._number, item))
            else:
                _check_foreign(manifest)
        except Malformed as error:
            self._report_malformed(error, item, ref)
            self._salvage(ref or (None if item else salvage.guess_ref(self._document.text)), item, manifest)
        except Exception as error:  # A bug must cost one object, and its message may hold a secret.
            self._reading.fail(f"reading it failed with {type(error).__name__}", self._line(item), ref)

    def _salvage(self, ref: Ref | None, item: Field, manifest: object, is_spec_whole: bool = False) -> None:
        if ref is None or ref.kind not in salvage.KINDS:
            return
        text = json.dumps(manifest, default=str) if item else self._document.text
        obj = salvage.stand_in(ref, manifest, text, is_spec_whole)
        self._reading.stand_ins[ref] = LocatedObject(obj, self._number, item)

    def _report_flaw(self, flaw: Flaw, item: Field, ref: Ref | None) -> None:
        field = flaw.field[len(item) :]
        if field in (("kind",), ("apiVersion",)):
            ref, problem = None, f"{field[0]} {flaw.problem}; is a `---` missing between two manifests?"
        elif field and (ref.kind != "Secret" if ref else not _SECRET_KIND.search(self._document.text)):
            problem = f"{quoted(str(field[-1]))} {flaw.problem}"
        else:
            problem = f"the entry on this line {flaw.problem}"
        self._reading.fail(problem, self._document.lines_before + flaw.line, ref)

    def _report_malformed(self, error: Malformed, item: Field, ref: Ref | None) -> None:
        if ref:
            self._reading.malformed.add(ref)
        else:
            self._reading.incomplete = True
        position = Position(self._reading.path, self._line(item + error.field))
        self._reading.problems.append(
            Diagnostic(Code.BAD_OBJECT, ref, error.field, str(error), Effect.NOT_LOADED, position)
        )

    def _line(self, field: Field) -> int:
        return self._document.lines_before + self._outline.line(field)

    @cached_property
    def _outline(self) -> Outline:
        return Outline(self._document.text)


def _manifests(value: object, at: Field) -> Iterator[tuple[Field, dict[str, Any]]]:
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from _manifests(item, (*at, index))
    elif isinstance(value, dict):
        kind, items = value.get("kind"), value.get("items")
        if not (isinstance(kind, str) and kind.endswith("List") and isinstance(items, list)):
            yield at, value
            return
        if kind != "List":  # The API server leaves the kind out of the items of an IngressList.
            common = {"kind": kind.removesuffix("List"), "apiVersion": value.get("apiVersion")}
            items = [common | item if isinstance(item, dict) else item for item in items]
        yield from _manifests(items, (*at, "items"))


def _check_foreign(manifest: dict[str, Any]) -> None:
    """Other kinds are skipped quietly, but a slip of the hand must not pass for one."""
    kind = manifest.get("kind")
    if not kind and "metadata" in manifest and ("apiVersion" in manifest or "spec" in manifest):
        raise Malformed(("kind",), "is required")
    group, spec = str(manifest.get("apiVersion")).rpartition("/")[0], manifest.get("spec")
    if group == GROUP:
        for meant in get_close_matches(str(kind)[:100].lower(), _API_KINDS, n=1, cutoff=0.92):
            raise Malformed(("kind",), f"must be spelt {_API_KINDS[meant]}")
    if str(kind) in VERSIONS and (group == "networking.k8s.io" or "." not in group):
        raise Malformed(("apiVersion",), f"must be {GROUP}/v1")
    if kind == "Ingress":
        if "." not in group or group.endswith("k8s.io"):
            raise Malformed(("apiVersion",), "must be networking.k8s.io/v1")
    elif str(kind).lower() == "ingress" or (
        group in ("networking.k8s.io", "extensions") and isinstance(spec, dict) and "rules" in spec
    ):
        raise Malformed(("kind",), "must be spelt Ingress")
