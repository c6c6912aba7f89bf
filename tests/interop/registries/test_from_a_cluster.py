"""An McpBridge and its Secret on a real API server, a real Consul and a real Envoy."""

import yaml

from tests.support.kube.cluster import CHART, Cluster
from tests.support.registries.following import NAMESPACE, route_to, secret
from tests.support.registries.servers import Consul
from tests.support.traffic.echo import Echo
from tests.support.traffic.gateway import Gateway
from tests.support.waiting import wait_until


def test_a_corrected_secret_brings_the_services(tmp_path_factory):
    folder = tmp_path_factory.mktemp
    with Cluster(folder("cluster")) as cluster, Consul(folder("consul")) as consul, Echo("a") as backend:
        consul.register("shop", backend.port)
        login, bridge = consul.objects()
        cluster.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": NAMESPACE}})
        cluster.apply(yaml.safe_load((CHART / "crds" / "mcpbridges.yaml").read_text()))
        cluster.kubectl("wait", "--for=condition=Established", "crd/mcpbridges.networking.higress.io")
        cluster.apply(secret(consulToken="wrong"), bridge, route_to(consul.host("shop")))
        kubeconfig = cluster.write_kubeconfig("admin", {"token": cluster.admin_token}, NAMESPACE)
        flags = "--kubeconfig", kubeconfig, "--ingress-class", "higress", "--allow-loopback-backends"

        with Gateway(folder("gateway"), *flags, files=False) as gateway:
            wait_until(lambda: "registry-down" in [found["code"] for found in gateway.diagnostics()])
            assert gateway.request("shop.test").status == 503
            cluster.apply(login)
            wait_until(lambda: gateway.request("shop.test").status == 200, "traffic")
            cluster.delete(bridge)
            wait_until(lambda: gateway.request("shop.test").status == 503, "the service to go")
