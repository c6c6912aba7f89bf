"""`pygress agent` as a process on loopback, with its real Envoy."""

import contextlib
import json
import os
import socket
import ssl
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from urllib.parse import quote

import pytest
from grpc_health.v1.health_pb2 import HealthCheckResponse
from prometheus_client.parser import text_string_to_metric_families

from tests.support.ports import free_port
from tests.support.sidecar.app import OPENMETRICS, Http2Handler, grpc_app, http_app
from tests.support.sidecar.pods import PYGRESS, Issuer, call, present, project, running
from tests.support.waiting import wait_until

LONG_NAME = "s" * 200


@contextlib.contextmanager
def agent_process(*flags, **variables):
    ports = {name: free_port() for name in ("status", "inbound", "health", "envoy-metrics", "envoy-admin")}
    command = [*PYGRESS, "agent", *(f"--{name}-port={port}" for name, port in ports.items()), *flags]
    with running(command, env=os.environ | {"INSTANCE_IP": "127.0.0.1", **variables}) as process:
        wait_until(lambda: call(ports["health"], "/healthz/ready").status == 200, "the sidecar")
        yield SimpleNamespace(
            process=process, port=ports["status"], health=ports["health"], admin=ports["envoy-admin"]
        )


@pytest.fixture(scope="module")
def apps():
    secret = Issuer().secret()
    http2 = present(ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), secret)
    http2.set_alpn_protocols(["h2"])
    with (
        http_app() as plain,
        http_app(tls=present(ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), secret)) as secure,
        grpc_app() as health,
        http_app(tls=http2, handler=Http2Handler) as http2_only,
    ):
        yield SimpleNamespace(plain=plain, secure=secure, health=health, http2_only=http2_only)


@pytest.fixture(scope="module")
def agent(apps):
    def get(path, port=apps.plain.port, seconds=30, **fields):
        return {"httpGet": {"path": path, "port": port, **fields}, "timeoutSeconds": seconds}

    def redirect(location):
        return get(f"/?status=302&location={quote(location, safe='')}")

    def grpc(port=apps.health.port, service=None):
        return {"grpc": {"port": port, "service": service}, "timeoutSeconds": 30}

    closed = free_port()
    entries = {
        "echo": get("up é?x=1#top", httpHeaders=[{"name": "X-Recorded", "value": "1"}]),
        "sick": get("/?status=503&size=20000"),
        "empty": get("/?status=204"),
        "not-modified": get("/?status=304"),
        "nine-hops": get("/?hops=9"),
        "ten-hops": get("/?hops=10"),
        "other-host": redirect(f"http://localhost:{apps.plain.port}/?status=500"),
        "other-port": redirect(f"https://127.0.0.1:{apps.secure.port}/?status=418"),
        "other-scheme": redirect("ftp://127.0.0.1/"),
        "https": get("/", apps.secure.port, scheme="HTTPS"),
        "https-to-plain": get("/", scheme="HTTPS"),
        "http2": get("/", apps.http2_only.port, scheme="HTTPS"),
        "http-to-grpc": get("/", apps.health.port),
        "refused": get("/", closed),
        "slow": get("/hang", seconds=1),
        "endless": get("/hang", seconds=0),
        "tcp": {"tcpSocket": {"port": apps.plain.port}},
        "tcp-refused": {"tcpSocket": {"port": closed}},
        "grpc": grpc(),
        "grpc-named": grpc(service=LONG_NAME),
        "grpc-unknown": grpc(service="unknown"),
        "grpc-to-http": grpc(apps.plain.port),
    }
    probers = {f"/app-health/{name}/readyz": entry for name, entry in entries.items()}
    probers["/app-lifecycle/echo/prestopz"] = get("/stop", seconds=0)
    metrics = {"scrape": "true", "path": "", "port": str(apps.plain.port)}
    with agent_process(
        ISTIO_KUBE_APP_PROBERS=json.dumps(probers), ISTIO_PROMETHEUS_ANNOTATIONS=json.dumps(metrics)
    ) as started:
        yield started


def probe(agent, name, **options):
    return call(agent.port, f"/app-health/{name}/readyz", **options)


def samples(page):
    families = text_string_to_metric_families(page.body.decode())
    return {
        (sample.name, *sample.labels.values()): sample.value
        for family in families
        for sample in family.samples
    }


