"""Chooses a provider, and keeps a connection to each one that is in use."""

import asyncio
import os
import random
from collections.abc import Sequence
from http import HTTPStatus

from pygress.companion.dubbo.connection import ProviderConnection
from pygress.companion.dubbo.errors import CallFailed
from pygress.model.backends import Endpoint

CONNECT_SECONDS = 3.0
CONNECT_ATTEMPTS = 3
SHUN_SECONDS = 5.0

_Place = tuple[str, int]


class Pool:
    def __init__(self) -> None:
        self._open: dict[_Place, ProviderConnection] = {}
        self._opening: dict[_Place, asyncio.Task[ProviderConnection | str]] = {}
        self._shunned: set[_Place] = set()  # refused a moment ago, so tried only when no other is left

    async def connection(self, providers: Sequence[Endpoint]) -> tuple[Endpoint, ProviderConnection]:
        """By weight. Only connecting is tried again: a call that was sent may have had its effect."""
        left, attempts, cause = list(providers), 0, "the service has no providers"
        while left and attempts < CONNECT_ATTEMPTS:
            liked = [p for p in left if (p.address, p.port) not in self._shunned] if self._shunned else left
            (provider,) = random.choices(liked or left, [p.weight for p in liked or left])
            place = provider.address, provider.port
            connection: ProviderConnection | str | None = self._open.get(place)
            if not (isinstance(connection, ProviderConnection) and connection.is_open):
                connection = await asyncio.shield(self._opening.get(place) or self._start(place))
                attempts += 1
            if (
                isinstance(connection, ProviderConnection)
                and connection.is_open
                and connection.has_room
                and not connection.is_leaving
            ):
                return provider, connection
            reason = connection if isinstance(connection, str) else "busy or shutting down"
            cause = f"{provider.address}:{provider.port}: {reason}"
            left.remove(provider)
        raise CallFailed(HTTPStatus.SERVICE_UNAVAILABLE, "no provider is available", cause)

    def _start(self, place: _Place) -> "asyncio.Task[ProviderConnection | str]":
        task = self._opening[place] = asyncio.create_task(self._connect(place))
        return task

    async def _connect(self, place: _Place) -> ProviderConnection | str:
        """The connection, or why there is none."""
        loop = asyncio.get_running_loop()
        try:
            async with asyncio.timeout(CONNECT_SECONDS):
                _, connection = await loop.create_connection(ProviderConnection, *place)
        except OSError as error:
            if place not in self._shunned:
                self._shunned.add(place)
                loop.call_later(SHUN_SECONDS, self._shunned.discard, place)
            number = error.errno or 0  # below zero for a name that does not resolve
            return os.strerror(number) if number > 0 else error.strerror or "no connection"
        finally:
            del self._opening[place]
        self._open[place] = connection
        connection.closed.add_done_callback(lambda _: self._forget(place, connection))
        return connection

    def _forget(self, place: _Place, connection: ProviderConnection) -> None:
        if self._open.get(place) is connection:
            del self._open[place]
