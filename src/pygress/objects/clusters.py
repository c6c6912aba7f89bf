"""Objects of other clusters. Their namespace is written NAMESPACE@CLUSTER, so each is a tenant of its own."""

from pathlib import Path

from msgspec import Struct

from pygress.diagnostics import Ref


class RemoteCluster(Struct, frozen=True):
    name: str
    kubeconfig: Path
    domains: tuple[str, ...] = ()  # which its Ingresses may serve; without any, they are not read

    def allows(self, host: str) -> bool:
        return any(host == each or (each[0] == "*" and host.endswith(each[1:])) for each in self.domains)


class ClusterWasRead(Struct, frozen=True):
    """Arrives together with the first objects of a remote cluster."""

    ref: Ref


def in_cluster(namespace: str, cluster: str) -> str:
    return f"{namespace}@{cluster}" if cluster else namespace


def cluster_of(namespace: str) -> str:
    """Empty for our own."""
    return namespace.partition("@")[2]
