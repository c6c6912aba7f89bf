"""List and watch, against a real API server."""

import asyncio
import json

import pytest
import yaml

from pygress.diagnostics import Code, Ref
from pygress.kube import follow
from pygress.kube.client import KubeClient
from pygress.kube.config import load_config
from pygress.kube.errors import KubeError
from pygress.sources.kubernetes import KubernetesSource, WatchScope, lookups
from pygress.sources.store import Store
from tests.support.kube.cluster import CHART
from tests.support.kube.objects import endpoints, ingress, service
from tests.support.kube.source import following
from tests.support.manifests.builders import manifest, secret
from tests.support.traffic.relay import Relay
from tests.support.waiting import await_until


def names(store, kind):
    return {obj.ref.name for obj in store.of_kind(kind)}


def recording(requests):
    class Recording(KubeClient):
        def open(self, method, path, query, *rest):
            requests.append((path, query or {}))
            return super().open(method, path, query, *rest)

    return Recording


def test_lists_in_pages_and_then_follows_changes(cluster, namespace, monkeypatch):
    monkeypatch.setattr(follow, "PAGE_SIZE", 2)
    cluster.apply(*(ingress(namespace, f"old-{n}") for n in range(5)), service(namespace))
    requests = []

    async def scenario():
        async with following(cluster.kubeconfig, namespace, recording(requests)) as (store, _):
            assert len(names(store, "Ingress")) == 5
            cluster.apply(ingress(namespace, "old-0", "next"), endpoints(namespace, ready=[7]))
            cluster.delete(ingress(namespace, "old-1"))
            await await_until(lambda: "old-1" not in names(store, "Ingress"))
            assert store.get(Ref("Ingress", namespace, "old-0")).rules[0].paths[0].backend.name == "next"
            (found,) = await await_until(lambda: store.of_kind("EndpointSlice"))
            assert [member.address for member in found.members] == ["10.244.0.7"]

    asyncio.run(scenario())
    assert sum(path.endswith("/ingresses") and "continue" in query for path, query in requests) == 2


def test_a_watch_that_ends_resumes_from_its_bookmark(cluster, namespace, monkeypatch):
    # The server sends a bookmark two seconds before a watch's end.
    monkeypatch.setattr(follow, "WATCH_SECONDS", (4, 4))
    requests = []

    def watches():
        return [query for path, query in requests if path.endswith("/ingresses") and "watch" in query]

    async def scenario():
        async with following(cluster.kubeconfig, namespace, recording(requests)) as (store, _):
            elsewhere = cluster.apply(ingress(cluster.new_namespace(), "elsewhere", class_name="other"))
            version = int(elsewhere["metadata"]["resourceVersion"])
            await await_until(lambda: int(watches()[-1]["resourceVersion"]) >= version)
            cluster.apply(ingress(namespace, "web"))
            await await_until(lambda: names(store, "Ingress"))

    asyncio.run(scenario())
    assert sum(path.endswith("/ingresses") and "watch" not in query for path, query in requests) == 1


def test_holds_a_secret_only_while_it_is_mentioned(cluster, namespace):
    cluster.apply(*(secret(name, {"key": b"1"}, namespace) for name in ("used", "later", "unused")))
    cluster.apply(ingress(namespace, "web", secret="used"))

    async def scenario():
        async with following(cluster.kubeconfig, namespace) as (store, _):
            assert names(store, "Secret") == {"used"}
            cluster.apply(secret("used", {"key": b"2"}, namespace))
            await await_until(lambda: store.get(Ref("Secret", namespace, "used")).data == {"key": b"2"})

            cluster.apply(ingress(namespace, "web", secret="later"))
            await await_until(lambda: names(store, "Secret") == {"later"})
            cluster.delete(secret("later", {}, namespace))
            await await_until(lambda: not names(store, "Secret"))
            cluster.apply(secret("later", {}, namespace))
            await await_until(lambda: names(store, "Secret") == {"later"})

    asyncio.run(scenario())


def test_a_slow_secret_holds_back_only_its_own_ingress(cluster, namespace):
    cluster.apply(secret("slow", {}, namespace), secret("quick", {}, namespace))
    release = asyncio.Event()

    class Slow(KubeClient):
        async def get(self, path, *rest):
            if path.endswith("/slow"):
                await release.wait()
            return await super().get(path, *rest)

    async def scenario():
        async with following(cluster.kubeconfig, namespace, Slow) as (store, _):
            cluster.apply(ingress(namespace, "a", secret="slow"), ingress(namespace, "b", secret="quick"))
            assert await await_until(lambda: names(store, "Ingress")) == {"b"}
            release.set()
            await await_until(lambda: "a" in names(store, "Ingress"))
            assert names(store, "Secret") == {"slow", "quick"}

    asyncio.run(scenario())


def test_many_secrets_are_fetched_by_a_list_that_leaves_out_helms(cluster, namespace, monkeypatch):
    monkeypatch.setattr(lookups, "LIST_FROM", 5)
    for n in range(8):
        cluster.apply(secret(f"s{n}", {}, namespace), ingress(namespace, f"i{n}", secret=f"s{n}"))
    release = secret("release", {"release": b"x" * 500_000}, namespace) | {"type": lookups.HELM_RELEASE}
    cluster.apply(release, ingress(namespace, "absent", secret="absent"))
    paths, sizes = [], []

    class Measuring(KubeClient):
        async def get(self, path, *rest):
            body = await super().get(path, *rest)
            paths.append(path)
            sizes.append(len(body))
            return body

    async def scenario():
        async with following(cluster.kubeconfig, namespace, Measuring) as (store, _):
            assert (len(names(store, "Secret")), len(names(store, "Ingress"))) == (8, 9)

    asyncio.run(scenario())
    assert not [path for path in paths if "/secrets/" in path]
    assert max(sizes) < 100_000


