"""`pygress serve`, followed by Envoys that `pygress bootstrap` set up."""

import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.authority import Authority
from tests.support.manifests.builders import der, ingress, service, tls_secret
from tests.support.ports import free_port
from tests.support.traffic.gateway import PYGRESS, Gateway, send
from tests.support.traffic.remote_envoy import RemoteEnvoy, bootstrap_for
from tests.support.waiting import wait_until


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("serve")
    with Gateway(folder, "--xds-dir", folder / "xds", "--access-log", "off", command="serve") as gateway:
        yield gateway


def reaches(gateway, backend, host="web.test", **details):
    wait_until(lambda: gateway.request(host, **details).echo.get("backend") == backend.name)


def proxy(gateway, name):
    return next(iter(gateway.api(f"proxies?q={name}")["items"]), {})


def hand_written(gateway):
    def address(port):
        return {"socket_address": {"address": "127.0.0.1", "port_value": port}}

    endpoints = [{"lb_endpoints": [{"endpoint": {"address": address(gateway.xds_port)}}]}]
    cluster = {"name": "mine", "load_assignment": {"cluster_name": "mine", "endpoints": endpoints}}
    return {
        "node": {"id": "by-hand", "cluster": "edge"},
        "admin": {"address": address(free_port())},
        "static_resources": {"clusters": [cluster | {"http2_protocol_options": {}}]},
        "dynamic_resources": {
            "ads_config": {"api_type": "GRPC", "grpc_services": [{"envoy_grpc": {"cluster_name": "mine"}}]},
            "lds_config": {"ads": {}},
            "cds_config": {"ads": {}},
        },
    }


@pytest.mark.parametrize(
    ("transport", "layout"),
    [
        ("delta-ads", "scoped"),
        ("ads", "scoped"),
        ("delta", "single"),
        ("delta", "scoped"),
        ("grpc", "single"),
        ("rest", "single"),
        ("file", "single"),
    ],
)
def test_envoy_follows_a_change(server, transport, layout, tmp_path, a, b):
    name = f"over-{transport}-{layout}"
    server.apply(ingress("web", "web.test", "old"), *service("old", a.port))
    flags = [
        "--transport",
        transport,
        "--layout",
        layout,
        "--xds-dir",
        server.folder / "xds",
        "--node-id",
        name,
    ]
    with RemoteEnvoy(tmp_path, bootstrap_for(server, *flags)):
        reaches(server, a)
        secret = tls_secret("web", *Authority(tmp_path).issue("web", "web.test"))
        server.write(ingress("web", "web.test", "new", secret="web"), *service("new", b.port), secret)
        reaches(server, b, tls=True)
        wait_until(lambda: server.request("web.test", tls=True).certificate == der(secret))
        if transport != "file":
            seen = proxy(server, name)
            assert (seen["transport"], seen["layout"], seen["rejections"]) == (transport, layout, [])
    if transport == "rest":  # a poller that has left counts as connected for a minute
        server.stop()
        server.start()


def test_a_hand_written_bootstrap_works_and_learns_what_it_lacks(server, tmp_path, a):
    plain = [ingress("web", "web.test", "web"), *service("web", a.port)]
    server.apply(*plain)
    with RemoteEnvoy(tmp_path, hand_written(server)):
        reaches(server, a)
        long = ingress("long", "long.test", "web", path="/[a-z]{200}", annotations={"use-regex": "true"})
        long["spec"]["rules"][0]["http"]["paths"][0]["pathType"] = "ImplementationSpecific"
        server.apply(*plain, long)

        [found] = wait_until(lambda: server.api("diagnostics?q=proxy-rejected")["items"])
        assert found["object"] == "Ingress default/long" and found["line"]
        assert "re2.max_program_size.error_level" in found["message"]
        assert server.request("long.test", "/" + "a" * 200).status == 503
        assert b'pygress_xds_rejections_total{type="RouteConfiguration"}' in server.admin("/metrics").body
        assert server.request("web.test").status == 200

        server.apply(*plain)
        wait_until(lambda: proxy(server, "by-hand")["state"] == "synced" and not server.diagnostics())


