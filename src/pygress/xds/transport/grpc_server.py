"""The gRPC services. Handlers take and give raw bytes, so that responses need no protobuf objects."""

import asyncio
import errno
import socket
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

import grpc

from pygress.proto import discovery
from pygress.xds.credentials import Credentials, credentials_of
from pygress.xds.protocol import wire
from pygress.xds.protocol.stream import Stream
from pygress.xds.protocol.values import Refused, Variant
from pygress.xds.sessions import Caller, Sessions
from pygress.xds.transport import csds, decoding
from pygress.xds.transport.services import SERVICES
from pygress.xds.transport.tls import MutualTls

_OPTIONS = (
    ("grpc.so_reuseport", 0),
    ("grpc.max_send_message_length", -1),
    # Find clients that vanished without closing, and let clients ping as often as they like.
    ("grpc.keepalive_time_ms", 30_000),
    ("grpc.keepalive_timeout_ms", 60_000),
    ("grpc.keepalive_permit_without_calls", 1),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.http2.min_ping_interval_without_data_ms", 0),
    ("grpc.http2.max_ping_strikes", 0),
)
_MAX_STATUS_CHARACTERS = 500


@asynccontextmanager
async def listen(
    sessions: Sessions, address: str, tls: MutualTls | None, client_certificates: bool
) -> AsyncIterator[int]:
    discovery.messages()  # imported now, not while the first client waits
    services = _Services(sessions)
    limits = sessions.limits
    server = grpc.aio.server(
        handlers=services.handlers(),
        options=(
            *_OPTIONS,
            ("grpc.max_receive_message_length", limits.max_request_bytes),
            # Without ADS, Envoy opens a stream per cluster, all at once.
            ("grpc.server.max_pending_requests", limits.max_streams),
            ("grpc.server.max_pending_requests_hard_limit", limits.max_streams),
        ),
    )
    port = _bind(server, address, _server_credentials(tls, client_certificates) if tls else None)
    await server.start()
    try:
        yield port
    finally:
        await server.stop(None)
        await services.finish()


def _bind(server: Any, address: str, credentials: Any) -> int:
    is_unix = address.startswith("unix:")
    if is_unix:
        _refuse_live_socket(address.removeprefix("unix:").removeprefix("//"))
    try:
        port = (
            server.add_secure_port(address, credentials) if credentials else server.add_insecure_port(address)
        )
    except RuntimeError as error:
        reason = "it is in use, or is not an address of this machine"
        raise OSError(errno.EADDRINUSE, f"cannot listen on {address}: {reason}") from error
    return 0 if is_unix else int(port)


def _refuse_live_socket(path: str) -> None:
    """gRPC would unlink the socket of a server that is still running."""
    with socket.socket(socket.AF_UNIX) as probe:
        probe.setblocking(False)
        if probe.connect_ex(path) in (0, errno.EAGAIN):
            raise OSError(errno.EADDRINUSE, f"cannot listen on unix:{path}: it is in use")


def _server_credentials(tls: MutualTls, client_certificates: bool) -> Any:
    files = tls.watch()

    def configuration() -> Any:
        current = files.current()
        return grpc.ssl_server_certificate_configuration([(current.key, current.certificate)], current.ca)

    return grpc.dynamic_ssl_server_credentials(
        configuration(), configuration, require_client_authentication=client_certificates
    )


def _credentials(context: Any) -> Credentials:
    certificates = context.auth_context().get("x509_pem_cert")
    return credentials_of(certificates[0].decode() if certificates else None, context.invocation_metadata())


def _caller(message: Any, context: Any) -> Caller:
    return Caller(decoding.node_of(message), context.peer(), _credentials(context))


