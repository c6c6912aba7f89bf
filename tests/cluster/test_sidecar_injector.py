"""The chart's injector, called by a real kube-apiserver."""

import base64
import copy
import json
from types import SimpleNamespace

import pytest
import yaml

from tests.support.kube.cluster import ApiError, render_chart
from tests.support.ports import free_port
from tests.support.sidecar.pods import PYGRESS, Issuer, container, inject, pod, probers, project, running
from tests.support.waiting import wait_until

PROBES = {
    "ports": [{"name": "web", "containerPort": 8443}],
    "readinessProbe": {"httpGet": {"port": "web", "scheme": "HTTPS"}},
    "livenessProbe": {"tcpSocket": {"port": 7000}, "timeoutSeconds": 4},
    "startupProbe": {"grpc": {"port": 9090}},
    "lifecycle": {"preStop": {"httpGet": {"path": "/stop", "port": 8080}}},
}


def injector_objects(*arguments):
    rendered = render_chart("--set=sidecarInjectorWebhook.enabled=true", *arguments)
    return {obj["kind"]: obj for obj in rendered if "injector" in obj["metadata"]["name"]}


def pod_spec(objects):
    return objects["Deployment"]["spec"]["template"]["spec"]


def create(cluster, namespace, subject, query=""):
    return cluster.request("POST", f"/api/v1/namespaces/{namespace}/pods{query}", subject)


def admitted(cluster, namespace, subject):
    return create(cluster, namespace, subject, "?dryRun=All")


def labelled_namespace(cluster, labels):
    name = cluster.new_namespace()
    cluster.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": labels}})
    return name


@pytest.fixture(scope="module")
def injector(cluster, tmp_path_factory):
    """Runs the Deployment's own command. No Service is routed here, so it is registered by URL."""
    objects = injector_objects("--kube-version=1.34.0")
    folder, port, issuer = tmp_path_factory.mktemp("injector"), free_port(), Issuer()
    project(folder / "tls", issuer.secret())
    project(folder / "values", objects["ConfigMap"]["data"])
    arguments = [
        each.replace("/etc/pygress", str(folder)) for each in pod_spec(objects)["containers"][0]["args"]
    ]
    registration = copy.deepcopy(objects["MutatingWebhookConfiguration"])
    registration["metadata"]["name"] += "-by-url"
    hook = registration["webhooks"][0]
    url = f"https://127.0.0.1:{port}{hook['clientConfig']['service']['path']}"
    hook["clientConfig"] = {"url": url, "caBundle": base64.b64encode(issuer.pem.encode()).decode()}
    namespace = labelled_namespace(cluster, {"pygress.io/injection": "enabled"})

    def injects():
        try:
            return container(admitted(cluster, namespace, pod()), "istio-proxy")
        except ApiError as error:
            assert "failed calling webhook" in str(error)

    with running([*PYGRESS, *arguments, f"--port={port}"]):
        cluster.apply(registration)
        try:
            wait_until(injects, "the API server to call the webhook")
            yield SimpleNamespace(objects=objects, folder=folder, namespace=namespace)
        finally:
            cluster.delete(registration)


def test_the_stored_pod_has_the_sidecar_and_the_rewritten_probes(cluster, injector):
    subject = pod(**PROBES) | {"metadata": {"generateName": "web-"}}
    name = create(cluster, injector.namespace, subject)["metadata"]["name"]
    stored = cluster.get(f"/api/v1/namespaces/{injector.namespace}/pods/{name}")

    assert [each["name"] for each in stored["spec"]["initContainers"]] == ["istio-init", "istio-proxy"]
    assert container(stored, "istio-proxy")["restartPolicy"] == "Always"
    app = container(stored, "app")
    for field, suffix in [
        ("readinessProbe", "readyz"),
        ("livenessProbe", "livez"),
        ("startupProbe", "startupz"),
    ]:
        assert app[field]["httpGet"] == {"path": f"/app-health/app/{suffix}", "port": 15020, "scheme": "HTTP"}
    assert app["lifecycle"]["preStop"]["httpGet"]["path"] == "/app-lifecycle/app/prestopz"
    assert probers(stored) == {
        "/app-health/app/readyz": {
            "httpGet": {"path": "/", "port": 8443, "scheme": "HTTPS"},
            "timeoutSeconds": 1,
        },
        "/app-health/app/livez": {"tcpSocket": {"port": 7000}, "timeoutSeconds": 4},
        "/app-health/app/startupz": {"grpc": {"port": 9090, "service": ""}, "timeoutSeconds": 1},
        "/app-lifecycle/app/prestopz": {"httpGet": {"path": "/stop", "port": 8080, "scheme": "HTTP"}},
    }


