"""OpenTelemetry, against a collector that keeps the bytes of each export."""

from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from tests.support.manifests.builders import ingress
from tests.support.waiting import wait_until

REQUEST_ID = "00000000-0000-4000-8000-000000000000"


@pytest.fixture
def collector():
    exports = []
    method = grpc.unary_unary_rpc_method_handler(lambda request, _: exports.append(request) or b"")
    name = "opentelemetry.proto.collector.trace.v1.TraceService"
    server = grpc.server(
        ThreadPoolExecutor(1), [grpc.method_handlers_generic_handler(name, {"Export": method})]
    )
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    yield {"otlp-collector-host": "127.0.0.1", "otlp-collector-port": str(port)}, exports
    server.stop(None)


def is_sampled(gateway, host):
    return gateway.request(host).echo["headers"].get("traceparent", "").endswith("-01")


def annotated(name, enabled):
    return ingress(name, f"{name}.test", "a", annotations={"enable-opentelemetry": enabled})


def test_spans_reach_the_collector(gateway, configure, collector):
    settings, exports = collector
    configure(
        settings | {"enable-opentelemetry": "true", "otel-service-name": "edge"}, annotated("off", "false")
    )
    assert not is_sampled(gateway, "off.test")
    seen = gateway.request("app.test", "/traced", headers={"x-request-id": REQUEST_ID}).echo["headers"]
    assert seen["x-request-id"] == REQUEST_ID
    for _ in range(5):  # Envoy exports at once when it has this many
        assert is_sampled(gateway, "app.test")
    trace = bytes.fromhex(seen["traceparent"].split("-")[1])
    wait_until(lambda: any(trace in export and b"edge" in export for export in exports), "the span")


def test_an_ingress_may_opt_in(gateway, configure, collector):
    configure(collector[0], annotated("on", "true"))
    assert (is_sampled(gateway, "on.test"), is_sampled(gateway, "app.test")) == (True, False)


def test_a_ratio(gateway, configure, collector):
    sampler = {
        "enable-opentelemetry": "true",
        "otel-sampler": "TraceIdRatioBased",
        "otel-sampler-ratio": "0.5",
    }
    configure(collector[0] | sampler)
    assert {is_sampled(gateway, "app.test") for _ in range(40)} == {True, False}