class _Services:
    def __init__(self, sessions: Sessions) -> None:
        self._sessions = sessions
        self._calls: set[asyncio.Task[Any]] = set()

    def handlers(self) -> list[Any]:
        methods = {
            "discovery.v3.AggregatedDiscoveryService": {
                "StreamAggregatedResources": self._streaming(Variant.SOTW, None),
                "DeltaAggregatedResources": self._streaming(Variant.DELTA, None),
            },
            "status.v3.ClientStatusDiscoveryService": {
                "FetchClientStatus": grpc.unary_unary_rpc_method_handler(self._guarded(self._fetch_status)),
                "StreamClientStatus": grpc.stream_stream_rpc_method_handler(
                    self._guarded(self._stream_status)
                ),
            },
        }
        for type_url, name, noun, path in SERVICES:
            methods[name] = {f"Delta{noun}": self._streaming(Variant.DELTA, type_url)}
            if path:
                fetch = self._guarded(partial(self._fetch, type_url))
                methods[name][f"Stream{noun}"] = self._streaming(Variant.SOTW, type_url)
                methods[name][f"Fetch{noun}"] = grpc.unary_unary_rpc_method_handler(fetch)
        return [grpc.method_handlers_generic_handler(f"envoy.service.{n}", m) for n, m in methods.items()]

    async def finish(self) -> None:
        for call in self._calls:
            call.cancel()
        await asyncio.gather(*self._calls, return_exceptions=True)

    def _streaming(self, variant: Variant, type_url: str | None) -> Any:
        async def handle(_: Any, context: Any) -> None:
            await _Call(self._sessions, context, variant).run(type_url)

        return grpc.stream_stream_rpc_method_handler(self._guarded(handle))

    def _guarded(self, handle: Callable[[Any, Any], Awaitable[Any]]) -> Callable[[Any, Any], Awaitable[Any]]:
        async def guarded(request: Any, context: Any) -> Any:
            call = asyncio.current_task()
            assert call is not None
            self._calls.add(call)
            try:
                return await handle(request, context)
            except Refused as refusal:
                await context.abort(grpc.StatusCode[refusal.status], str(refusal)[:_MAX_STATUS_CHARACTERS])
            finally:
                self._calls.discard(call)

        return guarded

    async def _fetch(self, type_url: str, data: bytes, context: Any) -> bytes:
        message = decoding.parse(discovery.messages().DiscoveryRequest, data)
        request = decoding.sotw_request(message)
        request.version = ""  # gRPC has no way to say "not modified"
        ready = asyncio.Event()
        stream = await self._sessions.open(_caller(message, context), Variant.POLL, type_url, ready.set)
        try:
            await self._sessions.receive(stream, request)
            while not (response := self._sessions.next_response(stream)):
                ready.clear()
                await ready.wait()
            return wire.encode_sotw(response)
        finally:
            self._sessions.close(stream)

    async def _fetch_status(self, data: bytes, context: Any) -> bytes:
        request = decoding.parse(discovery.client_status().ClientStatusRequest, data)
        response = await csds.client_status(await self._sessions.visible_to(_credentials(context)), request)
        return bytes(response.SerializeToString())

    async def _stream_status(self, requests: Any, context: Any) -> None:
        async for data in requests:
            await context.write(await self._fetch_status(data, context))


class _Call:
    """One discovery stream. Reading goes on while a write is blocked, or both sides could wait forever."""

    def __init__(self, sessions: Sessions, context: Any, variant: Variant) -> None:
        self._sessions = sessions
        self._context = context
        self._variant = variant
        self._ready = asyncio.Event()
        messages, is_delta = discovery.messages(), variant is Variant.DELTA
        self._kind = messages.DeltaDiscoveryRequest if is_delta else messages.DiscoveryRequest
        self._decode = decoding.delta_request if is_delta else decoding.sotw_request
        self._encode = wire.encode_delta if is_delta else wire.encode_sotw

    async def run(self, type_url: str | None) -> None:
        if (message := await self._next_message()) is None:
            return
        caller = _caller(message, self._context)
        stream = await self._sessions.open(caller, self._variant, type_url, self._ready.set)
        reader = asyncio.create_task(self._read(stream, message))
        del message  # it can be megabytes, and this frame lives as long as the stream
        reader.add_done_callback(lambda _: self._ready.set())
        try:
            await self._write(stream, reader)
        finally:
            reader.cancel()
            self._sessions.close(stream)

    async def _next_message(self) -> Any | None:
        data = await self._context.read()
        return None if data is grpc.aio.EOF else decoding.parse(self._kind, data)

    async def _read(self, stream: Stream, message: Any) -> None:
        while message is not None:
            await self._sessions.receive(stream, self._decode(message))
            del message
            message = await self._next_message()

    async def _write(self, stream: Stream, reader: asyncio.Task[None]) -> None:
        while True:
            await self._ready.wait()
            self._ready.clear()
            while not self._has_failed(reader) and (data := self._next_bytes(stream)):
                await self._context.write(data)
            if reader.done():
                return reader.result()

    def _next_bytes(self, stream: Stream) -> bytes | None:
        response = self._sessions.next_response(stream)
        return self._encode(response) if response else None

    @staticmethod
    def _has_failed(reader: asyncio.Task[None]) -> bool:
        return reader.done() and (reader.cancelled() or reader.exception() is not None)