@pytest.mark.parametrize("native", ["true", "false"])
def test_a_copy_of_an_injected_pod_is_stored_unchanged(cluster, injector, native):
    annotations = {
        "sidecar.istio.io/nativeSidecar": native,
        "sidecar.pygress.io/tls-secret": "identity",
        "proxy.istio.io/config": "holdApplicationUntilProxyStarts: true",
    }
    subject = pod(annotations, **PROBES)
    subject["spec"]["containers"].append(
        {"name": "istio-proxy", "image": "auto", "env": [{"name": "A", "value": "1"}]}
    )
    first = admitted(cluster, injector.namespace, subject)
    metadata = {key: first["metadata"][key] for key in ("name", "labels", "annotations")}
    second = admitted(cluster, injector.namespace, first | {"metadata": metadata})
    assert second["spec"] == first["spec"]
    assert metadata.items() <= second["metadata"].items()


def test_a_pod_injected_offline_keeps_its_form_and_probes(cluster, injector):
    offline = inject(pod(**PROBES), native=False).pod
    stored = admitted(cluster, injector.namespace, offline)
    assert [each["name"] for each in stored["spec"]["containers"]] == ["app", "istio-proxy"]
    assert probers(stored) == probers(offline)


def test_a_malformed_annotation_is_refused_with_its_name(cluster, injector):
    with pytest.raises(ApiError, match=r"status\.sidecar\.istio\.io/port is invalid: 'many' is not a port"):
        admitted(cluster, injector.namespace, pod({"status.sidecar.istio.io/port": "many"}))


def test_warnings_reach_kubectl(cluster, injector):
    subject = json.dumps(pod(livenessProbe={"tcpSocket": {"port": "admin"}}))
    result = cluster.kubectl("create", "--dry-run=server", "-n", injector.namespace, "-f-", stdin=subject)
    assert "livenessProbe of container app is not rewritten" in result.stderr


@pytest.mark.parametrize(
    "labels",
    [{}, {"istio-injection": "enabled"}, {"pygress.io/injection": "enabled", "istio.io/rev": "stable"}],
)
def test_other_namespaces_are_left_alone(cluster, injector, labels):
    assert not container(admitted(cluster, labelled_namespace(cluster, labels), pod()), "istio-proxy")


def test_a_changed_config_map_applies_without_a_restart(cluster, injector):
    changed = injector_objects("--set=sidecarInjectorWebhook.rewriteAppHTTPProbe=false")
    project(injector.folder / "values", changed["ConfigMap"]["data"])
    try:
        stored = admitted(cluster, injector.namespace, pod(**PROBES))
    finally:
        project(injector.folder / "values", injector.objects["ConfigMap"]["data"])
    assert container(stored, "app")["livenessProbe"]["tcpSocket"] == {"port": 7000}
    assert not probers(stored)


def test_the_api_server_accepts_the_charts_objects(cluster, injector):
    cluster.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "pygress-system"}})
    text = yaml.safe_dump_all(injector.objects.values())
    cluster.kubectl("apply", "--server-side", "--force-conflicts", "--dry-run=server", "-f-", stdin=text)
    client = injector.objects["MutatingWebhookConfiguration"]["webhooks"][0]["clientConfig"]
    assert client["caBundle"] == injector.objects["Secret"]["data"]["ca.crt"]
    assert client["service"]["name"] == injector.objects["Service"]["metadata"]["name"]


def test_an_older_cluster_with_its_own_certificate():
    objects = injector_objects(
        "--kube-version=1.32.0", "--set=sidecarInjectorWebhook.certificate.secretName=mine"
    )
    assert "--native-sidecars=false" in pod_spec(objects)["containers"][0]["args"]
    assert "Secret" not in objects
    assert pod_spec(objects)["volumes"][0]["secret"] == {"secretName": "mine"}


def test_the_injector_is_off_by_default():
    assert not [obj for obj in render_chart() if "injector" in obj["metadata"]["name"]]
