"""Each way of signing in, judged by who the API server says we are."""

import asyncio
import base64
import json
import sys

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from pygress.kube import config, credentials
from pygress.kube.client import KubeClient
from pygress.kube.errors import KubeError
from tests.support.authority import Authority, Party
from tests.support.manifests.builders import manifest

PLUGIN = """
import json, os, pathlib, sys
request = json.loads(os.environ["KUBERNETES_EXEC_INFO"])
assert request["spec"]["cluster"]["server"].startswith("https://")
status = json.loads(pathlib.Path(os.environ["ANSWER"]).read_text())
print(json.dumps({"apiVersion": request["apiVersion"], "kind": "ExecCredential", "status": status}))
"""


async def whoami(client):
    answer = await client.send("POST", "/apis/authentication.k8s.io/v1/selfsubjectreviews", {})
    return json.loads(answer)["status"]["userInfo"]["username"].rpartition(":")[2]


def identities(kubeconfig, *changes):
    """Who we are at first, and after each change."""

    async def scenario():
        async with KubeClient(config.load_config(kubeconfig)) as client:
            found = [await whoami(client)]
            for change in changes:
                change()
                found.append(await whoami(client))
            return found

    return asyncio.run(scenario())


@pytest.fixture
def token(cluster, namespace):
    def issue(account):
        cluster.apply(manifest("ServiceAccount", account, namespace))
        return cluster.token_for(namespace, account)

    return issue


@pytest.fixture
def plugin(cluster, tmp_path):
    """A kubeconfig, and a function that sets what its plugin answers."""
    answer = tmp_path / "answer"
    declared = {
        "apiVersion": "client.authentication.k8s.io/v1",
        "command": sys.executable,
        "args": ["-c", PLUGIN],
        "env": [{"name": "ANSWER", "value": str(answer)}],
        "provideClusterInfo": True,
    }
    return cluster.write_kubeconfig("plugin", {"exec": declared}), lambda **s: answer.write_text(
        json.dumps(s)
    )


def test_client_certificates_as_files_and_as_data(cluster):
    certificate, key = cluster.authority.issue("alice")
    files = {"client-certificate": f"pki/{certificate.name}", "client-key": f"pki/{key.name}"}
    data = {
        "client-certificate-data": base64.b64encode(certificate.read_bytes()).decode(),
        "client-key-data": base64.b64encode(key.read_bytes()).decode(),
    }
    for user in (files, data):
        assert identities(cluster.write_kubeconfig("alice", user)) == ["alice"]


def test_impersonation(cluster):
    assert identities(cluster.write_kubeconfig("bob", {"token": cluster.admin_token, "as": "bob"})) == ["bob"]


def test_a_pod_follows_its_rotating_token(cluster, token, tmp_path, monkeypatch):
    (tmp_path / "ca.crt").write_bytes(cluster.authority.certificate.read_bytes())
    (tmp_path / "namespace").write_text("home\n")
    (tmp_path / "token").write_text(token("first"))
    monkeypatch.setattr(config, "SERVICE_ACCOUNT", tmp_path)
    monkeypatch.setattr(credentials, "REREAD_SECONDS", 0)
    monkeypatch.delenv("KUBECONFIG", raising=False)
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", str(cluster.port))
    assert config.load_config().namespace == "home"
    assert identities(None, lambda: (tmp_path / "token").write_text(token("second"))) == ["first", "second"]


def test_a_refused_token_is_read_again_at_once(cluster, token, tmp_path):
    path = tmp_path / "token"
    path.write_text("revoked")

    async def scenario():
        kubeconfig = cluster.write_kubeconfig("file", {"tokenFile": str(path)})
        async with KubeClient(config.load_config(kubeconfig)) as client:
            with pytest.raises(KubeError, match="401"):
                await whoami(client)
            path.write_text(token("fresh") + "\n")
            return await whoami(client)

    assert asyncio.run(scenario()) == "fresh"


def test_a_plugin_runs_again_only_once_its_answer_has_expired(plugin, token):
    kubeconfig, answer = plugin
    answer(token=token("a"), expirationTimestamp="2000-01-01T00:00:00Z")
    changes = (lambda: answer(token=token("b")), lambda: answer(token=token("c")))
    assert identities(kubeconfig, *changes) == ["a", "b", "b"]


def test_a_plugins_new_certificate_gets_a_new_connection(cluster, plugin):
    kubeconfig, answer = plugin

    def become(name):
        certificate, key = (path.read_text() for path in cluster.authority.issue(name))
        answer(
            clientCertificateData=certificate, clientKeyData=key, expirationTimestamp="2000-01-01T00:00:00Z"
        )

    become("carol")
    assert identities(kubeconfig, lambda: become("dave")) == ["carol", "dave"]


def test_an_authority_that_is_no_root_is_trusted(tmp_path):
    intermediate = Party("cluster", Party("company"), authority=True)
    trusted = base64.b64encode(intermediate.pem.encode()).decode()

    async def answer(request):
        return web.Response(body=b"{}")

    async def scenario():
        server = RawTestServer(answer)
        await server.start_server(ssl=Party("127.0.0.1", intermediate).as_server())
        place = {"server": f"https://127.0.0.1:{server.port}", "certificate-authority-data": trusted}
        document = {
            "current-context": "c",
            "contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}],
            "clusters": [{"name": "c", "cluster": place}],
            "users": [{"name": "u", "user": {"token": "t"}}],
        }
        (tmp_path / "kubeconfig").write_text(json.dumps(document))
        async with server, KubeClient(config.load_config(tmp_path / "kubeconfig")) as client:
            return await client.get("/version")

    assert asyncio.run(scenario()) == b"{}"


def test_a_server_of_another_authority_is_refused(cluster, tmp_path):
    kubeconfig = tmp_path / "kubeconfig"
    ours, other = cluster.authority.certificate, Authority(tmp_path).certificate
    encoded = (base64.b64encode(path.read_bytes()).decode() for path in (ours, other))
    kubeconfig.write_text(cluster.kubeconfig.read_text().replace(*encoded))
    with pytest.raises(KubeError, match="certificate is not trusted"):
        identities(kubeconfig)
