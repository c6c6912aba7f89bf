import json
import re

import pytest

from pygress.sidecar.conventions import SidecarError
from tests.support.sidecar.pods import container, inject, pod, variable

INJECT = "sidecar.istio.io/inject"
BATCH = [{"matchExpressions": [{"key": "tier", "operator": "In", "values": ["batch"]}]}]


def names(subject):
    return [
        [each["name"] for each in subject["spec"].get(group, [])]
        for group in ("initContainers", "containers")
    ]


@pytest.mark.parametrize(
    ("subject", "values", "injected"),
    [
        (pod(), {}, True),
        (pod(labels={INJECT: "true"}, spec={"hostNetwork": True}), {}, False),
        (pod(labels={INJECT: "true"}), {"policy": "off"}, False),
        (pod({INJECT: "false"}), {}, False),
        (pod({INJECT: "false"}, {INJECT: "true"}), {"policy": "disabled"}, True),
        (pod({INJECT: "true"}, {INJECT: "True"}), {"policy": "disabled"}, False),
        (pod({INJECT: "true"}, {"tier": "batch"}), {"neverInjectSelector": BATCH}, True),
        (pod(labels={"tier": "batch"}), {"neverInjectSelector": BATCH, "alwaysInjectSelector": BATCH}, False),
        (pod(labels={"tier": "batch"}), {"policy": "disabled", "alwaysInjectSelector": BATCH}, True),
        (
            pod(labels={"tier": "web"}),
            {"neverInjectSelector": [{}, *BATCH, {"matchLabels": {"a": "b"}}]},
            True,
        ),
        (pod(), {"neverInjectSelector": [{"matchExpressions": [{"key": "a", "operator": "NotIn"}]}]}, False),
        (pod(), {"neverInjectSelector": [{"matchExpressions": [{"key": "a", "operator": "Exists"}]}]}, True),
        (pod(name="istio-proxy", args=["proxy", "sidecar"]), {}, False),
    ],
)
def test_policy(subject, values, injected):
    assert (inject(subject, values).pod != subject) == injected


def test_a_skipped_pod_that_asks_for_strict_is_warned():
    [warning] = inject(pod({"sidecar.pygress.io/mtls-mode": "STRICT"}, spec={"hostNetwork": True})).warnings
    assert "STRICT mutual TLS is not enforced" in warning


def test_system_namespaces_are_skipped():
    assert "system namespace" in inject(pod(labels={INJECT: "true"}), namespace="kube-system").skipped_because


@pytest.mark.parametrize(
    ("annotations", "order", "hooks"),
    [
        (
            {"sidecar.istio.io/nativeSidecar": "true"},
            [["istio-init", "istio-proxy", "setup"], ["app"]],
            ["preStop"],
        ),
        ({}, [["setup", "istio-init"], ["app", "istio-proxy"]], []),
        (
            {"proxy.istio.io/config": '{"holdApplicationUntilProxyStarts": true}'},
            [["setup", "istio-init"], ["istio-proxy", "app"]],
            ["postStart"],
        ),
        ({"sidecar.istio.io/interceptionMode": "NONE"}, [["setup"], ["app", "istio-proxy"]], []),
    ],
)
def test_placement(annotations, order, hooks):
    injected = inject(pod(annotations, spec={"initContainers": [{"name": "setup"}]}), native=False).pod
    assert names(injected) == order
    assert list(container(injected, "istio-proxy").get("lifecycle", {})) == hooks


def test_a_second_injection_can_change_the_form():
    injected = inject(pod()).pod
    injected["metadata"]["annotations"]["sidecar.istio.io/nativeSidecar"] = "false"
    moved = inject(injected).pod
    assert names(moved) == [["istio-init"], ["app", "istio-proxy"]]
    assert not {"restartPolicy", "lifecycle"} & container(moved, "istio-proxy").keys()


def test_metadata():
    subject = pod() | {"metadata": {"generateName": "web-5d9-", "labels": {"pod-template-hash": "5d9"}}}
    injected = inject(subject, {"sidecar": {"imagePullSecrets": ["registry"]}}).pod
    metadata = injected["metadata"]
    assert metadata["annotations"]["sidecar.istio.io/status"] == (
        '{"initContainers":["istio-init","istio-proxy"],"containers":null,"volumes":["istio-envoy"],'
        '"imagePullSecrets":["registry"],"revision":"default"}'
    )
    assert injected["spec"]["imagePullSecrets"] == [{"name": "registry"}]
    assert metadata["annotations"]["kubectl.kubernetes.io/default-container"] == "app"
    assert metadata["labels"]["service.istio.io/canonical-name"] == "web"


def test_the_authors_own_proxy_container_overrides_the_template():
    own = {"name": "istio-proxy", "image": "auto", "resources": {"limits": {"cpu": "3"}}, "futureField": 1}
    subject = pod()
    subject["spec"]["containers"].append(own)
    injected = inject(subject, {"sidecar": {"image": "registry.test/pygress:1"}}).pod
    proxy = container(injected, "istio-proxy")
    assert (proxy["image"], proxy["futureField"]) == ("registry.test/pygress:1", 1)
    assert proxy["resources"]["limits"] == {"cpu": "3", "memory": "1Gi"}
    assert json.loads(injected["metadata"]["annotations"]["proxy.istio.io/overrides"]) == {
        "containers": [own]
    }


