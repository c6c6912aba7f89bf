"""`pygress run`: the control plane, with an Envoy and a companion of its own."""

import asyncio
import contextlib
import logging
import os
import signal

from msgspec import structs

from pygress.app.control_plane import ControlPlane
from pygress.app.data_plane import DataPlane, private_folder
from pygress.app.default_certificate import with_certificate
from pygress.app.drain import drain
from pygress.app.lifetime import background, check_ports
from pygress.app.settings import EnvoySettings, Settings, StartupError
from pygress.delivery.feed import ProxyGroup
from pygress.hostport import host_port
from pygress.outputs.envoy.profile import Transport
from pygress.supervisor.envoy import AdminError

log = logging.getLogger(__name__)

READY_POLL_SECONDS = 0.05
ADMIN_DELAY_SECONDS = 1.5


async def run(settings: Settings, envoy: EnvoySettings, stopping: asyncio.Event) -> None:
    rotated = asyncio.Event()
    for number in (signal.SIGHUP, signal.SIGUSR1):
        asyncio.get_running_loop().add_signal_handler(number, rotated.set)
    _check_surroundings(settings)
    plane = ControlPlane(with_certificate(settings))
    profile = structs.replace(
        settings.profile, transport=Transport.DELTA_ADS, scoped=envoy.layout == "scoped", derives_errors=True
    )
    plane.feeds.hold_for_new_envoy(ProxyGroup(profile))

    async def draining() -> list[str]:
        return ["shutting down"] if stopping.is_set() else []

    async def unready() -> list[str]:
        return await proxy.unready() or await plane.feeds.unsettled()

    with private_folder() as folder:
        proxy = DataPlane(
            folder, profile, envoy, lambda name: plane.metrics.restarts.labels(name).inc(), settings.redis
        )
        plane.readiness_checks += [draining, unready]
        plane.progress_checks.append(proxy.unapplied)
        async with contextlib.AsyncExitStack() as admin_port, plane.feeds.server as server:
            await server.listen_grpc(f"unix:{proxy.xds_socket}")
            jobs = _follow(plane, proxy), _announce(plane, proxy, admin_port), _reopen_logs(proxy, rotated)
            async with background(proxy.run(), *jobs):
                await stopping.wait()
                await _finish_requests(proxy, envoy)


def _check_surroundings(settings: Settings) -> None:
    ports = {"--http-port": settings.listeners.http.port, "--https-port": settings.listeners.https.port}
    check_ports(settings, ports)
    if settings.access_log and not settings.access_log.startswith("/dev/std"):
        try:  # Envoy would reject both listeners
            os.close(os.open(settings.access_log, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o644))
        except OSError as error:
            raise StartupError(
                f"cannot write the access log {settings.access_log}: {error.strerror}"
            ) from None


async def _follow(plane: ControlPlane, proxy: DataPlane) -> None:
    """The sources begin with imports, during which Envoy and the companion can start."""
    await proxy.spawned()
    await plane.run()


async def _until_ready(plane: ControlPlane) -> None:
    await plane.published.wait()
    while await plane.unready():
        await asyncio.sleep(READY_POLL_SECONDS)


async def _announce(plane: ControlPlane, proxy: DataPlane, admin_port: contextlib.AsyncExitStack) -> None:
    """Importing the admin port's server would hold up the first requests, so it waits for a quick start."""
    with contextlib.suppress(TimeoutError):
        await asyncio.wait_for(_until_ready(plane), ADMIN_DELAY_SECONDS)
    await admin_port.enter_async_context(plane.admin_port(proxy))
    await _until_ready(plane)
    bind, listeners = plane.settings.bind, plane.settings.listeners
    log.info("serving %s", plane.describe())
    log.info(
        "ready on http://%s and https://%s; the console is at http://%s",
        host_port(bind, listeners.http.port),
        host_port(bind, listeners.https.port),
        host_port(*plane.settings.admin_address),
    )


async def _reopen_logs(proxy: DataPlane, rotated: asyncio.Event) -> None:
    while await rotated.wait():
        rotated.clear()
        try:
            await proxy.admin.post("/reopen_logs")
        except AdminError as error:
            log.warning("could not reopen the access log: %s", error)
        else:
            log.info("reopened the access log")


async def _finish_requests(proxy: DataPlane, envoy: EnvoySettings) -> None:
    if not await proxy.admin.ready():
        return
    log.info("draining for up to %g s; signal again to stop at once", envoy.drain_delay + envoy.drain_timeout)
    if not await drain(proxy.admin, envoy.drain_delay, envoy.drain_timeout):
        log.warning("stopping with requests unfinished")
