"""Starting, keeping and stopping watchers, against a scripted HTTP server in Eureka's place."""

import gzip
import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from pygress.diagnostics import Ref
from pygress.sources.registries import eureka, http
from tests.support.ports import free_port
from tests.support.registries.following import NAMESPACE, Following, bridge, secret, typed
from tests.support.waiting import wait_until


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.seen.append(self.headers["authorization"])
        status, headers, body = self.server.reply
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        """Silent."""


def listing(name):
    instance = {"ipAddr": "10.0.0.1", "status": "UP", "port": {"$": "8080", "@enabled": "true"}}
    return (
        200,
        {},
        json.dumps({"applications": {"application": {"name": name, "instance": instance}}}).encode(),
    )


@pytest.fixture
def serve():
    servers = []

    def start(name):
        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        server.seen, server.reply = [], listing(name)
        server.entry = {"type": "eureka", "name": name, "domain": "127.0.0.1", "port": server.server_port}
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        servers.append(server)
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def following(monkeypatch):
    monkeypatch.setattr(eureka, "POLL_SECONDS", 3600)  # so each request is a watcher's start
    with Following() as running:
        yield running


def test_an_edit_restarts_only_the_watchers_that_changed(serve, following):
    a, b = serve("a"), serve("b")
    guarded = b.entry | {"authSecretName": "login"}
    following.apply(bridge(a.entry, guarded))
    assert (following.codes(), b.seen) == (["missing-secret"], [])
    following.apply(secret(eurekaUsername="u", eurekaPassword="1"))
    following.expect("b.eureka", {8080: 1})
    following.call(following.store.take_changes)
    following.apply(bridge(guarded, a.entry), secret(eurekaUsername="u", eurekaPassword="1", unrelated="x"))
    following.call(following.store.put, "test", typed(secret(eurekaUsername="u", eurekaPassword="2")))
    wait_until(lambda: len(b.seen) == 2)
    assert (a.seen, b.seen) == ([None], ["Basic dTox", "Basic dToy"])
    assert {ref.kind for ref in following.call(following.store.take_changes)} == {"McpBridge", "Secret"}


def test_losing_the_secret_keeps_instances_and_losing_the_bridge_does_not(serve, following):
    login = secret(eurekaUsername="u", eurekaPassword="1")
    following.apply(login, bridge(serve("a").entry | {"authSecretName": "login"}))
    following.call(following.store.remove, "test", Ref("Secret", NAMESPACE, "login"))
    assert wait_until(following.codes) == ["missing-secret"]
    assert following.weights("a.eureka") == {8080: 1}
    following.call(following.store.remove, "test", Ref("McpBridge", NAMESPACE, "default"))
    following.expect("a.eureka", None)
    assert following.problems() == []


def test_credentials_may_stand_in_eurekas_domain(serve, following):
    a = serve("a")
    following.apply(bridge(a.entry | {"domain": "u:%31@127.0.0.1"}))
    assert a.seen == ["Basic dTox"]


def test_a_silent_server_holds_up_nothing(serve, following):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        mute = {"type": "consul", "domain": "127.0.0.1", "port": silent.getsockname()[1]}
        following.apply(bridge(mute, serve("a").entry), deadline=0.05)
        following.expect("a.eureka", {8080: 1})


@pytest.mark.parametrize("kind", ["consul", "eureka", "nacos"])
def test_a_refused_connection_is_reported_at_its_entry(following, kind):
    refused = {"type": kind, "name": "x", "domain": "127.0.0.1", "port": free_port()}
    following.apply(bridge(refused))
    following.apply(bridge({"type": "dns", "name": "d", "domain": "a.test", "port": 80}, refused))
    [problem] = following.problems()
    assert (problem.code, problem.field) == ("registry-down", ("spec", "registries", 1))
    assert problem.message.endswith(f"127.0.0.1:{refused['port']}: connection refused")


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ((200, {}, b"<html>"), "is not JSON"),
        ((200, {}, b"{}"), "unexpected shape"),
        ((200, {}, b'{"x":' + b"[" * 100_000), "is not JSON"),
        ((200, {"content-encoding": "gzip"}, gzip.compress(b" " * (2 << 20))), "larger than 1 MiB"),
        ((200, {"content-length": "100"}, b"{"), "the connection broke"),
        ((302, {"location": "/elsewhere"}, b""), "answered 302"),
        ((503, {}, b""), "answered 503"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_answer_is_reported_and_retried(serve, following, monkeypatch, reply, cause):
    monkeypatch.setattr(http, "MAX_ANSWER_BYTES", 1 << 20)
    a = serve("a")
    a.reply = reply
    following.apply(bridge(a.entry))
    assert cause in following.problems()[0].message
    a.reply = listing("a")
    following.expect("a.eureka", {8080: 1})
    assert following.problems() == []
