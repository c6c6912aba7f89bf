"""Routes change without touching the clusters or the listeners around them."""

from tests.support.manifests.builders import ingress, service
from tests.support.traffic.gateway import Gateway

CHURN = (
    "envoy_cluster_manager_cluster_added",
    "envoy_cluster_manager_cluster_modified",
    "envoy_cluster_manager_cluster_removed",
    "envoy_listener_manager_listener_modified",
)


def shop(*paths):
    """One Ingress, with a rule for each (path, Service)."""
    first, *others = (ingress("shop", "shop.test", backend, path=path) for path, backend in paths)
    first["spec"]["rules"] += [other["spec"]["rules"][0] for other in others]
    return first


def churn(gateway):
    lines = gateway.admin("/metrics/envoy").body.decode().splitlines()
    return sorted(line for line in lines if line.startswith(CHURN))


def test_reordering_and_inserting_rules_replaces_no_cluster_and_no_listener(tmp_path, a, b):
    """Clusters named by a rule's position would be swapped, and inline routes would change the listener."""
    services = [*service("a", a.port), *service("b", b.port)]
    gateway = Gateway(tmp_path)
    gateway.write(shop(("/a", "a"), ("/b", "b")), *services)
    with gateway:
        before = churn(gateway)
        assert before  # a counter is listed once it has moved
        gateway.apply(shop(("/new", "b"), ("/b", "b"), ("/a", "a")), *services)
        reached = [gateway.request("shop.test", path).echo["backend"] for path in ("/new", "/a", "/b")]
        assert reached == ["b", "a", "b"]
        assert churn(gateway) == before
