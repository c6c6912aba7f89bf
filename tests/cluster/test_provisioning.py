"""A controller with the chart's flags, rights and template. Nothing runs pods here: tests/node does."""

import contextlib
import json
import queue
from types import SimpleNamespace

import grpc
import pytest
from envoy.service.discovery.v3 import ads_pb2_grpc, discovery_pb2
from envoy.service.status.v3 import csds_pb2, csds_pb2_grpc

from pygress import xds
from tests.support.kube.cluster import CHART, ApiError, Cluster
from tests.support.kube.gateway_api import (
    conditions,
    gateway,
    gateway_class,
    http_route,
    install_definitions,
    listener,
    set_status,
)
from tests.support.kube.objects import ingress, service, tls_secret
from tests.support.manifests.builders import manifest
from tests.support.traffic.gateway import Gateway
from tests.support.waiting import wait_until

HOME = "edge"
MERGE = "application/merge-patch+json"
INTERNAL = {"example.com/internal": "true"}
KINDS = ("ServiceAccount", "Deployment", "Service")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as own:
        yield own


@pytest.fixture(scope="module", autouse=True)
def controller(cluster, tmp_path_factory):
    values = {"enabled": True, "attach": [f"{HOME}/shared"], "service": {"annotations": INTERNAL}}
    install = ["upgrade", "--install", "pygress", CHART, "-n", HOME, "--create-namespace"]
    install += ["--set=validatingWebhook.enabled=false", f"--set-json=gatewayAPI={json.dumps(values)}"]
    assert "lacks the definitions" in cluster.helm(*install).stdout
    install_definitions(cluster, channel="standard")
    cluster.helm(*install)

    folder = tmp_path_factory.mktemp("controller")
    (folder / "template.yaml").write_text(
        cluster.get(manifest("ConfigMap", "pygress-proxy", HOME))["data"]["template.yaml"]
    )
    pod = cluster.get(manifest("Deployment", "pygress-controller", HOME, "apps/v1"))["spec"]["template"][
        "spec"
    ]
    flags = [
        flag
        for flag in pod["containers"][0]["args"]
        if flag.startswith(("--gateway", "--election", "--public"))
    ]
    certificate, key = cluster.authority.issue("xds", "127.0.0.1")
    flags += ["--xds-cert", certificate, "--xds-key", key, "--xds-ca", cluster.authority.certificate]
    cluster.apply(tls_secret(HOME, "default", cluster.authority.issue("default", "*.test")))
    flags += ["--default-ssl-certificate", f"{HOME}/default"]
    flags += ["--kubeconfig", cluster.kubeconfig_for(HOME, "pygress-controller")]
    with Gateway(
        folder, *flags, "--proxy-template", folder / "template.yaml", command="serve", files=False
    ) as running:
        yield running
        assert "cannot read" not in running.log and "cannot write" not in running.log


def own(namespace, kind, name="web-pygress"):
    return manifest(kind, name, namespace, "apps/v1" if kind == "Deployment" else "v1")


def provisioned(cluster, namespace, name="web-pygress"):
    wait_until(lambda: cluster.has(own(namespace, "Service", name)), "the Service")
    account, deployment, front = (cluster.get(own(namespace, kind, name)) for kind in KINDS)
    return SimpleNamespace(
        account=account, deployment=deployment, service=front, pod=deployment["spec"]["template"]
    )


def await_programmed(cluster, obj, expected):
    """The Gateway's status, once it says this of its present generation."""

    def current():
        stored = cluster.get(obj)
        is_current = (
            stored["status"]["conditions"][0].get("observedGeneration") == stored["metadata"]["generation"]
        )
        return is_current and conditions(stored["status"])["Programmed"] == expected and stored["status"]

    return wait_until(current, f"Programmed: {expected}")


def set_ready(cluster, namespace, count):
    set_status(cluster, own(namespace, "Deployment"), {"replicas": 1, "readyReplicas": count})


