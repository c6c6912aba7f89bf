"""Real Envoy rejects things, and loses its server."""

import asyncio
import ssl

import pytest

from pygress import xds
from tests.support.authority import Authority
from tests.support.waiting import await_until
from tests.support.xds.envoy import Lab, Recorder, synchronously
from tests.support.xds.resources import build, scope, secret, table


def table_with_a_long_regex(name="main"):
    route = {"match": {"safe_regex": {"regex": "/[a-z]{200}"}}, "direct_response": {"status": 200}}
    hosts = [{"name": "all", "domains": ["*"], "routes": [route]}]
    return build(xds.ROUTE_CONFIGURATION, {"name": name, "virtual_hosts": hosts})


@pytest.mark.parametrize("transport", ["delta-ads", "ads", "delta", "grpc", "rest"])
@synchronously
async def test_a_rejected_table_is_reported_once_and_the_old_cluster_stays_until_the_correction(
    transport, tmp_path
):
    async with Lab(transport, tmp_path) as lab:
        listener = lab.wiring.listener(lab.port)
        await lab.start([listener, table(to="old"), *lab.wiring.backend("old", await lab.backend("old"))])

        outcome = await lab.cache.set_snapshot([listener, table_with_a_long_regex()]).applied(timeout=60)
        [rejection] = outcome.rejections
        assert not outcome
        assert (rejection.node.id, rejection.type_url, rejection.names) == (
            "node-1",
            xds.ROUTE_CONFIGURATION,
            ("main",),
        )
        assert ("polled again" if transport == "rest" else "RE2 program size") in rejection.message
        [client] = lab.server.clients()
        assert client.transport == transport
        assert client.status()[xds.ROUTE_CONFIGURATION].state == xds.SyncState.ERROR

        await lab.applied(lab.cache.update(lab.wiring.backend("unrelated", 1)))
        assert await lab.get() == (200, "old")

        await lab.applied(lab.cache.update([table(says="fixed")]))
        await lab.serves("fixed")
        await lab.reaches("cluster_manager.cluster_removed", 1)
        assert client.rejections() == []
        assert lab.callbacks.nacks == [rejection]


@pytest.mark.parametrize("transport", ["delta-ads", "ads"])
@synchronously
async def test_one_bad_table_in_a_response_does_not_keep_the_others_out(transport, tmp_path):
    async with Lab(transport, tmp_path) as lab:
        names = [str(number) for number in range(8)]
        listener = lab.wiring.listener(lab.port, scoped_routes=lab.wiring.scopes())
        await lab.start([listener, *(scope(n, n) for n in names), *(table(n, says="old") for n in names)])
        tables = [table_with_a_long_regex(n) if n == "2" else table(n, says="new") for n in names]
        outcome = await lab.cache.update(tables).applied(timeout=60)
        assert [rejection.names for rejection in outcome.rejections] == [("2",)]
        for name in names:
            await lab.serves("old" if name == "2" else "new", x_scope=name)


@synchronously
async def test_one_invalid_cluster_in_a_delta_response_does_not_keep_the_others_out(tmp_path):
    async with Lab("delta-ads", tmp_path) as lab:
        await lab.start([lab.wiring.listener(lab.port), table(says="old")])
        invalid = build(xds.CLUSTER, {"name": "invalid", "connect_timeout": "0s", "alt_stat_name": "hunter2"})
        good = lab.wiring.backend("good", await lab.backend("new"))
        outcome = await lab.cache.update([invalid, *good, table(to="good")]).applied(timeout=60)
        assert [rejection.names for rejection in outcome.rejections] == [("invalid",)]
        assert "ConnectTimeout" in outcome.rejections[0].message
        assert "hunter2" not in outcome.rejections[0].message  # Envoy quotes the whole resource
        await lab.serves("new")


@pytest.mark.parametrize("transport", ["delta-ads", "ads", "delta"])
@synchronously
async def test_a_move_to_a_rejected_cluster_fails_no_request_and_ends_with_its_correction(
    transport, tmp_path
):
    async with Lab(transport, tmp_path) as lab:
        wiring, listener = lab.wiring, lab.wiring.listener(lab.port)
        await lab.start([listener, table(to="old"), *wiring.backend("old", await lab.backend("old"))])
        good, endpoints = wiring.backend("new", await lab.backend("new"))
        async with lab.load() as answers:
            broken = [listener, table(to="new"), wiring.cluster("new", connect_timeout="0s"), endpoints]
            outcome = await lab.cache.set_snapshot(broken).applied(timeout=60)
            assert [rejection.names for rejection in outcome.rejections] == [("new",)]
            assert await lab.get() == (200, "old")
            await lab.applied(lab.cache.update([good]))
            await await_until(lambda: answers[200, "new"])
        assert set(answers) == {(200, "old"), (200, "new")}


