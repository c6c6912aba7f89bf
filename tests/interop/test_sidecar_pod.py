"""An injected pod as a network namespace with real rules, Envoy and agent, probed from outside."""

import contextlib
import json
import socket
import subprocess

import pytest
from grpc_health.v1.health_pb2 import HealthCheckResponse

from tests.support.manifests.builders import ingress, service
from tests.support.programs import require
from tests.support.sidecar.app import grpc_app, http_app
from tests.support.sidecar.node import POD_IPS, Namespace, Sandbox
from tests.support.sidecar.pods import PYGRESS, Issuer, call, container, inject, pod, project
from tests.support.traffic.gateway import Gateway
from tests.support.waiting import wait_until

MESH = Issuer()
MEMBER = MESH.client(MESH.secret("client.test"))
HTTP_PORT, GRPC_PORT, OPEN_PORT = 8080, 9090, 7070
ORIGINAL = {
    "readinessProbe": {"httpGet": {"path": "/up", "port": HTTP_PORT}, "timeoutSeconds": 20},
    "livenessProbe": {"tcpSocket": {"port": HTTP_PORT}, "timeoutSeconds": 20},
    "startupProbe": {"grpc": {"port": GRPC_PORT, "service": "shop"}, "timeoutSeconds": 20},
}
both_families = pytest.mark.parametrize("address", POD_IPS)


@contextlib.contextmanager
def started(directory, mode, pod_ips=POD_IPS):
    annotations = {
        "sidecar.pygress.io/mtls-mode": mode,
        "sidecar.pygress.io/tls-secret": "identity",
        "traffic.sidecar.istio.io/excludeInboundPorts": str(OPEN_PORT),
    }
    manifest = inject(pod(annotations, **ORIGINAL)).pod
    with contextlib.ExitStack() as stack:
        yield Sandbox(stack, manifest, {"identity": MESH.secret()}, directory, pod_ips).start()


@pytest.fixture(scope="module")
def strict(tmp_path_factory):
    with started(tmp_path_factory.mktemp("strict"), "STRICT") as sandbox:
        yield sandbox


@pytest.fixture(scope="module")
def permissive(tmp_path_factory):
    """Its first address is the IPv6 one."""
    with started(tmp_path_factory.mktemp("permissive"), "PERMISSIVE", POD_IPS[::-1]) as sandbox:
        yield sandbox


def rewritten(sandbox, field):
    return container(sandbox.manifest, "app")[field]


def gets_in(sandbox, tls, address=None):
    return sandbox.passes(ORIGINAL["readinessProbe"], address, tls=tls)


@both_families
def test_the_original_http_probe_fails_and_the_rewritten_one_passes(strict, address):
    with http_app(strict.listen(HTTP_PORT)):
        assert not strict.passes(ORIGINAL["readinessProbe"], address)
        assert strict.passes(rewritten(strict, "readinessProbe"), address)
    assert not strict.passes(rewritten(strict, "readinessProbe"), address)


@both_families
def test_with_the_application_dead_only_the_rewritten_tcp_probe_notices(strict, address):
    with http_app(strict.listen(HTTP_PORT)):
        assert strict.passes(rewritten(strict, "livenessProbe"), address)
    assert strict.passes(ORIGINAL["livenessProbe"], address)
    assert not strict.passes(rewritten(strict, "livenessProbe"), address)


def test_a_grpc_probe_follows_the_health_service(strict):
    probe = rewritten(strict, "startupProbe")
    with strict.pod.entered(), grpc_app(f"{POD_IPS[0]}:{GRPC_PORT}") as health:
        assert not strict.passes(probe)
        health.set("shop", HealthCheckResponse.SERVING)
        assert strict.passes(probe)
        health.set("shop", HealthCheckResponse.NOT_SERVING)
        assert not strict.passes(probe)


@both_families
def test_only_a_client_with_a_certificate_of_the_mesh_gets_in(strict, address):
    with http_app(strict.listen(HTTP_PORT)):
        echo = json.loads(strict.call(HTTP_PORT, "/cart", host=address, tls=MEMBER).body)
        assert echo["target"] == "/cart"
        assert echo["peer"] == ("::6" if ":" in address else "::ffff:127.0.0.6")
        assert not gets_in(strict, MESH.client(), address)
        assert not gets_in(strict, MESH.client(Issuer().secret()), address)


def test_the_gateway_gets_in_with_proxy_ssl_secret(strict, tmp_path):
    secret = {
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": "gateway", "namespace": "default"},
        "stringData": MESH.secret("gateway.test"),
    }
    https = {"backend-protocol": "HTTPS"}
    mutual = https | {
        "proxy-ssl-secret": "default/gateway",
        "proxy-ssl-verify": "on",
        "proxy-ssl-name": "app.test",
    }
    with http_app(strict.listen(HTTP_PORT)), strict.node.entered(), Gateway(tmp_path) as gateway:
        gateway.apply(
            secret,
            *service("app", HTTP_PORT, address=POD_IPS[0]),
            ingress("mutual", "mutual.test", "app", annotations=mutual),
            ingress("anonymous", "anonymous.test", "app", annotations=https),
            ingress("plain", "plain.test", "app"),
        )
        assert json.loads(gateway.request("mutual.test", "/cart").body)["target"] == "/cart"
        assert gateway.request("anonymous.test").status in (502, 503)
        assert gateway.request("plain.test").status in (502, 503)


