"""Manifests that a real API server accepts, and the Kubernetes source run inside a test."""

import asyncio
import base64
import contextlib

from pygress.kube.client import KubeClient
from pygress.kube.config import load_config
from pygress.sources.kubernetes import KubernetesSource, WatchScope
from pygress.sources.store import Store
from tests.support.kube.pod_network import POD_PREFIX
from tests.support.manifests import builders

BACKEND_PORT = 9000


def manifest(kind, namespace, name, version="v1", labels=None, **body):
    metadata = {"name": name, "labels": labels or {}} | ({"namespace": namespace} if namespace else {})
    return {"apiVersion": version, "kind": kind, "metadata": metadata, **body}


def ingress(namespace, name, backend="web", *, class_name="pygress", labels=None, host=None, **details):
    """Serves the host NAME.test."""
    obj = builders.ingress(name, host or f"{name}.test", backend, namespace=namespace, **details)
    obj["metadata"]["labels"] = labels or {}
    obj["spec"]["ingressClassName"] = class_name
    return obj


def service(namespace, name="web"):
    spec = {"clusterIP": "None", "ports": [{"name": "http", "port": 80}]}
    return manifest("Service", namespace, name, spec=spec)


def endpoints(namespace, name="web", *, ready=(), draining=(), starting=()):
    """The slice of a Service, whose pods are given by the last number of their addresses."""
    states = [
        (ready, {"ready": True, "serving": True}),
        (draining, {"ready": False, "serving": True, "terminating": True}),
        (starting, {"ready": False, "serving": False}),
    ]
    return manifest(
        "EndpointSlice",
        namespace,
        name,
        "discovery.k8s.io/v1",
        {"kubernetes.io/service-name": name},
        addressType="IPv4",
        ports=[{"name": "http", "port": BACKEND_PORT}],
        endpoints=[
            {"addresses": [f"{POD_PREFIX}{pod}"], "conditions": conditions}
            for pods, conditions in states
            for pod in pods
        ],
    )


def secret(namespace, name, data):
    encoded = {key: base64.b64encode(value).decode() for key, value in data.items()}
    return manifest("Secret", namespace, name, data=encoded)


def tls_secret(namespace, name, pair):
    return secret(namespace, name, {"tls.crt": pair[0].read_bytes(), "tls.key": pair[1].read_bytes()})


@contextlib.asynccontextmanager
async def running(coroutine):
    task = asyncio.create_task(coroutine)
    try:
        yield task
    finally:
        task.cancel()
        with contextlib.suppress(asyncio.CancelledError):
            await task


@contextlib.asynccontextmanager
async def following(kubeconfig, namespace, client_type=KubeClient, **scope):
    """Yields (store, source) once synced. By default only `namespace` is read."""
    store = Store()
    async with client_type(load_config(kubeconfig)) as client:
        source = KubernetesSource(
            store, client, WatchScope(namespace, **{"namespaces": (namespace,)} | scope)
        )
        async with running(source.run()):
            await asyncio.wait_for(source.synced.wait(), 60)
            yield store, source
