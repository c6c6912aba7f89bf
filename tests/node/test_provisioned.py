"""A provisioned Gateway's pods, in a namespace at the `restricted` Pod Security level."""

from tests.support.kube.gateway_api import conditions, gateway, http_route, install_definitions, listener
from tests.support.manifests.builders import manifest
from tests.support.node.workloads import RESTRICTED, Release
from tests.support.traffic.gateway import send
from tests.support.traffic.steady_load import SteadyLoad

VALUES = {
    "watchNamespaces": ["shop", "front"],
    "controller": {"replicas": 1},
    "gateway": {"replicas": 0, "drain": {"delaySeconds": 3}},
    "gatewayAPI": {"enabled": True},
}
OPEN = {"allowedRoutes": {"namespaces": {"from": "All"}}}


def test_a_gateway_is_served_on_low_ports_through_edits_and_then_leaves_nothing(node):
    def pods():
        return [pod["metadata"]["uid"] for pod in node.pods("front")]

    install_definitions(node, channel="standard")
    web = gateway("front", "web", listener(80, **OPEN))
    node.apply(manifest("Namespace", "front", labels=RESTRICTED), web)
    node.apply(http_route("shop", "provisioned", {"name": "web", "namespace": "front"}))
    with Release(node, "provisioning") as release:
        release.install(VALUES)
        node.wait(lambda: conditions(node.get(web)["status"])["Programmed"][0] == "True", "Programmed")
        address, first = node.get(web)["status"]["addresses"][0]["value"], pods()
        node.wait(lambda: send(80, "provisioned.test", address=address).status == 200)

        with SteadyLoad("provisioned.test", 80, None, address=address, newcomer=True, pause=0.02):
            both = listener(80, **OPEN), listener(81, **OPEN)
            node.apply(gateway("front", "web", *both))
            node.wait(lambda: "tcp-81" in str(node.get(manifest("Service", "web-pygress", "front"))))
            node.wait(lambda: send(81, "provisioned.test", address=address).status == 200)
            assert pods() == first
            node.apply(gateway("front", "web", *both, infrastructure={"labels": {"team": "shop"}}))
            node.wait(lambda: first[0] not in pods(), "the pod to be replaced")

        node.delete(web)
        node.wait(lambda: not pods() and not node.has(manifest("Service", "web-pygress", "front")))
