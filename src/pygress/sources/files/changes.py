"""Which paths to look at again, and when.

A saved file is due at once. Only a file that disappears waits, because that is also the first step of
many ways to save one. Later changes wait with it, as they do for a saved file that cannot be read yet,
for a second at most: out of order, they could open a guarded path.
"""

import asyncio
import os
import time
from collections.abc import Callable, Iterable
from contextlib import suppress

from pygress.sources.files import inotify
from pygress.sources.files.disk import hops, is_hidden
from pygress.sources.files.tree import TreeObserver, child

DELETED_SECONDS = 0.1  # git deletes a file and then writes it
RENAMED_SECONDS = 1.0  # vim and Emacs rename a file to its backup and then write it
POLL_SECONDS = 1.0
OVERTAKE_SECONDS = 1.0

_ALL_ENTRIES = ""
_MOST_REREADS = 3  # a file that is rewritten without end must not hold up the others


class FileChanges(TreeObserver):
    """Looks at everything once a second, where the system offers nothing better."""

    def __init__(self, roots: Iterable[str]) -> None:
        self._roots = list(roots)

    async def due(self) -> list[str]:
        await asyncio.sleep(POLL_SECONDS)
        return self._roots

    def in_flux(self) -> set[str]:
        """Paths that were touched since they were due, or are open for writing. They will be due again."""
        return set()

    def may_apply(self, paths: list[str], read: Iterable[str]) -> bool:
        """Not if that would pass over a save of a file that was `read`. The `paths` are then due again."""
        return True

    def close(self) -> None:
        """Release what was opened."""


