"""One HTTP/2 exchange on asyncio streams, for gRPC probes and for HTTPS servers that choose it."""

import asyncio
from collections.abc import AsyncIterator

from h2 import events
from h2.connection import H2Connection
from h2.exceptions import H2Error

from pygress.sidecar.agent.messages import READ_BYTES, ExchangeError, HttpRequest, Reply, header

STREAM = 1


async def exchange(
    reader: asyncio.StreamReader, writer: asyncio.StreamWriter, request: HttpRequest, body_limit: int
) -> Reply:
    """Send a small request, and read no more of the reply's body than the limit."""
    headers: list[tuple[bytes, bytes]] = []
    body = bytearray()
    try:
        connection = _start(request, b"https" if writer.get_extra_info("ssl_object") else b"http")
        async for event in _events(connection, reader, writer):
            if isinstance(event, events.ResponseReceived | events.TrailersReceived):
                headers += [(bytes(name), bytes(value)) for name, value in event.headers]
            elif isinstance(event, events.DataReceived):
                body += event.data
                connection.acknowledge_received_data(event.flow_controlled_length, event.stream_id)
            elif isinstance(event, events.StreamReset):
                raise ExchangeError("the server reset the stream")
            if isinstance(event, events.StreamEnded) or len(body) >= body_limit:
                break
    except H2Error as error:
        raise ExchangeError("the reply is not HTTP/2") from error
    status = header(headers, b":status")
    if not (len(status) == 3 and status.isdigit() and int(status) >= 200):
        raise ExchangeError("the reply has no status")
    return Reply(int(status), bytes(body[:body_limit]), headers)


def _start(request: HttpRequest, scheme: bytes) -> H2Connection:
    connection = H2Connection()
    connection.initiate_connection()
    pseudo_headers = [
        (b":method", request.method.encode()),
        (b":scheme", scheme),
        (b":authority", request.authority),
        (b":path", request.target.encode()),
    ]
    connection.send_headers(STREAM, [*pseudo_headers, *request.headers], end_stream=not request.body)
    if request.body:
        connection.send_data(STREAM, request.body, end_stream=True)
    return connection


async def _events(
    connection: H2Connection, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> AsyncIterator[events.Event]:
    while True:
        writer.write(connection.data_to_send())
        data = await reader.read(READ_BYTES)
        if not data:
            raise ExchangeError("the connection closed before the reply was complete")
        for event in connection.receive_data(data):
            yield event
