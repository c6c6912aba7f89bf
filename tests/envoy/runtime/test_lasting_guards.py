"""Guards hold when what defines them is deleted, broken or replaced."""

import contextlib
import http.client
import json
import socket

import pytest
import yaml

from tests.support.authority import Party
from tests.support.manifests.builders import ingress, manifest, secret, service
from tests.support.ports import free_port
from tests.support.traffic.gateway import Gateway

OFFICE = {"allowlist-source-range": "10.0.0.0/8"}
# Each spoils the YAML of a guarded Ingress for /admin.
SLIPS = {
    "duplicate-annotation": lambda text: text.replace(
        "  annotations:\n", "  annotations:\n" + "    a/b: c\n" * 2
    ),
    "duplicate-spec": lambda text: text + "spec: {}\n",
    "tab": lambda text: text.replace("  rules:", "\trules:"),
    "wrong-shape": lambda text: text.replace("  tls: []", "  tls: 3"),
    "wrong-version": lambda text: text.replace("networking.k8s.io/v1", "v1"),
    "json": lambda text: json.dumps(yaml.safe_load(text))[:-1],
    "list": lambda text: json.dumps([yaml.safe_load(text)]).replace(
        '"metadata": {', '"metadata": {"name": "x", '
    ),
}


def settings(**data):
    return manifest(
        "ConfigMap", "settings", "default", data={k.replace("_", "-"): v for k, v in data.items()}
    )


@pytest.fixture(scope="module")
def gateway(tmp_path_factory, a):
    gateway = Gateway(tmp_path_factory.mktemp("guards"), "--configmap", "default/settings")
    gateway.write(*service("web", a.port), ingress("open", "*.test", "web"), file="shared.yaml")
    gateway.write(settings(), file="settings.yaml")
    with gateway:
        yield gateway


@pytest.mark.parametrize("slip", SLIPS)
def test_a_manifest_that_never_loaded_shuts_its_paths_alone(gateway, slip):
    host, file = f"{slip}.test", f"{slip}.yaml"
    guarded = yaml.dump(ingress(slip, host, "web", path="/admin", annotations=OFFICE))
    gateway.apply(ingress("beside", host, "web"))
    (gateway.manifests / file).write_text(SLIPS[slip](guarded))
    gateway.sync()
    assert [gateway.request(host, path).status for path in ("/admin", "/")] == [503, 200]
    gateway.apply(guarded, file=file)
    assert gateway.request(host, "/admin").status == 403
    gateway.delete(file)


def test_the_deleted_configmap_stays_in_force_with_an_error(gateway):
    gateway.apply(settings(whitelist_source_range="10.0.0.0/8"), file="settings.yaml")
    gateway.delete("settings.yaml")
    assert gateway.request("x.test").status == 403
    assert [found["code"] for found in gateway.diagnostics() if found["severity"] == "error"] == [
        "missing-resource"
    ]
    gateway.apply(settings(), file="settings.yaml")
    assert gateway.request("x.test").status == 200
    assert [found for found in gateway.diagnostics() if found["severity"] == "error"] == []


def test_a_configmap_that_does_not_load_at_the_start_shuts_every_route(tmp_path, a):
    gateway = Gateway(tmp_path, "--configmap", "default/settings")
    gateway.write(
        *service("web", a.port), ingress("open", "x.test", "web"), yaml.dump(settings()) + "data: {}"
    )
    with gateway:
        assert gateway.request("x.test").status == 503


