"""A request in, one call, and its result as JSON."""

import asyncio
import logging
import time
from collections.abc import Callable
from functools import lru_cache
from http import HTTPStatus
from typing import TypeVar

import msgspec

from pygress.companion.dubbo import wire
from pygress.companion.dubbo.arguments import arguments_of, attachments_of
from pygress.companion.dubbo.errors import CallFailed
from pygress.companion.dubbo.pool import Pool
from pygress.http_server import ServerRequest, ServerResponse
from pygress.model.rpc import DUBBO_HEADER, DubboCall

_INLINE_BYTES = 1 << 15  # converting more would hold up the other requests
_LOG_SECONDS = 1.0
_JSON = (("content-type", "application/json"), ("x-content-type-options", "nosniff"))
_encode = msgspec.json.Encoder(decimal_format="number").encode

log = logging.getLogger(__name__)
T = TypeVar("T")


class Bridge:
    def __init__(self) -> None:
        self._pool = Pool()
        self._quiet_until = 0.0

    async def handle(self, request: ServerRequest) -> ServerResponse:
        call = _instructions(request.headers[DUBBO_HEADER.encode()])
        try:
            body = await _converted(len(request.body), lambda: _invocation(call, request))
            return ServerResponse(HTTPStatus.OK, await self._result(call, body), _JSON)
        except CallFailed as failure:
            if failure.detail and time.monotonic() >= self._quiet_until:
                self._quiet_until = time.monotonic() + _LOG_SECONDS
                log.warning("%s.%s failed: %r", call.method.service, call.method.name, failure.detail)
            return ServerResponse(failure.status, _encode({"error": str(failure)}), _JSON)

    async def _result(self, call: DubboCall, body: bytes) -> bytes:
        place = ""
        try:
            async with asyncio.timeout(call.timeout):
                provider, connection = await self._pool.connection(call.providers)
                place = f"{provider.address}:{provider.port}: "
                answer = await connection.call(body)
            return await _converted(len(answer.body), lambda: _encode({"result": wire.result_of(answer)}))
        except TimeoutError:
            message = "the provider did not answer in time"
            raise CallFailed(HTTPStatus.GATEWAY_TIMEOUT, message, place + message) from None
        except CallFailed as failure:
            failure.detail = failure.detail and place + failure.detail
            raise


@lru_cache(maxsize=512)
def _instructions(header: bytes) -> DubboCall:
    return msgspec.json.decode(header, type=DubboCall)


def _invocation(call: DubboCall, request: ServerRequest) -> bytes:
    method = call.method
    return wire.invocation(
        method, call.timeout, arguments_of(method, request), attachments_of(method, request)
    )


async def _converted(size: int, convert: Callable[[], T]) -> T:
    return convert() if size <= _INLINE_BYTES else await asyncio.to_thread(convert)
