"""Keeps a reader of our output that has stalled from stopping us, or the children that share it."""

import contextlib
import os
import stat
import sys
import threading
from collections import deque
from collections.abc import Iterator

MAX_BACKLOG_BYTES = 16 << 20
_READ_BYTES = 1 << 20
_FLUSH_SECONDS = 1.0


@contextlib.contextmanager
def lossy_output() -> Iterator[None]:
    """Within the block, what a pipe, socket or terminal does not take in time is dropped, in whole lines."""
    destinations: dict[tuple[int, int], list[int]] = {}
    for descriptor in (1, 2):
        with contextlib.suppress(OSError):
            status = os.fstat(descriptor)
            if stat.S_ISFIFO(status.st_mode) or stat.S_ISSOCK(status.st_mode) or os.isatty(descriptor):
                destinations.setdefault((status.st_dev, status.st_ino), []).append(descriptor)
    relays = [_Relay(descriptors) for descriptors in destinations.values()]
    try:
        yield
    finally:
        sys.stdout.flush()
        for relay in relays:
            relay.close()


class _Relay:
    def __init__(self, descriptors: list[int]) -> None:
        self._descriptors = descriptors
        self._destination = os.dup(descriptors[0])
        self._source, entrance = os.pipe()
        for descriptor in descriptors:
            os.dup2(entrance, descriptor)
        os.close(entrance)
        self._backlog: deque[bytes] = deque()  # an empty piece ends it
        self._backlog_bytes = 0
        self._changed = threading.Condition()
        self._writer = threading.Thread(target=self._write, daemon=True)
        self._writer.start()
        threading.Thread(target=self._read, daemon=True).start()

    def close(self) -> None:
        for descriptor in self._descriptors:
            os.dup2(self._destination, descriptor)
        self._writer.join(_FLUSH_SECONDS)

    def _read(self) -> None:
        partial, dropped = b"", 0
        while data := os.read(self._source, _READ_BYTES):
            partial += data
            end = partial.rfind(b"\n") + 1 or (len(partial) if len(partial) > _READ_BYTES else 0)
            lines, partial = partial[:end], partial[end:]
            if self._backlog_bytes > MAX_BACKLOG_BYTES // (2 if dropped else 1):
                dropped += lines.count(b"\n")
            elif lines:
                notice = f"{dropped} lines were dropped, as nothing read them\n" if dropped else ""
                self._queue(notice.encode() + lines)
                dropped = 0
        if partial:
            self._queue(partial)
        self._queue(b"")

    def _queue(self, piece: bytes) -> None:
        with self._changed:
            self._backlog.append(piece)
            self._backlog_bytes += len(piece)
            self._changed.notify()

    def _write(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._backlog)
                piece = self._backlog.popleft()
                self._backlog_bytes -= len(piece)
            if not piece:
                return
            with contextlib.suppress(OSError):  # the reader has gone
                while piece:
                    piece = piece[os.write(self._destination, piece) :]
