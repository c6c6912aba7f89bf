"""Running a recorded probe or hook. Host, port and path come from the record, never from the caller."""

import asyncio
import logging
from collections import Counter
from dataclasses import dataclass, replace
from urllib.parse import urljoin, urlsplit

from pygress.sidecar.agent.client import Application, request_target
from pygress.sidecar.agent.messages import ExchangeError, HttpRequest, Reply, header
from pygress.sidecar.probers import HttpGet, Prober

log = logging.getLogger(__name__)

MAX_BODY_BYTES = 10 * 1024
MAX_REQUESTS = 10
GRPC_DEFAULT_SECONDS = 1
REDIRECTS = frozenset({301, 302, 303, 307, 308})
DEFAULT_PORTS = {"http": 80, "https": 443}
# These describe the caller's connection or body, neither of which is passed on.
NOT_FORWARDED = frozenset(
    {
        b"host",
        b"connection",
        b"keep-alive",
        b"upgrade",
        b"te",
        b"expect",
        b"content-length",
        b"transfer-encoding",
    }
)


@dataclass(frozen=True, slots=True)
class _Hop:
    scheme: str
    port: int
    request: HttpRequest


class ProbeRunner:
    def __init__(self, application: Application, status_port: int) -> None:
        self._application = application
        self._status_port = status_port
        self.results: Counter[tuple[str, str]] = Counter()

    async def run(self, key: str, prober: Prober, incoming: HttpRequest) -> Reply:
        seconds = prober.timeout_seconds or (GRPC_DEFAULT_SECONDS if prober.grpc else None)
        try:
            async with asyncio.timeout(seconds):
                reply = await self._probe(prober, incoming)
        except (OSError, ExchangeError) as error:
            log.warning("%s failed: %s", key, str(error) or "no answer in time")
            reply = Reply(500)
        self.results[key, "success" if reply.status < 400 else "failure"] += 1
        return reply

    async def _probe(self, prober: Prober, incoming: HttpRequest) -> Reply:
        if prober.http_get:
            return await self._http(prober.http_get, incoming)
        if prober.grpc:
            from pygress.sidecar.agent import grpc_health  # most pods never need it

            await grpc_health.check(self._application, prober.grpc, header(incoming.headers, b"user-agent"))
        if prober.tcp_socket:
            async with self._application.connect(prober.tcp_socket.port):
                pass
        return Reply(200)

    async def _http(self, probe: HttpGet, incoming: HttpRequest) -> Reply:
        # The recorded headers stay on the rewritten probe, so they arrive with the kubelet's request.
        headers = [(name, value) for name, value in incoming.headers if name.lower() not in NOT_FORWARDED]
        request = HttpRequest(
            "GET", request_target(probe.path), self._authority(incoming, probe.port), headers
        )
        hop = _Hop("https" if probe.scheme == "HTTPS" else "http", probe.port, request)
        for _ in range(MAX_REQUESTS):
            reply = await self._application.fetch(
                hop.port, hop.request, MAX_BODY_BYTES, tls=hop.scheme == "https"
            )
            following = self._redirect(hop, reply)
            if following is None:
                return Reply(200) if 300 <= reply.status < 400 else Reply(reply.status, reply.body)
            hop = following
        raise ExchangeError(f"stopped after {MAX_REQUESTS} redirects")

    def _authority(self, incoming: HttpRequest, port: int) -> bytes:
        host, _, incoming_port = incoming.authority.rpartition(b":")
        if host and incoming_port == b"%d" % self._status_port:
            return b"%s:%d" % (host, port)
        return incoming.authority or self._application.authority(port).encode()

    def _redirect(self, hop: _Hop, reply: Reply) -> _Hop | None:
        """As with the kubelet, a redirect is followed only within the pod."""
        location = header(reply.headers, b"location").decode(errors="replace")
        if reply.status not in REDIRECTS or not location:
            return None
        current = f"{hop.scheme}://{self._application.authority(hop.port)}{hop.request.target}"
        try:
            url = urlsplit(urljoin(current, location))
            if url.hostname != self._application.host:
                return None
            default_port = DEFAULT_PORTS[url.scheme]
            port = url.port or default_port
        except (ValueError, KeyError) as error:
            raise ExchangeError("a redirect does not name an HTTP URL") from error
        is_absolute = urlsplit(location).scheme
        authority = self._application.authority(port).encode() if is_absolute else hop.request.authority
        target = request_target(f"{url.path}?{url.query}" if url.query else url.path)
        return _Hop(url.scheme, port, replace(hop.request, target=target, authority=authority))