@pytest.mark.parametrize("change", ["replaced", "revoked"])
def test_a_connection_loses_its_admission_with_its_certificate(gateway, change):
    root = Party("root")
    client, mutual = (
        Party("ann", root),
        ingress("mutual", "x.test", "web", annotations={"auth-tls-secret": "ca"}),
    )
    gateway.apply(mutual, secret("ca", {"ca.crt": root.pem}))

    def status():
        with contextlib.suppress(OSError, http.client.HTTPException):
            kept.request("GET", "/", headers={"Host": "x.test"})
            with kept.getresponse() as response:
                return response.read() and response.status

    with contextlib.closing(http.client.HTTPConnection("127.0.0.1")) as kept:
        kept.auto_open = False
        plain = socket.create_connection(("127.0.0.1", gateway.https_port), 30)
        kept.sock = client.as_client().wrap_socket(plain, server_hostname="x.test")
        assert status() == 200
        other = Party("other")
        new = (
            {"ca.crt": other.pem}
            if change == "replaced"
            else {"ca.crt": root.pem, "ca.crl": root.revoking(client)}
        )
        gateway.apply(mutual, secret("ca", new))
        assert status() in (421, None)
    successor = Party("bo", other if change == "replaced" else root)
    assert [gateway.request("x.test", tls=party.as_client()).status for party in (client, successor)] == [
        400,
        200,
    ]


def test_a_dead_pod_of_the_auth_service_fails_no_request(gateway, b):
    asking = ingress(
        "asking", "x.test", "web", annotations={"auth-url": "http://auth.default.svc.cluster.local/"}
    )
    gateway.apply(asking, *service("auth", b.port, free_port()))
    assert {gateway.request("x.test").status for _ in range(8)} == {200}


def test_a_built_in_guard_of_higress_never_fails_open(gateway):
    labels = {"higress.io/wasm-plugin-built-in": "true", "higress.io/wasm-plugin-name": "opa"}
    rule = {"domain": ["x.test"], "config": {"policy": "example"}}
    spec = {"url": "file:///absent.wasm", "failStrategy": "FAIL_OPEN", "matchRules": [rule]}
    gateway.apply(
        manifest("WasmPlugin", "p", version="extensions.higress.io/v1alpha1", labels=labels, spec=spec)
    )
    assert [gateway.request(host).status for host in ("x.test", "y.test")] == [503, 200]
    gateway.apply("# nothing")


def test_the_client_is_found_however_a_balancer_writes_it(gateway):
    trusting = settings(use_forwarded_headers="true", proxy_real_ip_cidr="127.0.0.0/8,192.168.0.0/16")
    denying = {"denylist-source-range": "203.0.113.9,2001:db8::9"}
    gateway.apply(trusting, file="settings.yaml")
    gateway.apply(ingress("public", "x.test", "web", annotations=denying))
    written = {
        "203.0.113.9:51000": "203.0.113.9",
        "[2001:db8::9]:51000": "2001:db8::9",
        "[2001:db8::9]": "2001:db8::9",
        "2001:db8::9": "2001:db8::9",
        "::ffff:203.0.113.9": "203.0.113.9",
        "[::FFFF:203.0.113.9]:1, 192.168.0.1:2,192.168.0.2:3, 192.168.0.3:4": "203.0.113.9",
    }
    forged = ("", "10.0.0.1:1, " * 30, "], ", "[, ", "\xff, ", "x::ffff:1., ")
    for value, client in written.items():
        for prefix in forged:
            headers = {"X-Forwarded-For": prefix + value}
            assert gateway.request("x.test", headers=headers).status == 403, headers
        assert (
            gateway.request("y.test", headers={"X-Forwarded-For": value}).echo["headers"]["x-real-ip"]
            == client
        )
    gateway.apply(settings(), file="settings.yaml")


@pytest.mark.parametrize(
    ("annotations", "status"),
    [
        ({"limit-rpm": "1", "limit-rps": "100", "limit-burst-multiplier": "2"}, 503),
        ({"higress.io/route-limit-rpm": "1", "higress.io/route-limit-burst-multiplier": "3"}, 429),
    ],
)
def test_a_rate_limit_keeps_its_count_when_its_route_table_changes(gateway, annotations, status):
    limited = ingress("limited", "x.test", "web", annotations=annotations)
    gateway.apply(limited)
    assert [gateway.request("x.test").status for _ in range(2)] == [200, 200]
    gateway.apply(limited, ingress("other", "x.test", "web", path="/other"))
    assert [gateway.request("x.test", path).status for path in ("/", "/", "//", "/other")] == [
        *(200, status, status, 200)
    ]
    assert gateway.request("x.test", client="127.0.0.2").status == (200 if status == 503 else 429)
