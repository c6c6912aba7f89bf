"""The chart's definition keeps every field, and the descriptor set's ConfigMap is followed."""

from tests.support.extensions.rpc import (
    LIBRARY,
    descriptor_map,
    descriptor_set,
    http2rpc,
    method,
    rpc_ingress,
    shop,
)
from tests.support.kube.cluster import CHART
from tests.support.traffic.gateway import Gateway
from tests.support.waiting import wait_until


def test_both_kinds_of_spec_are_served_from_a_cluster(cluster, namespace, tmp_path, request):
    definition = CHART / "crds" / "http2rpcs.yaml"
    cluster.kubectl("apply", "-f", definition)
    request.addfinalizer(lambda: cluster.kubectl("delete", "-f", definition))
    cluster.kubectl("wait", "--for=condition=Established", "-f", definition)
    grpc = {"descriptorSet": {"configMapName": "api", "key": "api.pb"}, "services": ["library.Books"]}
    resources = http2rpc("books", grpc=grpc | {"autoMapping": True}), shop("shop", method("a", "GET /a"))
    for resource in resources:
        resource["metadata"]["namespace"] = namespace
        route = rpc_ingress(resource["metadata"]["name"], "absent", namespace=namespace)
        cluster.apply(resource, route)
        assert cluster.get(resource)["spec"] == resource["spec"]
    flags = "--kubeconfig", cluster.kubeconfig, "--ingress-class=higress", "--controller-namespace", namespace

    with Gateway(tmp_path, *flags, files=False) as gateway:
        assert gateway.request("shop.test", "/a", method="PUT").status == 405
        assert gateway.request("books.test", "/unmapped").status == 503
        cluster.apply(
            descriptor_map("api", descriptor_set(tmp_path, LIBRARY, "--include_imports"), namespace)
        )
        wait_until(lambda: gateway.request("books.test", "/unmapped").status == 404, "the transcoder")
