"""The small modules that every layer may use."""

import asyncio
import functools

import pytest
import yaml
from google.protobuf.wrappers_pb2 import BytesValue, UInt64Value

from pygress.backoff import Backoff
from pygress.charset import decode_text
from pygress.hostport import host_port
from pygress.http_server import ServerResponse, answer_once
from pygress.proto.wire import framed, varint
from pygress.yaml_output import dump_yaml


def test_pauses_double_to_the_ceiling_until_reset():
    backoff = Backoff(1, 5)
    for ceiling in [1, 2, 4] + [5] * 2000:
        assert ceiling / 2 <= backoff.next() <= ceiling
    backoff.reset()
    assert backoff.next() <= 1
    assert backoff.next(at_least=30) == 30


def test_only_ipv6_addresses_get_brackets():
    assert [host_port(host, 80) for host in ("::1", "10.0.0.1", "a")] == ["[::1]:80", "10.0.0.1:80", "a:80"]


@pytest.mark.parametrize("number", [1, 127, 128, 16383, 16384, 2**21])
def test_wire_pieces_equal_protobufs(number):
    assert b"\x08" + varint(number) == UInt64Value(value=number).SerializeToString()
    assert framed(1, bytes(number)) == BytesValue(value=bytes(number)).SerializeToString()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_text_is_read_in_each_encoding_of_yaml(encoding):
    assert decode_text("name: café\n".encode(encoding)) == "name: café\n"


def test_yaml_keeps_order_and_has_no_aliases():
    shared = ["y"]
    document = {"b": shared, "a": shared, "text": "one\ntwo\n"}
    text = dump_yaml([document], needs_quotes="y".__eq__)
    assert text == "---\nb:\n- 'y'\na:\n- 'y'\ntext: |\n  one\n  two\n"
    assert yaml.safe_load(text) == document


async def single_exchange(handler, request):
    async with await asyncio.start_server(functools.partial(answer_once, handler), "127.0.0.1", 0) as server:
        reader, writer = await asyncio.open_connection(*server.sockets[0].getsockname())
        writer.write(request)
        answer = await asyncio.wait_for(reader.read(), 10)
        writer.close()
        return answer


@pytest.mark.parametrize(
    ("sent", "status", "body"),
    [
        (b"GET /299 HTTP/1.1\r\nX-A: 1\r\nx-a: 2 \r\n\r\n", b"299", b"X-A=1 x-a=2"),
        (
            b"GET /200 HTTP/1.1\r\nConnection: upgrade\r\nUpgrade: h2c\r\n\r\n",
            b"200",
            b"Connection=upgrade Upgrade=h2c",
        ),
        (b"HEAD /200 HTTP/1.1\r\na: 1\r\n\r\n", b"200", b""),
        (b"GET /204 HTTP/1.1\r\na: 1\r\n\r\n", b"204", b""),
        (b"GET /fault HTTP/1.1\r\n\r\n", b"500", b""),
        (b"not http\r\n\r\n", b"400", b""),
    ],
)
def test_a_single_request_is_answered_and_the_connection_closed(sent, status, body):
    async def echo(request):
        return ServerResponse(int(request.target[1:]), b" ".join(map(b"=".join, request.raw_headers)))

    head, _, rest = asyncio.run(single_exchange(echo, sent)).partition(b"\r\n\r\n")
    assert (head.split()[1], rest) == (status, body)
