"""Automatic certificates with two replicas, each with its own Envoy, against a real Pebble."""

import base64
import collections
import json

from tests.support.authority import Authority
from tests.support.kube.cluster import render_chart
from tests.support.kube.objects import ingress, tls_secret
from tests.support.pebble import Pebble
from tests.support.traffic.gateway import Gateway
from tests.support.traffic.relay import Relay
from tests.support.waiting import wait_until


class InTurn(collections.deque):
    """Targets for a relay that begins with another one for each connection."""

    def __iter__(self):
        self.rotate()
        return iter(list(super().__iter__()))


def test_the_leader_orders_every_replica_answers_and_the_next_leader_goes_on(cluster, namespace, tmp_path):
    def secured(name):
        obj = ingress(namespace, name, host=f"{name}.test", secret=f"{name}-tls")
        obj["metadata"]["annotations"] = {"pygress.io/acme": "true"}
        return obj

    def stored(name):
        return cluster.get(f"/api/v1/namespaces/{namespace}/secrets/{name}")

    def ledger():
        return json.loads(base64.b64decode(stored("pygress-leader-acme")["data"]["ledger.json"]))

    def is_served(replica, name):
        return wait_until(lambda: replica.request(f"{name}.test", tls=pebble.trusted()), name, 90).certificate

    values = ["--set", f"watchNamespaces={{{namespace}}},acme.email=ops@example.com,clusterRole=false"]
    rendered = render_chart(*values, namespace=namespace)
    cluster.apply(*(obj for obj in rendered if obj["kind"] in ("ServiceAccount", "Role", "RoleBinding")))
    scope = ["--kubeconfig", cluster.kubeconfig_for(namespace, "pygress-controller")]
    scope += ["--watch-namespace", namespace, "--controller-namespace", namespace]
    replicas = [Gateway(tmp_path / name, *scope, files=False) for name in ("one", "two")]
    cluster.apply(
        tls_secret(namespace, "kept-tls", Authority(tmp_path).issue("kept", "kept.test")), secured("kept")
    )
    before = stored("kept-tls")
    with Relay() as balancer, Pebble(tmp_path, balancer.port, order_seconds=3) as pebble:
        balancer.targets = InTurn(replica.http_port for replica in replicas)
        for replica in replicas:
            replica.argv += pebble.flags
        with replicas[0] as leader:
            wait_until(lambda: "holding the Lease" in leader.log)
            with replicas[1] as follower:
                cluster.apply(secured("first"))
                first = is_served(leader, "first")
                assert is_served(follower, "first") == first
                assert "ordering" not in follower.log and "silent replicas" not in leader.log

                cluster.apply(secured("second"))
                wait_until(lambda: pebble.count("is fully authorized") == 2)
                leader.process.kill()
                key = ledger()["attempts"][f"{namespace}/second-tls"]["key"]
                is_served(follower, "second")
                assert base64.b64decode(stored("second-tls")["data"]["tls.key"]).decode() == key
                wait_until(lambda: not ledger()["attempts"])
        hints = pebble.count("renewalInfo")
        with replicas[0] as again:
            assert is_served(again, "first") == first
            wait_until(lambda: pebble.count("renewalInfo") >= hints + 2, "both certificates to be looked at")
        assert (pebble.accounts, pebble.orders) == (1, 2)
    assert stored("kept-tls") == before
