"""The HTTP/1.1 server of the companion and the sidecar agent: whole requests in, whole responses out.

aiohttp's server would double their memory and multiply their start-up time.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from contextlib import closing, suppress
from http import HTTPStatus
from typing import NamedTuple

import httptools

MAX_REQUEST_BYTES = 9 << 20  # Dubbo's 8 MiB payload limit, and room for headers
_MAX_SINGLE_REQUEST_BYTES = 1 << 17
_READ_BYTES = 1 << 16
_TRANSFER_SECONDS = 30
_REASONS = {status.value: status.phrase for status in HTTPStatus}
_CLOSE = ("connection", "close")

log = logging.getLogger(__name__)


class ServerRequest(NamedTuple):
    method: str
    target: bytes  # path and query, as sent
    headers: dict[bytes, bytes]  # lower-case names; repeats are joined by commas
    body: bytes
    raw_headers: Sequence[tuple[bytes, bytes]] = ()  # as sent


class ServerResponse(NamedTuple):
    """Headers are written as they are, so they must not hold a client's text."""

    status: int
    body: bytes = b""
    headers: tuple[tuple[str, str], ...] = ()


Handler = Callable[[ServerRequest], Awaitable[ServerResponse]]


class _Parser:
    """Bytes in, requests out. The `on_*` methods are httptools's callbacks."""

    def __init__(self, max_bytes: int) -> None:
        self.refusal: ServerResponse | None = None  # set by bytes after which nothing can be read
        self._max_bytes = max_bytes
        self._parser = httptools.HttpRequestParser(self)
        self._complete: list[tuple[ServerRequest, bool]] = []
        self._unfinished_bytes = 0
        self.on_message_begin()

    def feed(self, data: bytes) -> list[tuple[ServerRequest, bool]]:
        """Each request that `data` completes, and whether the connection stays open after it."""
        self._unfinished_bytes += len(data)
        if self._unfinished_bytes > self._max_bytes:
            self.refusal = ServerResponse(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, headers=(_CLOSE,))
            return []
        try:
            self._parser.feed_data(data)
        except (httptools.HttpParserError, httptools.HttpParserUpgrade):
            self.refusal = ServerResponse(HTTPStatus.BAD_REQUEST, headers=(_CLOSE,))
        complete, self._complete = self._complete, []
        return complete

    def on_message_begin(self) -> None:
        self._target = b""
        self._headers: dict[bytes, bytes] = {}
        self._raw_headers: list[tuple[bytes, bytes]] = []
        self._body: list[bytes] = []

    def on_url(self, part: bytes) -> None:
        self._target += part

    def on_header(self, name: bytes, value: bytes) -> None:
        self._raw_headers.append((name, value.rstrip(b" \t")))
        name = name.lower()
        self._headers[name] = self._headers[name] + b"," + value if name in self._headers else value

    def on_body(self, part: bytes) -> None:
        self._body.append(part)

    def on_message_complete(self) -> None:
        method = self._parser.get_method().decode()
        request = ServerRequest(method, self._target, self._headers, b"".join(self._body), self._raw_headers)
        self._complete.append((request, self._parser.should_keep_alive()))
        self._unfinished_bytes = 0


async def converse(handler: Handler, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    """Answer one connection's requests in order, until it closes."""
    parser = _Parser(MAX_REQUEST_BYTES)
    with suppress(ConnectionError), closing(writer):
        while data := await reader.read(_READ_BYTES):
            requests = parser.feed(data)
            if parser.refusal:
                writer.write(_head(parser.refusal))
                return
            for request, keep_alive in requests:
                writer.write(_encoded(await _answer(handler, request), request))
                await writer.drain()
                if not keep_alive:
                    return


async def answer_once(handler: Handler, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    """For a port that anyone can reach: one small request, with a deadline for each transfer.

    The handler has no deadline, but is cancelled when the client leaves.
    """
    parser = _Parser(_MAX_SINGLE_REQUEST_BYTES)
    with suppress(OSError), closing(writer):
        if request := await asyncio.wait_for(_first_request(parser, reader), _TRANSFER_SECONDS):
            if response := await _unless_abandoned(handler, request, reader):
                writer.write(_encoded(response._replace(headers=(*response.headers, _CLOSE)), request))
        elif parser.refusal:
            writer.write(_head(parser.refusal))
        try:
            await asyncio.wait_for(writer.drain(), _TRANSFER_SECONDS)
        except TimeoutError:
            writer.transport.abort()


async def _first_request(parser: _Parser, reader: asyncio.StreamReader) -> ServerRequest | None:
    while not parser.refusal and (data := await reader.read(_READ_BYTES)):
        if requests := parser.feed(data):
            return requests[0][0]
    return None


async def _unless_abandoned(
    handler: Handler, request: ServerRequest, reader: asyncio.StreamReader
) -> ServerResponse | None:
    answer = asyncio.create_task(_answer(handler, request))
    gone = asyncio.create_task(_until_closed(reader))
    try:
        await asyncio.wait([answer, gone], return_when=asyncio.FIRST_COMPLETED)
        return answer.result() if answer.done() else None
    finally:
        answer.cancel()
        gone.cancel()


async def _until_closed(reader: asyncio.StreamReader) -> None:
    with suppress(OSError):
        while await reader.read(_READ_BYTES):
            pass


async def _answer(handler: Handler, request: ServerRequest) -> ServerResponse:
    try:
        return await handler(request)
    except Exception as error:
        # The exception's text may quote credentials.
        log.error("a request failed with %s", type(error).__name__)
        return ServerResponse(HTTPStatus.INTERNAL_SERVER_ERROR)


def _encoded(response: ServerResponse, request: ServerRequest) -> bytes:
    has_body = request.method != "HEAD" and response.status != HTTPStatus.NO_CONTENT
    return _head(response) + (response.body if has_body else b"")


def _head(response: ServerResponse) -> bytes:
    lines = [f"HTTP/1.1 {response.status:d} {_REASONS.get(response.status, '')}"]
    if response.status != HTTPStatus.NO_CONTENT:
        lines.append(f"content-length: {len(response.body)}")
    lines += (f"{name}: {value}" for name, value in response.headers)
    return "\r\n".join((*lines, "", "")).encode("latin-1")