def test_the_status_port_shows_little_and_drain_waits_for_requests(server, tmp_path, a):
    server.apply(ingress("web", "web.test", "web"), *service("web", a.port))
    port = free_port()
    with (
        RemoteEnvoy(tmp_path, bootstrap_for(server, "--status-port", port)) as envoy,
        ThreadPoolExecutor() as pool,
    ):
        wait_until(lambda: send(port, "pod", "/ready").status == 200)
        assert b"envoy_server_live" in send(port, "pod", "/metrics").body
        assert send(port, "pod", "/companion/healthz").status == 503
        for path in ("/config_dump", "/ready/../config_dump", "/quitquitquit"):
            assert {send(port, "pod", path, method=method).status for method in ("GET", "POST")} == {404}

        a.seen.clear()
        slow = pool.submit(server.request, "web.test", headers={"x-echo-delay": "4"})
        wait_until(lambda: a.seen)
        subprocess.run([*PYGRESS, "drain", "--envoy-admin-port", str(envoy.admin_port)], check=True)
        assert envoy.stat("http.http.downstream_rq_active") == 0 and slow.result().status == 200
        assert envoy.admin("/ready").status == 503


@pytest.mark.parametrize("transport", ["delta-ads", "rest"])
def test_mutual_tls_admits_only_the_authoritys_proxies(transport, tmp_path, a):
    ours, theirs = Authority(tmp_path / "ours"), Authority(tmp_path / "theirs")

    def tls(issued):
        return ["--xds-cert", issued[0], "--xds-key", issued[1], "--xds-ca", ours.certificate]

    def envoy(authority, name):
        flags = ["--transport", transport, "--node-id", name, *tls(authority.issue(name))]
        bootstrap = bootstrap_for(server, *flags)
        del bootstrap["stats_config"]
        return RemoteEnvoy(tmp_path, bootstrap)

    server = Gateway(tmp_path, *tls(ours.issue("server", "127.0.0.1")), command="serve")
    server.write(ingress("web", "web.test", "web"), *service("web", a.port))
    with server, envoy(theirs, "stranger") as stranger, envoy(ours, "member"):
        reaches(server, a)
        wait_until(lambda: stranger.stat("cluster.pygress-xds.upstream_cx_destroy"))
        assert [found["id"] for found in server.api("proxies")["items"]] == ["member"]


def test_an_envoy_that_moves_to_another_replica_receives_nothing_new(tmp_path, a):
    secret = tls_secret("web", *Authority(tmp_path).issue("web", "web.test"))
    server = Gateway(tmp_path, "--access-log", "off", command="serve")
    server.write(ingress("web", "web.test", "web", secret="web"), *service("web", a.port), secret)

    def state():
        wait_until(lambda: proxy(server, "mover").get("state") == "synced")
        server.wait_for("/api/applied")
        counters = ("listener_manager.listener_modified", "cluster_manager.cluster_modified")
        default = server.request("unknown.test", tls=True).certificate
        return proxy(server, "mover")["versions"], default, [envoy.stat(name) for name in counters]

    with server, RemoteEnvoy(tmp_path, bootstrap_for(server, "--node-id", "mover")) as envoy:
        reaches(server, a, tls=True)
        before = state()
        server.process.kill()
        server.process.wait()
        assert server.request("web.test", tls=True).status == 200
        server.start()
        wait_until(lambda: proxy(server, "mover").get("versions", {}).keys() == before[0].keys())
        versions, *rest = state()
    assert rest == list(before[1:])
    for kind, version in versions.items():  # the last one sent; a wildcard is answered even with no news
        assert version in ("", before[0][kind])
    assert versions["Secret"] == versions["RouteConfiguration"] == ""
