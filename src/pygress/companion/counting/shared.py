"""Fixed windows in Redis or Valkey. The requests that arrive during one call go together in the next."""

import asyncio
import logging
import time
from typing import Any, NamedTuple

from redis.asyncio import Redis
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff
from redis.exceptions import ConnectionError as Disconnected
from redis.exceptions import RedisError

from pygress.companion.counting.windows import Window

PATIENCE_SECONDS = 0.5
_PROBE_SECONDS = 1.0
_COUNT = """
local results = {}
for index, key in ipairs(KEYS) do
  local used, left = redis.call("INCR", key), redis.call("PTTL", key)
  if left < 0 then
    left = ARGV[index] * 1000
    redis.call("PEXPIRE", key, left)
  end
  results[index] = {used, left}
end
return results
"""

log = logging.getLogger(__name__)


class _Waiting(NamedTuple):
    key: str
    seconds: int
    result: "asyncio.Future[Window | None]"


class SharedWindows:
    def __init__(self, url: str, password: str | None, authority: str | None) -> None:
        """`authority` is PEM text. Raises ValueError for a URL that is not Redis's."""
        trust: dict[str, Any] = {"ssl_ca_data": authority} if url.startswith("rediss:") else {}
        # One retry, for a connection that the server closed while it was idle.
        retry = Retry(NoBackoff(), 1, (Disconnected,))
        try:
            client = Redis.from_url(url, password=password, retry=retry, **trust)
            pool = client.connection_pool
            pool.connection_class(**pool.connection_kwargs)  # opens nothing, but reads the options
        except (TypeError, RedisError) as error:
            raise ValueError(f"has a bad option: {error}") from None
        self._script = client.register_script(_COUNT)
        self._waiting: list[_Waiting] = []
        self._sender: asyncio.Task[None] | None = None
        self.is_away = False

    async def count(self, key: str, seconds: int) -> Window | None:
        """None while the store is away."""
        if self.is_away:
            return None
        waiting = _Waiting(key, seconds, asyncio.get_running_loop().create_future())
        self._waiting.append(waiting)
        if self._sender is None or self._sender.done():
            self._sender = asyncio.create_task(self._send())
        return await asyncio.shield(waiting.result)

    async def _send(self) -> None:
        while batch := self._waiting:
            self._waiting = []
            try:
                windows = await self._call([each.key for each in batch], [each.seconds for each in batch])
            except (RedisError, OSError) as error:
                batch, self._waiting = batch + self._waiting, []
                for each in batch:
                    each.result.set_result(None)
                await self._wait_for_return(str(error) or "no answer in time")
            else:
                for each, window in zip(batch, windows, strict=True):
                    each.result.set_result(window)

    async def _call(self, keys: list[str], lengths: list[int]) -> list[Window]:
        async with asyncio.timeout(PATIENCE_SECONDS):
            results = await self._script(keys, lengths)
        now = time.monotonic()
        return [Window(used, now + milliseconds / 1000) for used, milliseconds in results]

    async def _wait_for_return(self, cause: str) -> None:
        log.warning("Redis is away, so this proxy counts shared limits alone: %s", cause)
        self.is_away = True
        while self.is_away:
            await asyncio.sleep(_PROBE_SECONDS)
            try:
                await self._call(["pygress:probe"], [1])  # a write, which a replica or a full store refuses
            except (RedisError, OSError):
                continue
            self.is_away = False
        log.warning("Redis is back, and limits are shared again")
