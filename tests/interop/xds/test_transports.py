"""Real Envoy follows changes over every transport."""

import pytest

from pygress import xds
from tests.support.xds.envoy import Lab, bootstrap, synchronously
from tests.support.xds.resources import TRANSPORTS, endpoints, table

STREAMING = TRANSPORTS[:4]


@pytest.mark.parametrize("transport", TRANSPORTS)
@synchronously
async def test_switching_clusters_under_load_fails_no_request(transport, tmp_path):
    async with Lab(transport, tmp_path) as lab:
        wiring, ports = lab.wiring, [await lab.backend("0"), await lab.backend("1")]

        def snapshot(step):
            name = f"shop/web:{step}"
            return [wiring.listener(lab.port), table(to=name), *wiring.backend(name, ports[step % 2])]

        await lab.start(snapshot(0))
        steps = 20 if transport in STREAMING else 2
        async with lab.load() as answers:
            for step in range(1, steps + 1):
                await lab.applied(lab.cache.set_snapshot(snapshot(step)))
                await lab.serves(str(step % 2))
        assert set(answers) == {(200, "0"), (200, "1")}
        await lab.reaches("cluster_manager.cluster_removed", steps)
        assert lab.callbacks.nacks == []


@pytest.mark.parametrize("transport", TRANSPORTS)
@synchronously
async def test_changed_endpoints_clusters_and_listeners_finish_warming(transport, tmp_path):
    async with Lab(transport, tmp_path) as lab:
        wiring, cache = lab.wiring, lab.cache
        await lab.start(
            [wiring.listener(lab.port), table(to="a"), *wiring.backend("a", await lab.backend("old"))]
        )

        await lab.applied(cache.update([endpoints("a", await lab.backend("new"))]))
        await lab.serves("new")

        await lab.applied(cache.update([wiring.cluster("a", connect_timeout="7s")]))
        await lab.reaches("cluster_manager.cluster_modified", 1)
        await lab.reaches("cluster_manager.warming_clusters", 0)

        await lab.applied(cache.update([wiring.listener(lab.port, server_name="renamed")]))
        await lab.reaches("listener_manager.listener_modified", 1)
        await lab.reaches("listener_manager.total_listeners_warming", 0)
        assert await lab.get() == (200, "new")


@pytest.mark.parametrize("transport", ["delta-ads", "ads", "delta"])
@synchronously
async def test_a_burst_of_switches_fails_no_request_and_ends_at_the_last(transport, tmp_path):
    async with Lab(transport, tmp_path) as lab:
        wiring, port = lab.wiring, await lab.backend("ok")
        listener = wiring.listener(lab.port)
        await lab.start([listener, table(to="0"), *wiring.backend("0", port)])
        async with lab.load() as answers:
            for step in range(1, 100):
                last = lab.cache.set_snapshot(
                    [listener, table(to=str(step)), *wiring.backend(str(step), port)]
                )
                await lab.get()
            await lab.applied(last)
        assert set(answers) == {(200, "ok")}
        assert "99::" in await lab.admin("/clusters")
        await lab.reaches("cluster_manager.active_clusters", 2)


@synchronously
async def test_per_type_streams_that_spill_onto_a_second_connection_are_one_client(tmp_path):
    async with Lab("delta", tmp_path) as lab:
        static = bootstrap(lab.wiring, lab.xds_port, lab.admin_port)["static_resources"]
        [options] = static["clusters"][0]["typed_extension_protocol_options"].values()
        options["explicit_http_config"]["http2_protocol_options"]["max_concurrent_streams"] = 2
        backend = lab.wiring.backend("a", await lab.backend("a"))
        await lab.start([lab.wiring.listener(lab.port), table(to="a"), *backend], static_resources=static)
        assert await lab.stat("cluster.xds.upstream_cx_active") > 1
        assert lab.callbacks.events == ["connect"]


@synchronously
async def test_a_listener_can_hand_its_port_to_one_of_another_name(tmp_path):
    async with Lab("delta-ads", tmp_path) as lab:
        await lab.start([lab.wiring.listener(lab.port, "old"), table(says="old")])
        renamed = lab.wiring.listener(lab.port, "new", table_name="other")
        await lab.applied(lab.cache.set_snapshot([renamed, table("other", says="new")]))
        await lab.serves("new", connection="close")
        assert lab.cache.get((xds.LISTENER, "old")) is None
