"""The chart, installed by Helm, with its containers run under its own ServiceAccount and arguments."""

import base64
import contextlib
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.kube.cluster import CHART, ApiError, Cluster, render_chart
from tests.support.kube.kubelet import Pod
from tests.support.kube.objects import BACKEND_PORT, endpoints, ingress, service
from tests.support.kube.pod_network import POD_PREFIX, pod_network
from tests.support.manifests.builders import manifest, secret
from tests.support.traffic.echo import Echo
from tests.support.traffic.gateway import send
from tests.support.waiting import wait_until

HOME = "edge"
RESTRICTED = {"pod-security.kubernetes.io/enforce": "restricted"}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with pod_network(), Cluster(tmp_path_factory.mktemp("cluster")) as own:
        own.apply(manifest("Namespace", HOME, labels=RESTRICTED))
        yield own


@pytest.fixture(scope="module")
def backend(cluster):
    with Echo(host=f"{POD_PREFIX}2", port=BACKEND_PORT) as running:
        yield running


def install(cluster, tmp_path, **values):
    # An earlier test's controller was killed, and the next would wait for its Lease to expire.
    cluster.delete(f"/apis/coordination.k8s.io/v1/namespaces/{HOME}/leases/pygress-leader")
    path = tmp_path / "values.json"
    path.write_text(json.dumps(values))
    cluster.helm("upgrade", "--install", "pygress", CHART, "--namespace", HOME, "--values", path)


def deployment(cluster, component):
    return cluster.get(f"/apis/apps/v1/namespaces/{HOME}/deployments/pygress-{component}")


def may(cluster, verb, resource, namespace, **details):
    attributes = {"verb": verb, "resource": resource, "namespace": namespace, **details}
    spec = {"user": f"system:serviceaccount:{HOME}:pygress-controller", "resourceAttributes": attributes}
    path = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
    return cluster.request("POST", path, {"spec": spec})["status"]["allowed"]


@contextlib.contextmanager
def running(cluster, component, tmp_path):
    """Yields once each of the pod's HTTP probes passes."""
    with Pod(
        cluster, deployment(cluster, component), tmp_path / component, [f"pygress-controller.{HOME}.svc"]
    ) as pod:
        try:
            for container in pod.start().spec.get("initContainers", []) + pod.spec["containers"]:
                ports = {port["name"]: port["containerPort"] for port in container.get("ports", ())}
                for probe in (container[key]["httpGet"] for key in container if key.endswith("Probe")):
                    port, path = ports.get(probe["port"], probe["port"]), probe["path"]
                    wait_until(lambda port=port, path=path: send(port, "pod", path).status == 200, path)
            yield pod
        finally:
            print(pod.log[-3000:])


def test_pods_meet_the_restricted_standard_and_an_upgrade_keeps_the_certificates(cluster, tmp_path):
    def certificates():
        found = cluster.get(f"/api/v1/namespaces/{HOME}/secrets?fieldSelector=type=kubernetes.io/tls")
        return [item["data"] for item in found["items"]]

    install(cluster, tmp_path)
    first = certificates()
    placed = {"nodeSelector": {"role": "edge"}, "tolerations": [{"operator": "Exists"}], "replicas": None}
    install(
        cluster,
        tmp_path,
        gateway=placed,
        tcp={"5432": "shop/db:5432"},
        udp={"5353": "shop/dns:53"},
        config={"proxy-body-size": 10_000_000, "use-gzip": True},
        networkPolicy={"enabled": True, "adminFrom": [{"podSelector": {}}]},
    )
    assert len(first) == 3 and certificates() == first
    settings = cluster.get(f"/api/v1/namespaces/{HOME}/configmaps/pygress-config")["data"]
    assert settings == {"proxy-body-size": "10000000", "use-gzip": "true"}
    for component in ("controller", "gateway"):
        pod = manifest(
            "Pod", component, HOME, spec=deployment(cluster, component)["spec"]["template"]["spec"]
        )
        stored = cluster.request("POST", f"/api/v1/namespaces/{HOME}/pods?dryRun=All", pod)
        # Or a Service named pygress-admin would set PYGRESS_ADMIN_PORT.
        assert stored["spec"]["enableServiceLinks"] is False

    assert may(cluster, "list", "secrets", "default")
    assert not may(cluster, "create", "secrets", HOME)
    assert not may(cluster, "patch", "ingresses", "default", group="networking.k8s.io", subresource="status")


