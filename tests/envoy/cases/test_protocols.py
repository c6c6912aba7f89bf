"""HTTP/2, gRPC, WebSockets, streaming, and requests that no well-behaved client sends."""

import asyncio
import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import grpc
import h2.connection
import h2.events
import pytest
from aiohttp import web
from websockets.sync.client import connect

from tests.support.manifests.builders import service
from tests.support.traffic.echo import Echo
from tests.support.traffic.gateway import PATIENCE, trusting
from tests.support.waiting import wait_until

DIALECTS = pytest.mark.parametrize("dialect", ["nginx", "standard"])
CHUNK = b"x" * 65536


def dial(port):
    return socket.create_connection(("127.0.0.1", port), PATIENCE)


def http2_status(sock, host, path, scheme="https"):
    client = h2.connection.H2Connection()
    client.initiate_connection()
    headers = {":method": "GET", ":scheme": scheme, ":authority": host, ":path": path}
    client.send_headers(1, list(headers.items()), end_stream=True)
    with sock:
        sock.sendall(client.data_to_send())
        while data := sock.recv(65536):
            for event in client.receive_data(data):
                if isinstance(event, h2.events.ResponseReceived):
                    return int(dict(event.headers)[b":status"])
                if isinstance(event, h2.events.StreamReset | h2.events.ConnectionTerminated):
                    return None
    return None


def raw_status(gateway, request):
    with dial(gateway.http_port) as sock:
        sock.sendall(request)
        return int(sock.makefile("rb").readline().split()[1])


def test_http2(lab):
    host, gateway = lab.deploy("tls: true")
    context = trusting()
    context.set_alpn_protocols(["h2", "http/1.1"])
    secure = context.wrap_socket(dial(gateway.https_port), server_hostname=host)
    assert secure.selected_alpn_protocol() == "h2"
    assert http2_status(secure, host, "//app") == 200
    assert http2_status(dial(gateway.http_port), host, "/app", scheme="https") == 308


@pytest.fixture(scope="module")
def grpc_port():
    def repeat(requests, context):
        yield from requests
        context.set_trailing_metadata([("done", "yes")])

    server = grpc.server(ThreadPoolExecutor(2))
    methods = {"Repeat": grpc.stream_stream_rpc_method_handler(repeat)}
    server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler("test.Echo", methods)])
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    yield port
    server.stop(None)


@pytest.mark.parametrize(
    ("dialect", "port", "speaks_grpc"),
    [
        ("higress", {"name": "grpc-api"}, True),
        ("higress", {"appProtocol": "GRPC"}, True),
        ("higress", {"name": "grpc", "appProtocol": "http"}, False),
        ("standard", {"appProtocol": "kubernetes.io/h2c"}, True),
        ("standard", {"name": "grpc"}, False),
        ("nginx", {"appProtocol": "grpc"}, False),
    ],
)
def test_a_services_port_may_choose_http2(lab, grpc_port, dialect, port, speaks_grpc):
    rpc, endpoints = service("rpc", grpc_port)
    rpc["spec"]["ports"][0] |= port
    endpoints["ports"][0]["name"] = rpc["spec"]["ports"][0]["name"]
    host, gateway = lab.deploy("{paths: {/test.Echo: rpc}}", rpc, endpoints, dialect=dialect)
    options = [("grpc.default_authority", host), ("grpc.enable_http_proxy", 0)]
    with grpc.insecure_channel(f"127.0.0.1:{gateway.http_port}", options) as channel:
        call = channel.stream_unary("/test.Echo/Repeat").future(iter([b"x"]), timeout=PATIENCE)
        assert call.code() == (grpc.StatusCode.OK if speaks_grpc else grpc.StatusCode.UNAVAILABLE)


