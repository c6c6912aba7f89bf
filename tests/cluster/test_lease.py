import asyncio
import contextlib

from pygress.kube.client import KubeClient
from pygress.kube.config import load_config
from pygress.kube.lease import Election, Timing
from tests.support.kube.source import running
from tests.support.traffic.relay import Relay
from tests.support.waiting import await_until


@contextlib.asynccontextmanager
async def candidate(kubeconfig, namespace, name, history, timing):
    async def work():
        history.append(f"{name} starts")
        try:
            await asyncio.Event().wait()
        finally:
            history.append(f"{name} stops")

    async with (
        KubeClient(load_config(kubeconfig)) as client,
        running(Election(client, namespace, "leader", name, timing).run(work)) as task,
    ):
        yield task


def test_a_holder_that_stops_hands_over_before_the_lease_expires(cluster, namespace):
    history, timing = [], Timing(3600, 600, 0.05)

    async def scenario():
        async with candidate(cluster.kubeconfig, namespace, "a", history, timing) as first:
            await await_until(lambda: history)
            async with candidate(cluster.kubeconfig, namespace, "b", history, timing):
                first.cancel()
                await await_until(lambda: "b starts" in history)

    asyncio.run(scenario())
    assert history == ["a starts", "a stops", "b starts", "b stops"]


def test_a_holder_that_is_cut_off_stops_before_the_next_starts(cluster, namespace):
    history, timing = [], Timing(4, 2.5, 0.1)

    async def scenario(relay):
        address = f"https://127.0.0.1:{relay.port}"
        relayed = cluster.write_kubeconfig(namespace, {"token": cluster.admin_token}, server=address)
        async with candidate(relayed, namespace, "a", history, timing):
            await await_until(lambda: history)
            async with candidate(cluster.kubeconfig, namespace, "b", history, timing):
                with relay.stalled():
                    await await_until(lambda: "b starts" in history)

    with Relay(cluster.port) as relay:
        asyncio.run(scenario(relay))
    assert history[:3] == ["a starts", "a stops", "b starts"]
    lease = cluster.get(f"/apis/coordination.k8s.io/v1/namespaces/{namespace}/leases/leader")
    assert lease["spec"]["leaseTransitions"] >= 1
