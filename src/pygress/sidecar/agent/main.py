"""Running the agent until it is told to stop."""

import asyncio
import contextlib
import logging
import signal
import tempfile
from pathlib import Path

from pygress.sidecar.agent.bootstrap import write_bootstrap
from pygress.sidecar.agent.proxy import Proxy
from pygress.sidecar.agent.settings import AgentSettings
from pygress.sidecar.agent.status import AgentPages
from pygress.sidecar.conventions import METRICS_VARIABLE, PROBERS_VARIABLE, SidecarError
from pygress.supervisor.binary import EnvoyNotFoundError
from pygress.supervisor.process import ChildFailedError

log = logging.getLogger(__name__)


def run_agent(settings: AgentSettings) -> None:
    _refuse_loops(settings)
    try:
        with contextlib.ExitStack() as stack:
            directory = settings.state_dir or stack.enter_context(
                tempfile.TemporaryDirectory(prefix="pygress-")
            )
            asyncio.run(_run(settings, write_bootstrap(settings, Path(directory))))
    except (OSError, EnvoyNotFoundError, ChildFailedError) as error:
        raise SidecarError(str(error)) from error


def _refuse_loops(settings: AgentSettings) -> None:
    for key, prober in settings.probers.items():
        if prober.http_get and prober.http_get.port == settings.status_port:
            raise SidecarError(f"{PROBERS_VARIABLE}: {key} points at the status port itself")
    if any(port == settings.status_port for port, _ in settings.metrics_endpoints):
        raise SidecarError(f"{METRICS_VARIABLE} points at the status port itself")


async def _run(settings: AgentSettings, bootstrap: Path) -> None:
    proxy = Proxy(settings, bootstrap)
    loop = asyncio.get_running_loop()
    loop.add_signal_handler(signal.SIGTERM, proxy.terminate)
    loop.add_signal_handler(signal.SIGINT, proxy.quit)
    with contextlib.ExitStack() as stack:
        if settings.status_port:
            on_connection = AgentPages(settings, proxy).serve_connection
            server = await asyncio.start_server(on_connection, settings.bind, settings.status_port)
            stack.callback(server.close)
            log.info("serving %d probes and hooks on port %d", len(settings.probers), settings.status_port)
        await proxy.run()
