"""What happens beside a request: copies, pooled connections, pacing and traces."""

import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from aiohttp import web

from tests.support.manifests.builders import service
from tests.support.traffic.echo import Echo
from tests.support.waiting import wait_until

ADMITTED = {"x-auth-status": "200"}


def copies(lab, marker):
    return [seen for seen in list(lab.backends["b"].seen) if seen["headers"].get("x-marker") == marker]


@pytest.mark.parametrize(
    ("annotations", "copy_host"),
    [
        ("mirror-target: 'http://127.0.0.1:<b>$request_uri'", "127.0.0.1"),
        pytest.param(
            "mirror-target: 'http://127.0.0.1:<b>/$request_uri', mirror-host: copy.example",
            "copy.example",
            marks=pytest.mark.shows("mirror-target", "mirror-host"),
        ),
        ("mirror-target-service: '<namespace>/b:80', mirror-percentage: 100", "app."),
        pytest.param(
            "mirror-target-fqdn: localhost, mirror-target-fqdn-port: <b>",
            "app.",
            marks=pytest.mark.shows("mirror-target-fqdn", "mirror-target-fqdn-port"),
        ),
    ],
)
def test_admitted_requests_are_copied(lab, annotations, copy_host):
    case = f"{{paths: {{/app: a, /b: b}}, annotations: {{denylist-source-range: 127.0.0.9, {annotations}}}}}"
    host, gateway = lab.deploy(case)
    marked = {"x-marker": host}
    assert gateway.request(host, "/app/refused", headers=marked, client="127.0.0.9").status == 403
    assert (
        gateway.request(host, "//app?x=1", method="POST", headers=marked, body=b"text").echo["backend"] == "a"
    )
    (copy,) = wait_until(lambda: copies(lab, host))
    assert (copy["path"], copy["body"]) == ("//app?x=1", "text")
    assert copy["headers"]["host"].startswith(copy_host)


@pytest.mark.shows("mirror-target-service", "mirror-percentage")
def test_a_share_is_copied_and_no_body_that_was_to_stay_behind(lab):
    host, gateway = lab.deploy("""
        ingresses:
          - {paths: {/off: a}, annotations: {mirror-target-service: b, mirror-request-body: "off"}}
          - {paths: {/some: a, /b: b}, annotations: {mirror-target-service: b, mirror-percentage: 50}}
          - {paths: {/last: a}, annotations: {mirror-target-service: b}}
    """)
    for path in ("/off", *["/some"] * 40, "/last"):
        gateway.request(host, path, headers={"x-marker": host})
    wait_until(lambda: any(copy["path"] == "/last" for copy in copies(lab, host)))
    paths = [copy["path"] for copy in copies(lab, host)]
    assert "/off" not in paths
    assert 0 < paths.count("/some") < 40


def test_a_mirror_that_is_down_harms_nobody(lab):
    host, gateway = lab.deploy("annotations: {mirror-target: 'http://127.0.0.1:<dead>$request_uri'}")
    assert gateway.request(host, "/app").status == 200


@pytest.mark.parametrize(
    ("annotations", "connections"),
    [
        ("", 1),
        pytest.param("auth-keepalive-requests: 2", 3, marks=pytest.mark.shows("auth-keepalive-requests")),
    ],
)
def test_auth_calls_share_connections(lab, annotations, connections):
    host, gateway = lab.deploy(f"annotations: {{auth-url: 'http://127.0.0.1:<auth>', {annotations}}}")
    for _ in range(6):
        assert gateway.request(host, "/app", headers=ADMITTED).status == 200
    assert len({call[":peer"] for call in lab.auth_calls[-6:]}) == connections


@pytest.mark.shows("auth-keepalive-timeout")
def test_idle_auth_connections_are_closed(lab):
    transports = []

    async def admit(request):
        transports.append(request.transport)
        return web.Response()

    with Echo(handler=admit) as auth:
        case = f"annotations: {{auth-url: 'http://{auth.address}', auth-keepalive-timeout: 1}}"
        host, gateway = lab.deploy(case)
        assert gateway.request(host, "/app").status == 200
        wait_until(transports[0].is_closing, timeout=30)  # the default is 60 s


@pytest.mark.parametrize(
    ("version", "connections"),
    [pytest.param("proxy-http-version: '1.0'", 3, marks=pytest.mark.shows("proxy-http-version")), ("", 1)],
)
def test_http_1_0_has_a_connection_for_each_request(lab, version, connections):
    async def peer(request):
        return web.Response(text=str(request.transport.get_extra_info("peername")))

    with Echo(handler=peer) as backend:
        case = f"{{paths: {{/: peer}}, annotations: {{{version}}}}}"
        host, gateway = lab.deploy(case, *service("peer", backend.port))
        assert len({gateway.request(host).body for _ in range(3)}) == connections


@pytest.mark.parametrize("path", ["/", "//"])
def test_responses_are_paced(lab, path):
    async def large(request):
        return web.Response(body=b"x" * 150 * 1024)

    with Echo(handler=large) as backend:
        case = "{paths: {/: large}, annotations: {limit-rate: 100}}"
        host, gateway = lab.deploy(case, *service("large", backend.port))
        start = time.monotonic()
        assert len(gateway.request(host, path).body) == 150 * 1024
        assert time.monotonic() - start > 0.4  # a lower bound, which a busy machine cannot break


def test_a_rate_for_each_second_refills(lab):
    host, gateway = lab.deploy("annotations: {limit-rps: 2, limit-burst-multiplier: 1}")
    for status in (200, 503, 200):
        wait_until(lambda status=status: gateway.request(host, "/app").status == status)


@pytest.mark.shows("enable-opentelemetry", "opentelemetry-operation-name")
def test_tracing_follows_the_ingress(lab):
    exported = []

    def export(request, context):
        exported.append(request)
        return b""

    collector = grpc.server(ThreadPoolExecutor(1))
    name = "opentelemetry.proto.collector.trace.v1.TraceService"
    methods = {"Export": grpc.unary_unary_rpc_method_handler(export)}
    collector.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(name, methods)])
    port = collector.add_insecure_port("127.0.0.1:0")
    collector.start()
    lab.callback(collector.stop, None)
    host, gateway = lab.deploy(f"""
        settings: {{otlp-collector-host: 127.0.0.1, otlp-collector-port: {port}, otel-sampler: AlwaysOn}}
        ingresses:
          - {{paths: {{/plain: a}}}}
          - paths: {{/traced: a}}
            annotations: {{enable-opentelemetry: true, opentelemetry-operation-name: checkout}}
    """)

    def is_sampled(path):
        return gateway.request(host, path).echo["headers"].get("traceparent", "").endswith("-01")

    assert [is_sampled(path) for path in ("/plain", "//plain", "/traced", "//traced")] == [
        False,
        False,
        True,
        True,
    ]
    wait_until(lambda: is_sampled("/traced") and any(b"checkout" in batch for batch in exported))