def give_address(cluster, target, address):
    set_status(cluster, target, {"loadBalancer": {"ingress": [{"ip": address}]}})


def test_programmed_and_the_address_follow_the_pods_and_the_load_balancer(cluster, namespace):
    web = gateway(namespace, "web")
    cluster.apply(web)
    provisioned(cluster, namespace)
    await_programmed(cluster, web, ("False", "AddressNotAssigned"))
    give_address(cluster, own(namespace, "Service"), "192.0.2.1")
    assert "addresses" not in await_programmed(cluster, web, ("False", "Pending"))
    set_ready(cluster, namespace, 1)
    addresses = await_programmed(cluster, web, ("True", "Programmed"))["addresses"]
    assert addresses == [{"type": "IPAddress", "value": "192.0.2.1"}]
    set_ready(cluster, namespace, 0)
    assert await_programmed(cluster, web, ("False", "Pending"))["addresses"] == addresses

    set_ready(cluster, namespace, 1)
    cluster.apply(gateway(namespace, "web", addresses=[{"value": "192.0.2.7"}]))
    await_programmed(cluster, web, ("False", "AddressNotUsable"))
    spec = wait_until(
        lambda: "loadBalancerIP" in (spec := provisioned(cluster, namespace).service["spec"]) and spec
    )
    assert spec["loadBalancerIP"] == "192.0.2.7" and "externalIPs" not in spec
    give_address(cluster, own(namespace, "Service"), "192.0.2.7")
    await_programmed(cluster, web, ("True", "Programmed"))


def test_an_attached_gateway_gets_no_pods_and_follows_the_charts_service(cluster):
    shared = gateway(HOME, "shared")
    cluster.apply(shared)
    await_programmed(cluster, shared, ("False", "Pending"))
    give_address(cluster, own(HOME, "Service", "pygress-gateway"), "192.0.2.9")
    labels = {"kubernetes.io/service-name": "pygress-gateway"}
    ready = [{"addresses": ["10.244.0.9"], "conditions": {"ready": True}}]
    cluster.apply(manifest("EndpointSlice", "pods", HOME, labels=labels, addressType="IPv4", endpoints=ready))
    wait_until(lambda: await_programmed(cluster, shared, ("True", "Programmed")).get("addresses"))
    assert not cluster.has(own(HOME, "Deployment", "shared-pygress"))


def test_listeners_and_replicas_change_no_pod_and_a_bad_edit_changes_nothing(cluster, namespace):
    def ports():
        return [
            (each["port"], each["protocol"])
            for each in provisioned(cluster, namespace).service["spec"]["ports"]
        ]

    sizes = manifest("ConfigMap", "sizes", namespace, data={"memory-limit": "1Gi"})
    infrastructure = {"parametersRef": {"group": "", "kind": "ConfigMap", "name": "sizes"}}
    cluster.apply(sizes, gateway(namespace, "web", infrastructure=infrastructure))
    first = provisioned(cluster, namespace)
    assert first.pod["spec"]["initContainers"][1]["resources"]["limits"] == {"memory": "1Gi"}

    web = gateway(namespace, "web", listener(53, "TCP"), listener(53, "UDP"), infrastructure=infrastructure)
    cluster.apply(web, sizes | {"data": {"memory-limit": "1Gi", "replicas": "3"}})
    wait_until(lambda: ports() == [(53, "TCP"), (53, "UDP")])
    wait_until(lambda: provisioned(cluster, namespace).deployment["spec"]["replicas"] == 3)
    second = provisioned(cluster, namespace)
    assert second.pod == first.pod

    cluster.apply(sizes | {"data": {"image": "mine"}})
    wait_until(lambda: conditions(cluster.get(web)["status"])["Accepted"] == ("False", "InvalidParameters"))
    third = provisioned(cluster, namespace)
    assert (third.deployment, third.service) == (second.deployment, second.service)


