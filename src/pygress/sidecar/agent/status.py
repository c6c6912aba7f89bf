"""The paths of the status server."""

import asyncio
import socket
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import unquote

from pygress.http_server import ServerRequest, ServerResponse, answer_once
from pygress.sidecar.agent.client import Application
from pygress.sidecar.agent.messages import HttpRequest, Reply, header
from pygress.sidecar.agent.metrics import MergedMetrics, counter
from pygress.sidecar.agent.probes import ProbeRunner
from pygress.sidecar.agent.proxy import Proxy
from pygress.sidecar.agent.settings import AgentSettings
from pygress.sidecar.conventions import METRICS_PATH, READY_PATH, SOURCE_ADDRESSES

PLAIN_TEXT = (b"Content-Type", b"text/plain; charset=utf-8")


class AgentPages:
    def __init__(self, settings: AgentSettings, proxy: Proxy) -> None:
        self._probers = settings.probers
        self._proxy = proxy
        self._probes = ProbeRunner(_application(settings), settings.status_port)
        self._metrics = MergedMetrics(settings.envoy_admin_port, settings.metrics_endpoints)

    async def serve_connection(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        async def handle(incoming: ServerRequest) -> ServerResponse:
            headers = incoming.raw_headers
            request = HttpRequest(
                incoming.method, incoming.target.decode("latin-1"), header(headers, b"host"), headers
            )
            reply = await self._respond(request, writer.get_extra_info("peername")[0])
            fields = tuple((name.decode("latin-1"), value.decode("latin-1")) for name, value in reply.headers)
            return ServerResponse(reply.status, reply.body, fields)

        # asyncio before 3.12 logs a traceback for each connection whose task is cancelled at shutdown.
        with suppress(asyncio.CancelledError):
            await answer_once(handle, reader, writer)

    async def _respond(self, request: HttpRequest, peer: str) -> Reply:
        path = unquote(request.target.partition("?")[0])
        if prober := self._probers.get(path):
            return await self._probes.run(path, prober, request)
        if path.startswith(("/app-health/", "/app-lifecycle/")):
            return _text(400, "no probe or hook is recorded for this path")
        if path == READY_PATH:
            return Reply(200 if await self._proxy.ready() else 503)
        if path in (METRICS_PATH, "/metrics"):
            return await self._metrics.page(request, self._own_metrics())
        if path in ("/drain", "/quitquitquit"):
            return await self._control(path, request, peer)
        return _text(404, "not found")

    async def _control(self, path: str, request: HttpRequest, peer: str) -> Reply:
        # What Envoy relays from outside the pod comes from 127.0.0.6, which is a loopback address too.
        if not ip_address(peer).is_loopback or peer in SOURCE_ADDRESSES.values():
            return _text(403, "only requests from localhost are allowed")
        if request.method != "POST":
            return Reply(405, b"only POST is allowed\n", [PLAIN_TEXT, (b"Allow", b"POST")])
        if path == "/drain":
            await self._proxy.drain()
        else:
            self._proxy.quit()
        return Reply(200, b"OK", [PLAIN_TEXT])

    def _own_metrics(self) -> bytes:
        results = [({"path": key, "result": result}, n) for (key, result), n in self._probes.results.items()]
        probes = counter("app_probes_total", "Probes and hooks run for the kubelet.", results)
        return probes + counter("envoy_restarts_total", "Restarts of Envoy.", [({}, self._proxy.restarts)])


def _text(status: int, text: str) -> Reply:
    return Reply(status, text.encode() + b"\n", [PLAIN_TEXT])


def _application(settings: AgentSettings) -> Application:
    if settings.probe_localhost:
        return Application("localhost", None, settings.probe_http2)
    pod_ip = settings.pod_ips[0]
    source = SOURCE_ADDRESSES[pod_ip.version]
    return Application(str(pod_ip), source if _is_local(source) else None, settings.probe_http2)


def _is_local(address: str) -> bool:
    """::6 exists only after the init step, and 127.0.0.6 only on Linux."""
    try:
        with socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET) as trial:
            trial.bind((address, 0))
    except OSError:
        return False
    return True
