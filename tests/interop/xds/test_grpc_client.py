"""A real grpcio channel resolves `xds:///` through the library."""

import asyncio
import json
import os
import sys
from collections import Counter
from subprocess import PIPE

import grpc

from pygress import xds
from tests.support.waiting import await_until
from tests.support.xds.envoy import Lab, synchronously
from tests.support.xds.resources import build, endpoints, table

TARGET = "web.shop:80"
# gRPC reads its bootstrap once per process.
CALLER = f"""
import grpc
call = grpc.insecure_channel("xds:///{TARGET}").unary_unary("/test.Backend/Name")
for _ in range(100_000):
    try:
        print(call(b"", timeout=30).decode(), flush=True)
    except grpc.RpcError as error:
        print(error.code(), error.details(), flush=True)
"""


async def grpc_backend(lab, name):
    async def reply(request, context):
        return name.encode()

    methods = {"Name": grpc.unary_unary_rpc_method_handler(reply)}
    server = grpc.aio.server(handlers=[grpc.method_handlers_generic_handler("test.Backend", methods)])
    port = server.add_insecure_port("127.0.0.1:0")
    await server.start()
    lab.push_async_callback(server.stop, None)
    return port


async def start_caller(lab):
    server = {
        "server_uri": f"127.0.0.1:{lab.xds_port}",
        "channel_creds": [{"type": "insecure"}],
        "server_features": ["xds_v3"],
    }
    bootstrap = json.dumps({"node": {"id": "caller"}, "xds_servers": [server]})
    environment = {**os.environ, "GRPC_XDS_BOOTSTRAP_CONFIG": bootstrap, "no_grpc_proxy": "*,127.0.0.1"}
    caller = await asyncio.create_subprocess_exec(sys.executable, "-c", CALLER, env=environment, stdout=PIPE)
    answers = Counter()

    async def count():
        async for line in caller.stdout:
            answers[line.decode().strip()] += 1
        await caller.wait()

    lab.push_async_callback(asyncio.wait, [asyncio.create_task(count())])
    lab.callback(caller.kill)
    return answers


@synchronously
async def test_a_channel_balances_over_endpoints_and_follows_a_switch_without_a_failed_call(tmp_path):
    async with Lab("ads", tmp_path) as lab:
        a, b, c = [await grpc_backend(lab, name) for name in "abc"]
        listener = build(
            xds.LISTENER, {"name": TARGET, "api_listener": {"api_listener": lab.wiring.manager()}}
        )
        lab.cache.set_snapshot([listener, table(to="old"), *lab.wiring.backend("old", a, b)])
        await lab.start_server()
        answers = await start_caller(lab)
        await await_until(lambda: min(answers["a"], answers["b"]) > 20, f"both backends in {answers}")

        await lab.applied(lab.cache.set_snapshot([listener, table(to="new"), *lab.wiring.backend("new", c)]))
        await await_until(lambda: answers["c"] > 20)
        assert set(answers) == {"a", "b", "c"}
        assert lab.callbacks.nacks == []


@synchronously
async def test_a_channel_follows_inline_weights_to_endpoints_named_apart_from_their_cluster(tmp_path):
    async with Lab("ads", tmp_path) as lab:
        split = {"weighted_clusters": {"clusters": [{"name": name, "weight": 1} for name in "ab"]}}
        routes = [{"match": {"prefix": ""}, "route": split}]
        manager = lab.wiring.manager(
            route_config={"virtual_hosts": [{"domains": [TARGET], "routes": routes}]}
        )
        del manager["rds"]
        resources = [build(xds.LISTENER, {"name": TARGET, "api_listener": {"api_listener": manager}})]
        for name in "ab":
            eds = {"eds_config": {"ads": {}}, "service_name": f"pods-of-{name}"}
            resources.append(lab.wiring.cluster(name, eds_cluster_config=eds))
            resources.append(endpoints(eds["service_name"], await grpc_backend(lab, name)))
        lab.cache.set_snapshot(resources)
        await lab.start_server()
        answers = await start_caller(lab)
        await await_until(lambda: min(answers["a"], answers["b"]) > 20, "both backends")
        assert (set(answers), lab.callbacks.nacks) == ({"a", "b"}, [])
