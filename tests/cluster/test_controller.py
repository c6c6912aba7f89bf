"""What a running controller writes to a cluster, and the commands that read one."""

import base64
import json
import os
import subprocess

import pytest

from tests.support.kube.cluster import ApiError, path_of
from tests.support.kube.objects import endpoints, ingress, service
from tests.support.manifests.builders import manifest, secret
from tests.support.ports import free_port
from tests.support.traffic.gateway import PYGRESS, Gateway
from tests.support.waiting import wait_until

BROKEN = {"allowlist-source-range": "10.0.0.0/33"}
MERGE = "application/merge-patch+json"


@pytest.fixture
def flags(cluster, namespace):
    scope = ["--watch-namespace", namespace, "--controller-namespace", namespace]
    return ["--kubeconfig", str(cluster.kubeconfig), *scope]


@pytest.fixture
def controller(flags, tmp_path):
    def make(*more, name="controller"):
        return Gateway(tmp_path / name, *flags, *more, command="serve", files=False)

    return make


@pytest.fixture
def status(cluster, namespace):
    return lambda name: cluster.get(ingress(namespace, name))["status"]["loadBalancer"].get("ingress")


def set_status(cluster, obj, *entries):
    body = {"status": {"loadBalancer": {"ingress": entries}}}
    cluster.request("PATCH", f"{path_of(obj)}/status", body, content_type=MERGE)


def events(cluster, namespace):
    return cluster.get(f"/api/v1/namespaces/{namespace}/events")["items"]


def test_status_is_written_for_our_class_and_withdrawn_from_what_leaves_it(
    cluster, namespace, controller, status
):
    foreign = ingress(namespace, "foreign", class_name="other")
    cluster.apply(foreign, ingress(namespace, "ours"))
    set_status(cluster, foreign, {"ip": "192.0.2.9"})
    published = [{"ip": "192.0.2.1"}, {"hostname": "edge.test"}]
    with controller("--publish-address", "edge.test", "--publish-address", "192.0.2.1"):
        wait_until(lambda: status("ours") == published)
        set_status(cluster, ingress(namespace, "ours"), {"ip": "192.0.2.2"})
        wait_until(lambda: status("ours") == published)
        cluster.apply(ingress(namespace, "ours", class_name="other"), ingress(namespace, "later"))
        wait_until(lambda: status("later") == published and status("ours") is None)
    assert (status("foreign"), status("later")) == ([{"ip": "192.0.2.9"}], published)


def test_status_follows_the_published_service_and_outlives_it(cluster, namespace, controller, status):
    front = manifest("Service", "front", namespace, spec={"type": "LoadBalancer", "ports": [{"port": 80}]})
    cluster.apply(front, ingress(namespace, "web"))
    with controller("--publish-service", f"{namespace}/front") as running:
        for address in ("192.0.2.1", "192.0.2.2"):
            set_status(cluster, front, {"ip": address})
            wait_until(lambda address=address: status("web") == [{"ip": address}])
        cluster.delete(front)
        wait_until(lambda: "it was deleted" in running.log)
        cluster.apply(ingress(namespace, "mark", annotations=BROKEN))
        wait_until(lambda: any(event["reason"] == "BadValue" for event in events(cluster, namespace)))
    assert status("web") == [{"ip": "192.0.2.2"}]


def test_only_the_holder_of_the_lease_writes_status(cluster, namespace, controller, status):
    cluster.apply(service(namespace), ingress(namespace, "web"))
    with controller("--publish-address", "192.0.2.1", name="first") as first:
        wait_until(lambda: status("web"))
        version = cluster.get(ingress(namespace, "web"))["metadata"]["resourceVersion"]
        with controller("--publish-address", "192.0.2.2", name="second") as second:
            cluster.apply(ingress(namespace, "mark", annotations=BROKEN))
            wait_until(lambda: events(cluster, namespace))
            assert cluster.get(ingress(namespace, "web"))["metadata"]["resourceVersion"] == version
            assert ["holding the Lease" in each.log for each in (first, second)] == [True, False]
            first.stop()
            wait_until(lambda: status("web") == [{"ip": "192.0.2.2"}])


def test_a_diagnostic_is_one_event_across_restarts_and_status_is_left_alone(
    cluster, namespace, controller, status
):
    cluster.apply(service(namespace), ingress(namespace, "foreign", class_name="other"))
    for count, name in enumerate(("first", "second"), 1):
        with controller():
            stored = cluster.apply(ingress(namespace, name, annotations=BROKEN))
            wait_until(lambda count=count: len(events(cluster, namespace)) >= count)
    first, second = events(cluster, namespace)
    assert (first["type"], first["reason"], first["count"]) == ("Warning", "BadValue", 1)
    assert second["involvedObject"]["uid"] == stored["metadata"]["uid"]
    described = cluster.kubectl("-n", namespace, "describe", "ingress", "first").stdout
    assert "10.0.0.0/33" in described.partition("Events:")[2] and "answer 503" in described
    assert status("first") is None
    assert not cluster.get(f"/apis/coordination.k8s.io/v1/namespaces/{namespace}/leases")["items"]


