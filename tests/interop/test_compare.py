"""`pygress compare` between a real nginx, set up the way ingress-nginx would, and a real `pygress run`."""

import contextlib
import json
import subprocess
from types import SimpleNamespace

import pytest

from tests.support.authority import Authority
from tests.support.manifests.builders import ingress, service
from tests.support.ports import free_port
from tests.support.programs import require
from tests.support.traffic.echo import Echo
from tests.support.traffic.gateway import PYGRESS, Gateway, send
from tests.support.waiting import wait_until

CONFIGURATION = r"""
daemon off;
master_process off;
pid nginx.pid;
events {}
http {
  client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp;
  uwsgi_temp_path tmp; scgi_temp_path tmp;
  log_format upstreaminfo '$remote_addr - $remote_user [$time_local] "$request" $status $body_bytes_sent '
    '"$http_referer" "$http_user_agent" $request_length $request_time [$upstream] [] $upstream_addr';
  access_log access.log upstreaminfo;
  map $host $upstream { hostnames; shop.test default-shop-80; .api.test default-api-80; }
  map $scheme $hsts { https "max-age=31536000; includeSubDomains"; }
  add_header Strict-Transport-Security $hsts always;
  ssl_certificate default.crt;
  ssl_certificate_key default.key;
  server { LISTEN location = /healthz { return 200; } location / { return 404; } }
  server {
    LISTEN
    server_name shop.test;
    ssl_certificate shop.crt;
    ssl_certificate_key shop.key;
    location / { return 404; }
    location ~ ^/cart(/|$) { proxy_pass http://BACKEND; }
    location ~ ^/admin(/|$) { allow 192.0.2.0/24; deny all; proxy_pass http://BACKEND; }
    location ~ ^/old(/|$) { return 301 https://shop.test/cart; }
  }
  server {
    LISTEN
    server_name api.test;
    location / { return 404; }
    location ~* "^/v[0-9]+/(users|teams)" { proxy_pass http://BACKEND; }
  }
}
"""
PLANTED = {
    "admin": ("allow 192.0.2.0/24; deny all;", "", "status"),
    "old": ("301 https://shop.test/cart", "301 https://shop.test/basket", "location"),
    "api": ('~* "^/v', '~ "^/v', "status"),
    "cart": ("ssl_certificate shop.crt;\n    ssl_certificate_key shop.key;", "", "certificate"),
}


def objects(backend, certificate, key):
    def shop(name, secret=None, **annotations):
        annotations = {name.replace("_", "-"): value for name, value in annotations.items()}
        annotations["ssl-redirect"] = "false"
        return ingress(name, "shop.test", "shop", path=f"/{name}", secret=secret, annotations=annotations)

    pair = {"tls.crt": certificate.read_text(), "tls.key": key.read_text()}
    return [
        shop("cart", secret="tls"),
        shop("admin", whitelist_source_range="192.0.2.0/24"),
        shop("old", permanent_redirect="https://shop.test/cart"),
        ingress("api", "api.test", "api", path="/v[0-9]+/(users|teams)", annotations={"use-regex": "true"}),
        {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "tls"}, "stringData": pair},
        *service("shop", backend.port),
        *service("api", backend.port),
    ]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    require("nginx")
    folder = tmp_path_factory.mktemp("compare")
    authority = Authority(folder)
    authority.issue("default", "default.test")
    with Echo() as backend, Gateway(folder / "pygress") as gateway:
        manifests = objects(backend, *authority.issue("shop", "shop.test"))
        manifests[0]["metadata"]["creationTimestamp"] = "2020-01-01T00:00:00Z"
        gateway.apply(*manifests)
        yield SimpleNamespace(folder=folder, backend=backend, gateway=gateway)


@contextlib.contextmanager
def nginx(site, old="", new=""):
    assert old in CONFIGURATION
    http, https = free_port(), free_port()
    text = CONFIGURATION.replace(old, new).replace("BACKEND", site.backend.address)
    listen = f"listen 127.0.0.1:{http}; listen 127.0.0.1:{https} ssl;"
    (site.folder / "nginx.conf").write_text(text.replace("LISTEN", listen))
    with subprocess.Popen(
        [require("nginx"), "-p", site.folder, "-c", "nginx.conf", "-e", "stderr"]
    ) as process:
        try:
            wait_until(lambda: process.poll() or send(http, "unknown.test"), "nginx")
            yield http, https
        finally:
            process.terminate()


def compare(site, ports, *flags):
    command = [*PYGRESS, "compare", site.gateway.manifests, "--rate", "500", *flags]
    for side, (http, https) in (
        ("--old", ports),
        ("--new", (site.gateway.http_port, site.gateway.https_port)),
    ):
        command += [side, f"http://127.0.0.1:{http}", side, f"https://127.0.0.1:{https}"]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


def test_equals_have_no_difference(site):
    with nginx(site) as ports:
        result = compare(site, ports, "--format", "json")
    report = json.loads(result.stdout)
    assert (result.returncode, report["differing"], report["notes"]) == (0, [], {}), result.stdout
    assert set(report["agreed"]) == {"200", "301", "403", "404"}


@pytest.mark.parametrize("name", PLANTED)
def test_a_planted_difference_is_found(site, name):
    old, new, aspect = PLANTED[name]
    with nginx(site, old, new) as ports:
        result = compare(site, ports, "--format", "json")
    differing = json.loads(result.stdout)["differing"]
    assert result.returncode == 1
    assert {found["aspect"] for request in differing for found in request["differences"]} == {aspect}
    blamed = {request["object"] for request in differing}
    assert f"Ingress default/{name}" in blamed
    assert len(blamed) == 1 or aspect == "certificate"  # which is the whole host's


def test_nginxs_own_log_is_replayed(site):
    log = site.folder / "access.log"
    log.write_text("")
    with nginx(site, *PLANTED["admin"][:2]) as ports:
        for host, path in (("shop.test", "/admin/users?page=2"), ("api.test", "/v2/teams/7")):
            assert send(ports[0], host, path).status == 200
        wait_until(lambda: "/v2/teams/7" in log.read_text(), "the log")
        result = compare(site, ports, "--log", log)
    assert result.returncode == 1
    assert result.stdout.startswith(
        "Ingress default/admin\n  GET https://shop.test/admin/users?page=*\n    status: 200 -> 403\n"
    )
    assert result.stdout.endswith("1 of 2 requests differ.\n")