@pytest.mark.parametrize(
    ("status", "names"),
    [
        (200, "echo not-modified nine-hops other-host https tcp grpc"),
        (204, "empty"),
        (418, "other-port"),
        (500, "ten-hops other-scheme https-to-plain http-to-grpc refused slow"),
        (500, "tcp-refused grpc-unknown grpc-to-http"),
        (400, "unrecorded"),
    ],
)
def test_outcomes(agent, status, names):
    assert {name: probe(agent, name).status for name in names.split()} == dict.fromkeys(names.split(), status)


def test_an_https_probe_speaks_http2_to_a_server_that_needs_it(agent, apps):
    answer = probe(agent, "http2", headers=[("X-Probe", "1"), ("Connection", "close")])
    pseudo = {
        ":method": "GET",
        ":scheme": "https",
        ":authority": f"127.0.0.1:{apps.http2_only.port}",
        ":path": "/",
    }
    assert (answer.status, json.loads(answer.body)) == (201, pseudo | {"x-probe": "1"})


def test_the_callers_headers_are_forwarded_but_not_its_query_or_method(agent, apps):
    headers = [("X-Twice", "1"), ("X-Twice", "2"), ("User-Agent", "kube-probe/1.34")]
    answer = call(agent.port, "/app-health/echo/readyz?status=500", "POST", headers=headers, body=b"ignored")
    echo = json.loads(answer.body)
    assert echo["target"] == "/up%20%C3%A9?x=1"
    expected = [("Host", f"127.0.0.1:{apps.plain.port}"), *headers, ("Connection", "close")]
    assert [tuple(pair) for pair in echo["headers"]] == expected
    assert echo["peer"] == ("127.0.0.6" if sys.platform == "linux" else "127.0.0.1")
    assert "X-App" not in answer.headers


def test_a_custom_host_header_is_passed_on_and_is_no_destination(agent):
    host = ["Host", f"localhost:{free_port()}"]
    assert host in json.loads(probe(agent, "echo", headers=[host]).body)["headers"]


def test_a_failing_body_is_cut_at_ten_kibibytes(agent):
    answer = probe(agent, "sick")
    assert (answer.status, answer.body) == (503, b"x" * 10240)


def test_a_hook_runs(agent):
    assert json.loads(call(agent.port, "/app-lifecycle/echo/prestopz").body)["target"] == "/stop"


def test_a_grpc_probe_asks_for_its_own_service(agent, apps):
    for state, status in [(HealthCheckResponse.SERVING, 200), (HealthCheckResponse.NOT_SERVING, 500)]:
        apps.health.set(LONG_NAME, state)
        assert (probe(agent, "grpc-named").status, probe(agent, "grpc").status) == (status, 200)


def test_hanging_probes_delay_no_other_and_end_with_their_callers(agent, apps):
    with contextlib.ExitStack() as stack:
        for _ in range(40):
            caller = stack.enter_context(socket.create_connection(("127.0.0.1", agent.port)))
            caller.sendall(b"GET /app-health/endless/readyz HTTP/1.1\r\nHost: pod\r\n\r\n")
        wait_until(lambda: len(apps.plain.hanging) == 40, "every probe to reach the application")
        assert probe(agent, "echo").status == 200
        assert call(agent.port, "/healthz/ready").status == 200
    wait_until(lambda: not apps.plain.hanging, "the agent to hang up")


def test_a_malformed_request_is_refused(agent):
    with socket.create_connection(("127.0.0.1", agent.port), 30) as client:
        client.sendall(b"not http\r\n\r\n")
        assert client.recv(100).startswith(b"HTTP/1.1 400")
    assert call(agent.port, "/elsewhere").status == 404


@pytest.mark.parametrize("path", ["/stats/prometheus", "/metrics"])
def test_metrics_of_agent_envoy_and_application_are_merged(agent, path):
    probe(agent, "tcp")
    page = call(agent.port, path)
    assert page.headers["Content-Type"].startswith("text/plain; version=0.0.4")
    found = samples(page)
    assert found["istio_agent_app_probes_total", "/app-health/tcp/readyz", "success"] >= 1
    assert (found["envoy_server_live",], found["orders",]) == (1, 7)


def test_an_openmetrics_page_ends_with_its_marker(agent):
    page = call(
        agent.port, "/metrics", headers=[("Accept", f"application/vnd.google.protobuf,{OPENMETRICS}")]
    )
    assert page.headers["Content-Type"] == OPENMETRICS
    assert page.body.endswith(b"orders 7\n# EOF\n")
    assert b"\n\n" not in page.body


