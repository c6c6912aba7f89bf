"""A gateway on the node's own ports."""

from tests.support.kube.objects import ingress
from tests.support.node.machine import NODE_IP
from tests.support.node.workloads import Release
from tests.support.traffic.gateway import send


def values(class_name, **gateway):
    gateway |= {"kind": "DaemonSet", "service": {"enabled": False}, "drain": {"delaySeconds": 0}}
    return {"ingressClass": {"name": class_name}, "controller": {"replicas": 1}, "gateway": gateway}


def status(port, host, **details):
    return send(port, host, address=NODE_IP, **details).status


def test_two_releases_share_the_node_by_the_host_network_and_by_host_ports(node):
    node.apply(ingress("shop", "outer", class_name="outer"), ingress("shop", "inner", class_name="inner"))
    with Release(node, "outer", {}) as outer, Release(node, "inner", {}) as inner:
        on_the_host = values("outer", hostNetwork=True) | {"tcp": {"22": "shop/web:80"}}
        outer.install(on_the_host)
        inner.install(values("inner", hostPort={"enabled": True, "ports": {"http": 81, "https": 444}}))
        outer.settle()
        inner.settle()
        node.wait(lambda: status(80, "outer.test") == status(81, "inner.test") == 200)
        assert status(443, "outer.test", tls=True) == status(444, "inner.test", tls=True) == 200
        assert status(80, "inner.test") == status(81, "outer.test") == 404
        assert status(22, "any.test") == 200

        # The successor needs the same ports, so a rollout that surged would never end.
        (first,) = outer.pods("gateway")
        node.kubectl("rollout", "restart", "daemonset", "-n", "outer")
        outer.settle()
        assert [pod["metadata"]["name"] for pod in outer.pods("gateway")] != [first["metadata"]["name"]]
        assert status(80, "outer.test") == 200
