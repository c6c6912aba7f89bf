"""Objects from a Kubernetes API server."""

from pygress.sources.kubernetes.object_status import ObjectStatus
from pygress.sources.kubernetes.scope import WatchScope
from pygress.sources.kubernetes.source import KubernetesSource

__all__ = ["KubernetesSource", "ObjectStatus", "WatchScope"]
