"""`pygress serve`: the control plane alone."""

import asyncio
import contextlib
import logging
from collections.abc import Callable
from typing import TYPE_CHECKING

from msgspec import structs

from pygress import xds
from pygress.app.control_plane import ControlPlane
from pygress.app.default_certificate import shared_seed, with_certificate
from pygress.app.lifetime import background, check_ports
from pygress.app.settings import IstioSettings, Settings, StartupError, XdsSettings
from pygress.delivery.feed import ProxyGroup
from pygress.hostport import host_port
from pygress.outputs.envoy.profile import Transport

if TYPE_CHECKING:
    from pygress.delivery.istiod import McpService

log = logging.getLogger(__name__)


async def serve(
    settings: Settings, exposure: XdsSettings, istio: IstioSettings, stopping: asyncio.Event
) -> None:
    ports = {"--xds-port": exposure.xds_port, "--xds-port (REST takes the next)": exposure.xds_port + 1}
    ports |= {"--mcp-port": exposure.mcp_port} if exposure.mcp_port else {}
    if settings.cluster.proxy_template:
        ports["--xds-port (provisioned proxies take the one after the next)"] = exposure.xds_port + 2
    check_ports(settings, ports)
    plane = ControlPlane(
        with_certificate(settings, shared_seed(exposure.certificate_seed or exposure.xds_key))
    )
    plane.feeds.serves_grpc_clients = exposure.grpc_clients
    if exposure.grpc_clients:
        plane.engine.resolver.offer_grpc_targets()
    listening = asyncio.Event()

    async def closed() -> list[str]:
        return [] if listening.is_set() else ["waiting for the xDS port"]

    plane.readiness_checks.append(closed)
    async with plane.admin_port(), background(_listen(plane, exposure, istio, listening.set), plane.run()):
        await stopping.wait()


async def _listen(
    plane: ControlPlane, exposure: XdsSettings, istio: IstioSettings, done: Callable[[], None]
) -> None:
    """Ports open after the first build, so that until then a proxy tries another replica."""
    bind, port = plane.settings.bind, exposure.xds_port
    async with contextlib.AsyncExitStack() as stack:
        server = await stack.enter_async_context(plane.feeds.server)
        try:
            tls = _mutual_tls(exposure)
            files = await _mirror(plane, exposure, stack)
            mcp = _prepare_mcp(plane, exposure, istio)
            await plane.published.wait()
            await server.listen_grpc(host_port(bind, port), tls)
            await server.listen_rest(bind, port + 1, tls)
            if tls and plane.feeds.identities.by_token:
                await server.listen_grpc(host_port(bind, port + 2), tls, client_certificates=False)
            if files:
                await files.written()
            if mcp and exposure.mcp_port:
                from pygress.app.istio import serving

                await stack.enter_async_context(
                    serving(mcp, plane.settings, exposure.mcp_port, _mcp_tls(exposure))
                )
        except OSError as error:
            raise StartupError(str(error)) from None
        done()
        _announce(plane, exposure)
        await asyncio.Event().wait()


def _mutual_tls(exposure: XdsSettings) -> xds.MutualTls | None:
    if not (exposure.xds_cert and exposure.xds_key and exposure.xds_ca):
        return None
    return xds.MutualTls(exposure.xds_cert, exposure.xds_key, exposure.xds_ca)


def _mcp_tls(exposure: XdsSettings) -> xds.MutualTls | None:
    """No client is checked, so the certificate can stand in for an authority."""
    cert, key = exposure.mcp_cert, exposure.mcp_key
    return xds.MutualTls(cert, key, cert) if cert and key else None


async def _mirror(
    plane: ControlPlane, exposure: XdsSettings, stack: contextlib.AsyncExitStack
) -> xds.FileSubscriptions | None:
    if exposure.xds_dir is None:
        return None
    folder = exposure.xds_dir.absolute()
    profile = structs.replace(plane.settings.profile, transport=Transport.FILE, directory=str(folder))
    plane.feeds.hold(ProxyGroup(profile))
    files = await stack.enter_async_context(
        xds.FileSubscriptions(plane.feeds.cache, folder, ProxyGroup(profile))
    )

    async def unwritten() -> list[str]:
        await files.written()
        return []

    plane.progress_checks.append(unwritten)
    return files


def _prepare_mcp(plane: ControlPlane, exposure: XdsSettings, istio: IstioSettings) -> "McpService | None":
    if not exposure.mcp_port:
        return None
    from pygress.delivery.istiod import McpService

    mcp = McpService(plane.engine, *istio)
    mcp.on_findings = plane.rounds.request
    plane.rounds.after.append(mcp.publish)
    return mcp


def _announce(plane: ControlPlane, exposure: XdsSettings) -> None:
    bind = plane.settings.bind
    security = "mutual TLS" if exposure.xds_cert else "no TLS"
    places = [
        f"xDS on {host_port(bind, exposure.xds_port)} and REST on port {exposure.xds_port + 1} ({security})"
    ]
    places += [f"files in {exposure.xds_dir}"] if exposure.xds_dir else []
    places += [f"MCP on {host_port(bind, exposure.mcp_port)}"] if exposure.mcp_port else []
    log.info("serving %s", plane.describe())
    log.info(
        "ready: %s; the console is at http://%s",
        ", ".join(places),
        host_port(*plane.settings.admin_address),
    )
