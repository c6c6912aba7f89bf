"""Request bodies in the nginx dialect: their length, their retries, and the refusal of large ones."""

import socket

import h2.connection
import h2.events
import pytest

from tests.support.traffic.gateway import PATIENCE, trusting

MEBIBYTE = b"x" * (1 << 20)
PATHS = pytest.mark.parametrize("path", ["/app", "//app"])


def upload_over_http2(gateway, host, size, declared):
    """The status, and what came after it: the reply's body, or the code of a reset."""
    client = h2.connection.H2Connection()
    client.initiate_connection()
    headers = {":method": "POST", ":scheme": "http", ":authority": host, ":path": "/app"}
    client.send_headers(1, [*headers.items(), *[("content-length", str(size))] * declared])
    status, body = None, b""
    with socket.create_connection(("127.0.0.1", gateway.http_port), PATIENCE) as sock:
        while True:
            while step := min(size, client.local_flow_control_window(1), client.max_outbound_frame_size):
                size -= step
                client.send_data(1, MEBIBYTE[:step], end_stream=not size)
            sock.sendall(client.data_to_send())
            for event in client.receive_data(sock.recv(65536)):
                if isinstance(event, h2.events.ResponseReceived):
                    status = int(dict(event.headers)[b":status"])
                elif isinstance(event, h2.events.DataReceived):
                    body += event.data
                elif isinstance(event, h2.events.StreamEnded | h2.events.StreamReset):
                    return status, body


@PATHS
@pytest.mark.parametrize(
    ("annotations", "mebibytes", "has_length"),
    [
        ("", 1, True),
        ("proxy-body-size: 8m", 8, True),
        ("proxy-body-size: 1g", 7, True),
        ("proxy-body-size: 0", 0, True),
        ("proxy-body-size: 0", 20, False),
        ("proxy-request-buffering: 'off'", 1, False),
    ],
)
def test_a_chunked_body_gets_a_length(lab, path, annotations, mebibytes, has_length):
    host, gateway = lab.deploy(f"annotations: {{{annotations}}}")
    seen = gateway.request(host, path, method="POST", body=iter([MEBIBYTE] * mebibytes)).echo
    assert seen["body_bytes"] == mebibytes << 20
    assert seen["headers"].get("content-length") == (str(mebibytes << 20) if has_length else None)


def test_the_standard_dialect_streams(lab):
    host, gateway = lab.deploy("{}", dialect="standard")
    seen = gateway.request(host, "/app", method="POST", body=iter([b"x"])).echo
    assert seen["headers"]["transfer-encoding"] == "chunked"


@pytest.mark.parametrize("limit", ["1m", "0"])
def test_an_http2_body_gets_a_length(lab, limit):
    host, gateway = lab.deploy(f"annotations: {{proxy-body-size: {limit}}}")
    status, body = upload_over_http2(gateway, host, 300_000, declared=False)
    assert (status, b'"content-length": "300000"' in body) == (200, True)


@PATHS
@pytest.mark.parametrize(("mebibytes", "chunked"), [(3, False), (3, True), (20, False)])
def test_an_upload_survives_a_refused_connection(lab, path, mebibytes, chunked):
    host, gateway = lab.deploy("{paths: {/app: flaky}, annotations: {proxy-body-size: 1g}}")
    for _ in range(4):
        body = iter([MEBIBYTE] * mebibytes) if chunked else MEBIBYTE * mebibytes
        assert gateway.request(host, path, method="POST", body=body).echo["body_bytes"] == mebibytes << 20


@PATHS
@pytest.mark.parametrize(("limit", "chunked"), [("1m", False), ("1m", True), ("9m", False)])
def test_a_client_that_reads_only_after_sending_gets_413(lab, path, limit, chunked):
    """Over TLS a reset would take the reply with it."""
    host, gateway = lab.deploy(f"annotations: {{proxy-body-size: {limit}}}")
    before = len(lab.backends["a"].seen)
    body = iter([MEBIBYTE] * 30) if chunked else MEBIBYTE * 30
    assert gateway.request(host, path, method="POST", body=body, tls=trusting()).status == 413
    assert len(lab.backends["a"].seen) == before


def test_a_declared_length_is_refused_before_the_body_comes(lab):
    host, gateway = lab.deploy("{}")
    reply = gateway.request(host, "/app", method="POST", headers={"content-length": "1048577"})
    assert (reply.status, reply.body, reply.headers["connection"]) == (413, b"", "close")


@pytest.mark.parametrize("declared", [True, False])
def test_an_oversized_http2_upload_gets_413(lab, declared):
    host, gateway = lab.deploy("{}")
    assert upload_over_http2(gateway, host, 5 << 20, declared)[0] == 413


@pytest.mark.parametrize("method", ["POST", "DELETE"])
@pytest.mark.parametrize("chunked", [True, False])
@pytest.mark.parametrize("limit", [1000, 99_990, 1_290_000])
def test_the_limit_is_exact(lab, method, chunked, limit):
    host, gateway = lab.deploy(f"annotations: {{proxy-body-size: '{limit}'}}")
    for size, status in ((limit, 200), (limit + 1, 413)):
        body = iter([b"x" * size]) if chunked else b"x" * size
        assert gateway.request(host, "/app", method=method, body=body).status == status
