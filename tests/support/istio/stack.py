"""A real API server, pygress, istiod and Envoy, in a network of their own."""

import contextlib
import ssl
from dataclasses import dataclass

from aiohttp import web

from tests.support.istio.istiod import Mesh, find_istiod, running
from tests.support.istio.mcp_client import McpClient
from tests.support.kube.cluster import CHART, Cluster
from tests.support.kube.pod_network import POD_PREFIX, pod_network
from tests.support.manifests.builders import ingress, secret, service
from tests.support.ports import free_port
from tests.support.traffic.echo import Echo
from tests.support.traffic.gateway import PYGRESS, Gateway, send
from tests.support.waiting import wait_until

POD, OTHER_POD, FRIEND, STRANGER = (f"{POD_PREFIX}{last}" for last in (5, 6, 7, 8))
FRIENDS_ONLY = {"allowlist-source-range": f"{FRIEND}/32"}


@dataclass
class Stack:
    cluster: Cluster
    pygress: Gateway
    mesh: Mesh
    mcp_port: int

    def apply(self, *objects):
        """Returns once Envoy has a new host that was applied after them."""
        self.cluster.apply(*objects)
        name = f"mark-{free_port()}"
        self.cluster.apply(ingress(name, f"{name}.test", "a", annotations=FRIENDS_ONLY))
        wait_until(lambda: get(f"{name}.test").status == 403, f"the mark; see {self.mesh.istiod_log}")

    def certificate(self, name, *hosts, namespace="default"):
        chain, key = self.cluster.authority.issue(name, *hosts)
        return secret(name, {"tls.crt": chain.read_bytes(), "tls.key": key.read_bytes()}, namespace)

    def serves(self, host, name):
        expected = ssl.PEM_cert_to_DER_cert((self.cluster.folder / "pki" / f"{name}.crt").read_text())
        return get(host, tls=True).certificate == expected


def get(host, path="/", *, tls=None, client=STRANGER, **details):
    return send(443 if tls else 80, host, path, tls=tls, client=client, **details)


async def judge(request):
    admitted = request.headers.get("x-token") == "good"
    return web.Response(status=200 if admitted else 401, headers={"x-user": "ada"})


@contextlib.contextmanager
def running_stack(folder):
    find_istiod()
    mcp_port = 15051
    socket = folder / "companion.sock"
    with contextlib.ExitStack() as stack:
        stack.enter_context(pod_network())
        cluster = stack.enter_context(Cluster(folder))
        cluster.kubectl("apply", "-f", CHART / "crds")
        cluster.kubectl("wait", "--for=condition=Established", "crd", "--all")
        for name, handler in (("a", None), ("b", None), ("auth", judge)):
            backend = stack.enter_context(Echo(name, host=POD, port=9000 * bool(handler), handler=handler))
            cluster.apply(*service(name, backend.port, address=POD))
        flags = ["--kubeconfig", cluster.kubeconfig, "--watch-ingress-without-class", "--mcp-port", mcp_port]
        flags += ["--istio-copy-secrets", "--istio-companion-socket", socket, "--enable-ssl-passthrough"]
        flags += ["--controller-namespace", "default", "--tcp-services-configmap", "default/tcp"]
        flags += ["--ingress-class", "higress"]
        pygress = stack.enter_context(Gateway(folder / "pygress", *flags, command="serve", files=False))
        stack.enter_context(running([*PYGRESS, "companion", "--socket", socket], folder / "companion.log"))
        mesh = Mesh(cluster, folder, f"xds://127.0.0.1:{mcp_port}")
        stack.enter_context(mesh.istiod())
        stack.enter_context(mesh.gateway())
        yield Stack(cluster, pygress, mesh, mcp_port)


def check_nothing_was_refused(stack):
    assert stack.mesh.rejections() == [], stack.mesh.envoy_log.read_text()[-3000:]
    with McpClient(stack.mcp_port) as client:
        sent = {(kind, name) for kind, held in client.synced().held.items() for name in held}
    wait_until(
        lambda: sent <= stack.mesh.accepted(), f"istiod to accept all; see {stack.mesh.istiod_log}", 10
    )
