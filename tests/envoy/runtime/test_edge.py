"""The limits that keep clients, and a reader of the log, from exhausting the gateway."""

import contextlib
import os
import socket
import subprocess

import pytest
from aiohttp import web

from pygress.supervisor.output import MAX_BACKLOG_BYTES
from tests.support.manifests.builders import ingress, service
from tests.support.ports import free_port
from tests.support.traffic.echo import Echo
from tests.support.traffic.gateway import Gateway, send
from tests.support.traffic.remote_envoy import RemoteEnvoy, bootstrap_for
from tests.support.waiting import wait_until


@pytest.fixture(scope="module")
def server(tmp_path_factory, a):
    with Gateway(tmp_path_factory.mktemp("edge"), "--access-log", "off", command="serve") as gateway:
        gateway.apply(ingress("web", "web.test", "web"), *service("web", a.port))
        yield gateway


@contextlib.contextmanager
def proxy(server, folder, *flags):
    """Gives a function that tells whether the readiness probe passes."""
    port = free_port()
    with RemoteEnvoy(folder, bootstrap_for(server, "--status-port", port, *flags)):
        wait_until(lambda: send(port, "localhost", "/started").status == 200, "the start")
        yield lambda: send(port, "localhost", "/ready").status == 200


def is_refused(server):
    try:
        return server.request("web.test").status != 200
    except ConnectionError:
        return True


def test_connections_fit_the_file_limit_and_probes_are_exempt(server, tmp_path):
    with proxy(server, tmp_path, "--max-open-files", 90) as is_ready:
        with contextlib.ExitStack() as clients:
            for count in (20, 10):
                assert not is_refused(server)
                for _ in range(count):
                    clients.enter_context(socket.create_connection(("127.0.0.1", server.http_port)))
            wait_until(lambda: is_refused(server), "the limit")
            assert is_ready()
        wait_until(lambda: not is_refused(server), "room")


def test_requests_are_shed_when_memory_is_short_and_probes_are_not(server, tmp_path):
    with proxy(server, tmp_path, "--max-memory", 1 << 20) as is_ready:
        wait_until(lambda: is_refused(server), "the overload")
        assert is_ready()


def test_a_paused_download_holds_little_of_envoys_memory(server, tmp_path):
    async def large(_):
        return web.Response(body=bytes(20 << 20))

    with Echo(handler=large) as files, RemoteEnvoy(tmp_path, bootstrap_for(server)) as envoy:
        server.apply(
            ingress("files", "files.test", "files"), *service("files", files.port), file="files.yaml"
        )
        wait_until(lambda: server.request("files.test", method="HEAD").status == 200, "the host")
        with socket.create_connection(("127.0.0.1", server.http_port)) as client:
            client.sendall(b"GET / HTTP/1.1\r\nHost: files.test\r\n\r\n")
            readings = [0]

            def has_stopped_growing():
                readings.append(envoy.stat("http.http.downstream_cx_tx_bytes_buffered"))
                return readings[-1] == readings[-2] > 0

            wait_until(has_stopped_growing, "the pause", pause=0.2)
            assert readings[-1] < 256 << 10


def test_a_stalled_reader_of_the_log_stops_nothing_and_is_told_what_it_missed(tmp_path, a):
    gateway = Gateway(tmp_path)
    unread, entrance = os.pipe()
    gateway.process = subprocess.Popen(list(map(str, gateway.argv)), stdout=entrance, stderr=entrance)
    os.close(entrance)
    (tmp_path / "gateway.log").touch()
    with open(unread, "rb") as log, contextlib.ExitStack() as cleanup:
        cleanup.callback(gateway.stop)
        gateway.wait_for("/readyz")
        for _ in range(2 * MAX_BACKLOG_BYTES // 30_000):
            gateway.request("none.test", headers={"user-agent": "x" * 30_000})
        warned = ingress("web", "web.test", "web", annotations={"no-such-annotation": "1"})
        gateway.apply(warned, *service("web", a.port))
        assert gateway.request("web.test").status == 200

        def has_notice():
            gateway.request("none.test", headers={"user-agent": "x" * 30_000})
            return b"lines were dropped" in log.readline()

        wait_until(has_notice, "the notice", pause=0)