@DIALECTS
def test_a_long_grpc_stream(lab, grpc_port, dialect):
    """As in nginx, a stream's messages count towards the body limit, so that dialect's has to be lifted."""
    limit = "proxy-body-size: 0" if dialect == "nginx" else ""
    case = f"{{paths: {{/test.Echo: rpc}}, annotations: {{backend-protocol: GRPC, {limit}}}}}"
    host, gateway = lab.deploy(case, *service("rpc", grpc_port), dialect=dialect)
    answered = threading.Semaphore(0)

    def in_turn():
        for _ in range(40):
            yield CHUNK
            answered.acquire(timeout=PATIENCE)

    options = [("grpc.default_authority", host), ("grpc.enable_http_proxy", 0)]
    with grpc.insecure_channel(f"127.0.0.1:{gateway.http_port}", options) as channel:
        call = channel.stream_stream("/test.Echo/Repeat")(in_turn(), timeout=PATIENCE)
        count = 0
        for message in call:
            count += message == CHUNK
            answered.release()
        assert (count, dict(call.trailing_metadata())) == (40, {"done": "yes"})


@pytest.mark.parametrize(
    "annotations",
    [
        "",
        "proxy-request-buffering: 'on', proxy-body-size: 1k",
        "enable-cors: true, affinity: cookie, default-backend: pages, custom-http-errors: 404",
        "auth-url: 'http://127.0.0.1:<auth>', rewrite-target: /$host",
    ],
)
@pytest.mark.parametrize("path", ["/app", "//app"])
def test_a_websocket_carries_more_than_the_body_limit(lab, annotations, path):
    host, gateway = lab.deploy(f"annotations: {{{annotations}}}")
    details = {"additional_headers": {"x-auth-status": "200"}, "compression": None}
    with connect(f"ws://{host}{path}", sock=dial(gateway.http_port), **details) as websocket:
        for _ in range(20):
            websocket.send(CHUNK.decode())
            assert websocket.recv(PATIENCE) == CHUNK.decode()


def test_an_upgrade_header_does_not_lift_the_body_limit(lab):
    host, gateway = lab.deploy("annotations: {proxy-body-size: 1k}")
    head = f"POST /app HTTP/1.1\r\nhost: {host}\r\nconnection: upgrade\r\nupgrade: websocket\r\n"
    assert raw_status(gateway, f"{head}content-length: 2000\r\n\r\n{'x' * 2000}".encode()) in (400, 413)


@pytest.mark.parametrize("upgrade", ["websocket", "spdy/3.1", "tcp"])
def test_a_refused_upgrade_carries_no_second_request_past_a_guard(lab, upgrade):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(PATIENCE)
        host, gateway = lab.deploy("paths: {/open: raw}", *service("raw", server.getsockname()[1]))
        first = f"GET /open HTTP/1.1\r\nhost: {host}\r\nconnection: upgrade\r\nupgrade: {upgrade}\r\n\r\n"
        with dial(gateway.http_port) as client:
            client.sendall(f"{first}GET /admin HTTP/1.1\r\nhost: {host}\r\n\r\n".encode())
            with server.accept()[0] as backend:
                backend.settimeout(PATIENCE)
                received = backend.recv(65536)
                backend.sendall(b"HTTP/1.1 200 OK\r\ncontent-length: 0\r\nconnection: close\r\n\r\n")
                received += backend.makefile("rb").read()
    assert b"GET /open" in received
    assert b"/admin" not in received


@DIALECTS
def test_both_directions_stream(lab, dialect):
    async def repeat(request):
        response = web.StreamResponse()
        await response.prepare(request)
        async for line in request.content:
            await response.write(line)
        return response

    with Echo(handler=repeat) as backend:
        unbuffered = "proxy-request-buffering: 'off'" if dialect == "nginx" else ""
        case = f"{{paths: {{/: live}}, annotations: {{enable-cors: true, {unbuffered}}}}}"
        host, gateway = lab.deploy(case, *service("live", backend.port), dialect=dialect)
        with dial(gateway.http_port) as sock, sock.makefile("rb") as received:
            sock.sendall(f"POST / HTTP/1.1\r\nhost: {host}\r\ntransfer-encoding: chunked\r\n\r\n".encode())
            for line in (b"one\n", b"two\n"):
                sock.sendall(b"4\r\n%s\r\n" % line)
                assert line in received


