"""An HTTP/1.1 client on asyncio streams, one exchange per connection."""

import asyncio

import h11

from pygress.sidecar.agent.messages import READ_BYTES, ExchangeError, HttpRequest, Reply

MAX_REPLY_HEAD_BYTES = 1024 * 1024


async def exchange(
    reader: asyncio.StreamReader, writer: asyncio.StreamWriter, request: HttpRequest, body_limit: int
) -> Reply:
    """Send a request that has no body, and read no more of the reply's body than the limit."""
    connection = h11.Connection(h11.CLIENT, MAX_REPLY_HEAD_BYTES)
    headers = [(b"Host", request.authority), *request.headers, (b"Connection", b"close")]
    try:
        writer.write(
            connection.send(h11.Request(method=request.method, target=request.target, headers=headers))
        )
        while not isinstance(head := await _next_event(connection, reader), h11.Response):
            if not isinstance(head, h11.InformationalResponse):
                raise ExchangeError("the connection closed without a reply")
        body = bytearray()
        while len(body) < body_limit and isinstance(part := await _next_event(connection, reader), h11.Data):
            body += part.data
    except h11.ProtocolError as error:
        raise ExchangeError("the reply is cut short or is not HTTP") from error
    return Reply(head.status_code, bytes(body[:body_limit]), list(head.headers))


async def _next_event(connection: h11.Connection, reader: asyncio.StreamReader) -> object:
    while (event := connection.next_event()) is h11.NEED_DATA:
        connection.receive_data(await reader.read(READ_BYTES))
    return event
