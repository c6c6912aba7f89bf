"""The chart's values, and what a real API server makes of its objects. tests/node runs its pods."""

import json
import re
import shutil
import subprocess

import pytest
import yaml

from pygress.sidecar.injection.values import KNOWN_KEYS
from tests.support.kube.cluster import CHART, Cluster, render_chart
from tests.support.kube.objects import ingress
from tests.support.manifests.builders import manifest
from tests.support.node.images import checkout_of
from tests.support.node.workloads import RELEASED, RESTRICTED
from tests.support.programs import require
from tests.support.traffic.gateway import PYGRESS

HOME = "edge"
SCHEMA = json.loads((CHART / "values.schema.json").read_text())


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Its own, since releases register webhooks and classes."""
    with Cluster(tmp_path_factory.mktemp("cluster")) as own:
        own.apply(manifest("Namespace", HOME, labels=RESTRICTED))
        yield own


def as_flags(values):
    return [f"--set-json={key}={json.dumps(value)}" for key, value in values.items()]


def install(cluster, values, release="pygress", namespace=HOME):
    cluster.helm("upgrade", "--install", release, CHART, "-n", namespace, "--reset-values", *as_flags(values))


def rendered(values, *flags):
    return {(obj["kind"], obj["metadata"]["name"]): obj for obj in render_chart(*as_flags(values), *flags)}


def deployment(cluster, name, namespace=HOME):
    return cluster.get(f"/apis/apps/v1/namespaces/{namespace}/deployments/{name}")


def pod_spec(workload):
    return workload["spec"]["template"]["spec"]


def may(cluster, verb, resource, namespace, **details):
    attributes = {"verb": verb, "resource": resource, "namespace": namespace, **details}
    spec = {"user": f"system:serviceaccount:{HOME}:pygress-controller", "resourceAttributes": attributes}
    path = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
    return cluster.request("POST", path, {"spec": spec})["status"]["allowed"]


def test_an_upgrade_keeps_the_certificates_and_the_controller_has_few_rights(cluster):
    def certificates():
        found = cluster.get(f"/api/v1/namespaces/{HOME}/secrets?fieldSelector=type=kubernetes.io/tls")
        return [item["data"] for item in found["items"]]

    install(cluster, {})
    first = certificates()
    install(cluster, {"config": {"proxy-body-size": 10_000_000, "use-gzip": True}})
    assert len(first) == 3 and certificates() == first
    settings = cluster.get(f"/api/v1/namespaces/{HOME}/configmaps/pygress-config")["data"]
    assert settings == {"proxy-body-size": "10000000", "use-gzip": "true"}
    assert may(cluster, "list", "secrets", "default")
    assert not may(cluster, "create", "secrets", HOME)
    assert not may(cluster, "patch", "ingresses", "default", group="networking.k8s.io", subresource="status")


def test_watching_namespaces_needs_nothing_of_the_whole_cluster(cluster):
    install(cluster, {"watchNamespaces": ["default"], "clusterRole": False})
    assert may(cluster, "list", "ingresses", "default", group="networking.k8s.io")
    assert not may(cluster, "list", "ingressclasses", "", group="networking.k8s.io")
    cluster.apply(ingress("default", "shop"))
    flags = ["--watch-namespace=default", f"--controller-namespace={HOME}"]
    flags.append(f"--kubeconfig={cluster.kubeconfig_for(HOME, 'pygress-controller')}")
    checked = subprocess.run([*PYGRESS, "check", *flags], capture_output=True, text=True, timeout=120)
    assert "Ingress default/shop" in checked.stdout + checked.stderr


def test_a_platform_teams_values_reach_the_stored_objects(cluster):
    values = yaml.safe_load((CHART.parents[1] / "examples/production-values.yaml").read_text())
    install(cluster, values | {"monitoring": {}})

    def stored(group, kind, name):
        return cluster.get(f"/{group}/namespaces/{HOME}/{kind}/pygress-{name}")

    public, internal = (stored("api/v1", "services", name) for name in ("gateway", "gateway-internal"))
    assert [port["nodePort"] for port in public["spec"]["ports"]] == [30080, 30443, 30022]
    assert public["spec"]["loadBalancerIP"] == "203.0.113.7"
    assert public["spec"]["loadBalancerSourceRanges"] == ["198.51.100.0/24"]
    assert public["spec"]["externalIPs"] == ["203.0.113.8"]
    assert public["spec"]["ipFamilyPolicy"] == "PreferDualStack"
    assert internal["metadata"]["annotations"]["networking.gke.io/load-balancer-type"] == "Internal"
    assert [port["port"] for port in internal["spec"]["ports"]] == [80, 443, 22]
    assert "loadBalancerIP" not in internal["spec"] and internal["metadata"]["labels"]["team"] == "platform"
    scaling = stored("apis/autoscaling/v2", "horizontalpodautoscalers", "gateway")["spec"]
    assert (scaling["minReplicas"], scaling["metrics"][0]["resource"]["target"]["averageUtilization"]) == (
        3,
        70,
    )
    budget = stored("apis/policy/v1", "poddisruptionbudgets", "gateway")["spec"]
    assert budget["minAvailable"] == "50%" and "maxUnavailable" not in budget
    assert stored("api/v1", "configmaps", "config")["data"]["add-headers"] == f"{HOME}/pygress-add-headers"

    gateway = deployment(cluster, "pygress-gateway")
    assert gateway["spec"]["strategy"]["rollingUpdate"] == {"maxSurge": "25%", "maxUnavailable": 0}
    (spread,) = pod_spec(gateway)["topologySpreadConstraints"]
    assert spread["topologyKey"].endswith("zone") and spread["labelSelector"] == gateway["spec"]["selector"]
    envoy = next(each for each in pod_spec(gateway)["initContainers"] if each["name"] == "envoy")
    assert envoy["env"] == values["gateway"]["extraEnvs"]
    assert envoy["volumeMounts"][-1] == values["gateway"]["extraVolumeMounts"][0]
    for name in ("controller", "gateway", "injector"):
        pod = manifest("Pod", name, HOME, spec=pod_spec(deployment(cluster, f"pygress-{name}")))
        admitted = cluster.request("POST", f"/api/v1/namespaces/{HOME}/pods?dryRun=All", pod)
        # Or a Service named pygress-admin would set PYGRESS_ADMIN_PORT.
        assert admitted["spec"]["enableServiceLinks"] is False


def test_another_service_is_published_with_the_right_to_read_it_alone(cluster):
    cluster.apply(*(manifest("Namespace", name) for name in ("istio-system", "shop")))
    values = {"gateway": {"replicas": 0}, "publishService": "istio-system/front", "watchNamespaces": ["shop"]}
    install(cluster, values)
    services = cluster.get(f"/api/v1/namespaces/{HOME}/services")["items"]
    assert [each["metadata"]["name"] for each in services] == ["pygress-controller"]
    assert may(cluster, "watch", "services", "istio-system", name="front")
    assert not may(cluster, "watch", "services", "istio-system", name="other")
    assert not may(cluster, "get", "secrets", "istio-system")


def test_a_second_release_takes_a_class_of_its_own_and_keeps_it(cluster):
    def served(name, namespace=HOME):
        arguments = pod_spec(deployment(cluster, name, namespace))["containers"][0]["args"]
        return [each.partition("=")[2] for each in arguments if each.startswith("--ingress-class=")]

    cluster.apply(manifest("Namespace", "inner"))
    install(cluster, {})
    install(cluster, {}, namespace="inner")
    install(cluster, {"ingressClass": {"name": "staff"}}, release="staff")
    assert served("pygress-controller") == ["pygress"] and served("staff-pygress-controller") == ["staff"]
    cluster.helm("uninstall", "pygress", "-n", HOME)
    install(cluster, {}, namespace="inner")
    assert served("pygress-controller", "inner") == ["pygress-inner"]


@pytest.mark.parametrize(
    ("values", "complaint"),
    [
        ({"controller.config": {"whitelist-source-range": "10.0.0.0/8"}}, "(?s)controller.*config"),
        ({"controller.service": {"loadBalancerSourceRanges": ["10.0.0.0/8"]}}, "(?s)controller.*service"),
        ({"controller.extraArgs": {"enable-ssl-passthrough": ""}}, "extraArgs"),
        ({"controller.hostNetwork": True}, "hostNetwork"),
        ({"defaultBackend.enabled": True}, "defaultBackend"),
        ({"gateway.service.internal.enabled": True}, "internal"),
        ({"gateway.service.loadBalancerSourceRange": ["10.0.0.0/8"]}, "loadBalancerSourceRange"),
        ({"gateway.podDisruptionBudget.minAvailible": 1}, "minAvailible"),
        ({"networkPolicy.enabled": "false"}, "enabled"),
        ({"sidecarInjectorWebhook.sidecar.mtlsMode": "strict"}, "mtlsMode"),
        ({"tcp.ssh": "git/shell:22"}, "ssh"),
        ({"gateway.internalService.enabled": True}, "would be public"),
        ({"gateway.replicas": 0, "publishService": True}, "no gateway Service"),
        ({"gateway.kind": "DaemonSet", "gateway.autoscaling.enabled": True}, "needs a Deployment"),
        ({"addHeaders.a": "b", "config.add-headers": "mine"}, "addHeaders would replace it"),
        ({"xds.controllerSecret": "a"}, "go together"),
    ],
)
def test_values_that_would_not_do_what_they_say_are_refused(values, complaint):
    with pytest.raises(AssertionError) as refusal:
        rendered(values)
    assert re.search(complaint, str(refusal.value).partition("failed:\n")[2])


def test_the_released_values_still_work_even_without_the_new_defaults(tmp_path):
    """`helm upgrade --reuse-values` renders the new templates with the old values alone."""
    chart = shutil.copytree(CHART, tmp_path / "chart")
    shutil.copy(checkout_of(RELEASED) / "charts/pygress/values.yaml", chart)
    sidecar = {"statusPort": 0, "imagePullPolicy": "Always", "imagePullSecrets": ["a"], "mtlsMode": "STRICT"}
    sidecar |= {"resources": {"limits": {"cpu": 1}}, "holdApplicationUntilProxyStarts": True}
    documented = {
        "enabled": True,
        "nativeSidecars": False,
        "sidecar": sidecar | {"enablePrometheusMerge": False},
    }
    flags = as_flags(
        {"sidecarInjectorWebhook": documented, "gateway.replicas": None, "networkPolicy.enabled": True}
    )
    output = subprocess.check_output([require("helm"), "template", "pygress", chart, *flags])
    gateways = [
        obj for obj in yaml.safe_load_all(output) if obj and obj["metadata"]["name"] == "pygress-gateway"
    ]
    assert {obj["kind"] for obj in gateways} == {
        "Deployment",
        "Service",
        "ServiceAccount",
        "PodDisruptionBudget",
    }


def test_inject_knows_the_injectors_values():
    injector = SCHEMA["properties"]["sidecarInjectorWebhook"]["properties"]
    assert injector.keys() | SCHEMA["definitions"]["workload"]["properties"].keys() == KNOWN_KEYS


def test_openshift_picks_the_user_and_other_contexts_are_laid_over_ours():
    values = {
        "sidecarInjectorWebhook.enabled": True,
        "gateway.podSecurityContext": {"supplementalGroups": [7]},
    }
    objects = rendered(values, "--api-versions=security.openshift.io/v1")
    contexts = [
        pod_spec(obj)["securityContext"] for (kind, _), obj in objects.items() if kind == "Deployment"
    ]
    ours = {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}}
    assert sorted(contexts, key=len) == [ours, ours, ours | {"supplementalGroups": [7]}]


def test_monitors_name_ports_that_their_pods_have():
    group = {"name": "mine", "rules": [{"alert": "Gone", "expr": "up == 0"}]}
    monitoring = {"podMonitors": {"enabled": True}, "rules": {"enabled": True, "extraGroups": [group]}}
    objects, scraped = rendered({"monitoring": monitoring}), set()
    for name in ("pygress-controller", "pygress-gateway"):
        monitor, workload = objects["PodMonitor", name]["spec"], objects["Deployment", name]
        assert monitor["selector"] == workload["spec"]["selector"]
        ports = {port["name"]: port["containerPort"] for port in pod_spec(workload)["containers"][0]["ports"]}
        scraped |= {(ports[each["port"]], each["path"]) for each in monitor["podMetricsEndpoints"]}
    assert scraped == {(15014, "/metrics"), (15021, "/metrics"), (15021, "/metrics/traffic")}
    assert group in objects["PrometheusRule", "pygress-rules"]["spec"]["groups"]


def test_your_own_certificates_replace_the_generated_ones():
    own = {"xds.controllerSecret": "a", "xds.gatewaySecret": "b", "validatingWebhook.secretName": "c"}
    assert "Secret" not in {kind for kind, _ in rendered(own)}
