"""Calls the user's callbacks, whether or not they are coroutines."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from inspect import isawaitable
from typing import Any

from pygress.xds.protocol.client import Client
from pygress.xds.protocol.values import Refused

log = logging.getLogger("pygress.xds")
_FINISH_SECONDS = 5


async def result_of(callback: Callable[..., Any], *arguments: Any) -> Any:
    result = callback(*arguments)
    return await result if isawaitable(result) else result


class Hooks:
    """One client's notifications run one after another, and before any later question about it."""

    def __init__(self) -> None:
        self._latest: dict[Client, asyncio.Task[None]] = {}

    async def ask(self, client: Client, callback: Callable[..., Any], *arguments: Any) -> Any:
        """Any failure is a refusal."""
        if earlier := self._latest.get(client):
            await asyncio.wait([earlier])
        try:
            return await result_of(callback, *arguments)
        except Refused:
            raise
        except Exception as error:
            log.exception("a callback failed for node %r", client.node.id)
            raise Refused("the server failed to handle the request; see its log", "INTERNAL") from error

    def tell(self, callback: Callable[..., Any], client: Client, *arguments: Any) -> None:
        try:
            result = callback(client, *arguments)
        except Exception:
            log.exception("a callback failed for node %r", client.node.id)
            return
        if result is not None and isawaitable(result):
            self._latest[client] = asyncio.create_task(self._run(client, result, self._latest.get(client)))

    async def _run(self, client: Client, call: Awaitable[Any], earlier: asyncio.Task[None] | None) -> None:
        try:
            if earlier:
                await earlier
            await call
        except Exception:
            log.exception("a callback failed for node %r", client.node.id)
        finally:
            if self._latest.get(client) is asyncio.current_task():
                del self._latest[client]

    async def finish(self) -> None:
        """Let the last notifications end, and cancel those that do not."""
        if self._latest:
            _, overdue = await asyncio.wait(self._latest.values(), timeout=_FINISH_SECONDS)
            for task in overdue:
                task.cancel()
