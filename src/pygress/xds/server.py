"""Serves a cache over gRPC and REST."""

from __future__ import annotations

import asyncio
from contextlib import AsyncExitStack
from typing import Self

from pygress.xds.cache import Cache
from pygress.xds.callbacks import Callbacks
from pygress.xds.protocol.client import Client
from pygress.xds.protocol.values import Limits
from pygress.xds.sessions import Sessions
from pygress.xds.transport.tls import MutualTls

# Only timeouts and TTLs run on this clock. A publication reaches a responsive client without it.
_TICK_SECONDS = 0.1


class Server:
    def __init__(
        self, cache: Cache, callbacks: Callbacks | None = None, limits: Limits | None = None
    ) -> None:
        if not isinstance(cache, Cache) or isinstance(callbacks, type | Limits):
            raise TypeError("a Server takes a Cache, then an instance of Callbacks, then Limits")
        self._sessions = Sessions(cache, callbacks or Callbacks(), limits or Limits())
        self._listeners = AsyncExitStack()
        self._ticker: asyncio.Task[None] | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def listen_grpc(
        self, address: str, tls: MutualTls | None = None, *, client_certificates: bool = True
    ) -> int:
        """Serve every discovery service and CSDS on `host:port` or `unix:path`. Returns the port, if any.

        Without `client_certificates`, TLS proves only the server, and `assign_group` must check each caller.
        """
        from pygress.xds.transport import grpc_server

        listener = grpc_server.listen(self._sessions, address, tls, client_certificates)
        port = await self._listeners.enter_async_context(listener)
        self._start_ticking()
        return port

    async def listen_rest(self, host: str, port: int, tls: MutualTls | None = None) -> int:
        """Serve REST-JSON polling and CSDS. Returns the port."""
        from pygress.xds.transport import rest

        port = await self._listeners.enter_async_context(rest.listen(self._sessions, host, port, tls))
        self._start_ticking()
        return port

    def clients(self) -> list[Client]:
        return list(self._sessions.clients)

    async def close(self) -> None:
        """Stop listening and end all streams. Clients keep what they have."""
        if self._ticker:
            self._ticker.cancel()
            self._ticker = None
        await self._listeners.aclose()
        await self._sessions.finish()

    def _start_ticking(self) -> None:
        self._ticker = self._ticker or asyncio.create_task(self._tick())

    async def _tick(self) -> None:
        while True:
            await asyncio.sleep(_TICK_SECONDS)
            self._sessions.tick()
