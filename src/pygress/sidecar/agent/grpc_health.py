"""grpc.health.v1.Health/Check. Its two messages have one field each, which spares the agent grpcio."""

import struct

from pygress.proto.wire import framed
from pygress.sidecar.agent import http2
from pygress.sidecar.agent.client import Application
from pygress.sidecar.agent.messages import ExchangeError, HttpRequest, header
from pygress.sidecar.probers import Grpc

METHOD = "/grpc.health.v1.Health/Check"
FRAME_HEAD = struct.Struct(">?I")
SERVICE_FIELD = 1
STATUS_SERVING = b"\x08\x01"
MAX_REPLY_BYTES = 4096


async def check(application: Application, probe: Grpc, user_agent: bytes) -> None:
    """Raises `ExchangeError` unless the service is SERVING."""
    service = (probe.service or "").encode()
    message = framed(SERVICE_FIELD, service) if service else b""
    headers = [(b"content-type", b"application/grpc"), (b"te", b"trailers")]
    if user_agent:
        headers.append((b"user-agent", user_agent))
    authority = application.authority(probe.port).encode()
    request = HttpRequest("POST", METHOD, authority, headers, FRAME_HEAD.pack(False, len(message)) + message)
    async with application.connect(probe.port) as (reader, writer):
        reply = await http2.exchange(reader, writer, request, MAX_REPLY_BYTES)
    code = header(reply.headers, b"grpc-status")
    if code != b"0":
        raise ExchangeError(f"the call failed with gRPC status {code.decode('latin-1')!r}")
    if not reply.body.startswith(STATUS_SERVING, FRAME_HEAD.size):
        raise ExchangeError("the service is not SERVING")
