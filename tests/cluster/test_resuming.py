"""When a broken watch counts as current again. Changes held since the outage are applied at that moment."""

import asyncio

import pytest

from pygress.kube.client import KubeClient
from pygress.kube.config import load_config
from pygress.kube.errors import KubeError
from pygress.kube.follow import Collection, Follower
from pygress.kube.resources import ApiResource
from tests.support.kube.source import running
from tests.support.manifests.builders import manifest
from tests.support.waiting import await_until, wait_until

PROBE = ApiResource("Probe", "resuming.test/v1", "probes")


@pytest.fixture(scope="module", autouse=True)
def definition(cluster):
    """The server's history of a custom kind begins with its definition, so version 1 has expired."""
    schema = {"openAPIV3Schema": {"type": "object"}}
    spec = {
        "group": "resuming.test",
        "scope": "Namespaced",
        "names": {"kind": "Probe", "plural": "probes"},
        "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
    }
    version = "apiextensions.k8s.io/v1"
    cluster.apply(manifest("CustomResourceDefinition", "probes.resuming.test", None, version, spec=spec))
    wait_until(lambda: cluster.kubectl("get", "--raw", PROBE.path(""), check=False).returncode == 0)


class Witness(list):
    def changed(self, document):
        self.append(document["metadata"]["name"])

    def behind(self, collection, error):
        self.append("down" if error else "expired")

    def current(self, collection):
        self.append("current")


def after_an_outage(cluster, namespace, **resuming):
    """The first watch fails while an object is created. `resuming` amends the query of the second."""

    class Interrupted(KubeClient):
        watches = 0

        def open(self, method, path, query, *rest):
            if query.get("watch"):
                self.watches += 1
                if self.watches == 1:
                    cluster.apply(manifest("Probe", "missed", namespace, PROBE.api_version))
                    raise KubeError("no answer")
                if self.watches == 2:
                    query = query | resuming
            return super().open(method, path, query, *rest)

    async def follow():
        seen = Witness()
        async with (
            Interrupted(load_config(cluster.kubeconfig)) as client,
            running(Follower(client, Collection(PROBE, namespace), seen, seen).run()),
        ):
            await await_until(lambda: {"missed", "current"} <= set(seen))
        return seen

    return asyncio.run(follow())


def test_a_resumed_watch_is_current_only_after_what_it_missed(cluster, namespace):
    assert after_an_outage(cluster, namespace) == ["down", "missed", "current"]


def test_a_watch_that_opens_only_to_say_that_it_expired_is_not_current(cluster, namespace):
    seen = after_an_outage(cluster, namespace, resourceVersion="1")
    assert seen == ["down", "expired", "missed", "current"]