def test_the_webhook_refuses_errors_and_only_warns_of_what_is_absent(cluster, namespace, controller):
    certificate, key = cluster.authority.issue("validator", "127.0.0.1")
    port = free_port()
    rule = {"operations": ["*"], "apiGroups": ["*"], "apiVersions": ["v1"], "resources": ["ingresses"]}
    hook = {
        "name": "ingress.pygress.io",
        "rules": [rule],
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}},
        "clientConfig": {
            "url": f"https://127.0.0.1:{port}/validate",
            "caBundle": base64.b64encode(cluster.authority.certificate.read_bytes()).decode(),
        },
        "sideEffects": "None",
        "admissionReviewVersions": ["v1"],
    }
    version = "admissionregistration.k8s.io/v1"
    registration = manifest("ValidatingWebhookConfiguration", namespace, None, version, webhooks=[hook])
    old = ingress(namespace, "old", annotations=BROKEN)
    cluster.apply(service(namespace), old, secret("users", {"auth": b"ann:{PLAIN}x"}, namespace))

    def apply(name, **details):
        text = json.dumps(ingress(namespace, name, **details))
        return cluster.kubectl("apply", "--dry-run=server", "-f", "-", stdin=text, check=False)

    tls = ["--validating-webhook-certificate", certificate, "--validating-webhook-key", key]
    with controller("--validating-webhook-port", port, *tls):
        cluster.apply(registration)
        try:
            refusal = wait_until(lambda: apply("new", annotations=BROKEN).stderr)
            assert "error[bad-value]" in refusal and "10.0.0.0/33" in refusal
            with pytest.raises(ApiError, match="bad-value"):
                cluster.apply(ingress(namespace, "old", "moved", annotations=BROKEN))
            cluster.apply(ingress(namespace, "old", annotations=BROKEN, labels={"team": "a"}))
            cluster.apply(ingress(namespace, "foreign", annotations=BROKEN, class_name="other"))

            present = apply("new", annotations={"auth-type": "basic", "auth-secret": "users"})
            assert (present.returncode, present.stderr) == (0, "")
            absent = apply("new", annotations={"auth-type": "basic", "auth-secret": "later"})
            assert absent.returncode == 0 and "missing-secret" in absent.stderr
            cluster.delete(old)
        finally:
            cluster.delete(registration)


def test_check_render_and_explain_read_the_cluster(cluster, namespace, flags):
    cluster.apply(service(namespace), endpoints(namespace, ready=[7]), ingress(namespace, "shop"))
    cluster.apply(ingress(namespace, "broken", annotations=BROKEN))

    def run(*arguments):
        return subprocess.run([*PYGRESS, *arguments, *flags], capture_output=True, text=True)

    checked = run("check", "--format", "json")
    assert checked.returncode == 1
    assert [found["code"] for found in json.loads(checked.stdout)["diagnostics"]] == ["bad-value"]
    assert "10.244.0.7" in run("render", "--to", "envoy").stdout
    assert f"{namespace}/shop" in run("explain", "http://shop.test/").stdout


def test_the_kubernetes_flag_finds_the_cluster_as_kubectl_does(cluster, namespace):
    cluster.apply(service(namespace), endpoints(namespace, ready=[7]), ingress(namespace, "shop"))
    env = {**os.environ, "KUBECONFIG": str(cluster.kubeconfig)}
    flags = ["--kubernetes", "--watch-namespace", namespace]
    subprocess.run([*PYGRESS, "check", *flags], env=env, check=True)
    explained = subprocess.check_output(
        [*PYGRESS, "explain", "http://shop.test/", *flags], env=env, text=True
    )
    assert f"{namespace}/shop" in explained


def test_a_cluster_out_of_reach_is_one_line(cluster):
    nowhere = f"https://127.0.0.1:{free_port()}"
    kubeconfig = cluster.write_kubeconfig("nowhere", {"token": "hidden"}, server=nowhere)
    result = subprocess.run([*PYGRESS, "check", "--kubeconfig", kubeconfig], capture_output=True, text=True)
    (line,) = result.stderr.splitlines()
    assert result.returncode and f"no answer from {nowhere}" in line
