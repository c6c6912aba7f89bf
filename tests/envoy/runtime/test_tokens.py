"""A real Envoy shows a token from a file, which changes as the kubelet changes it."""

import asyncio
import json
import subprocess

from pygress import xds
from tests.support.authority import Authority
from tests.support.ports import free_port
from tests.support.traffic.gateway import PYGRESS
from tests.support.traffic.remote_envoy import RemoteEnvoy
from tests.support.waiting import wait_until


def project(volume, token):
    """A new folder, and a link that moves to it."""
    (volume / f"..{token}").mkdir(parents=True)
    (volume / f"..{token}" / "token").write_text(token)
    (volume / "..next").symlink_to(f"..{token}")
    (volume / "..next").rename(volume / "..data")


def test_envoy_shows_the_renewed_token_without_a_restart(tmp_path):
    authority, volume, shown = Authority(tmp_path), tmp_path / "volume", []
    project(volume, "first")
    (volume / "token").symlink_to("..data/token")

    def refuse(_node, credentials):
        shown.append((credentials.certificate, credentials.metadata.get("authorization")))
        raise xds.Refused("expired", "UNAUTHENTICATED")

    def scenario(port):
        output = tmp_path / "written.json"
        flags = ["--server", f"127.0.0.1:{port}", "--xds-ca", authority.certificate, "--output", output]
        flags += ["--xds-token", volume / "token", "--envoy-admin-port", str(free_port())]
        subprocess.run([*PYGRESS, "bootstrap", *flags], check=True)
        with RemoteEnvoy(tmp_path, json.loads(output.read_text())):
            wait_until(lambda: (None, "Bearer first") in shown)
            project(volume, "second")
            wait_until(lambda: (None, "Bearer second") in shown)

    async def run():
        tls = xds.MutualTls(*authority.issue("server", "127.0.0.1"), authority.certificate)
        async with xds.Server(xds.Cache(assign_group=refuse)) as server:
            port = await server.listen_grpc("127.0.0.1:0", tls, client_certificates=False)
            await asyncio.to_thread(scenario, port)

    asyncio.run(run())