class LinuxChanges(FileChanges):
    def __init__(
        self, roots: Iterable[str], on_leave: Callable[[str], bool], on_error: Callable[[OSError], None]
    ) -> None:
        """`on_leave` says whether the path held objects."""
        super().__init__(roots)
        self._on_leave, self._on_error = on_leave, on_error
        self._inotify = inotify.Inotify()
        self._interests: dict[int, dict[str, set[str]]] = {}  # watch -> entry name -> paths
        self._registered: dict[str, list[tuple[int, str]]] = {}
        self._deadlines: dict[str, float] = {}
        self._writing: set[str] = set()
        self._saved: dict[str, float] = {}  # changes not yet applied, and until when they hold up others
        # A link is whole at once and never closed. True where nothing else waits if it proves to be no link.
        self._created: dict[str, bool] = {}
        self._idle_watches: set[int] = set()
        self._rereads = 0
        self._degraded = False
        self._wake = asyncio.Event()
        self._loop = asyncio.get_running_loop()
        self._loop.add_reader(self._inotify.descriptor, self._drain)

    def folder(self, path: str) -> None:
        self._register(path, path, _ALL_ENTRIES)

    def link(self, path: str) -> None:
        for folder, name in hops(path):
            if name:
                self._register(path, folder, name)

    def forget(self, path: str) -> None:
        for watch, name in self._registered.pop(path, ()):
            names = self._interests[watch]
            names.get(name, set()).discard(path)
            if not names.get(name):
                names.pop(name, None)
            self._idle_watches.add(watch)

    async def due(self) -> list[str]:
        self._remove_idle_watches()
        if self._degraded:
            self._degraded = False
            self._schedule(self._roots, POLL_SECONDS)
        while True:
            self._drain()
            self._wake.clear()
            now = time.monotonic()
            self._saved = {path: until for path, until in self._saved.items() if until > now}
            paths = [path for path, deadline in self._deadlines.items() if deadline <= now]
            holds = [until for path, until in self._saved.items() if self._deadlines.get(path, until) > now]
            if paths and not holds:
                for path in paths:
                    del self._deadlines[path]
                return paths
            moments = [*holds, *(deadline for deadline in self._deadlines.values() if deadline > now)]
            with suppress(TimeoutError):
                async with asyncio.timeout(min(moments) - now if moments else None):
                    await self._wake.wait()

    def in_flux(self) -> set[str]:
        self._drain()
        return self._writing | self._deadlines.keys()

    def may_apply(self, paths: list[str], read: Iterable[str]) -> bool:
        in_flux = self.in_flux()
        is_torn = any(path in in_flux and path in self._saved for path in read)
        self._rereads = self._rereads + 1 if is_torn and self._rereads < _MOST_REREADS else 0
        if self._rereads:
            self._schedule((path for path in paths if path not in in_flux), 0)
            return False
        self._saved = {path: until for path, until in self._saved.items() if path in in_flux}
        self._created = {path: alone for path, alone in self._created.items() if path in in_flux}
        return True

    def close(self) -> None:
        self._loop.remove_reader(self._inotify.descriptor)
        self._inotify.close()

    def _register(self, path: str, folder: str, name: str) -> None:
        try:
            watch = self._inotify.add(folder)
        except (FileNotFoundError, NotADirectoryError, PermissionError):
            return  # Reading it will say so.
        except OSError as error:
            self._degraded = True
            self._on_error(error)
            return
        self._interests.setdefault(watch, {}).setdefault(name, set()).add(path)
        self._registered.setdefault(path, []).append((watch, name))

    def _remove_idle_watches(self) -> None:
        for watch in self._idle_watches:
            if not self._interests[watch]:
                del self._interests[watch]
                self._inotify.remove(watch)
        self._idle_watches.clear()

    def _drain(self) -> None:
        for event in self._inotify.drain():
            if event.mask & inotify.OVERFLOW:
                self._writing.clear()
                self._schedule(self._roots, 0)
            elif event.name and (names := self._interests.get(event.watch)):
                paths = set(names.get(event.name, ()))
                if not is_hidden(event.name):
                    paths.update(child(folder, event.name) for folder in names.get(_ALL_ENTRIES, ()))
                for path in paths:
                    self._note_save(path, event.mask)
                    self._note(path, event.mask)

    def _note_save(self, path: str, mask: int) -> None:
        if mask & (inotify.DELETE | inotify.MOVED_FROM) or (
            mask & inotify.MODIFY and self._created.get(path)
        ):
            self._saved.pop(path, None)
        if not mask & inotify.ATTRIB:
            self._created.pop(path, None)
        if mask & inotify.CREATE and not os.path.isdir(path):
            self._created[path] = path not in self._saved
        if mask & (inotify.CREATE | inotify.CLOSE_WRITE | inotify.MOVED_TO):
            until = time.monotonic() + OVERTAKE_SECONDS
            self._saved[path] = until if mask & inotify.CREATE else self._saved.get(path, until)

    def _note(self, path: str, mask: int) -> None:
        if mask & inotify.MODIFY:
            self._writing.add(path)
            self._deadlines.pop(path, None)
        elif mask & inotify.ATTRIB:
            if path not in self._writing and path not in self._deadlines:
                self._schedule([path], 0)
        else:
            # The files of a folder that has moved will be closed under other names.
            self._writing = {file for file in self._writing if not (file + os.sep).startswith(path + os.sep)}
            self._schedule([path], _delay(path, mask))
            is_gone = mask & (inotify.DELETE | inotify.MOVED_FROM) and not os.path.exists(path)
            if is_gone and self._on_leave(path):
                self._saved[path] = min(self._deadlines[path], time.monotonic() + OVERTAKE_SECONDS)

    def _schedule(self, paths: Iterable[str], delay: float) -> None:
        self._deadlines.update(dict.fromkeys(paths, time.monotonic() + delay))
        self._wake.set()


def _delay(path: str, mask: int) -> float:
    if mask & (inotify.CLOSE_WRITE | inotify.MOVED_TO):
        return 0
    if mask & inotify.CREATE:
        # A new file is due when it is closed. A hard link never is, hence the deadline.
        return 0 if os.path.isdir(path) or os.path.islink(path) else RENAMED_SECONDS
    if os.path.islink(path) and os.path.exists(path):
        return 0  # It was what the link led to before that went.
    return DELETED_SECONDS if mask & inotify.DELETE else RENAMED_SECONDS
