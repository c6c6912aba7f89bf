"""Connections from the agent to the application."""

import asyncio
import contextlib
import functools
import ssl
from collections.abc import AsyncIterator
from dataclasses import dataclass
from urllib.parse import quote

from pygress.hostport import host_port
from pygress.sidecar.agent import http1
from pygress.sidecar.agent.messages import HttpRequest, Reply

Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]


@dataclass(frozen=True, slots=True)
class Application:
    """The one host that a client made from this can reach."""

    host: str
    source: str | None = None
    offer_http2: bool = False

    def authority(self, port: int) -> str:
        return host_port(self.host, port)

    @contextlib.asynccontextmanager
    async def connect(self, port: int, *, tls: bool = False) -> AsyncIterator[Streams]:
        reader, writer = await asyncio.open_connection(
            self.host,
            port,
            local_addr=(self.source, 0) if self.source else None,
            ssl=_unverified_context(self.offer_http2) if tls else None,
        )
        try:
            yield reader, writer
        finally:
            # An orderly TLS shutdown would wait for an application that may be hanging.
            writer.transport.abort()

    async def fetch(self, port: int, request: HttpRequest, body_limit: int, *, tls: bool = False) -> Reply:
        async with self.connect(port, tls=tls) as (reader, writer):
            if tls and writer.get_extra_info("ssl_object").selected_alpn_protocol() == "h2":
                from pygress.sidecar.agent import http2  # most pods never need it

                return await http2.exchange(reader, writer, request, body_limit)
            return await http1.exchange(reader, writer, request, body_limit)


def request_target(path: str) -> str:
    """A path and query as a pod's author wrote them, made fit for a request line."""
    escaped = quote(path.partition("#")[0], safe="/?%:@!$&'()*+,;=[]")
    return escaped if escaped.startswith("/") else "/" + escaped


@functools.cache
def _unverified_context(offer_http2: bool) -> ssl.SSLContext:
    """The kubelet does not verify certificates either."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    context.set_alpn_protocols(["h2", "http/1.1"] if offer_http2 else ["http/1.1"])
    return context
