"""The builders' manifests as a real API server needs them: with a class, and with pods' addresses."""

from tests.support.kube.pod_network import POD_PREFIX
from tests.support.manifests import builders

BACKEND_PORT = 9000


def ingress(namespace, name, backend="web", *, class_name="pygress", labels=None, host=None, **details):
    """Serves the host NAME.test."""
    obj = builders.ingress(name, host or f"{name}.test", backend, namespace=namespace, **details)
    obj["metadata"]["labels"] = labels or {}
    obj["spec"]["ingressClassName"] = class_name
    return obj


def service(namespace, name="web"):
    spec = {"clusterIP": "None", "ports": [{"name": "http", "port": 80}]}
    return builders.manifest("Service", name, namespace, spec=spec)


def endpoints(namespace, name="web", *, ready=(), draining=(), starting=()):
    """The slice of a Service, whose pods are given by the last number of their addresses."""
    states = [
        (ready, {"ready": True, "serving": True}),
        (draining, {"ready": False, "serving": True, "terminating": True}),
        (starting, {"ready": False, "serving": False}),
    ]
    listed = [
        {"addresses": [f"{POD_PREFIX}{pod}"], "conditions": conditions}
        for pods, conditions in states
        for pod in pods
    ]
    return builders.endpoint_slice(name, name, BACKEND_PORT, listed, namespace)


def tls_secret(namespace, name, pair):
    return builders.secret(
        name, {"tls.crt": pair[0].read_bytes(), "tls.key": pair[1].read_bytes()}, namespace
    )