def test_labels_and_annotations_reach_every_object_but_give_no_rights(cluster, namespace):
    labels = {"team": "shop", "app.kubernetes.io/component": "gateway"}
    unconfined = "container.apparmor.security.beta.kubernetes.io/envoy"
    notes = {
        "note": "x",
        "example.com/internal": "false",
        unconfined: "unconfined",
        "k8s.v1.cni.cncf.io/networks": "lan",
    }
    cluster.apply(gateway(namespace, "web", infrastructure={"labels": labels, "annotations": notes}))
    made = provisioned(cluster, namespace)
    for each in (made.account, made.deployment, made.service, made.pod):
        wanted = {
            "team": "shop",
            "app.kubernetes.io/component": "proxy",
            "gateway.networking.k8s.io/gateway-name": "web",
        }
        assert wanted.items() <= each["metadata"]["labels"].items()
        assert each["metadata"]["annotations"]["note"] == "x"
    assert not {unconfined, "k8s.v1.cni.cncf.io/networks"} & made.pod["metadata"]["annotations"].keys()
    assert INTERNAL.items() <= made.service["metadata"]["annotations"].items()

    cluster.apply(gateway(namespace, "web"))
    wait_until(lambda: "team" not in provisioned(cluster, namespace).service["metadata"]["labels"])


def test_what_is_edited_or_deleted_comes_back_but_an_autoscaler_keeps_its_count(cluster, namespace):
    cluster.apply(gateway(namespace, "web"))
    first = provisioned(cluster, namespace)
    edit = {"spec": {"replicas": 5, "template": {"spec": {"terminationGracePeriodSeconds": 1}}}}
    cluster.request(
        "PATCH", f"/apis/apps/v1/namespaces/{namespace}/deployments/web-pygress", edit, content_type=MERGE
    )
    cluster.delete(own(namespace, "Service"))
    wait_until(lambda: provisioned(cluster, namespace).pod == first.pod)
    assert provisioned(cluster, namespace).deployment["spec"]["replicas"] == 5


def test_an_object_of_the_same_name_is_neither_taken_over_nor_deleted(cluster, namespace):
    web, theirs = gateway(namespace, "web"), cluster.apply(service(namespace, "web-pygress"))
    cluster.apply(web)
    assert "web-pygress exists" in str(await_programmed(cluster, web, ("False", "NoResources")))
    cluster.delete(web)
    wait_until(lambda: not cluster.has(own(namespace, "ServiceAccount")))
    assert cluster.get(theirs) == theirs


def test_a_tenants_imitation_of_our_objects_stops_nothing(cluster, namespace):
    cluster.apply(gateway(namespace, "web"))
    labels = provisioned(cluster, namespace).service["metadata"]["labels"]
    owner = {"apiVersion": "v1", "kind": "Gateway", "name": "../a/b", "uid": "none"}
    details = {"labels": labels, "metadata": {"ownerReferences": [owner]}}
    cluster.apply(
        manifest(
            "Service", "fake", namespace, **details, spec={"type": "ExternalName", "externalName": "a.test"}
        )
    )
    cluster.apply(gateway(namespace, "next"))
    assert provisioned(cluster, namespace, "next-pygress") and cluster.has(own(namespace, "Service", "fake"))


def test_any_name_is_provisioned_and_all_goes_when_the_gateway_changes_class(cluster, namespace):
    def services():
        return cluster.get(f"/api/v1/namespaces/{namespace}/services")["items"]

    names = ["1.a", "1-a", "x" * 253]
    cluster.apply(gateway_class("other", "example.com/other"), *(gateway(namespace, name) for name in names))
    wait_until(lambda: len(services()) == len(names))
    cluster.apply(*(gateway(namespace, name, class_name="other") for name in names))
    wait_until(lambda: not cluster.get(f"/api/v1/namespaces/{namespace}/serviceaccounts")["items"])
    assert not services() and not cluster.get(f"/apis/apps/v1/namespaces/{namespace}/deployments")["items"]


