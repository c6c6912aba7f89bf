"""The files under the given paths, as last seen."""

import os
from collections.abc import Iterator
from pathlib import PurePath

from pygress.sources.files.disk import is_hidden, is_loop, is_manifest_name


class TreeObserver:
    """Hears of each place before it is looked at, so that no change falls in between."""

    def folder(self, path: str) -> None:
        """Its entries matter."""

    def link(self, path: str) -> None:
        """What it leads to matters."""

    def forget(self, path: str) -> None:
        """It matters no more."""


class Tree:
    """A path that was given by name is read whatever it is called, and reported if it is absent."""

    def __init__(self, roots: list[str]) -> None:
        self.roots = dict.fromkeys(_spelt_once(roots))
        self.observer = TreeObserver()
        self._folders: dict[str, set[str]] = {}

    def files_under(self, path: str) -> Iterator[str]:
        """The path itself, too: a folder that cannot be listed is reported like a file."""
        yield path
        for child in self._folders.get(path, ()):
            yield from self.files_under(child)

    def scan(self, path: str) -> Iterator[tuple[str, bool | OSError]]:
        """Each file at or under `path` with True, each that has gone with False, or a folder's error."""
        siblings = self._folders.get(os.path.dirname(path) or os.curdir)
        if siblings is None and path not in self.roots:
            yield path, False
        else:
            yield from self._visit(path, set() if siblings is None else siblings, None)

    def _visit(
        self, path: str, siblings: set[str], entry: os.DirEntry[str] | None
    ) -> Iterator[tuple[str, bool | OSError]]:
        is_root = path in self.roots
        is_link = entry.is_symlink() if entry else os.path.islink(path)
        self.observer.forget(path)
        if is_link or is_root:
            self.observer.link(path)
        siblings.add(path)
        is_folder = entry.is_dir() if entry and not is_link else os.path.isdir(path)
        if is_folder and (is_root or not (is_link and is_loop(path))):
            yield from self._list(path)
            return
        yield from self._drop_children(path)
        if is_root and not os.path.exists(path):
            yield path, False
        elif is_root or (is_manifest_name(path) and (entry or os.path.lexists(path))):
            yield path, True
        else:
            if not is_link:
                siblings.discard(path)
            yield path, False

    def _list(self, folder: str) -> Iterator[tuple[str, bool | OSError]]:
        try:
            self.observer.folder(folder)
            with os.scandir(folder) as listing:
                entries = {child(folder, entry.name): entry for entry in listing if not is_hidden(entry.name)}
        except OSError as error:
            yield folder, error
            return
        yield folder, False
        children = self._folders.setdefault(folder, set())
        for path in children - entries.keys() - self.roots.keys():
            children.discard(path)
            yield from self._drop(path)
        for path in sorted(entries):
            yield from self._visit(path, children, entries.pop(path))

    def _drop(self, path: str) -> Iterator[tuple[str, bool]]:
        yield from self._drop_children(path)
        if path not in self.roots:
            self.observer.forget(path)
        yield path, False

    def _drop_children(self, folder: str) -> Iterator[tuple[str, bool]]:
        for path in self._folders.pop(folder, ()):
            yield from self._drop(path)


def child(folder: str, name: str) -> str:
    return name if folder == os.curdir else folder.rstrip(os.sep) + os.sep + name


def _spelt_once(roots: list[str]) -> list[str]:
    return [str(PurePath(root)) for root in roots]
