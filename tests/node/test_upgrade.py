"""From the released chart and image to these, and restarts, under load."""

import base64

from tests.support.kube.objects import ingress
from tests.support.manifests.builders import manifest, secret
from tests.support.node import images
from tests.support.node.workloads import IMAGE, RELEASED, Release, is_ready, states
from tests.support.traffic.gateway import send

VALUES = {"publishService": True, "gateway": {"drain": {"delaySeconds": 5}}}
USERS = {"auth": b"ann:$apr1$salt$.GqjPUFN/bZBc8acjwZ.4/"}
PASSWORD = {"authorization": f"Basic {base64.b64encode(b'ann:open').decode()}"}


def names(release):
    return {pod["metadata"]["name"] for part in ("controller", "gateway") for pod in release.pods(part)}


def test_an_upgrade_and_restarts_of_both_planes_fail_no_request(node):
    with Release(node, "upgraded") as release:
        release.install(VALUES, chart=images.checkout_of(RELEASED) / "charts/pygress")
        release.settle()
        # A copy that no rollout replaces.
        spec = node.get("/apis/apps/v1/namespaces/upgraded/deployments/pygress-gateway")["spec"]["template"]
        straggler = manifest("Pod", "straggler", "upgraded", spec=spec["spec"])
        node.apply(straggler, ingress("shop", "steady"))
        node.wait(lambda: is_ready(node.get(straggler)), "the copy of an old pod")

        with release.load("steady.test") as load:
            release.install(VALUES)
            release.settle()
            assert {pod["spec"]["containers"][0]["image"] for pod in release.pods("controller")} == {IMAGE}
            load.witness()
            upgraded = names(release)
            node.kubectl("rollout", "restart", "deployment", "-n", "upgraded")
            release.settle()
            assert not upgraded & names(release)
        print(f"{load.backends.total()} requests")
        assert not any(
            state["restartCount"] for pod in node.pods("upgraded") for state in states(pod).values()
        )

        guarded = ingress("shop", "guarded", annotations={"auth-type": "basic", "auth-secret": "users"})
        node.apply(secret("users", USERS, "shop"), guarded)
        for pod in (node.get(straggler), *release.pods("gateway")):
            at = {"address": pod["status"]["podIP"]}
            node.wait(lambda at=at: send(8080, "guarded.test", headers=PASSWORD, **at).status == 200)
            assert send(8443, "guarded.test", tls=True, **at).status == 401
        node.wait(
            lambda: node.get(guarded)["status"]["loadBalancer"] == {"ingress": [{"ip": release.address}]}
        )
        node.delete(straggler)
