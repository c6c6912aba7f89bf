"""Finding and reading manifest files."""

import os
import stat
import time
from collections.abc import Iterator

from pygress.sources.files.reading import Reading, read_manifests
from pygress.sources.files.text import MAX_FILE_BYTES

_SUFFIXES = (".yaml", ".yml", ".json")
_CLOCK_TICK_NS = 50_000_000
_MAX_LINKS = 40


def is_hidden(name: str) -> bool:
    """Editors' swap and lock files, `.git`, and the insides of a mounted ConfigMap."""
    return name.startswith(".")


def is_manifest_name(name: str) -> bool:
    return name.lower().endswith(_SUFFIXES)


def signature(status: os.stat_result) -> int | None:
    """Changes when the file does. None for a file so new that another write could get the same times."""
    if abs(time.time_ns() - status.st_ctime_ns) < _CLOCK_TICK_NS:
        return None
    return hash((status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))


def read_bytes(path: str) -> tuple[bytes, os.stat_result]:
    """At most one byte beyond the limit. Raises OSError, also for what is not a regular file."""
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)  # Opening a pipe must not hang.
    try:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode):
            raise OSError(0, "Not a regular file")
        data = b""
        while chunk := os.read(descriptor, min(max(status.st_size, 4096), MAX_FILE_BYTES + 1 - len(data))):
            data += chunk
        return data, status
    finally:
        os.close(descriptor)


def read_file(path: str) -> Reading:
    try:
        data, status = read_bytes(path)
    except OSError as error:
        return unreadable(path, error)
    as_read = signature(status)  # now, since the file will no longer look new after a long parse
    reading = read_manifests(path, data)
    reading.signature = as_read
    return reading


def unreadable(path: str, error: OSError) -> Reading:
    reading = Reading(path)
    reading.fail(f"it cannot be read: {error.strerror}")
    return reading


def is_loop(link: str) -> bool:
    """Whether a link to a folder leads to one that is already being walked."""
    target = os.path.realpath(link).rstrip(os.sep) + os.sep
    folder = os.path.abspath(link)
    while folder != (folder := os.path.dirname(folder)):
        if (os.path.realpath(folder) + os.sep).startswith(target):
            return True
    return False


def hops(path: str) -> Iterator[tuple[str, str]]:
    """The (folder, name) of each link on the way to `path`, and of where the way ends."""
    folder, links = os.getcwd() if not os.path.isabs(path) else os.sep, 0
    names = path.split(os.sep)[::-1]
    while names and links < _MAX_LINKS:
        name = names.pop()
        here = os.path.normpath(os.path.join(folder, name))
        try:
            target = os.readlink(here)
        except OSError:
            if not any(names) or not os.path.isdir(here):
                yield os.path.split(here)
                return
            folder = here
            continue
        yield folder, name
        links += 1
        names += target.split(os.sep)[::-1]
        folder = os.sep if os.path.isabs(target) else folder
