"""An application that the chart's injector gives a sidecar with STRICT mutual TLS."""

import pytest

from tests.support.authority import Authority
from tests.support.kube.objects import BACKEND_PORT, ingress
from tests.support.manifests.builders import manifest, secret
from tests.support.node.workloads import Release, application, is_ready
from tests.support.traffic.gateway import send

STRICT = {"sidecar.pygress.io/mtls-mode": "STRICT", "sidecar.pygress.io/tls-secret": "web"}
AS_A_CLIENT = {
    "backend-protocol": "HTTPS",
    "proxy-ssl-secret": "mesh/gateway",
    "proxy-ssl-verify": "on",
    "proxy-ssl-name": "web.mesh.svc",
}


@pytest.fixture(scope="module")
def release(node, tmp_path_factory):
    authority = Authority(tmp_path_factory.mktemp("mesh"))
    node.apply(manifest("Namespace", "mesh", labels={"pygress.io/injection": "enabled"}))
    for name in ("web", "gateway"):
        paths = (*authority.issue(name, f"{name}.mesh.svc"), authority.certificate)
        files = zip(("tls.crt", "tls.key", "ca.crt"), paths, strict=True)
        node.apply(secret(name, {key: path.read_text() for key, path in files}, "mesh"))
    with Release(node, "injecting") as installed:
        one = {"replicas": 1}
        injector = one | {"enabled": True, "port": 10250}
        installed.install({"controller": one, "gateway": one, "sidecarInjectorWebhook": injector})
        installed.settle()
        node.apply(*application("mesh", 2, STRICT), ingress("mesh", "meshed", annotations=AS_A_CLIENT))
        node.settle("mesh")
        yield installed


def test_the_kubelets_probe_passes_though_plaintext_is_refused(node, release):
    pod = node.pods("mesh")[0]
    assert pod["spec"]["containers"][0]["readinessProbe"]["httpGet"]["path"] == "/app-health/app/readyz"
    assert is_ready(pod)
    for tls in (None, True):
        with pytest.raises(OSError):
            send(BACKEND_PORT, "web.mesh.svc", address=pod["status"]["podIP"], tls=tls)


def test_a_rolling_update_fails_no_request(node, release):
    def names():
        return {pod["metadata"]["name"] for pod in node.pods("mesh")}

    before = names()
    with release.load("meshed.test") as load:
        node.kubectl("rollout", "restart", "deployment/web", "-n", "mesh")
        node.settle("mesh")
    print(f"{load.backends.total()} requests")
    assert not before & names() and load.backends.keys() == before | names()