@pytest.mark.parametrize("transport", ["delta-ads", "ads"])
@synchronously
async def test_a_listener_returns_to_its_certificate_when_the_new_one_is_rejected(transport, tmp_path):
    authority = Authority(tmp_path / "ca")
    old, new = ([path.read_text() for path in authority.issue(n, f"{n}.test")] for n in ("old", "new"))

    async def presents(name):
        context = ssl.create_default_context(cafile=authority.certificate)
        try:
            _, writer = await asyncio.open_connection(
                "127.0.0.1", lab.port, ssl=context, server_hostname=name
            )
        except OSError:
            return False
        writer.close()
        return True

    def site(name, *pair):
        return [lab.wiring.listener(lab.port, certificate=name), table(says="hello"), secret(name, *pair)]

    async with Lab(transport, tmp_path) as lab:
        await lab.start(site("old", *old))
        outcome = await lab.cache.set_snapshot(site("new", new[0], old[1])).applied(timeout=60)
        assert [rejection.names for rejection in outcome.rejections] == [("new",)]
        await await_until(lambda: presents("old.test"))
        await lab.applied(lab.cache.update([secret("new", *new)]))
        await await_until(lambda: presents("new.test"))


async def restart_server(lab, resources):
    await lab.server.close()
    lab.cache, lab.callbacks = xds.Cache(), Recorder()
    publication = lab.cache.set_snapshot(resources)
    await lab.start_server()
    await await_until(lambda: any(len(client.status()) == 4 for client in lab.server.clients()))
    assert not (await publication.applied(timeout=60)).pending


@synchronously
async def test_a_restarted_server_sends_a_delta_client_nothing_that_it_has(tmp_path):
    async with Lab("delta-ads", tmp_path) as lab:
        resources = [
            lab.wiring.listener(lab.port),
            table(to="a"),
            *lab.wiring.backend("a", await lab.backend("a")),
        ]
        await lab.start(resources)
        await lab.applied(lab.cache.update())
        await restart_server(lab, resources)
        assert lab.callbacks.acks == {xds.CLUSTER: 1, xds.LISTENER: 1}  # a wildcard always gets an answer
        assert await lab.get() == (200, "a")


@pytest.mark.parametrize("transport", ["delta-ads", "delta"])
@synchronously
async def test_a_switch_made_while_the_server_was_down_fails_no_request(transport, tmp_path):
    async with Lab(transport, tmp_path) as lab:
        listener = lab.wiring.listener(lab.port)
        await lab.start([listener, table(to="a"), *lab.wiring.backend("a", await lab.backend("a"))])
        async with lab.load() as answers:
            await restart_server(
                lab, [listener, table(to="b"), *lab.wiring.backend("b", await lab.backend("b"))]
            )
            await lab.reaches("cluster_manager.cluster_removed", 1)
            await await_until(lambda: answers[200, "b"])
        assert set(answers) == {(200, "a"), (200, "b")}


@synchronously
async def test_a_restarted_server_learns_of_a_rejection_again_and_keeps_the_cluster_in_use(tmp_path):
    async with Lab("delta-ads", tmp_path) as lab:
        listener = lab.wiring.listener(lab.port)
        await lab.start([listener, table(to="old"), *lab.wiring.backend("old", await lab.backend("old"))])
        broken = [listener, table_with_a_long_regex()]
        assert not await lab.cache.set_snapshot(broken).applied(timeout=60)
        await restart_server(lab, broken)
        assert [rejection.names for rejection in lab.callbacks.nacks] == [("main",)]
        assert await lab.get() == (200, "old")
        await lab.applied(lab.cache.update([table(says="fixed")]))
        await lab.reaches("cluster_manager.cluster_removed", 1)


class StopsBeforeEndpoints(Recorder):
    """Leaves Envoy with a cluster that is still warming."""

    def on_subscribe(self, client, type_url, names):
        if type_url == xds.ENDPOINTS and "warming" in names:
            raise xds.Refused("going down", "UNAVAILABLE")


@pytest.mark.parametrize("transport", ["delta-ads", "ads"])
@synchronously
async def test_a_cluster_that_was_warming_and_is_deleted_during_an_outage_blocks_nothing(transport, tmp_path):
    async with Lab(transport, tmp_path, StopsBeforeEndpoints()) as lab:
        listener = lab.wiring.listener(lab.port)
        await lab.start([listener, table(says="old")])
        lab.cache.update(lab.wiring.backend("warming", 1))
        await lab.reaches("cluster_manager.warming_clusters", 1)
        await restart_server(lab, [listener, table(to="b"), *lab.wiring.backend("b", await lab.backend("b"))])
        await lab.serves("b")
        await lab.reaches("cluster_manager.warming_clusters", 0)


@synchronously
async def test_envoy_waits_for_a_group_that_has_not_been_published(tmp_path):
    async with Lab("delta-ads", tmp_path) as lab:
        await lab.start_server()
        starting = asyncio.create_task(lab.start_envoy())
        [client] = await await_until(lab.server.clients)
        clusters = await await_until(lambda: client.status().get(xds.CLUSTER))
        assert clusters.state == xds.SyncState.NOT_SENT
        assert (client.node.user_agent_name, client.node.user_agent_version[:2]) == ("envoy", "1.")
        lab.cache.set_snapshot([lab.wiring.listener(lab.port), table(says="late")])
        await starting
        assert await lab.get() == (200, "late")