def test_the_read_timeout_is_a_gap_and_not_a_total(lab):
    async def trickle(request):
        response = web.StreamResponse()
        await response.prepare(request)
        for _ in range(25):
            await response.write(b"x")
            await asyncio.sleep(0.1)
        return response

    with Echo(handler=trickle) as backend:
        case = "{paths: {/: slow}, annotations: {proxy-read-timeout: 2}}"
        host, gateway = lab.deploy(case, *service("slow", backend.port))
        assert gateway.request(host).body == b"x" * 25


@pytest.mark.shows("proxy-send-timeout")
def test_a_stalled_upload_is_cut(lab):
    host, gateway = lab.deploy("annotations: {proxy-send-timeout: 1}", dialect="standard")
    reply = gateway.request(host, "/app", method="POST", headers={"content-length": "10"}, body=b"half")
    assert reply.status == 408


def test_odd_requests_meet_the_guard(lab):
    host, gateway = lab.deploy("""
        ingresses:
          - {paths: {/: a}, annotations: {permanent-redirect: /unguarded}}
          - {paths: {/admin: a}, annotations: {allowlist-source-range: 127.0.0.2}}
    """)
    for line in (
        f"GET http://{host}/admin HTTP/1.1".encode(),
        f"GET http://{host}//admin HTTP/1.1".encode(),
        b"GET /admin HTTP/1.0",
        b"GET /admin#x HTTP/1.1",
        b"GET /admin/\xff HTTP/1.1",
        b"GET /\xff/../admin HTTP/1.1",
        b"GET /admin?\xff HTTP/1.1",
    ):
        assert raw_status(gateway, line + f"\r\nhost: {host}\r\n\r\n".encode()) in (400, 403), line


@pytest.mark.parametrize("target", [b"/api/private?\xff", b"/api/private\xff"])
def test_bytes_that_are_not_utf8_do_not_defeat_a_lookahead(lab, target):
    """The route redirects, because a backend's 400 would look like the gateway's."""
    case = "{paths: {'/api/(?!private).*': a}, annotations: {use-regex: true, permanent-redirect: /taken}}"
    host, gateway = lab.deploy(case, dialect="standard")
    request = b"GET %s HTTP/1.1\r\nhost: %s\r\n\r\n" % (target, host.encode())
    assert raw_status(gateway, request) in (400, 404)
    assert http2_status(dial(gateway.http_port), host, target, "http") in (None, 400, 404)


def test_bytes_that_are_not_utf8_do_not_hide_a_header(lab):
    host, gateway = lab.deploy("settings: {block-user-agents: '~crawler'}")
    assert gateway.request(host, "/app", headers={"user-agent": b"\xff crawler \xfe"}).status == 403


def test_a_local_process_stands_in_for_a_service(lab):
    flags = ["--backend", f"web:http={lab.backends['b'].address}"]
    host, gateway = lab.deploy(f"{{flags: {flags}, paths: {{/named: 'web:http', /other: 'web:81'}}}}")
    assert gateway.request(host, "/named").echo["backend"] == "b"
    assert gateway.request(host, "/other").status == 503


@pytest.mark.shows("enable-access-log")
def test_the_access_log_names_the_ingress(lab):
    host, gateway = lab.deploy("""
        ingresses:
          - {paths: {/quiet: a}, annotations: {enable-access-log: false}}
          - {paths: {/loud: a}, name: shop}
    """)
    for path in ("/quiet", "//quiet", "/loud?x=%22"):
        gateway.request(host, path, headers={"user-agent": 'a "b" %REQ(c)%'})

    def entries():
        lines = (gateway.folder / "access.log").read_text().splitlines(keepends=True)
        found = [json.loads(line) for line in lines if host in line and line.endswith("\n")]
        return found if any("loud" in entry["path"] for entry in found) else None

    (entry,) = wait_until(entries)
    assert entry["ingress"] == f"{host.split('.')[1]}/shop"
    assert (entry["status"], entry["path"], entry["user_agent"]) == (200, "/loud?x=%22", 'a "b" %REQ(c)%')
