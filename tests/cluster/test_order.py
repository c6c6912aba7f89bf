"""Changes to one host reach the store in order, though one of them waits for its Secret."""

import asyncio

import pytest

from tests.support.kube.objects import ingress
from tests.support.kube.source import following
from tests.support.manifests.builders import secret
from tests.support.waiting import await_until


@pytest.mark.parametrize("second", ["deletion", "edit"])
def test_a_guarded_path_that_moves_is_never_without_its_ingress(cluster, namespace, second):
    def guarded(name, path="/admin"):
        password = {"auth-type": "basic", "auth-secret": name}
        return ingress(namespace, name, host="shop.test", path=path, annotations=password)

    cluster.apply(
        *(secret(name, {"auth": "u:{PLAIN}p"}, namespace) for name in ("old", "new")), guarded("old")
    )
    states = []

    async def scenario():
        async with following(cluster.kubeconfig, namespace) as (store, _):

            def note():
                held = store.of_kind("Ingress")
                states.append({obj.ref.name for obj in held if obj.rules[0].paths[0].path == "/admin"})

            store.listen(lambda _: asyncio.get_running_loop().call_soon(note))
            cluster.apply(guarded("new"))  # these block the loop, so the source sees both at once
            cluster.delete(guarded("old")) if second == "deletion" else cluster.apply(
                guarded("old", "/other")
            )
            await await_until(lambda: {"new"} in states)

    asyncio.run(scenario())
    assert set() not in states
