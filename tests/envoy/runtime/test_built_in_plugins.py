"""What tests/cases cannot say of Higress's built-ins: registries, changes, dumps, and the docs' example."""

import http.client
import json
import re
import socket
import subprocess

import pytest
import yaml

from scripts.plugin_table import PAGE
from tests.support.manifests.builders import ingress, manifest, service
from tests.support.manifests.built_ins import built_in
from tests.support.traffic.gateway import PYGRESS, Gateway
from tests.support.traffic.issuer import Issuer
from tests.support.waiting import wait_until

HOST = "api.example.com"
EXAMPLE = yaml.safe_load(re.search(r"(?s)```yaml\n(.*?)```", PAGE.read_text())[1])
MOBILE, BATCH = (each["credential"] for each in EXAMPLE["spec"]["defaultConfig"]["consumers"])


@pytest.fixture(scope="module")
def gateway(tmp_path_factory, a):
    gateway = Gateway(tmp_path_factory.mktemp("built-ins"))
    routes = ingress("api", HOST, "a"), ingress("open", "open.test", "a")
    gateway.write(*service("a", a.port), *routes, file="common.yaml")
    with gateway:
        yield gateway


def covering(name, config):
    return built_in(name, {"matchRules": [{"domain": [HOST], "config": config}]})


def labelled_example():
    """Without its URL, so that no fault can make the test call that registry."""
    return built_in("key-auth", {key: value for key, value in EXAMPLE["spec"].items() if key != "url"})


def test_the_example_guards_connections_that_were_open_before(gateway):
    gateway.apply("# nothing")
    connection = http.client.HTTPConnection("127.0.0.1", gateway.http_port, timeout=30)

    def status(host=HOST, **headers):
        connection.request("GET", "/", headers={"host": host, **headers})
        with connection.getresponse() as reply:
            reply.read()
            assert not reply.will_close
            return reply.status

    assert status() == 200
    gateway.apply(labelled_example())
    statuses = status(), status(**{"x-key": BATCH}), status(**{"x-key": MOBILE}), status("open.test")
    assert statuses == (401, 403, 200, 200)
    connection.close()


def test_no_dump_shows_a_credential(gateway):
    added = {"operate": "add", "headers": [{"key": "a", "value": "hunter2-$1", "path_pattern": "/(.*)"}]}
    endpoint = {"service_name": "a.default.svc.cluster.local", "path_prefix": "/"}
    asking = {"endpoint": endpoint, "authorization_request": {"headers_to_add": {"b": "hunter2"}}}
    gateway.apply(
        labelled_example(),
        covering("transformer", {"reqRules": [added]}),
        covering("ext-auth", {"http_service": asking}),
    )
    assert gateway.request(HOST, "/x", headers={"x-key": MOBILE}).echo["headers"]["a"] == "hunter2-x"
    explained = gateway.admin("/api/explain", method="POST", body=json.dumps({"url": f"http://{HOST}/"}))
    rendered = subprocess.run([*PYGRESS, "render", gateway.manifests], capture_output=True, text=True).stdout
    shown = gateway.log + json.dumps(gateway.api("routes")) + explained.body.decode() + rendered
    assert "consent" in rendered and "Transformation" in shown
    assert "hunter2" not in shown and MOBILE not in shown


def test_keys_of_tokens_come_from_a_registrys_service(gateway):
    with Issuer() as issuer:
        entry = {"type": "static", "name": "login", "domain": issuer.address, "port": 80}
        remote = {"service_name": "login.static", "service_host": "login.test", "path": "/keys"}
        consumers = [
            {"name": name, "issuer": issuer.url, "remote_jwks": remote, "claims": {"sub": name}}
            for name in ("ada", "bob")
        ]
        gateway.apply(
            manifest("McpBridge", "default", None, "networking.higress.io/v1", spec={"registries": [entry]}),
            covering("jwt-auth", {"consumers": consumers}),
        )
        replies = [gateway.request(HOST, headers=issuer.bearer(sub=name)) for name in ("ada", "bob", "eve")]
        assert [reply.status for reply in replies] == [200, 200, 403]
        assert [reply.echo["headers"]["x-mse-consumer"] for reply in replies[:2]] == ["ada", "bob"]
        assert issuer.seen[0]["host"] == "login.test"


@pytest.mark.parametrize("target", [b"/admin?\xff", b"/admin/\xff", b"/%61dmin?a=\xc3"])
def test_bytes_that_are_no_text_evade_no_pattern(gateway, target):
    endpoint = {"service_name": "absent.static", "path_prefix": "/"}
    entry = {"match_rule_path": "/admin", "match_rule_type": "prefix"}
    checked = {"http_service": {"endpoint": endpoint}, "match_type": "blacklist", "match_list": [entry]}
    for plugin in (
        covering("request-block", {"block_regexp_urls": ["^/admin"]}),
        covering("ext-auth", checked),
    ):
        gateway.apply(plugin)
        assert gateway.request(HOST, "/other").status == 200
        with socket.create_connection(("127.0.0.1", gateway.http_port), 30) as connection:
            connection.sendall(b"GET %s HTTP/1.1\r\nHost: %s\r\n\r\n" % (target, HOST.encode()))
            assert connection.recv(12)[9:] in (b"400", b"403")


def test_a_key_in_the_query_reaches_the_backend_and_not_the_log(gateway):
    gateway.apply(labelled_example())
    targets = [f"/logged?X-Key={key}&a=1" for key in (MOBILE, BATCH)]
    assert [gateway.request(HOST, target).echo.get("path") for target in targets] == [targets[0], None]
    wait_until(lambda: gateway.log.count("/logged?") == 2, "both lines")
    assert MOBILE not in gateway.log and BATCH not in gateway.log


def test_a_long_body_is_searched_to_its_end_also_after_a_call(gateway):
    endpoint = {"service_name": "a.default.svc.cluster.local", "path_prefix": "/"}
    slow = {
        "endpoint": endpoint,
        "timeout": 9000,
        "authorization_request": {"headers_to_add": {"x-echo-delay": 0.1}},
    }
    plugins = (
        covering("ext-auth", {"http_service": slow}),
        covering("request-block", {"block_bodies": ["needle"]}),
    )
    unlimited = ingress("large", HOST, "a", path="/large", annotations={"proxy-body-size": "0"})
    gateway.apply(*plugins, unlimited)

    def status(path, body):
        return gateway.request(HOST, path, method="POST", body=body).status

    long = b"x" * (3 << 20)
    assert [status("/large", body) for body in (long, long + b"needle", long * 3)] == [200, 403, 413]
    assert status("/", long) == 413
