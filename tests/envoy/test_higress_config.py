"""Each section of `higress-config`, by what it does to traffic."""

import collections
import contextlib
import gzip
import json
import socket
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
import yaml
from aiohttp import web

from tests.support.manifests.builders import ingress, service
from tests.support.traffic.echo import Echo
from tests.support.traffic.gateway import PATIENCE, Gateway
from tests.support.waiting import wait_until

LARGE = {"x-filler": "x" * 3000, "accept-encoding": "gzip"}


@pytest.fixture(scope="module")
def gateway(tmp_path_factory):
    with Echo() as backend, Gateway(tmp_path_factory.mktemp("gateway")) as gateway:
        patient = ingress("patient", "patient.test", "web")
        patient["metadata"]["annotations"]["higress.io/timeout"] = "60"
        gateway.apply(ingress("web", "web.test", "web"), patient, *service("web", backend.port))
        yield gateway


def configure(gateway, *objects, text=None, **sections):
    metadata = {"name": "higress-config", "namespace": "higress-system"}
    data = {"higress": text or yaml.safe_dump(sections)}
    settings = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data}
    gateway.apply(settings, *objects, file="settings.yaml")
    return [
        (found["code"], found["message"])
        for found in gateway.diagnostics()
        if "higress-config" in found["object"]
    ]


def eventually(condition, what):
    """A changed listener takes a moment to replace the old one."""
    wait_until(condition, what, PATIENCE)


def is_compressed(gateway):
    reply = gateway.request("web.test", headers=LARGE)
    return reply.headers.get("content-encoding") == "gzip" and b"x-filler" in gzip.decompress(reply.body)


def test_gzip_is_on_by_default_and_follows_its_section(gateway):
    assert configure(gateway) == []
    eventually(lambda: is_compressed(gateway), "compression")
    for section in ({"minContentLength": 100_000}, {"contentType": ["text/css"]}, {"enable": False}):
        assert configure(gateway, gzip=section) == []
        eventually(lambda: not is_compressed(gateway), f"the effect of {section}")
        tuned = {"compressionLevel": "BEST_SPEED", "compressionStrategy": "RLE", "windowBits": 15}
        assert configure(gateway, gzip=tuned) == []
        eventually(lambda: is_compressed(gateway), "compression")


def test_a_bad_section_leaves_the_others_working(gateway):
    found = configure(
        gateway,
        gzip={"memoryLevel": 10},
        tracing={"enable": True},
        upstream=[1],
        downstream={"maxRequestHeadersKb": 2, "idleTimout": 1},
        mcpServer={"enable": True},
    )
    assert collections.Counter(code for code, _ in found) == {
        "bad-value": 3,
        "unknown-setting": 1,
        "unsupported-setting": 1,
    }
    assert any(
        "higress.gzip.memoryLevel must be a whole number from 1 to 9" in message for _, message in found
    )
    eventually(lambda: gateway.request("web.test", headers=LARGE).status == 431, "the header limit")
    assert gateway.request("web.test").status == 200


def test_text_that_is_not_yaml_is_reported_without_being_quoted(gateway):
    assert configure(gateway, text="a: 1\ntracing: [hunter2: }") == [
        ("bad-value", "higress is not valid YAML at its line 2")
    ]
    assert gateway.request("web.test").status == 200


def test_the_route_timeout_is_for_ingresses_without_their_own(gateway):
    assert configure(gateway, downstream={"routeTimeout": 1}) == []
    slow = {"x-echo-delay": "1.5"}
    assert gateway.request("web.test", headers=slow).status == 504
    assert gateway.request("patient.test", headers=slow).status == 200


def test_idle_connections_are_closed_on_both_sides(gateway):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(PATIENCE)
        raw = [ingress("raw", "raw.test", "raw"), *service("raw", server.getsockname()[1])]
        idle = {"idleTimeout": 1}
        assert configure(gateway, *raw, downstream=idle | {"maxRequestHeadersKb": 2}, upstream=idle) == []
        eventually(lambda: gateway.request("web.test", headers=LARGE).status == 431, "the new listener")
        with socket.create_connection(("127.0.0.1", gateway.http_port), 30) as client:
            client.sendall(b"GET / HTTP/1.1\r\nHost: raw.test\r\n\r\n")
            with server.accept()[0] as backend:
                backend.settimeout(30)  # both are below the gateway's own defaults
                backend.recv(4096)
                backend.sendall(b"HTTP/1.1 204 No Content\r\n\r\n")
                assert client.recv(4096).startswith(b"HTTP/1.1 204")
                assert (backend.recv(1), client.recv(1)) == (b"", b"")


@contextlib.contextmanager
def grpc_collector():
    """Takes any method, and keeps (method, metadata, message)."""
    calls = []

    class AnyMethod(grpc.GenericRpcHandler):
        def service(self, details):
            def collect(messages, _):
                for message in messages:
                    calls.append((details.method, dict(details.invocation_metadata), message))
                return b""

            return grpc.stream_unary_rpc_method_handler(collect)

    server = grpc.server(ThreadPoolExecutor(4), [AnyMethod()])
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    try:
        yield port, calls
    finally:
        server.stop(0).wait()


def trace(gateway, provider, port, has_arrived, **more):
    collector = {"service": "collector.default.svc.cluster.local", "port": "80", **more}
    objects = service("collector", port)
    objects[0]["spec"]["clusterIP"] = "10.96.0.9"
    assert configure(gateway, *objects, tracing={"enable": True, provider: collector}) == []
    eventually(lambda: gateway.request("web.test", "/traced").status == 200 and has_arrived(), "a span")


@pytest.mark.parametrize(
    ("provider", "method", "token"),
    [
        ("opentelemetry", "/opentelemetry.proto.collector.trace.v1.TraceService/Export", None),
        ("skywalking", "/skywalking.v3.TraceSegmentReportService/collect", "hunter2"),
    ],
)
def test_a_span_reaches_a_grpc_collector(gateway, provider, method, token):
    with grpc_collector() as (port, calls):
        trace(gateway, provider, port, lambda: calls, **({"access_token": token} if token else {}))
    called, metadata, message = calls[0]
    assert (called, metadata.get("authentication")) == (method, token)
    assert b"higress-gateway.higress-system" in message
    assert b"/traced" in message


def test_a_span_reaches_zipkin(gateway):
    batches = []

    async def collect(request):
        batches.append((request.path, await request.read()))
        return web.Response(status=202)

    with Echo(handler=collect) as collector:
        trace(gateway, "zipkin", collector.port, lambda: batches)
    path, body = batches[0]
    assert path == "/api/v2/spans"
    assert json.loads(body)[0]["tags"]["http.url"] == "http://web.test/traced"
