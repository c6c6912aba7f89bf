"""`pygress run` from start to end."""

import contextlib
import http.client
import os
import signal
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.support.manifests.builders import ingress, service
from tests.support.traffic.gateway import Gateway
from tests.support.waiting import wait_until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="processes are inspected through /proc")


def state_and_parent(pid):
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[:2]
    return ["Z", ""]


def children(gateway):
    """Arguments by process id."""
    pids = (int(name) for name in os.listdir("/proc") if name.isdigit())
    own = (pid for pid in pids if state_and_parent(pid)[1] == str(gateway.process.pid))
    return {pid: Path(f"/proc/{pid}/cmdline").read_text().split("\0") for pid in own}


def child(gateway, word):
    [pid] = [pid for pid, arguments in children(gateway).items() if word in arguments]
    return pid


def is_gone(pid):
    return state_and_parent(pid)[0] == "Z"


def private_folder(gateway):
    return Path(children(gateway)[child(gateway, "--config-path")][2]).parent


def refuses_connections(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) != 0


@pytest.fixture
def gateway(tmp_path, a):
    gateway = Gateway(tmp_path)
    gateway.write(ingress("web", "web.test", "web"), *service("web", a.port))
    with gateway:
        yield gateway


@contextlib.contextmanager
def slow_request(gateway, backend, seconds):
    with ThreadPoolExecutor() as pool:
        backend.seen.clear()
        reply = pool.submit(gateway.request, "web.test", headers={"x-echo-delay": str(seconds)})
        wait_until(lambda: backend.seen)
        yield reply


def test_it_serves_once_ready_says_where_and_leaves_nothing_behind(gateway):
    assert gateway.request("web.test").echo["backend"] == "a"
    assert gateway.request("other.test", tls=True).status == 404
    wait_until(lambda: f"http://127.0.0.1:{gateway.http_port}" in gateway.log)
    assert "1 Ingress, for web.test" in gateway.log
    family, folder = children(gateway), private_folder(gateway)
    assert folder.stat().st_mode & 0o077 == 0

    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", gateway.http_port)) as idle:
        idle.request("GET", "/", headers={"host": "web.test"})
        idle.getresponse().read()
        gateway.process.terminate()
        assert gateway.process.wait(60) == 0

    assert "unfinished" not in gateway.log and "Traceback" not in gateway.log
    assert all(map(is_gone, family)) and not folder.exists()


def test_a_request_in_flight_finishes_after_sigterm(gateway, a):
    with slow_request(gateway, a, 3) as reply:
        gateway.process.terminate()
        wait_until(lambda: gateway.admin("/readyz").status == 503)
        wait_until(lambda: refuses_connections(gateway.http_port))
        assert reply.result().status == 200
    assert gateway.process.wait(60) == 0


def test_a_second_signal_ends_the_drain(gateway, a):
    family = children(gateway)
    with slow_request(gateway, a, 600) as reply:
        gateway.process.send_signal(signal.SIGINT)
        wait_until(lambda: "draining" in gateway.log)
        gateway.process.send_signal(signal.SIGINT)
        assert gateway.process.wait(60) == 0
        assert isinstance(reply.exception(), OSError)
    assert "unfinished" not in gateway.log and all(map(is_gone, family))


def test_crashed_children_come_back_and_a_kill_takes_them_along(gateway):
    for word, name in (("--config-path", "envoy"), ("companion", "companion")):
        os.kill(child(gateway, word), signal.SIGKILL)
        counted = f'pygress_child_restarts_total{{process="{name}"}} 1.0'.encode()
        wait_until(lambda counted=counted: counted in gateway.admin("/metrics").body)
        gateway.wait_for("/readyz")
    assert gateway.request("web.test").status == 200

    family, folder = children(gateway), private_folder(gateway)
    gateway.process.kill()
    wait_until(lambda: all(map(is_gone, family)) and not folder.exists())


def test_nothing_is_served_until_the_input_has_been_read(tmp_path, a):
    pipe = tmp_path / "slow"
    os.mkfifo(pipe)
    gateway = Gateway(tmp_path, pipe)
    gateway.write(ingress("web", "web.test", "web"))
    gateway.start(wait=False)
    try:
        wait_until(lambda: gateway.api("proxies")["total"] == 1, "Envoy to start beside the loading")
        assert gateway.admin("/healthz").status == 200
        assert gateway.admin("/readyz").body == b"waiting for the files\n"
        assert refuses_connections(gateway.http_port)
        gateway.write(*service("web", a.port), file="draft.txt")
        pipe.write_text((gateway.manifests / "draft.txt").read_text())
        gateway.wait_for("/readyz")
        assert gateway.request("web.test").status == 200
    finally:
        gateway.stop()


@pytest.mark.parametrize("flag", ["--http-port", "--admin-port"])
def test_a_busy_port_is_one_line_even_if_its_owner_would_share(tmp_path, flag):
    with socket.create_server(("127.0.0.1", 0), reuse_port=True) as owner:
        port = owner.getsockname()[1]
        gateway = Gateway(tmp_path, flag, port).start(wait=False)
        assert gateway.process.wait(60) == 1
    [line] = gateway.log.splitlines()
    assert f"127.0.0.1:{port}" in line and "in use" in line and flag in line


@pytest.mark.parametrize("flag", ["--envoy", "--access-log"])
def test_an_unusable_path_is_one_line(tmp_path, flag):
    gateway = Gateway(tmp_path, flag, tmp_path / "absent" / "file").start(wait=False)
    assert gateway.process.wait(60) == 1
    [line] = gateway.log.splitlines()
    assert "absent/file" in line


def test_the_admin_port_can_have_an_address_of_its_own(tmp_path):
    with Gateway(tmp_path, "--bind", "127.0.0.2", "--admin-bind", "127.0.0.1") as gateway:
        assert refuses_connections(gateway.http_port)
        socket.create_connection(("127.0.0.2", gateway.http_port)).close()
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(("127.0.0.2", gateway.admin_port))
