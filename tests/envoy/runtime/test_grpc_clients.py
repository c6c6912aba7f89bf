"""A real grpcio channel, with no proxy."""

import contextlib
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import grpc

from tests.support.manifests.builders import service
from tests.support.traffic.gateway import Gateway
from tests.support.waiting import wait_until

# gRPC reads its bootstrap once in a process. Each line of input makes one call.
CALLER = """
import grpc, sys
call = grpc.insecure_channel("xds:///web.shop:80").unary_unary("/test.Backend/Name")
for _ in sys.stdin:
    try:
        print(call(b"", timeout=30).decode(), flush=True)
    except grpc.RpcError as error:
        print(repr(error.details()), flush=True)
"""


@contextlib.contextmanager
def backend(name):
    methods = {"Name": grpc.unary_unary_rpc_method_handler(lambda *_: name.encode())}
    server = grpc.server(
        ThreadPoolExecutor(1), [grpc.method_handlers_generic_handler("test.Backend", methods)]
    )
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    try:
        yield port
    finally:
        server.stop(None)


@contextlib.contextmanager
def caller(gateway):
    server = {"server_uri": f"127.0.0.1:{gateway.xds_port}", "channel_creds": [{"type": "insecure"}]}
    bootstrap = json.dumps({"node": {"id": "caller"}, "xds_servers": [server]})
    env = {**os.environ, "GRPC_XDS_BOOTSTRAP_CONFIG": bootstrap, "no_grpc_proxy": "127.0.0.1"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", CALLER], env=env, **pipes) as process:

        def call():
            print(file=process.stdin, flush=True)
            return process.stdout.readline().strip()

        yield call


def test_a_channel_balances_over_a_service_and_follows_it(tmp_path):
    gateway = Gateway(tmp_path, "--grpc-clients", command="serve")
    with backend("a") as a, backend("b") as b, backend("c") as c, gateway, caller(gateway) as call:
        gateway.apply(*service("web", a, b, namespace="shop"), *service("web", c))
        wait_until(lambda: {call() for _ in range(4)} == {"a", "b"})
        gateway.apply(*service("web", c, namespace="shop"))
        wait_until(lambda: {call() for _ in range(4)} == {"c"})
        [proxy] = gateway.api("proxies")["items"]
        assert (proxy["layout"], proxy["rejections"]) == ("proxyless", [])


def test_repeated_and_named_addresses_do_not_make_a_channel_reject_the_rest(tmp_path):
    gateway = Gateway(tmp_path, "--grpc-clients", command="serve")
    with backend("a") as a, gateway, caller(gateway) as call:
        *objects, named = service("web", a, a, a, namespace="shop")
        named |= {"addressType": "FQDN", "endpoints": [{"addresses": ["localhost"]}]}
        gateway.apply(*objects, named)
        assert call() == "a"
        assert gateway.api("proxies")["items"][0]["rejections"] == []


def test_calls_fail_once_the_service_is_deleted(tmp_path):
    gateway = Gateway(tmp_path, "--grpc-clients", command="serve")
    with backend("a") as a, gateway, caller(gateway) as call:
        gateway.apply(*service("web", a, namespace="shop"))
        assert call() == "a"
        gateway.apply(*service("other", a, namespace="shop"))
        wait_until(lambda: call() != "a", timeout=10)


def test_without_the_flag_it_is_refused(tmp_path):
    with Gateway(tmp_path, command="serve") as gateway, caller(gateway) as call:
        assert "--grpc-clients" in call()