def token_of(cluster, namespace, account="web-pygress", audiences=("xds.pygress.io",)):
    path = f"/api/v1/namespaces/{namespace}/serviceaccounts/{account}/token"
    return cluster.request("POST", path, {"spec": {"audiences": audiences}})["status"]["token"]


def channel_to(cluster, port):
    return grpc.secure_channel(
        f"127.0.0.1:{port}", grpc.ssl_channel_credentials(cluster.authority.certificate.read_bytes())
    )


@contextlib.contextmanager
def subscribed(cluster, port, token, type_url=xds.LISTENER, names=()):
    """The responses to a client whose node claims to be the gateway of Ingresses."""
    requests = queue.SimpleQueue()
    node = {"id": "ingress", "cluster": "ingress"}
    requests.put(
        discovery_pb2.DeltaDiscoveryRequest(node=node, type_url=type_url, resource_names_subscribe=names)
    )
    with channel_to(cluster, port) as channel:
        stub = ads_pb2_grpc.AggregatedDiscoveryServiceStub(channel)
        metadata = [("authorization", f"Bearer {token}")] if token else []
        try:
            yield stub.DeltaAggregatedResources(iter(requests.get, None), metadata=metadata, timeout=60)
        finally:
            requests.put(None)


def fetched(cluster, port, token, type_url=xds.LISTENER, names=()):
    with subscribed(cluster, port, token, type_url, names) as responses:
        return [each for each in next(responses).resources if each.HasField("resource")]


def test_a_token_fetches_its_own_gateway_and_nothing_else(cluster, controller):
    shop, bank, legacy = (cluster.new_namespace(name) for name in ("shop", "bank", "legacy"))
    for namespace in (shop, bank, legacy):
        cluster.apply(
            service(namespace),
            tls_secret(namespace, "tls", cluster.authority.issue(namespace, f"{namespace}.test")),
        )
    cluster.apply(ingress(legacy, legacy, secret="tls"))
    secure = listener(443, "HTTPS", tls={"certificateRefs": [{"name": "tls"}]})
    for namespace in (shop, bank):
        cluster.apply(http_route(namespace, namespace, "web"), gateway(namespace, "web", secure))
        provisioned(cluster, namespace)
    port, keys = controller.xds_port + 2, [f"certificate/{each}/tls" for each in (shop, bank, legacy)]
    keys.append(f"certificate/{HOME}/default")

    with subscribed(cluster, port, token_of(cluster, bank)) as banks:
        next(banks)
        token = token_of(cluster, shop)
        assert [each.name for each in fetched(cluster, port, token, xds.SECRET, keys)] == keys[:1]
        rest = str([fetched(cluster, port, token, kind) for kind in (xds.LISTENER, xds.CLUSTER)])
        assert shop in rest and bank not in rest and legacy not in rest
        with channel_to(cluster, port) as channel:
            inspect = csds_pb2_grpc.ClientStatusDiscoveryServiceStub(channel).FetchClientStatus
            for metadata in ([], [("authorization", f"Bearer {token}")]):
                assert not inspect(csds_pb2.ClientStatusRequest(), metadata=metadata, timeout=60).config
        cluster.delete(gateway(bank, "web"))
        with pytest.raises(grpc.RpcError, match="is gone"):
            list(banks)

    cluster.apply(own(shop, "ServiceAccount", "default"), own(HOME, "ServiceAccount", "shared-pygress"))
    for wrong, refusal in [
        (None, "takes the token"),
        ("made-up", "no ServiceAccount's token"),
        (token_of(cluster, shop, audiences=()), "no ServiceAccount's token"),
        (token_of(cluster, shop, "default"), "no provisioned Gateway"),
        (token_of(cluster, HOME, "shared-pygress"), "no provisioned Gateway"),
    ]:
        with pytest.raises(grpc.RpcError, match=refusal):
            fetched(cluster, port, wrong)
    with pytest.raises(grpc.RpcError, match="UNAVAILABLE"):
        fetched(cluster, controller.xds_port, token)
    with pytest.raises(ApiError, match="401"):
        cluster.request("GET", "/api", token=token)
