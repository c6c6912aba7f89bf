"""An Envoy of its own that follows a `pygress serve`."""

import contextlib
import json
import subprocess

from click.testing import CliRunner

from pygress.cli import main
from pygress.supervisor.binary import find_envoy
from pygress.supervisor.envoy import envoy_command
from tests.support.ports import free_port
from tests.support.traffic.gateway import send


def bootstrap_for(gateway, *flags):
    arguments = ["bootstrap", "--server", f"127.0.0.1:{gateway.xds_port}", *flags]
    arguments += ["--envoy-admin-port", free_port(), "--companion-socket", gateway.folder / "companion.sock"]
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return json.loads(result.output)


class RemoteEnvoy(contextlib.AbstractContextManager):
    def __init__(self, folder, bootstrap):
        self.admin_port = bootstrap["admin"]["address"]["socket_address"]["port_value"]
        config = folder / f"bootstrap-{self.admin_port}.json"
        config.write_text(json.dumps(bootstrap))
        self.process = subprocess.Popen(envoy_command(find_envoy(), config, concurrency=1))

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def admin(self, path):
        assert self.process.poll() is None, "Envoy exited"
        return send(self.admin_port, "localhost", path)

    def stat(self, name):
        return int(self.admin(f"/stats?filter=^{name}$").body.rpartition(b":")[2] or 0)