def test_an_excluded_port_is_reached_directly(strict):
    with http_app(strict.listen(OPEN_PORT)):
        assert json.loads(strict.call(OPEN_PORT).body)["peer"] == "::ffff:10.244.0.1"


def test_the_init_step_is_safe_to_run_twice(strict):
    def rules():
        saved = strict.pod.run("sh", "-c", "iptables-nft-save -t nat; ip6tables-nft-save -t nat")
        return [line for line in saved.splitlines() if line.startswith("-A")]

    before = rules()
    strict.execute("istio-init")
    assert rules() == before
    assert before.count("-A PREROUTING -p tcp -j ISTIO_INBOUND") == 2


def test_the_init_step_falls_back_to_legacy_iptables_and_fails_without_any(tmp_path):
    command = ["env", f"PATH={tmp_path}", *PYGRESS, "agent", "capture", "--include-ports=80"]
    with contextlib.ExitStack() as stack:
        namespace = Namespace(stack)
        with pytest.raises(subprocess.CalledProcessError) as failure:
            namespace.run(*command, stderr=subprocess.PIPE)
        assert "this needs iptables" in failure.value.stderr
        for name in ("iptables-legacy-save", "iptables-legacy-restore"):
            (tmp_path / name).symlink_to(require(name))
        for _ in range(2):
            namespace.run(*command)
        rules = namespace.run("iptables-legacy-save", "-t", "nat")
    assert (rules.count("-j ISTIO_INBOUND"), rules.count("--dport 80 -j ISTIO_IN_REDIRECT")) == (1, 1)


def test_the_sidecars_own_controls_are_closed_to_the_outside(strict):
    assert strict.call(15020, "/quitquitquit", "POST").status == 403
    with strict.pod.entered():
        assert call(15020, "/quitquitquit", "POST", source="127.0.0.6").status == 403
    assert strict.call(15021, "/quitquitquit", "POST").status == 404
    assert strict.call(15090, "/config_dump").status == 404
    assert b"envoy_server_live" in strict.call(15090, "/stats/prometheus").body
    for port in (15000, 15006):
        assert not strict.passes({"httpGet": {"path": "/ready", "port": port}}, tls=MEMBER)


def test_the_secret_rotates_without_a_restart(strict):
    successor = Issuer()
    with http_app(strict.listen(HTTP_PORT)):
        project(strict.volumes["istio-certs"], successor.secret())
        wait_until(lambda: gets_in(strict, successor.client(successor.secret())), "the new certificates")
        assert not gets_in(strict, successor.client(MESH.secret()))
        project(strict.volumes["istio-certs"], MESH.secret())
        wait_until(lambda: gets_in(strict, MEMBER), "the first certificates")


@pytest.mark.parametrize("authority", ["", "not a certificate"])
def test_a_secret_that_loses_its_authority_lets_no_stranger_in(strict, authority):
    def refusals():
        page = strict.call(15090, "/stats/prometheus").body.decode()
        return [line for line in page.splitlines() if "key_rotation_failed" in line]

    with http_app(strict.listen(HTTP_PORT)):
        before = refusals()
        project(strict.volumes["istio-certs"], MESH.secret() | {"ca.crt": authority})
        wait_until(lambda: refusals() != before, "Envoy to refuse the change")
        try:
            assert not gets_in(strict, MESH.client(Issuer().secret()))
            assert not gets_in(strict, MESH.client())
            assert gets_in(strict, MEMBER)
        finally:
            project(strict.volumes["istio-certs"], MESH.secret())
            wait_until(lambda: gets_in(strict, MEMBER), "the repaired Secret")


@both_families
def test_permissive_takes_plaintext_and_mutual_tls(permissive, address):
    with http_app(permissive.listen(HTTP_PORT)):
        assert gets_in(permissive, None, address)
        assert gets_in(permissive, MEMBER, address)
        assert not gets_in(permissive, MESH.client(), address)


def test_an_ipv6_pod_is_probed_from_its_own_source_address(permissive):
    with http_app(permissive.listen(HTTP_PORT)):
        assert json.loads(permissive.call(15020, "/app-health/app/readyz").body)["peer"] == "::6"


def test_permissive_lets_a_server_speak_first(permissive):
    with permissive.listen(2525) as listener, permissive.node.entered():
        listener.settimeout(30)
        with socket.create_connection((POD_IPS[0], 2525), 30) as client, listener.accept()[0] as server:
            server.sendall(b"220 hello")
            assert client.recv(100) == b"220 hello"


def test_dialling_the_capture_port_does_not_make_envoy_call_itself(permissive):
    def accepted():
        page = permissive.call(15090, "/stats/prometheus").body.decode()
        return [line for line in page.splitlines() if line.startswith("envoy_tcp_downstream_cx_total")]

    before = accepted()
    assert not permissive.passes({"httpGet": {"path": "/", "port": 15006}})
    assert accepted() == before != []


def test_a_pod_serves_through_its_prestop_hook_and_then_ends(tmp_path):
    with started(tmp_path, "STRICT", POD_IPS[:1]) as sandbox, http_app(sandbox.listen(HTTP_PORT)):
        hook = container(sandbox.manifest, "istio-proxy")["lifecycle"]["preStop"]
        sandbox.execute("istio-proxy", hook["exec"]["command"])
        assert gets_in(sandbox, MEMBER)
        sandbox.agent.terminate()
        assert sandbox.agent.wait(30) == 0
        assert not gets_in(sandbox, MEMBER)
