"""The access log's own format and the operator's. The expected lines are those that nginx writes."""

import base64
import json
import re
import uuid

import pytest
from aiohttp import web

from tests.support.manifests.builders import ingress, manifest, secret, service
from tests.support.ports import free_port
from tests.support.traffic.echo import Echo
from tests.support.traffic.gateway import Gateway
from tests.support.waiting import wait_until

NGINX_DEFAULT = (
    '$remote_addr - $remote_user [$time_local] "$request" $status $body_bytes_sent "$http_referer" '
    '"$http_user_agent" $request_length $request_time [$proxy_upstream_name] '
    "[$proxy_alternative_upstream_name] $upstream_addr $upstream_response_length $upstream_response_time "
    "$upstream_status $req_id"
)
AS_JSON = """{"id": "$req_id", "agent": "$http_user_agent", "absent": "$http_absent", "host": "$host",
    "seconds": $request_time, "status": $status, "share": "100%", "where": "$namespace/$ingress_name",
    "backend": "$upstream_http_x_backend", "page": "$arg_page", "refusal": "$pygress_refusal"}"""
HOSTILE = 'say "hi"\\ \t%REQ(:path)%'


async def refusing(request):
    return web.Response(status=401)


@pytest.fixture(scope="module")
def gateway(tmp_path_factory, a):
    folder = tmp_path_factory.mktemp("log")
    flags = ("--access-log", folder / "access.log", "--configmap", "default/settings")
    with Echo(handler=refusing) as refuser, Gateway(folder, *flags) as gateway:
        sign_in = {"auth-signin": "https://login.test/"}
        guarded = {
            "listed": {"allowlist-source-range": "10.0.0.0/8"},
            "locked": {"auth-type": "basic", "auth-secret": "users"},
            "broken": {"auth-type": "basic", "auth-secret": "none"},
            "login": {"auth-url": f"http://{refuser.address}/", **sign_in},
            "outage": {"auth-url": f"http://127.0.0.1:{free_port()}/", **sign_in},
            "limited": {"limit-rpm": "1", "limit-burst-multiplier": "1"},
            "small": {"proxy-body-size": "1"},
            "moved": {"permanent-redirect": "https://elsewhere.test/"},
            "web": {"rewrite-target": "/inner", "upstream-vhost": "inner.test"},
        }
        gateway.apply(
            *(ingress(name, f"{name}.test", "a", annotations=written) for name, written in guarded.items()),
            *(*service("a", a.port), secret("users", {"auth": "ann:{PLAIN}word"})),
        )
        yield gateway


def use(gateway, **settings):
    data = {name.replace("_", "-"): value for name, value in settings.items()}
    gateway.apply(manifest("ConfigMap", "settings", data=data), file="settings.yaml")


def logged(gateway, host, path="/", headers=None, **details):
    mark = uuid.uuid4().hex
    gateway.request(host, path, headers={"x-request-id": mark, **(headers or {})}, **details)
    lines = (gateway.folder / "access.log").read_text
    return wait_until(lambda: next((line for line in lines().splitlines() if mark in line), None))


@pytest.mark.parametrize(
    ("host", "status", "refusal"),
    [
        ("listed", 403, "address-list"),
        ("locked", 401, "password"),
        ("login", 302, "sign-in"),
        ("outage", 500, "auth-service-failed"),
        ("limited", 503, "rate-limit"),
        ("small", 413, "body-size"),
        ("broken", 503, "shut: missing-secret: .*default/none.*"),
        ("moved", 301, None),
    ],
)
def test_a_refusal_names_its_cause(gateway, host, status, refusal):
    use(gateway)
    for _ in range(2):  # uses up the limit
        gateway.request(f"{host}.test")
    line = json.loads(logged(gateway, f"{host}.test", method="POST", body=b"body"))
    assert (line["status"], line["ingress"]) == (status, f"default/{host}")
    assert re.fullmatch(refusal, line["refusal"]) if refusal else line.get("refusal") is None


def test_a_large_upload_is_refused_for_its_size_too(gateway):
    use(gateway)
    line = json.loads(logged(gateway, "small.test", method="POST", body=b"x" * 100_000))
    assert (line["status"], line["refusal"]) == (413, "body-size")


def test_ingress_nginxs_default_line(gateway, a):
    use(gateway, log_format_upstream=NGINX_DEFAULT)
    user = "Basic " + base64.b64encode(b"ann:secret").decode()
    line = logged(gateway, "web.test", "/outer?x=1", {"user-agent": HOSTILE + "\xe9", "authorization": user})
    agent = re.escape(r"say \x22hi\x22\x5C \x09%REQ(:path)%\xE9")
    assert re.fullmatch(
        r"127\.0\.0\.1 - ann \[\d\d/\w{3}/\d{4}(:\d\d){3} [+-]\d{4}\] "
        r'"GET /outer\?x=1 HTTP/1\.1" 200 (\d+) "-" '
        rf'"{agent}" \d+ \d+\.\d{{3}} \[default-a-80\] \[\] {a.address} \2 \d+\.\d{{3}} 200 \w+',
        line,
    ), line
    assert re.search(r" 403 .* \[default-a-80\] \[\] - - - - \w+$", logged(gateway, "listed.test"))


def test_a_json_line_stays_json(gateway):
    use(gateway, log_format_upstream=AS_JSON, log_format_escape_json="true")
    line = json.loads(logged(gateway, "WEB.test:80", "/?page=2", {"user-agent": HOSTILE}))
    assert 0 <= line.pop("seconds") < 60 and line.pop("id")
    assert line == {
        "agent": HOSTILE,
        "absent": "",
        "host": "web.test",
        "status": 200,
        "share": "100%",
        "where": "default/web",
        "backend": "a",
        "page": "2",
        "refusal": "",
    }
    assert json.loads(logged(gateway, "broken.test"))["refusal"].startswith("shut: missing-secret")


def test_an_unknown_variable_is_named_and_the_rest_is_logged(gateway):
    use(gateway, log_format_upstream="$req_id $geoip_city $status")
    assert logged(gateway, "web.test").split()[1:] == ["-", "200"]
    assert any("$geoip_city" in diagnostic["message"] for diagnostic in gateway.diagnostics())
