"""Objects from a Kubernetes API server."""

from pygress.sources.kubernetes.scope import WatchScope
from pygress.sources.kubernetes.source import KubernetesSource
from pygress.sources.kubernetes.stamps import ObjectStatus

__all__ = ["KubernetesSource", "ObjectStatus", "WatchScope"]