def test_a_named_configmap_brings_those_that_it_mentions(cluster, namespace):
    cluster.apply(
        manifest("ConfigMap", "settings", namespace, data={"add-headers": f"{namespace}/headers"}),
        manifest("ConfigMap", "headers", namespace, data={"X-Team": "a"}),
        manifest("ConfigMap", "dashboards", namespace, data={"big": "x"}),
    )

    async def scenario():
        named = frozenset({Ref("ConfigMap", namespace, "settings")})
        async with following(cluster.kubeconfig, namespace, named=named) as (store, _):
            assert names(store, "ConfigMap") == {"settings", "headers"}

    asyncio.run(scenario())


def test_a_secret_of_an_unwatched_namespace_counts_as_absent(cluster, namespace):
    other = cluster.new_namespace()
    cluster.apply(secret("users", {}, other))
    cluster.apply(ingress(namespace, "web", annotations={"auth-secret": f"{other}/users"}))

    async def scenario(**scope):
        async with following(cluster.kubeconfig, namespace, **scope) as (store, _):
            return names(store, "Ingress"), names(store, "Secret")

    assert asyncio.run(scenario()) == ({"web"}, set())
    assert asyncio.run(scenario(shared_namespaces=frozenset({other}))) == ({"web"}, {"users"})


def test_label_selectors_follow_the_labels(cluster, namespace):
    chosen = {"gateway": namespace}
    cluster.apply(ingress(namespace, "in", labels=chosen), ingress(namespace, "out"))
    selectors = dict.fromkeys(("namespace_selector", "ingress_selector"), f"gateway={namespace}")

    async def scenario():
        async with following(cluster.kubeconfig, namespace, namespaces=(), **selectors) as (store, source):
            assert not names(store, "Ingress") and not source.covers(namespace)
            cluster.apply(manifest("Namespace", namespace, labels=chosen))
            assert await await_until(lambda: names(store, "Ingress")) == {"in"}
            cluster.apply(ingress(namespace, "in"), ingress(namespace, "out", labels=chosen))
            await await_until(lambda: names(store, "Ingress") == {"out"})
            cluster.apply(manifest("Namespace", namespace))
            await await_until(lambda: not names(store, "Ingress"))

    asyncio.run(scenario())


def test_custom_resources_come_and_go_with_their_definition(cluster, namespace, monkeypatch):
    monkeypatch.setattr(follow, "ABSENT_SECONDS", 0.1)
    definition = yaml.safe_load((CHART / "crds" / "mcpbridges.yaml").read_text())
    spec = {"registries": [{"type": "static", "name": "a", "port": 80, "futureField": 1}], "future": True}
    bridge = manifest("McpBridge", "default", namespace, "networking.higress.io/v1", spec=spec)

    async def scenario():
        async with following(cluster.kubeconfig, namespace) as (store, _):
            assert store.problems() == []
            cluster.apply(definition)
            cluster.kubectl("wait", "--for=condition=Established", "crd", definition["metadata"]["name"])
            cluster.apply(bridge)
            (found,) = await await_until(lambda: store.of_kind("McpBridge"))
            assert found.spec == spec
            cluster.apply(bridge | {"spec": json.loads('{"a":' * 101 + "1" + "}" * 101)})
            (problem,) = await await_until(store.problems)
            assert "nested more than 100" in problem.message and store.of_kind("McpBridge") == [found]
            cluster.delete(definition)
            await await_until(lambda: not store.of_kind("McpBridge") and not store.problems())

    asyncio.run(scenario())


def test_an_outage_keeps_the_objects_and_is_reported(cluster, namespace):
    cluster.apply(ingress(namespace, "web"))

    async def scenario(relay):
        address = f"https://127.0.0.1:{relay.port}"
        kubeconfig = cluster.write_kubeconfig(namespace, {"token": cluster.admin_token}, server=address)
        async with following(kubeconfig, namespace) as (store, _):
            with relay.cut():
                (problem,) = await await_until(store.problems)
                assert problem.code is Code.SOURCE_DOWN and address in problem.message
                cluster.delete(ingress(namespace, "web"))
                assert names(store, "Ingress") == {"web"}
            await await_until(lambda: not names(store, "Ingress") and not store.problems())

    with Relay(cluster.port) as relay:
        asyncio.run(scenario(relay))


def test_a_deeply_nested_object_does_not_stop_the_others(cluster, namespace):
    stored = cluster.apply(ingress(namespace, "deep"))
    entry = stored["metadata"]["managedFields"][0] | {"manager": "deep", "fieldsV1": "NESTED"}
    patch = json.dumps({"metadata": {"managedFields": [entry]}})
    patch = patch.replace('"NESTED"', '{"f:a":' * 2000 + "{}" + "}" * 2000)
    cluster.kubectl("-n", namespace, "patch", "ingress", "deep", "--type=merge", "-p", patch)
    cluster.apply(ingress(namespace, "plain"))

    async def scenario():
        async with following(cluster.kubeconfig, namespace) as (store, _):
            return names(store, "Ingress")

    try:
        assert asyncio.run(scenario()) == {"deep", "plain"}
    finally:
        cluster.kubectl("-n", namespace, "delete", "ingress", "deep")


def test_a_single_read_stops_at_a_refusal(cluster, namespace):
    cluster.apply(manifest("ServiceAccount", "nobody", namespace))

    async def scenario():
        async with KubeClient(load_config(cluster.kubeconfig_for(namespace, "nobody"))) as client:
            await KubernetesSource(Store(), client, WatchScope(namespace)).read_once()

    with pytest.raises(KubeError, match=r"cannot read \w+: the API server answered 403: .*nobody"):
        asyncio.run(scenario())
