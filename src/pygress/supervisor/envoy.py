"""Envoy's command line, and a client for its admin interface."""

import asyncio
import contextlib
import re
from pathlib import Path

from pygress.local_http import LocalAddress, LocalCallError, call_local

POLL_SECONDS = 0.05
REQUEST_SECONDS = 5.0
# Each connection is counted again per thread, and the admin listener counts our own request.
LISTENER_CONNECTIONS = re.compile(r"listener\.(?!admin\.)(?!.*\.(worker_\d+|main_thread)\.).*")


def envoy_command(
    binary: Path,
    bootstrap: Path,
    *,
    concurrency: int | None = None,
    drain_seconds: int | None = None,
    log_level: str = "warning",
) -> list[str]:
    """Without `concurrency`, Envoy starts one worker for each CPU that it may use."""
    command = [str(binary), "--config-path", str(bootstrap), "--log-level", log_level]
    # Hot restart claims a machine-wide id, which would allow only one Envoy per machine.
    command += ["--disable-hot-restart", "--drain-strategy", "immediate"]
    if concurrency is not None:
        command += ["--concurrency", str(concurrency)]
    if drain_seconds is not None:
        command += ["--drain-time-s", str(drain_seconds)]
    return command


class AdminError(Exception):
    """Envoy's admin interface is out of reach, or refused a request."""


class EnvoyAdmin:
    """Holds no connection between calls, so it needs no closing and survives Envoy's restarts."""

    def __init__(self, address: LocalAddress) -> None:
        self._address = address

    async def get(self, path: str) -> bytes:
        return await asyncio.to_thread(self._request, "GET", path)

    async def post(self, path: str) -> bytes:
        return await asyncio.to_thread(self._request, "POST", path)

    async def ready(self) -> bool:
        """Whether Envoy has its first configuration and serves traffic."""
        try:
            await self.get("/ready")
        except AdminError:
            return False
        return True

    async def active_connections(self) -> int:
        """Open client connections. The statistics `listener.*` must not be filtered out."""
        text = await self.get("/stats?usedonly&filter=downstream_cx_active$")
        gauges = (line.rpartition(": ") for line in text.decode().splitlines())
        return sum(int(value) for name, _, value in gauges if LISTENER_CONNECTIONS.fullmatch(name))

    async def start_drain(self, *, keep_listening: bool = False) -> None:
        """Ask HTTP clients to go away. Listeners close after Envoy's drain time, unless kept."""
        await self.post("/drain_listeners?graceful" + ("&skip_exit" if keep_listening else ""))

    async def drain(self, timeout: float, *, keep_listening: bool = False) -> bool:
        """Start draining and wait for the last connection. False if some were left, or Envoy is gone."""
        with contextlib.suppress(TimeoutError, AdminError):
            async with asyncio.timeout(timeout):
                await self.start_drain(keep_listening=keep_listening)
                while await self.active_connections():
                    await asyncio.sleep(POLL_SECONDS)
                return True
        return False

    def _request(self, method: str, path: str) -> bytes:
        try:
            status, body = call_local(self._address, method, path, REQUEST_SECONDS)
        except LocalCallError as error:
            raise AdminError(f"{method} {path} on Envoy's admin interface failed: {error}") from error
        if status != 200:
            raise AdminError(f"{method} {path} on Envoy's admin interface answered {status}")
        return body
