"""One HTTP request to a process beside ours: Envoy's admin interface, the companion or the sidecar agent.

Not aiohttp: importing it would add half again to the memory of the agent in every pod.
"""

import http.client
import socket
from contextlib import closing
from pathlib import Path

LocalAddress = tuple[str, int] | Path
"""A host and port, or the path of a Unix socket."""


class LocalCallError(Exception):
    """The process is out of reach, or its answer is not HTTP."""


def call_local(address: LocalAddress, method: str, path: str, timeout: float) -> tuple[int, bytes]:
    """The answer's status and body. This blocks, so a coroutine runs it in a thread."""
    try:
        with closing(_connection(address, timeout)) as connection:
            connection.request(method, path)
            response = connection.getresponse()
            return response.status, response.read()
    except (OSError, http.client.HTTPException) as error:
        raise LocalCallError(str(error)) from error


def _connection(address: LocalAddress, timeout: float) -> http.client.HTTPConnection:
    if isinstance(address, Path):
        return _UnixConnection(address, timeout)
    return http.client.HTTPConnection(*address, timeout=timeout)


class _UnixConnection(http.client.HTTPConnection):
    def __init__(self, path: Path, timeout: float) -> None:
        super().__init__("localhost", timeout=timeout)
        self._path = path

    def connect(self) -> None:
        self.sock = socket.socket(socket.AF_UNIX)
        self.sock.settimeout(self.timeout)
        self.sock.connect(str(self._path))
