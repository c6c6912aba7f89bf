"""McpBridges, and a store that follows them."""

import asyncio
import threading

from pygress.objects.higress import discovered_ref
from pygress.objects.reading import identify, read_object
from pygress.sources.registries import Registries
from pygress.sources.store import Store
from tests.support.manifests import builders
from tests.support.waiting import wait_until

NAMESPACE = "higress-system"


def bridge(*entries, name="default", namespace=NAMESPACE, **spec):
    return {
        "apiVersion": "networking.higress.io/v1",
        "kind": "McpBridge",
        "metadata": {"name": name, "namespace": namespace},
        "spec": {"registries": list(entries), **spec},
    }


def secret(name="login", namespace=NAMESPACE, **values):
    """A registry's credentials."""
    return builders.secret(name, {key: value.encode() for key, value in values.items()}, namespace)


def route_to(destination):
    backend = {"resource": {"apiGroup": "networking.higress.io", "kind": "McpBridge", "name": "default"}}
    paths = [{"path": "/", "pathType": "Prefix", "backend": backend}]
    return {
        "apiVersion": "networking.k8s.io/v1",
        "kind": "Ingress",
        "metadata": {
            "name": "shop",
            "namespace": NAMESPACE,
            "annotations": {"higress.io/destination": destination},
        },
        "spec": {"ingressClassName": "higress", "rules": [{"host": "shop.test", "http": {"paths": paths}}]},
    }


def typed(document):
    return read_object(identify(document), document)


class Following:
    """`Registries` on an event loop in another thread, so that tests can be plain functions."""

    def __enter__(self):
        self.store = Store()
        self._loop = asyncio.new_event_loop()
        self._registries = Registries(self.store, NAMESPACE)
        self._task = self._loop.create_task(self._registries.run())
        self._thread = threading.Thread(target=self._loop.run_forever)
        self._thread.start()
        return self

    def __exit__(self, *_):
        async def stop():
            self._task.cancel()
            await asyncio.wait([self._task])
            return asyncio.all_tasks() - {asyncio.current_task()}

        try:
            left = self._run(stop())
        finally:
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()
        assert self._task.cancelled(), self._task.exception()
        assert not [task for task in left if "pygress" in repr(task)]

    def apply(self, *documents, deadline=60):
        """Store the documents, and wait until each registry has answered or failed once."""

        async def put():
            for document in documents:
                self.store.put("test", typed(document))
            await self._registries.wait_synced(deadline)

        self._run(put())

    def call(self, function, *arguments):
        async def on_loop():
            return function(*arguments)

        return self._run(on_loop())

    def service(self, host):
        return self.call(self.store.get, discovered_ref(host))

    def weights(self, host):
        """Weights by port, or None for a service that is not published."""
        service = self.service(host)
        return service and {instance.port: instance.weight for instance in service.instances}

    def problems(self):
        return self.call(self.store.problems)

    def codes(self):
        return [problem.code for problem in self.problems()]

    def expect(self, host, weights):
        try:
            wait_until(lambda: self.weights(host) == weights, f"{host} to have {weights}")
        except AssertionError as error:
            error.add_note(f"it has {self.weights(host)}; problems: {self.problems()}")
            raise

    def _run(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result(90)
