"""Ingresses whose backend is an McpBridge."""

from tests.support.manifests.builders import ingress


def routed_to(destination, **annotations):
    """Host a.test, to what `higress.io/destination` names."""
    found = ingress("web", "a.test", "web", annotations=annotations)
    found["metadata"]["annotations"]["higress.io/destination"] = destination
    bridge = {"apiGroup": "networking.higress.io", "kind": "McpBridge", "name": "default"}
    found["spec"]["rules"][0]["http"]["paths"][0]["backend"] = {"resource": bridge}
    return found
