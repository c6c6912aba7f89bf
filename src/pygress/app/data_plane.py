"""The Envoy and the companion of `pygress run`. They are reached through sockets in a private folder."""

import asyncio
import contextlib
import json
import os
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from pygress.app.settings import EnvoySettings, StartupError
from pygress.local_http import LocalCallError, call_local
from pygress.model.text import Sensitive
from pygress.outputs.envoy.bootstrap import Wiring, bootstrap
from pygress.outputs.envoy.overload import Capacity
from pygress.outputs.envoy.profile import Profile
from pygress.supervisor import capacity
from pygress.supervisor.binary import EnvoyNotFoundError, find_envoy
from pygress.supervisor.envoy import AdminError, EnvoyAdmin, envoy_command
from pygress.supervisor.process import ChildFailedError, SupervisedProcess
from pygress.traffic.backend_errors import envoy_page
from pygress.traffic.exposition import traffic_page

LISTENERS = ("http", "https")
_MAX_FOLDER_BYTES = 60  # a socket's whole path has about 100
_LISTENER_DRAIN_SECONDS = 120  # a replaced listener, and its WebSockets, live this long
_LOG_FLUSH_MILLISECONDS = 250
_WARMING = (
    "/stats?usedonly&type=Gauges&filter=^(cluster_manager.warming_clusters|listener_manager.*_warming)$"
)


@contextlib.contextmanager
def private_folder() -> Iterator[Path]:
    """Removed by a shell that waits for its input to close, which happens even if we are killed."""
    parent = tempfile.gettempdir()
    folder = tempfile.mkdtemp(
        prefix="pygress-", dir=parent if len(parent.encode()) < _MAX_FOLDER_BYTES else "/tmp"
    )
    janitor = ["/bin/sh", "-c", 'trap "" INT TERM HUP; read _; rm -rf -- "$0"', folder]
    with subprocess.Popen(janitor, stdin=subprocess.PIPE, start_new_session=True):
        yield Path(folder)


class DataPlane:
    def __init__(
        self,
        folder: Path,
        profile: Profile,
        settings: EnvoySettings,
        on_exit: Callable[[str], None],
        redis: Sensitive | None,
    ) -> None:
        """`on_exit` is given the name of a process that ended unasked."""
        try:
            binary = find_envoy(settings.envoy)
        except EnvoyNotFoundError as error:
            raise StartupError(str(error)) from None
        self.xds_socket = folder / "xds.sock"
        self._admin_socket = folder / "admin.sock"
        self.admin = EnvoyAdmin(self._admin_socket)
        self._companion_socket = str(folder / "companion.sock")
        wiring = Wiring(
            socket.gethostname(),
            str(self.xds_socket),
            self._companion_socket,
            str(self._admin_socket),
            capacity=Capacity(capacity.open_files(), capacity.memory_bytes()),
        )
        (folder / "bootstrap.json").write_text(json.dumps(bootstrap(profile, wiring)))
        envoy = envoy_command(
            binary,
            folder / "bootstrap.json",
            concurrency=settings.concurrency,
            log_level=settings.envoy_log_level,
            drain_seconds=_LISTENER_DRAIN_SECONDS,
        )
        envoy += ["--file-flush-interval-msec", str(_LOG_FLUSH_MILLISECONDS)]
        if settings.envoy is None and settings.envoy_log_level in ("warning", "error"):
            # The embedded Envoy knows all our fields, and looking for others is a fifth of its start.
            envoy.append("--ignore-unknown-dynamic-fields")
        if settings.envoy_log_level == "warning":
            # Each listener update would warn, once for each certificate, that a matcher's API is not final.
            envoy += ["--component-log-level", "misc:error"]
        companion = [sys.executable, "-P", "-m", "pygress", "companion", "--socket", self._companion_socket]
        environment = {**os.environ, "PYGRESS_REDIS": redis.reveal().decode()} if redis else None
        self._children = (
            SupervisedProcess("Envoy", envoy, on_exit=lambda _: on_exit("envoy")),
            SupervisedProcess(
                "the companion", companion, env=environment, on_exit=lambda _: on_exit("companion")
            ),
        )

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            for child in self._children:
                tasks.create_task(_keep_running(child))

    async def spawned(self) -> None:
        for child in self._children:
            await child.spawned.wait()

    async def unready(self) -> list[str]:
        reasons = await self._missing_listeners() if await self.admin.ready() else ["Envoy is not ready"]
        return reasons if await self._companion_answers() else [*reasons, "the companion does not answer"]

    async def unapplied(self) -> list[str]:
        """Envoy accepts a cluster or a listener before it can use it."""
        with contextlib.suppress(AdminError):
            gauges = (await self.admin.get(_WARMING)).decode().splitlines()
            if await self.admin.ready() and all(line.endswith(": 0") for line in gauges):
                return []
        return ["Envoy to warm up"]

    async def metrics(self) -> bytes | None:
        with contextlib.suppress(LocalCallError):
            return await asyncio.to_thread(envoy_page, self._admin_socket)
        return None

    async def traffic(self) -> bytes | None:
        with contextlib.suppress(LocalCallError):
            return await asyncio.to_thread(traffic_page, self._admin_socket)
        return None

    async def _missing_listeners(self) -> list[str]:
        """Envoy calls itself ready even when it has rejected every listener."""
        lines: list[str] = []
        with contextlib.suppress(AdminError):
            lines = (await self.admin.get("/listeners")).decode().splitlines()
        active = {line.partition("::")[0] for line in lines}
        return [f"Envoy is not listening for {name}" for name in LISTENERS if name not in active]

    async def _companion_answers(self) -> bool:
        with contextlib.suppress(LocalCallError):
            status, _ = await asyncio.to_thread(
                call_local, Path(self._companion_socket), "GET", "/healthz", 5
            )
            return status == 200
        return False


async def _keep_running(child: SupervisedProcess) -> None:
    try:
        await child.run()
    except ChildFailedError as error:
        raise StartupError(str(error)) from None
