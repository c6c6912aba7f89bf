"""A kazoo session, whose callbacks come from its own threads, as seen from the event loop."""

import asyncio
import logging
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any

from kazoo.client import KazooClient, KazooState
from kazoo.exceptions import KazooException, NoAuthError, NoNodeError

from pygress.sources.registries.entry import RegistryLogin
from pygress.sources.registries.errors import BadAnswer, RegistryError

_CONNECT_SECONDS = 4.0
_SESSION_SECONDS = 10.0
_PAUSE_SECONDS = 0.02  # lets a burst of changes become one read

_silent = logging.Logger("kazoo", logging.CRITICAL + 1)  # outages are reported as diagnostics


def _from_thread(loop: asyncio.AbstractEventLoop, callback: Callable[[], object]) -> None:
    with suppress(RuntimeError):  # the loop has closed
        loop.call_soon_threadsafe(callback)


class NodeWatch:
    """One callback for any number of nodes. kazoo keeps a set of them, so setting it again adds nothing."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._event = asyncio.Event()

    def __call__(self, _: object) -> None:
        _from_thread(self._loop, self._event.set)

    async def fired(self) -> None:
        await self._event.wait()
        await asyncio.sleep(_PAUSE_SECONDS)
        self._event.clear()


class Session:
    def __init__(self, client: Any, server: str) -> None:
        self._client = client
        self._server = server
        self._loop = asyncio.get_running_loop()
        self._connected = asyncio.Event()
        self._lost = asyncio.Event()

    async def open(self) -> None:
        self._client.add_listener(self._state_changed)
        self._client.start_async()
        try:
            await asyncio.wait_for(self._connected.wait(), _CONNECT_SECONDS)
        except TimeoutError:
            raise RegistryError(f"{self._server} accepts no ZooKeeper session") from None

    async def fail_when_lost(self) -> None:
        """kazoo drops its watches with the connection, so the caller starts over."""
        await self._lost.wait()
        raise self._broken()

    def watch(self) -> NodeWatch:
        return NodeWatch()

    async def children(self, path: str, watch: NodeWatch) -> list[str]:
        """A node that does not exist has none, and is watched for its creation."""
        while True:
            names: list[str] | None = await self._result(self._client.get_children_async(path, watch), path)
            if names is not None:
                return names
            if await self._result(self._client.exists_async(path, watch), path) is None:
                return []

    async def contents(self, paths: list[str], watch: NodeWatch) -> list[bytes]:
        requests = [(self._client.get_async(path, watch), path) for path in paths]
        return [
            result[0] or b"" for request, path in requests if (result := await self._result(request, path))
        ]

    async def _result(self, request: Any, path: str) -> Any:
        """None where the node does not exist."""
        done = asyncio.Event()
        request.rawlink(lambda _: _from_thread(self._loop, done.set))
        await done.wait()
        try:
            return request.get_nowait()
        except NoNodeError:
            return None
        except NoAuthError:
            raise BadAnswer(f"reading {path[:200]!r} is denied (check authSecretName)") from None
        except KazooException:
            raise self._broken() from None

    def _state_changed(self, state: object) -> None:
        _from_thread(self._loop, (self._connected if state == KazooState.CONNECTED else self._lost).set)

    def _broken(self) -> RegistryError:
        return RegistryError(f"the connection to {self._server} broke")


@asynccontextmanager
async def connect(server: str, login: RegistryLogin) -> AsyncIterator[Session]:
    credentials = [("digest", f"{login.user}:{login.password}")] if login.user else None
    client = KazooClient(server, timeout=_SESSION_SECONDS, auth_data=credentials, logger=_silent)
    try:
        session = Session(client, server)
        await session.open()
        yield session
    finally:
        # Stopping waits for kazoo's threads, which a silent server can hold for a whole session timeout.
        threading.Thread(target=_close, args=(client,), daemon=True).start()


def _close(client: Any) -> None:
    with suppress(KazooException):
        client.stop()
        client.close()
