"""The config source, against a client that behaves like istiod."""

import asyncio
import contextlib
import socket
import threading
import time

import pytest

from pygress.app.istio import serving
from pygress.app.settings import Settings, StartupError
from pygress.delivery.istiod import McpService
from pygress.outputs.istio import hosts
from pygress.outputs.istio.target import ISTIO_LISTENERS, Target
from tests.support.istio.input import Input
from tests.support.istio.mcp_client import McpClient
from tests.support.manifests.builders import ingress, service
from tests.support.ports import free_port
from tests.support.traffic.gateway import Gateway
from tests.support.waiting import wait_until

BASE = [
    *service("web", 8000),
    *service("api", 8001),
    ingress("a", "a.test", "web"),
    ingress("b", "b.test", "web"),
]


class Source:
    """An `McpService` on a loop of its own, whose rounds the test runs."""

    def __init__(self, *objects, port=None, target=None):
        self.port, self.input = port or free_port(), Input(*objects)
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever)
        self.service = McpService(self.input.engine, target or Target(), ISTIO_LISTENERS)
        self._stack = contextlib.AsyncExitStack()

    def __enter__(self):
        self._thread.start()
        try:
            self._wait(self._stack.enter_async_context(serving(self.service, Settings(), self.port)))
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self._wait(self._stack.aclose())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def round(self, *objects, remove=(), finish=True):
        async def run():
            self.input.apply(*objects, remove=remove)
            if finish:
                self.service.publish()
            for _ in range(10):
                await asyncio.sleep(0)

        self._wait(run())

    def _wait(self, work):
        return asyncio.run_coroutine_threadsafe(work, self._loop).result(60)


@pytest.fixture
def rendered(monkeypatch):
    names, render = [], hosts.render
    monkeypatch.setattr(hosts, "render", lambda host, *rest: names.append(host.name) or render(host, *rest))
    return names


@pytest.mark.parametrize("minor", [20, 24, 30])
def test_every_kind_is_answered_under_the_name_that_was_asked_for(minor):
    with Source(*BASE) as source, McpClient(source.port, minor) as client:
        assert client.synced().hosts() == {"a.test", "b.test"}
        assert {kind for kind, held in client.held.items() if held} == {
            "Gateway",
            "VirtualService",
            "EnvoyFilter",
        }


def test_only_changed_hosts_are_rendered_and_only_changed_kinds_pushed(rendered):
    with Source(*BASE) as source, McpClient(source.port) as client:
        before = dict(client.synced().held["VirtualService"])
        client.answers.clear()
        rendered.clear()
        source.round(*service("web", 9000))
        source.round(ingress("a", "a.test", "api"))
        client.wait(lambda: client.held["VirtualService"] != before, "the edit")
        assert rendered == ["a.test"]
        after = client.held["VirtualService"]
        assert sorted(before[name][0] == after[name][0] for name in before) == [False, True]
        assert "Gateway" not in client.answers
        source.round(remove=BASE[-2:])
        client.wait(lambda: not client.held["VirtualService"], "the deletions")
        assert {"Gateway", "ServiceEntry"}.isdisjoint(client.answers)


def test_nothing_is_rendered_without_a_client_and_the_next_one_sees_nothing_stale(rendered):
    with Source(*BASE) as source:
        source.round(ingress("c", "c.test", "web"))
        assert rendered == []
        with McpClient(source.port) as client:
            client.synced()
        wait_until(lambda: not source.service.listeners, "the client to leave")
        rendered.clear()
        source.round(ingress("d", "d.test", "web"))
        assert rendered == []
        with McpClient(source.port) as client:
            assert "d.test" in client.synced().hosts()
            assert client.answers.count("VirtualService") == 1


def test_an_unfinished_round_is_never_served():
    with Source(*BASE) as source:
        source.round(remove=BASE[-1:], finish=False)
        with McpClient(source.port) as client:
            wait_until(lambda: source.service.listeners, "the client")
            source.round(BASE[-1])
            assert client.synced().hosts() == {"a.test", "b.test"}
            assert client.answers.count("VirtualService") == 1


def test_a_restart_resends_the_same_versions():
    held = []
    for objects in (BASE, BASE[::-1]):
        with Source(*objects) as source, McpClient(source.port) as client:
            held.append(client.synced().held)
    assert held[0] == held[1]


def test_an_idle_stream_survives_pings():
    with Source(*BASE) as source, McpClient(source.port, ping_ms=100) as client:
        client.synced()
        time.sleep(2)  # idleness is the subject: by default, gRPC hangs up at the fourth ping
        source.round(ingress("c", "c.test", "web"))
        assert client.wait(lambda: "c.test" in client.hosts(), "a push on the same stream")


def test_differences_are_reported_while_they_last():
    locked = ingress("a", "a.test", "web", secret="absent")
    with Source(*BASE, locked) as source, McpClient(source.port) as client:
        client.synced()

        def codes():
            return {found.code for found in source.input.engine.diagnostics()}

        assert "istio-secret" in codes()
        source.round(ingress("a", "a.test", "web"))
        wait_until(lambda: not codes(), "the finding to go")


def test_what_cannot_start_says_why():
    with contextlib.closing(socket.create_server(("127.0.0.1", 0))) as taken:
        busy = Source(port=taken.getsockname()[1])
        with pytest.raises(StartupError, match=r"--mcp-port: .* in use"), busy:
            pass
    with pytest.raises(StartupError, match="needs a cluster"), Source(target=Target(copies_secrets=True)):
        pass


def test_serve_answers_only_with_everything_loaded(tmp_path):
    port = free_port()
    server = Gateway(tmp_path, "--mcp-port", port, "--istio-namespace", "edge", command="serve")
    server.write(*BASE)
    with McpClient(port) as client, server:
        assert client.synced().hosts() == {"a.test", "b.test"}
        assert client.answers.count("VirtualService") == 1
        assert {manifest["metadata"]["namespace"] for manifest in client.manifests("Gateway")} == {"edge"}
        server.write(*BASE[:-1])
        client.wait(lambda: client.hosts() == {"a.test"}, "the deletion")
