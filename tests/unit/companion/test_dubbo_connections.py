"""What a real provider cannot be made to do on cue, played by a mock."""

import asyncio
import contextlib
import json
import subprocess
import sys

import msgspec
import pytest

from pygress.companion.dubbo import connection, wire
from pygress.companion.dubbo.bridge import Bridge
from pygress.companion.dubbo.hessian_writer import encode
from pygress.http_server import ServerRequest
from pygress.model.backends import Endpoint
from pygress.model.rpc import DUBBO_HEADER, DubboCall, DubboMethod
from tests.support.waiting import await_until


class Provider:
    """`answer` makes the bytes that a call's id is answered with, or None to hang up."""

    def __init__(self, answer=None):
        self.answer = answer or (lambda number: value(number, self.port))
        self.answers_heartbeats = True
        self.writers, self.calls, self.events, self.closed = [], 0, [], 0

    async def __aenter__(self):
        self.server = await asyncio.start_server(self._serve, "127.0.0.1", 0)
        self.port = self.server.sockets[0].getsockname()[1]
        return self

    async def __aexit__(self, *_):
        self.server.close()
        for writer in self.writers:
            writer.close()
        await await_until(lambda: self.closed == len(self.writers))

    async def _serve(self, reader, writer):
        self.writers.append(writer)
        with contextlib.closing(writer), contextlib.suppress(EOFError, ConnectionError):
            while True:
                _, flags, _, number, length = wire.HEAD.unpack(await reader.readexactly(wire.HEAD.size))
                await reader.readexactly(length)
                if flags & wire.EVENT:
                    self.events.append((bool(flags & wire.REQUEST), number))
                    if self.answers_heartbeats and flags & wire.REQUEST:
                        writer.write(wire.frame(wire.EVENT, number, b"N", wire.OK))
                    continue
                self.calls += 1
                if (answer := self.answer(number)) is None:
                    break
                writer.write(answer)
        self.closed += 1


def value(number, result):
    return wire.frame(0, number, encode(1) + encode(result), wire.OK)


async def ask(bridge, *providers, weights=(1, 1)):
    endpoints = tuple(Endpoint("127.0.0.1", p.port, w) for p, w in zip(providers, weights, strict=False))
    call = msgspec.json.encode(DubboCall(DubboMethod("Shop", "", "", "name"), endpoints, 60))
    response = await bridge.handle(ServerRequest("GET", b"/dubbo/", {DUBBO_HEADER.encode(): call}, b""))
    return json.loads(response.body).get("result", response.status)


def test_first_calls_share_one_connection_and_follow_weights():
    async def check():
        bridge = Bridge()
        async with Provider() as heavy, Provider() as light:
            await asyncio.gather(*(ask(bridge, heavy, light, weights=(9, 1)) for _ in range(1000)))
            assert 30 < light.calls < 200
            assert (len(heavy.writers), len(light.writers)) == (1, 1)

    asyncio.run(check())


def test_a_sent_call_is_never_repeated_and_the_next_reconnects():
    async def check():
        bridge = Bridge()
        async with Provider(lambda _: None) as provider:
            assert (await ask(bridge, provider, provider), provider.calls) == (502, 1)
            provider.answer = lambda number: value(number, "back")
            assert await ask(bridge, provider) == "back"

    asyncio.run(check())


@pytest.mark.parametrize(
    ("answer", "status", "connections"),
    [
        (lambda _: b"HTTP/1.1 400 Bad Request\r\n\r\n", 502, 2),
        (lambda number: value(number, "x" * wire.MAX_PAYLOAD), 502, 1),
        (lambda number: wire.frame(0, number, b"\x91\x40", wire.OK), 502, 1),
        (lambda number: wire.frame(0x15, number, b"{}", wire.OK), 502, 1),
        (lambda number: wire.frame(0, number, encode("no threads"), 100), 503, 1),
        (lambda number: wire.frame(0, number, encode("late"), 31), 504, 1),
    ],
)
def test_a_bad_answer_fails_only_its_call(answer, status, connections):
    async def check():
        bridge = Bridge()
        async with Provider(answer) as provider:
            assert await ask(bridge, provider) == status
            provider.answer = lambda number: value(number + 7, "stray") + value(number, "fine")
            assert (await ask(bridge, provider), len(provider.writers)) == ("fine", connections)

    asyncio.run(check())


def test_a_provider_that_is_shutting_down_gets_no_new_calls():
    async def check():
        bridge = Bridge()
        async with Provider() as leaving, Provider() as staying:
            await ask(bridge, leaving)
            event = wire.REQUEST | wire.EVENT
            leaving.writers[0].write(
                wire.frame(event, 1, wire.READ_ONLY) + wire.frame(event | wire.TWO_WAY, 2, b"N")
            )
            await await_until(lambda: (False, 2) in leaving.events, "the answer to a heartbeat")
            assert {await ask(bridge, leaving, staying) for _ in range(30)} == {staying.port}
            leaving.writers[0].write(wire.frame(event | wire.TWO_WAY, 3, wire.WRITABLE))
            await await_until(lambda: (False, 3) in leaving.events)
            assert await ask(bridge, leaving) == leaving.port

    asyncio.run(check())


def test_heartbeats_keep_a_slow_call_alive_and_end_a_dead_one(monkeypatch):
    monkeypatch.setattr(connection, "HEARTBEAT_SECONDS", 0.01)

    async def check():
        async with Provider(lambda _: b"") as provider:
            call = asyncio.create_task(ask(Bridge(), provider))
            await await_until(lambda: len(provider.events) > 2 * connection.IDLE_BEATS)
            assert not call.done()
            provider.answers_heartbeats = False
            assert await call == 502

    asyncio.run(check())


def test_an_unused_connection_is_closed(monkeypatch):
    monkeypatch.setattr(connection, "HEARTBEAT_SECONDS", 0.01)

    async def check():
        async with Provider() as provider:
            await ask(Bridge(), provider)
            await await_until(lambda: provider.closed)
            assert len(provider.events) == connection.IDLE_BEATS

    asyncio.run(check())


def test_calls_in_progress_are_limited(monkeypatch):
    monkeypatch.setattr(connection, "MAX_CALLS", 3)

    async def check():
        bridge = Bridge()
        async with Provider(lambda _: b"") as provider:
            calls = [asyncio.create_task(ask(bridge, provider)) for _ in range(4)]
            assert (await next(asyncio.as_completed(calls))) == 503
        assert sorted(await asyncio.gather(*calls)) == [502, 502, 502, 503]

    asyncio.run(check())


def test_a_companion_without_dubbo_calls_imports_nothing_for_them():
    script = """
import sys
from pygress.companion import server
server.routes()
print([name for name in sys.modules if "dubbo" in name or name.startswith(("msgspec", "pygress.model"))])
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
