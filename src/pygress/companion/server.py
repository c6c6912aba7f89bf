"""The companion's socket and its routes."""

import asyncio
import errno
import os
import signal
import socket
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from http import HTTPStatus
from pathlib import Path
from typing import TYPE_CHECKING

from pygress.companion.passwords import PasswordVerifier
from pygress.companion.traffic import TrafficPage
from pygress.http_server import Handler, ServerRequest, ServerResponse, converse

if TYPE_CHECKING:
    from pygress.companion.counting.shared import SharedWindows

_BACKLOG = 1024
# Most hashes are computed in Python, and the loop waits this long for such a thread after each system call.
_SWITCH_SECONDS = 0.0002


def routes(store: "SharedWindows | None" = None) -> dict[bytes, Handler]:
    """Handlers by the first segment of the path."""
    return {
        b"healthz": _healthy,
        b"verify": PasswordVerifier().handle,
        b"count": _when_needed(lambda: _counter(store)),
        b"dubbo": _when_needed(_dubbo_bridge),
        b"traffic": TrafficPage().handle,
    }


def by_first_segment(handlers: Mapping[bytes, Handler]) -> Handler:
    async def dispatch(request: ServerRequest) -> ServerResponse:
        handler = handlers.get(request.target.partition(b"?")[0][1:].partition(b"/")[0])
        return await handler(request) if handler else ServerResponse(HTTPStatus.NOT_FOUND)

    return dispatch


async def serve(path: Path, handler: Handler) -> None:
    """Serve until SIGTERM or SIGINT. Raises OSError if the socket cannot be made."""
    sys.setswitchinterval(_SWITCH_SECONDS)
    stop = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)

    async def connected(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(asyncio.CancelledError):  # at exit, asyncio would log each open connection
            await converse(handler, reader, writer)

    _refuse_if_served(path)
    server = await asyncio.start_unix_server(connected, path, backlog=_BACKLOG)
    try:
        await stop.wait()
    finally:
        server.close()
        path.unlink(missing_ok=True)


def _refuse_if_served(path: Path) -> None:
    """asyncio replaces an existing socket, whether or not its server is gone."""
    with socket.socket(socket.AF_UNIX) as probe:
        if probe.connect_ex(str(path)) == 0:
            raise OSError(errno.EADDRINUSE, os.strerror(errno.EADDRINUSE))


async def _healthy(_: ServerRequest) -> ServerResponse:
    return ServerResponse(HTTPStatus.OK, b"ok\n")


def _when_needed(make: Callable[[], Handler]) -> Handler:
    """Most companions never need these, and are spared the memory of their imports."""
    made = cache(make)
    return lambda request: made()(request)


def _counter(store: "SharedWindows | None") -> Handler:
    from pygress.companion.counting.handler import RequestCounter

    return RequestCounter(store).handle


def _dubbo_bridge() -> Handler:
    from pygress.companion.dubbo.bridge import Bridge

    return Bridge().handle
