"""One connection to a provider, shared by all the calls to it."""

import asyncio
import itertools
from http import HTTPStatus
from typing import cast

from pygress.companion.dubbo import wire
from pygress.companion.dubbo.errors import CallFailed, bad_answer

HEARTBEAT_SECONDS = 10.0
SILENT_BEATS = 3  # then the provider counts as gone
IDLE_BEATS = 30  # without a call; nothing else says that a provider has left the configuration
MAX_CALLS = 4096
MAX_UNSENT_BYTES = 4 * wire.MAX_PAYLOAD


class ProviderConnection(asyncio.Protocol):
    def __init__(self) -> None:
        self.is_leaving = False  # the provider has asked for no more calls
        self.closed: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._calls: dict[int, asyncio.Future[wire.ResponseFrame]] = {}
        self._numbers = itertools.count()
        self._buffer = bytearray()
        self._to_skip = 0
        self._silent_beats = self._idle_beats = 0

    @property
    def is_open(self) -> bool:
        return not self._transport.is_closing()

    @property
    def has_room(self) -> bool:
        return len(self._calls) < MAX_CALLS and self._transport.get_write_buffer_size() < MAX_UNSENT_BYTES

    async def call(self, body: bytes) -> wire.ResponseFrame:
        number = next(self._numbers)
        answer: asyncio.Future[wire.ResponseFrame] = asyncio.get_running_loop().create_future()
        self._calls[number] = answer
        self._idle_beats = 0
        self._transport.write(wire.frame(wire.REQUEST | wire.TWO_WAY, number, body))
        try:
            return await answer
        finally:
            del self._calls[number]

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._timer = asyncio.get_running_loop().call_later(HEARTBEAT_SECONDS, self._beat)

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        self._abort("the connection closed during a call")
        self.closed.set_result(None)

    def data_received(self, data: bytes) -> None:
        self._silent_beats = 0
        skipped = min(self._to_skip, len(data))
        self._to_skip -= skipped
        self._buffer += data[skipped:]
        while len(self._buffer) >= wire.HEAD.size:
            magic, flags, status, number, length = wire.HEAD.unpack_from(self._buffer)
            end = wire.HEAD.size + length
            if magic != wire.MAGIC:
                return self._abort("it does not speak the dubbo protocol")
            if length > wire.MAX_PAYLOAD:
                self._to_skip = max(end - len(self._buffer), 0)
                if not flags & wire.REQUEST:
                    self._settle(
                        number, bad_answer(f"the answer is larger than {wire.MAX_PAYLOAD >> 20} MiB")
                    )
            elif len(self._buffer) < end:
                return None
            else:
                self._received(
                    number, wire.ResponseFrame(flags, status, bytes(self._buffer[wire.HEAD.size : end]))
                )
            del self._buffer[:end]
        return None

    def _received(self, number: int, message: wire.ResponseFrame) -> None:
        if not message.flags & (wire.REQUEST | wire.EVENT):
            self._settle(number, message)
        elif message.flags & wire.REQUEST and message.flags & wire.EVENT:
            if message.body in (wire.READ_ONLY, wire.WRITABLE):
                self.is_leaving = message.body == wire.READ_ONLY
            if message.flags & wire.TWO_WAY and self.has_room:
                self._transport.write(wire.frame(wire.EVENT, number, wire.HEARTBEAT, wire.OK))

    def _settle(self, number: int, outcome: wire.ResponseFrame | CallFailed) -> None:
        if (call := self._calls.get(number)) is None or call.done():
            return  # it has timed out
        if isinstance(outcome, CallFailed):
            call.set_exception(outcome)
        else:
            call.set_result(outcome)

    def _beat(self) -> None:
        self._silent_beats += 1
        self._idle_beats = 0 if self._calls else self._idle_beats + 1
        if self._silent_beats > SILENT_BEATS or self._idle_beats > IDLE_BEATS:
            return self._abort("it answers no heartbeat")
        flags = wire.REQUEST | wire.TWO_WAY | wire.EVENT
        self._transport.write(wire.frame(flags, next(self._numbers), wire.HEARTBEAT))
        self._timer = asyncio.get_running_loop().call_later(HEARTBEAT_SECONDS, self._beat)
        return None

    def _abort(self, cause: str) -> None:
        self._transport.abort()
        for number in self._calls:
            self._settle(number, CallFailed(HTTPStatus.BAD_GATEWAY, "the provider did not answer", cause))
