"""A client connection to Nacos 2 or 3: requests go as unary calls, and the server's come on one stream."""

import asyncio
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from typing import Any

import grpc
import msgspec
from msgspec import Struct

from pygress.diagnostics import quoted
from pygress.sources.registries import http
from pygress.sources.registries.errors import BadAnswer, RegistryError
from pygress.sources.registries.nacos import wire
from pygress.sources.registries.nacos.naming import ServiceInfo

_OPTIONS = (
    ("grpc.use_local_subchannel_pool", 1),  # Nacos knows a client by its TCP connection, so none is shared
    ("grpc.enable_http_proxy", 0),
    ("grpc.max_receive_message_length", http.MAX_ANSWER_BYTES),
)
_CLIENT_VERSION = "pygress:v2.2.0"  # the server picks its behaviour by the number
_SUCCESS = 200
_NOT_REGISTERED = 301
_REFUSALS = range(400, 500)
_CONNECT_SECONDS = 4.0
_SETUP_TRIES = 50
_SETUP_PAUSE_SECONDS = 0.1
_HEARTBEAT_SECONDS = 5.0


class Message(Struct, rename="camel"):
    """The members that we read of any request or response."""

    request_id: str | None = None
    result_code: int = _SUCCESS
    error_code: int = 0
    message: str | None = None
    count: int = 0
    service_names: list[str] | None = None
    service_info: ServiceInfo | None = None


class NacosConnection:
    def __init__(self, channel: Any, server: str, timeout: float) -> None:
        self._server = server
        self._timeout = timeout
        self._unary = channel.unary_unary(wire.UNARY_METHOD, wire.encode, wire.decode)
        self._open_stream = channel.stream_stream(wire.STREAM_METHOD, wire.encode, wire.decode)
        self._stream: Any = None

    async def set_up(self, namespace: str) -> None:
        await asyncio.wait_for(self.ask("ServerCheckRequest", {}), _CONNECT_SECONDS)
        self._stream = self._open_stream()
        labels = {"source": "sdk", "module": "naming", "AppName": "pygress"}
        await self._send(
            "ConnectionSetupRequest",
            {"clientVersion": _CLIENT_VERSION, "tenant": namespace, "labels": labels},
        )
        for _ in range(_SETUP_TRIES):  # older servers do not acknowledge the setup
            if (await self._call("HealthCheckRequest", {}, {})).error_code != _NOT_REGISTERED:
                return
            await asyncio.sleep(_SETUP_PAUSE_SECONDS)
        raise RegistryError(f"{self._server} does not accept the connection")

    async def ask(
        self, kind: str, body: Mapping[str, object], headers: dict[str, str] | None = None
    ) -> Message:
        answer = await self._call(kind, body, headers or {})
        if answer.result_code == _SUCCESS:
            return answer
        refusal = f"{self._server} answered {answer.error_code} to a {kind}"
        if answer.error_code in (401, 403):  # the server's text may quote the token
            raise BadAnswer(f"{refusal} (check the Secret that authSecretName names)")
        failure = BadAnswer if answer.error_code in _REFUSALS else RegistryError
        raise failure(f"{refusal}: {quoted(answer.message or '')}")

    async def keep_alive(self) -> None:
        while True:
            await asyncio.sleep(_HEARTBEAT_SECONDS)
            await self.ask("HealthCheckRequest", {})

    async def listen(self, changed: Callable[[ServiceInfo], None]) -> None:
        """Answer the server's requests. Returns when it asks us to reconnect, as it does to spread load."""
        while (payload := await self._stream.read()) is not grpc.aio.EOF:
            request = http.decode(payload.body, Message)
            if request.service_info:
                changed(request.service_info)
            reply = payload.type.removesuffix("Request") + "Response"
            await self._send(reply, {"requestId": request.request_id, "resultCode": _SUCCESS})
            if payload.type == "ConnectResetRequest":
                return
        raise RegistryError(f"{self._server} closed the connection")

    async def _call(self, kind: str, body: Mapping[str, object], headers: dict[str, str]) -> Message:
        answer = await self._unary(
            wire.Payload(kind, msgspec.json.encode(body), headers), timeout=self._timeout
        )
        return http.decode(answer.body, Message)

    async def _send(self, kind: str, body: Mapping[str, object]) -> None:
        await self._stream.write(wire.Payload(kind, msgspec.json.encode(body), {}))


@asynccontextmanager
async def connect(server: str, namespace: str, timeout: float) -> AsyncIterator[NacosConnection]:
    try:
        async with grpc.aio.insecure_channel(f"dns:///{server}", _OPTIONS) as channel:
            connection = NacosConnection(channel, server, timeout)
            await connection.set_up(namespace)
            yield connection
    except* (grpc.aio.AioRpcError, asyncio.InvalidStateError, TimeoutError):
        raise RegistryError(f"no gRPC answer from {server}, which is `port` plus 1000") from None
