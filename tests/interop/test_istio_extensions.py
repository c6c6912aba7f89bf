"""Higress's resources and relayed ports, through a real istiod."""

import json
import re
import socket
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from tests.support.extensions import rpc
from tests.support.istio.stack import (
    FRIEND,
    FRIENDS_ONLY,
    OTHER_POD,
    POD,
    check_nothing_was_refused,
    get,
    running_stack,
)
from tests.support.manifests.builders import ingress, service
from tests.support.traffic.echo import Echo
from tests.support.traffic.gateway import send
from tests.support.waiting import wait_until


@pytest.fixture(scope="module")
def whole_stack(tmp_path_factory):
    with running_stack(tmp_path_factory.mktemp("istio")) as started:
        yield started


@pytest.fixture
def stack(whole_stack):
    yield whole_stack
    check_nothing_was_refused(whole_stack)


def with_higress(obj, **annotations):
    obj["metadata"]["annotations"] |= {f"higress.io/{k.replace('_', '-')}": v for k, v in annotations.items()}
    return obj


def custom(version, kind, name, **spec):
    return {
        "apiVersion": version,
        "kind": kind,
        "metadata": {"name": name, "namespace": "default"},
        "spec": spec,
    }


def idle_module():
    """WebAssembly with a memory, an allocator that returns 0, and the proxy-wasm marker."""

    def section(number, *entries):
        body = bytes([len(entries)]) + b"".join(entries)
        return bytes([number, len(body)]) + body

    exports = {b"memory": b"\2\0", b"proxy_abi_version_0_2_1": b"\0\0", b"malloc": b"\0\1"}
    return b"".join(
        (
            b"\0asm\1\0\0\0",
            section(1, b"\x60\0\0", b"\x60\1\x7f\1\x7f"),
            section(3, b"\0", b"\1"),
            section(5, b"\0\1"),
            section(7, *(bytes([len(name)]) + name + what for name, what in exports.items())),
            section(10, b"\2\0\x0b", b"\4\0\x41\0\x0b"),
        )
    )


def test_a_registry_service(stack):
    with Echo("outside", host=POD) as outside:
        registry = {"type": "static", "name": "outside", "domain": outside.address, "port": 80}
        routed = with_higress(ingress("outside", "outside.test", "a"), destination="outside.static")
        bridge = {"apiGroup": "networking.higress.io", "kind": "McpBridge", "name": "default"}
        routed["spec"]["rules"][0]["http"]["paths"][0]["backend"] = {"resource": bridge}
        stack.apply(custom("networking.higress.io/v1", "McpBridge", "default", registries=[registry]), routed)
        wait_until(lambda: get("outside.test").echo.get("backend") == "outside", "the registry's instance")


def test_a_plugin_becomes_exactly_one_filter(stack):
    """Both kinds are sent, and istiod must act on one. The module is the smallest that Envoy starts."""
    module = stack.cluster.folder / "idle.wasm"
    module.write_bytes(idle_module())
    plugin = custom(
        "extensions.higress.io/v1alpha1",
        "WasmPlugin",
        "idle",
        url=f"file://{module}",
        defaultConfig={"a": "b"},
    )

    def plugin_filters():
        return set(re.findall(r'"name": "(extensions\.istio\.io/[^"]*)"', stack.mesh.envoy_config()))

    stack.apply(plugin)
    assert len(wait_until(plugin_filters, "the plugin's filter")) == 1
    stack.cluster.delete(plugin)
    stack.apply()


def test_a_relayed_port(stack):
    metadata = {"name": "tcp", "namespace": "default"}
    stack.apply(
        {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"5432": "default/b:80"}}
    )
    assert wait_until(lambda: send(5432, "anything").echo, "the port")["backend"] == "b"


def test_an_mcp_session_stays_on_its_endpoint(stack):
    with Echo("c", host=POD) as c, Echo("d", host=OTHER_POD) as d:
        pair = service("pair", c.port, d.port, address=POD)
        pair[-1]["endpoints"] = [{"addresses": [OTHER_POD]}]
        stack.apply(*pair, with_higress(ingress("mcp", "mcp.test", "pair"), load_balance="mcp-sse"))
        backends = set()
        wait_until(
            lambda: backends.add(get("mcp.test").echo.get("backend")) or backends >= {"c", "d"}, "both pods"
        )
        opened = get("mcp.test", method="POST", headers={"x-echo-header": "mcp-session-id: s1"})
        session = {"mcp-session-id": opened.headers["mcp-session-id"]}
        seen = [get("mcp.test", method="POST", headers=session).echo for _ in range(20)]
        assert {(each["backend"], each["headers"]["mcp-session-id"]) for each in seen} == {
            (opened.echo["backend"], "s1")
        }


def test_json_reaches_a_grpc_server(stack, tmp_path):
    repeat = {"Get": grpc.unary_unary_rpc_method_handler(lambda message, _context: message)}
    server = grpc.server(
        ThreadPoolExecutor(1), [grpc.method_handlers_generic_handler("library.Books", repeat)]
    )
    port = server.add_insecure_port(f"{POD}:0")
    server.start()
    try:
        stack.apply(
            *service("books", port, address=POD),
            rpc.descriptor_map("api", rpc.descriptor_set(tmp_path, rpc.LIBRARY, "--include_imports")),
            rpc.http2rpc(
                "books", grpc={"descriptorSet": {"configMapName": "api"}, "services": ["library.Books"]}
            ),
            rpc.rpc_ingress("books", "books"),
        )
        wait_until(lambda: get("books.test", "/v1/books/a").status == 200, "the transcoder")
        for path in ("/v1/books/a", "//v1/books/a"):
            assert json.loads(get("books.test", path).body) == {"name": "a"}
    finally:
        server.stop(None).wait()


def test_a_dubbo_call_goes_through_the_companion(stack):
    """The provider only listens: whether the call arrives is all that Istio could change."""
    with socket.create_server((POD, 0)) as provider, ThreadPoolExecutor(1) as pool:
        provider.settimeout(60)
        stack.apply(
            *service("dubbo", provider.getsockname()[1], address=POD),
            rpc.shop("dubbo", rpc.method("greet", "GET /greet", f"QUERY name {rpc.STRING}")),
            rpc.rpc_ingress("dubbo", "dubbo", annotations=FRIENDS_ONLY),
        )
        wait_until(lambda: get("dubbo.test", "/greet?name=x").status == 403, "the guard")
        pool.submit(get, "dubbo.test", "/greet?name=x", client=FRIEND)
        with provider.accept()[0] as connection:
            assert connection.recv(2) == b"\xda\xbb"
