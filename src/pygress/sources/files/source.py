"""Keeps the store equal to what the files say."""

import asyncio
import errno
import gc
import os
import stat
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache

from pygress.diagnostics import Code, Diagnostic, Effect, Field, Position, Ref
from pygress.sources.files import disk
from pygress.sources.files.changes import FileChanges, LinuxChanges
from pygress.sources.files.holdings import SOURCE, Definition, Holdings
from pygress.sources.files.outline import Outline
from pygress.sources.files.reading import Reading, read_manifests
from pygress.sources.files.text import MAX_FILE_BYTES, DocumentText, Unreadable, decode, split
from pygress.sources.files.tree import Tree, TreeObserver
from pygress.sources.store import Store

STDIN = "<stdin>"
_SLICE_SECONDS = 0.005
_INLINE_BYTES = 32 << 10
_CACHED_FILES = 32


class FileSource:
    def __init__(self, store: Store, paths: Iterable[str | os.PathLike[str]]) -> None:
        names = list(dict.fromkeys(os.fspath(path) for path in paths))
        self._store = store
        self._holdings = Holdings(store, self._position)
        self._streams = [name for name in names if _is_stream(name)]
        self._stream_data: dict[str, bytes] = {}
        self._tree = Tree([name for name in names if name not in self._streams])
        self._documents = lru_cache(_CACHED_FILES)(self._read_documents)
        self._outline = lru_cache(_CACHED_FILES)(Outline)

    def load(self) -> None:
        """Read everything once. Standard input and pipes are never read again."""
        with _collector_paused():
            self._holdings.update(map(self._read_stream, self._streams))
            self._holdings.update(self._first_readings())
        self._report_absent_roots()

    async def watch(self) -> None:
        """Follow the files until cancelled, starting with what has changed since `load`."""
        changes = self._tree.observer = self._open_changes()
        try:
            paths = list(self._tree.roots)
            while True:
                await self._refresh(paths, changes)
                paths = await changes.due()
        finally:
            self._tree.observer = TreeObserver()
            changes.close()

    def locate(self, ref: Ref, field: Field = ()) -> Position | None:
        claim = self._holdings.winner(ref)
        return self._position(claim, field) if claim else None

    def objects_in(self, part_of_path: str) -> list[Ref]:
        return self._holdings.objects_in(lambda path: part_of_path in path.lower())

    def _position(self, claim: Definition, field: Field = ()) -> Position:
        if claim.current:
            with suppress(OSError, Unreadable, IndexError):
                document = self._documents(claim.path, self._version(claim.path))[claim.document]
                line = self._outline(document.text).line(claim.item + field)
                return Position(claim.path, document.lines_before + line)
        return Position(claim.path)

    def _version(self, path: str) -> object:
        if path in self._stream_data:
            return None
        status = os.stat(path)
        return status.st_ino, status.st_size, status.st_ctime_ns

    def _read_documents(self, path: str, _version: object) -> list[DocumentText]:
        data = self._stream_data[path] if path in self._stream_data else disk.read_bytes(path)[0]
        return list(split(decode(data)))

    def _read_stream(self, name: str) -> Reading:
        try:
            if name == "-":
                name, data = STDIN, sys.stdin.buffer.read(MAX_FILE_BYTES + 1)
            else:
                with open(name, "rb") as pipe:
                    data = pipe.read(MAX_FILE_BYTES + 1)
        except OSError as error:
            return disk.unreadable(name, error)
        self._stream_data[name] = data
        return read_manifests(name, data)

    def _first_readings(self) -> Iterator[Reading]:
        for root in self._tree.roots:
            for path, state in self._tree.scan(root):
                if state:
                    yield disk.unreadable(path, state) if isinstance(state, OSError) else disk.read_file(path)

    async def _refresh(self, paths: list[str], changes: FileChanges) -> None:
        outcomes: dict[str, Reading | None] = {}
        pause_at = time.monotonic() + _SLICE_SECONDS
        for path, state in (entry for due in paths for entry in self._tree.scan(due)):
            if isinstance(state, OSError):
                outcomes[path] = disk.unreadable(path, state)
            elif not state:
                outcomes[path] = None
            elif reading := await self._read_if_changed(path):
                outcomes[path] = reading
            if time.monotonic() > pause_at:
                await asyncio.sleep(0)
                pause_at = time.monotonic() + _SLICE_SECONDS
        if not changes.may_apply(paths, outcomes):
            return
        for path in changes.in_flux():
            outcomes.pop(path, None)  # What was read may be half of the next version.
        gone = [path for path, reading in outcomes.items() if reading is None]
        self._holdings.update(filter(None, outcomes.values()), gone)
        self._report_absent_roots(paths)

    async def _read_if_changed(self, path: str) -> Reading | None:
        try:
            status = os.stat(path)
        except OSError as error:
            return disk.unreadable(path, error)
        signature = disk.signature(status)
        if signature is not None and signature == self._holdings.signature(path):
            return None
        if status.st_size > _INLINE_BYTES:
            return await asyncio.to_thread(disk.read_file, path)
        return disk.read_file(path)

    def _report_absent_roots(self, among: Iterable[str] | None = None) -> None:
        absent = OSError(errno.ENOENT, os.strerror(errno.ENOENT))
        for path in self._tree.roots if among is None else among:
            if path in self._tree.roots:
                problems = () if os.path.exists(path) else disk.unreadable(path, absent).problems
                self._store.report((SOURCE, "absent", path), problems)

    def _open_changes(self) -> FileChanges:
        if not self._tree.roots or sys.platform != "linux":
            return FileChanges(self._tree.roots)
        try:
            return LinuxChanges(self._tree.roots, self._demote, self._report_polling)
        except OSError as error:
            self._report_polling(error)
            return FileChanges(self._tree.roots)

    def _demote(self, path: str) -> bool:
        held = [self._holdings.demote(file) for file in self._tree.files_under(path)]
        return any(held)

    def _report_polling(self, error: OSError) -> None:
        message = f"files cannot be watched ({error.strerror}), so they are looked at once a second"
        self._store.report((SOURCE,), [Diagnostic(Code.SOURCE_DOWN, None, (), message, Effect.SERVED)])


def _is_stream(name: str) -> bool:
    try:
        return name == "-" or stat.S_ISFIFO(os.stat(name).st_mode)
    except OSError:
        return False


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Loading makes many objects and no cycles, so collections during it would only cost time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