def test_the_installed_gateway_serves_reports_validates_and_drains(cluster, backend, namespace, tmp_path):
    install(cluster, tmp_path, publishService=True, gateway={"drain": {"delaySeconds": 1}})
    front = f"/api/v1/namespaces/{HOME}/services/pygress-gateway/status"
    balancer = {"loadBalancer": {"ingress": [{"hostname": "edge.test"}]}}
    cluster.request("PATCH", front, {"status": balancer}, content_type="application/merge-patch+json")
    webhook = endpoints(HOME, "pygress-controller", ready=[1])
    webhook["ports"] = [{"name": "https-webhook", "port": 15017}]
    guarded = {"auth-type": "basic", "auth-secret": "users", "no-such-annotation": "1"}
    cluster.apply(webhook, service(namespace), endpoints(namespace, ready=[2]))
    cluster.apply(secret("users", {"auth": b"ann:$apr1$salt$.GqjPUFN/bZBc8acjwZ.4/"}, namespace))
    shop = ingress(namespace, "shop", annotations=guarded)
    password = {"authorization": f"Basic {base64.b64encode(b'ann:open').decode()}"}

    with running(cluster, "controller", tmp_path) as controller, running(cluster, "gateway", tmp_path) as pod:
        cluster.apply(shop)
        wait_until(lambda: send(8080, "shop.test", headers=password).status == 200)
        assert send(8443, "shop.test", tls=True).status == 401
        with pytest.raises(ApiError, match="bad-value"):
            cluster.apply(ingress(namespace, "broken", annotations={"allowlist-source-range": "everyone"}))
        wait_until(lambda: cluster.get(shop)["status"] == balancer)
        wait_until(lambda: cluster.get(f"/api/v1/namespaces/{namespace}/events")["items"])
        assert "forbidden" not in controller.log

        with ThreadPoolExecutor() as pool:
            slow = pool.submit(send, 8080, "shop.test", "/slow", headers=password | {"x-echo-delay": "4"})
            wait_until(lambda: backend.seen[-1]["path"] == "/slow")
            assert pod.pre_stop().wait(60) == 0
            pod.close()
            assert slow.result().status == 200


def test_a_controller_confined_to_namespaces_needs_no_wider_rights(cluster, namespace, tmp_path):
    labels = {"edge": "yes"}
    cluster.apply(manifest("Namespace", namespace, labels=labels))
    install(
        cluster,
        tmp_path,
        watchNamespaces=[namespace],
        watchNamespaceLabels=labels,
        ingressLabels=labels,
        publishAddresses=["192.0.2.1"],
        validatingWebhook={"enabled": False},
    )
    assert not may(cluster, "get", "secrets", "default")
    web = ingress(namespace, "web", secret="absent", labels=labels)
    cluster.apply(web, ingress(namespace, "unlabelled"))
    with running(cluster, "controller", tmp_path) as controller:
        wait_until(lambda: cluster.get(web)["status"]["loadBalancer"])
        wait_until(lambda: cluster.get(f"/api/v1/namespaces/{namespace}/events")["items"])
        assert json.loads(send(15014, "localhost", "/api/status").body)["ingresses"] == 1
        assert "forbidden" not in controller.log


def test_your_own_certificates_replace_the_generated_ones():
    own = "xds.controllerSecret=a,xds.gatewaySecret=b,validatingWebhook.secretName=c"
    assert "Secret" not in {obj["kind"] for obj in render_chart("--set", own)}
    with pytest.raises(AssertionError, match="go together"):
        render_chart("--set", "xds.controllerSecret=a")
