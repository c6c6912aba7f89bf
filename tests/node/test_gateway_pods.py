"""One dual-stack release at the `restricted` Pod Security level, confined to one namespace."""

import contextlib
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.support.kube.cluster import ApiError
from tests.support.kube.objects import ingress
from tests.support.node.workloads import Release, is_ready, states
from tests.support.traffic.gateway import send
from tests.support.traffic.steady_load import SteadyLoad

VALUES = {
    "watchNamespaces": ["shop"],
    "watchIngressWithoutClass": True,
    "publishService": True,
    "proxySetHeaders": {"X-Added": "by the chart"},
    "tcp": {"22": "shop/web:80"},
    "validatingWebhook": {"port": 443, "failurePolicy": "Fail"},
    "nginxMetrics": True,
    "controller": {"replicas": 1},
    "gateway": {
        "replicas": 1,
        "drain": {"delaySeconds": 3},
        # As OpenShift would choose.
        "podSecurityContext": {"runAsUser": 1000660000, "runAsGroup": 0, "fsGroup": 1000660000},
        "service": {"ipFamilyPolicy": "RequireDualStack", "nodePorts": {"http": 30080}},
    },
}


@pytest.fixture(scope="module")
def release(node):
    node.apply(ingress("shop", "pods"))
    with Release(node, "edge") as installed:
        installed.install(VALUES)
        installed.settle()
        node.wait(lambda: installed.request("pods.test").status == 200)
        yield installed


def process_of(pod, command):
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            runs_it = command.encode() in (folder / "cmdline").read_bytes().split(b"\0")
            if runs_it and pod["metadata"]["uid"] in (folder / "mountinfo").read_text():
                return int(folder.name)
    raise LookupError(command)


def test_it_answers_on_both_families_a_node_port_and_relayed_port_22(node, release):
    service = node.get("/api/v1/namespaces/edge/services/pygress-gateway")
    ipv4, ipv6 = service["spec"]["clusterIPs"]
    for address, port in [(ipv4, 80), (ipv6, 80), ("10.244.0.1", 30080)]:
        assert send(port, "pods.test", address=address).headers["x-seen"] == "by the chart"
    relayed = release.request("any.test", 22)
    assert relayed.headers["x-backend"].startswith("web-") and not relayed.headers["x-seen"]


def test_the_controller_serves_reports_and_validates_with_its_own_rights(node, release):
    classless = ingress("shop", "classless", class_name=None, annotations={"no-such-annotation": "1"})
    node.apply(classless, ingress("default", "elsewhere"))
    node.wait(lambda: release.request("classless.test").status == 200)
    assert release.request("elsewhere.test").status == 404
    with pytest.raises(ApiError, match="bad-value"):
        node.apply(ingress("shop", "broken", annotations={"allowlist-source-range": "everyone"}))
    node.wait(lambda: node.get(classless)["status"]["loadBalancer"] == {"ingress": [{"ip": release.address}]})
    node.wait(
        lambda: node.get("/api/v1/namespaces/shop/events?fieldSelector=involvedObject.name=classless")[
            "items"
        ]
    )
    assert "forbidden" not in node.kubectl("logs", "-n", "edge", "deployment/pygress-controller").stdout


def test_the_pages_that_the_monitors_scrape(release):
    def page(component, port, path):
        return send(port, "pod", path, address=release.pods(component)[0]["status"]["podIP"]).body.decode()

    assert release.request("pods.test").status == 200
    traffic = page("gateway", 15021, "/metrics/traffic")
    assert "pygress_requests_total{" in traffic and "nginx_ingress_controller_requests{" in traffic
    assert 'controller_namespace="edge"' in traffic
    assert "envoy_server_live" in page("gateway", 15021, "/metrics")
    assert "pygress_hosts" in page("controller", 15014, "/metrics")


def test_envoy_has_no_port_for_its_admin_interface(release):
    (pod,) = release.pods("gateway")
    sockets = Path(f"/proc/{process_of(pod, 'companion')}/net")
    rows = [line.split() for table in ("tcp", "tcp6") for line in (sockets / table).read_text().splitlines()]
    listening = {int(row[1].rpartition(":")[2], 16) for row in rows if row[3] == "0A"}
    assert listening == {22, 8080, 8443, 15021}


def test_a_hung_companion_is_restarted_and_envoy_goes_on_serving(node, release):
    def current():
        return release.pods("gateway")[0]

    with SteadyLoad("pods.test", 8080, 8443, address=current()["status"]["podIP"], newcomer=True, pause=0.05):
        os.kill(process_of(current(), "companion"), signal.SIGSTOP)
        node.wait(lambda: states(current())["companion"]["restartCount"], "the kubelet to restart it")
        node.wait(lambda: is_ready(current()), "the pod to be ready again")
    assert states(current())["envoy"]["restartCount"] == 0


def test_a_pod_whose_listeners_are_rejected_never_becomes_ready(node, release):
    (healthy,) = (pod["metadata"]["name"] for pod in release.pods("gateway"))

    def refusals():
        events = node.get("/api/v1/namespaces/edge/events?fieldSelector=reason=Unhealthy")["items"]
        return sum(
            event.get("count", 1)
            for event in events
            if event["involvedObject"]["name"] == newcomer["metadata"]["name"] and "503" in event["message"]
        )

    with release.load("pods.test"), ThreadPoolExecutor() as pool:
        release.install(VALUES | {"controller": {"replicas": 1, "extraArgs": ["--access-log=/absent/log"]}})
        release.settle()
        node.kubectl("rollout", "restart", "deployment/pygress-gateway", "-n", "edge")
        (newcomer,) = node.wait(
            lambda: [p for p in release.pods("gateway") if p["metadata"]["name"] != healthy]
        )
        node.wait(lambda: refusals() >= 5, "its probes to fail again and again")
        pods = {pod["metadata"]["name"]: pod for pod in release.pods("gateway")}
        assert [name for name, pod in pods.items() if is_ready(pod)] == [healthy]
        status = send(15021, "pod", "/ready", address=pods[newcomer["metadata"]["name"]]["status"]["podIP"])
        assert (status.status, status.body) == (503, b"Envoy is not listening for http\n")

        # Mended, the rollout goes on, and the old pod finishes what it had begun.
        release.install(VALUES)
        node.wait(lambda: any("deletionTimestamp" in pod["metadata"] for pod in release.pods("gateway")))
        slow = pool.submit(
            send, 8080, "pods.test", headers={"x-delay": "8"}, address=pods[healthy]["status"]["podIP"]
        )
        release.settle()
        assert slow.result().status == 200