def test_annotations_tune_the_sidecar():
    injection = inject(
        pod(
            {
                "sidecar.istio.io/proxyCPU": "4",
                "readiness.status.sidecar.istio.io/periodSeconds": "2",
                "traffic.sidecar.istio.io/includeInboundPorts": "80, 443",
                "proxy.istio.io/config": "terminationDrainDuration: 1m30s\nproxyMetadata: {A: b}\nsds: {}",
            }
        )
    )
    proxy = container(injection.pod, "istio-proxy")
    assert proxy["resources"] == {"requests": {"cpu": "4"}}
    assert proxy["readinessProbe"]["periodSeconds"] == 2
    assert "--drain-seconds=90" in proxy["args"]
    assert variable(injection.pod, "A") == "b"
    assert "--include-ports=80,443" in container(injection.pod, "istio-init")["args"]
    assert injection.warnings == ["sds in proxy.istio.io/config is not supported, and is ignored"]


def test_prometheus_annotations_move_to_the_agent():
    annotations = {"prometheus.io/scrape": "true", "prometheus.io/port": "9102"}
    injected = inject(pod(annotations)).pod
    assert variable(injected, "ISTIO_PROMETHEUS_ANNOTATIONS") == '{"scrape":"true","path":"","port":"9102"}'
    assert injected["metadata"]["annotations"]["prometheus.io/port"] == "15020"
    unmerged = inject(pod(annotations | {"prometheus.istio.io/merge-metrics": "false"})).pod
    assert unmerged["metadata"]["annotations"]["prometheus.io/port"] == "9102"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("status.sidecar.istio.io/port", "65536"),
        ("status.sidecar.istio.io/port", "15006"),
        ("sidecar.istio.io/interceptionMode", "TPROXY"),
        ("sidecar.istio.io/nativeSidecar", "maybe"),
        ("sidecar.istio.io/proxyMemory", "1 GB"),
        ("traffic.sidecar.istio.io/excludeInboundPorts", "80 -j ACCEPT"),
        ("traffic.sidecar.istio.io/includeOutboundIPRanges", "10.0.0.0/33"),
        ("readiness.status.sidecar.istio.io/periodSeconds", "-1"),
        ("proxy.istio.io/config", "{"),
        ("proxy.istio.io/config", "[1]"),
        ("proxy.istio.io/config", "terminationDrainDuration: soon"),
        ("proxy.istio.io/overrides", '{"containers": 1}'),
        ("prometheus.io/port", "15090"),
        ("prometheus.istio.io/scrape-targets", "80:/a,web:/b"),
        ("sidecar.pygress.io/mtls-mode", "strict"),
        ("sidecar.pygress.io/tls-secret", "other/secret"),
    ],
)
def test_a_malformed_annotation_is_refused_by_name(name, value):
    with pytest.raises(SidecarError, match=re.escape(f"the annotation {name} is invalid")):
        inject(pod({name: value}))


@pytest.mark.parametrize(
    ("subject", "message"),
    [
        ({"spec": {}}, "needs containers"),
        (pod(env="A=1"), r"containers\[0\]\.env"),
        (pod({INJECT: False}), "sidecar.istio.io/inject in its annotations must be a string"),
        (pod(livenessProbe={"tcpSocket": {"port": 0}}), "livenessProbe of container app is invalid"),
        (pod(spec={"volumes": [{"name": "istio-envoy", "hostPath": {}}]}), "volume name istio-envoy"),
        (pod({"sidecar.pygress.io/mtls-mode": "STRICT"}), "needs a Secret"),
        (pod({"sidecar.pygress.io/mtls": "STRICT"}), "mtls is unknown"),
    ],
)
def test_a_pod_that_cannot_work_is_refused(subject, message):
    with pytest.raises(SidecarError, match=message):
        inject(subject)


def test_strict_is_refused_without_capture():
    with pytest.raises(SidecarError, match="cannot be enforced"):
        inject(
            pod({"sidecar.istio.io/interceptionMode": "NONE"}),
            {"sidecar": {"mtlsMode": "STRICT", "tlsSecret": "a"}},
        )


@pytest.mark.parametrize(("included", "excluded"), [("", ""), ("80", "80,81")])
def test_strict_is_refused_when_no_port_is_captured(included, excluded):
    ports = {
        "traffic.sidecar.istio.io/includeInboundPorts": included,
        "traffic.sidecar.istio.io/excludeInboundPorts": excluded,
    }
    assert container(inject(pod(ports)).pod, "istio-proxy")
    with pytest.raises(SidecarError, match="no inbound port is captured"):
        inject(pod(ports), {"sidecar": {"mtlsMode": "STRICT", "tlsSecret": "a"}})
