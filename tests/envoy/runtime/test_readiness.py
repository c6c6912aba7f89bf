"""The status port's verdict on an Envoy that has rejected part of its configuration."""

import contextlib
import json
import subprocess

import pytest
from click.testing import CliRunner

from pygress.cli import main
from pygress.supervisor.binary import find_envoy
from pygress.supervisor.envoy import envoy_command
from tests.support.ports import free_port
from tests.support.traffic.gateway import Gateway, send
from tests.support.traffic.remote_envoy import RemoteEnvoy, bootstrap_for
from tests.support.waiting import wait_until

TYPES = "type.googleapis.com/envoy."


class Proxy(contextlib.AbstractContextManager):
    """It has the printed bootstrap, but reads files: a control plane would not send what these hold."""

    def __init__(self, folder):
        self._folder = folder
        self._status_port = free_port()
        self._ports = {name: free_port() for name in ("http", "https", "tcp")}
        self.socket = folder / "admin.sock"

    def start(self, *flags):
        arguments = ["bootstrap", f"--status-port={self._status_port}", f"--envoy-admin-socket={self.socket}"]
        bootstrap = json.loads(CliRunner().invoke(main, [*arguments, *flags], catch_exceptions=False).output)
        bootstrap["dynamic_resources"] = {"lds_config": self._source("listeners")}
        config = self._folder / "bootstrap.json"
        config.write_text(json.dumps(bootstrap))
        self._process = subprocess.Popen(envoy_command(find_envoy(), config, concurrency=1))

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()

    def probe(self, path):
        reply = wait_until(lambda: send(self._status_port, "pod", path))
        return reply.status, reply.body.decode().strip()

    def offer_listeners(self, **is_sound):
        self._write("listeners", *(self._listener(name, sound) for name, sound in is_sound.items()))

    def offer_table(self, *domains):
        hosts = [{"name": str(number), "domains": [domain]} for number, domain in enumerate(domains)]
        table = {"@type": TYPES + "config.route.v3.RouteConfiguration", "name": "all", "virtual_hosts": hosts}
        self._write("table", table)

    def _listener(self, name, sound):
        router = {
            "name": "router",
            "typed_config": {"@type": TYPES + "extensions.filters.http.router.v3.Router"},
        }
        manager = {
            "@type": TYPES + "extensions.filters.network.http_connection_manager.v3.HttpConnectionManager",
            "stat_prefix": name,
            "rds": {"route_config_name": "all", "config_source": self._source("table")},
            "http_filters": [router] if sound else [router, router],
        }
        return {
            "@type": TYPES + "config.listener.v3.Listener",
            "name": name,
            "address": {"socket_address": {"address": "127.0.0.1", "port_value": self._ports[name]}},
            "filter_chains": [{"filters": [{"name": "manager", "typed_config": manager}]}],
        }

    def _source(self, name):
        return {"path_config_source": {"path": str(self._folder / f"{name}.json")}}

    def _write(self, name, *resources):
        draft = self._folder / "draft"
        draft.write_text(json.dumps({"resources": resources}))
        draft.replace(self._folder / f"{name}.json")


@pytest.fixture
def proxy(tmp_path_factory):
    with Proxy(tmp_path_factory.mktemp("proxy")) as made:
        yield made


def test_it_is_not_ready_while_a_listener_is_rejected(proxy):
    proxy.offer_table("a.test")
    proxy.offer_listeners(http=True, https=False)
    proxy.start()
    assert proxy.probe("/ready") == proxy.probe("/started") == (503, "Envoy is not listening for https")
    proxy.offer_listeners(http=True, https=True)
    wait_until(lambda: proxy.probe("/ready") == proxy.probe("/started") == (200, "LIVE"))


def test_the_admin_socket_can_be_read_from_the_command_line(proxy):
    def read(path):
        return CliRunner().invoke(main, ["envoy-admin", path, f"--envoy-admin-socket={proxy.socket}"])

    assert read("/listeners").exit_code == 1 and str(proxy.socket) in read("/listeners").output
    proxy.offer_listeners()
    proxy.start()
    wait_until(lambda: read("/listeners").output.startswith("status::"))
    assert "answered 405" in read("/quitquitquit").output


def test_it_has_not_started_until_it_accepts_its_route_tables(proxy):
    proxy.offer_table("twice.test", "twice.test")
    proxy.offer_listeners(http=True)
    proxy.start("--required-listeners=")
    assert proxy.probe("/started") == (503, "Envoy has rejected every update of http.http.rds.all")
    proxy.offer_table("once.test")
    wait_until(lambda: proxy.probe("/started")[0] == 200)


def test_a_later_rejection_leaves_it_ready(proxy):
    """Or one bad change would take every pod out of service at once."""
    proxy.offer_table("a.test")
    proxy.offer_listeners(http=True, https=True)
    proxy.start()
    wait_until(lambda: proxy.probe("/ready")[0] == 200)
    proxy.offer_listeners(http=False, https=True, tcp=False)
    wait_until(lambda: "envoy_listener_manager_lds_update_rejected{} 1" in proxy.probe("/metrics")[1])
    assert proxy.probe("/ready") == proxy.probe("/started") == (200, "LIVE")


def test_an_envoy_that_is_too_old_is_reported_while_it_is_connected(tmp_path):
    def messages():
        return [each["message"] for each in server.diagnostics() if each["code"] == "proxy-too-old"]

    with Gateway(tmp_path, "--access-log=off", command="serve") as server:
        bootstrap = bootstrap_for(server)
        stated = {"version": {"major_number": 1, "minor_number": 9, "patch": 1}}
        bootstrap["node"]["user_agent_build_version"] = stated
        with RemoteEnvoy(tmp_path, bootstrap):
            assert wait_until(messages) == ["a proxy runs Envoy 1.9, and pygress needs 1.40 or later"]
        wait_until(lambda: not messages())