def test_a_metrics_source_that_fails_is_left_out(apps):
    paths = ["/metrics", "/hang", "/?status=500", f"/?size={10 * 2**20 + 1}"]
    targets = [{"port": str(apps.plain.port), "path": path} for path in paths]
    with agent_process(ISTIO_PROMETHEUS_ANNOTATIONS=json.dumps({"targets": targets})) as agent:
        found = samples(call(agent.port, "/metrics", headers=[("X-Prometheus-Scrape-Timeout-Seconds", "3")]))
    assert (found["orders",], found["istio_agent_scrape_failures_total", "application"]) == (7, 3)


def test_istios_variables_choose_localhost_and_http1(apps):
    probers = {
        "/app-health/app/readyz": {"httpGet": {"port": apps.plain.port}},
        "/app-health/h2/readyz": {
            "httpGet": {"port": apps.http2_only.port, "scheme": "HTTPS"},
            "timeoutSeconds": 1,
        },
    }
    variables = {"REWRITE_PROBE_LEGACY_LOCALHOST_DESTINATION": "true", "ISTIO_ENABLE_HTTP2_PROBING": "false"}
    with agent_process(ISTIO_KUBE_APP_PROBERS=json.dumps(probers), **variables) as agent:
        assert json.loads(probe(agent, "app").body)["peer"] == "127.0.0.1"
        assert probe(agent, "h2").status == 500


def test_envoy_is_restarted_and_the_pod_is_unready_meanwhile():
    with agent_process() as agent, ThreadPoolExecutor() as pool:
        unready = pool.submit(wait_until, lambda: call(agent.port, "/healthz/ready").status == 503)
        call(agent.admin, "/quitquitquit", "POST")
        unready.result()
        subprocess.run([*PYGRESS, "agent", "wait", f"--status-port={agent.port}"], check=True)
        assert samples(call(agent.port, "/metrics"))["istio_agent_envoy_restarts_total",] == 1


def test_drain_keeps_running_and_quit_ends_agent_and_envoy():
    with agent_process("--drain-seconds=600") as agent:
        assert call(agent.port, "/quitquitquit").status == 405
        assert call(agent.health, "/healthz/ready").headers["Connection"] is None
        assert call(agent.port, "/drain", "POST").body == b"OK"
        wait_until(lambda: call(agent.health, "/healthz/ready").headers["Connection"] == "close", "the drain")
        assert call(agent.port, "/quitquitquit", "POST").body == b"OK"
        assert agent.process.wait(30) == 0
        with pytest.raises(ConnectionRefusedError):
            call(agent.admin, "/ready")


def test_after_sigterm_hooks_still_run_until_the_drain_ends(apps):
    probers = json.dumps({"/app-lifecycle/app/prestopz": {"httpGet": {"port": apps.plain.port}}})
    with agent_process("--drain-seconds=600", ISTIO_KUBE_APP_PROBERS=probers) as agent:
        agent.process.terminate()
        wait_until(lambda: call(agent.health, "/healthz/ready").status == 503, "the pod to turn unready")
        assert call(agent.port, "/app-lifecycle/app/prestopz").status == 200
        agent.process.terminate()
        assert agent.process.wait(30) == 0


def refusal(*flags, **variables):
    command = [*PYGRESS, "agent", *map(str, flags)]
    result = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, timeout=60)
    assert result.returncode == 1
    assert "Traceback" not in result.stderr
    return result.stderr


def test_the_agent_refuses_to_start_with_bad_settings(tmp_path):
    loop = json.dumps({"/app-health/app/livez": {"httpGet": {"port": 15020}}})
    assert "points at the status port" in refusal(ISTIO_KUBE_APP_PROBERS=loop)
    assert "is not a JSON object" in refusal(ISTIO_KUBE_APP_PROBERS="{")
    assert "needs --tls-dir" in refusal("--mtls-mode=STRICT")
    assert "no usable ca.crt" in refusal("--tls-dir", project(tmp_path, Issuer().secret() | {"ca.crt": ""}))


def test_the_agent_imports_none_of_the_heavy_libraries():
    code = "import sys, pygress.cli.agent, pygress.sidecar.agent.main; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "h11" in loaded
    assert not {"aiohttp", "grpc", "google.protobuf", "yaml", "cryptography", "h2"} & set(loaded)
