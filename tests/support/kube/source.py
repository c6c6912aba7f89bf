"""The Kubernetes source, run inside a test."""

import asyncio
import contextlib

from pygress.kube.client import KubeClient
from pygress.kube.config import load_config
from pygress.sources.kubernetes import KubernetesSource, WatchScope
from pygress.sources.store import Store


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
