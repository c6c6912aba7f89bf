"""WasmPlugins through Envoy. The plugin adds its configured stamp to `x-stamp`."""

import asyncio
import base64
import contextlib
import hashlib
import http.client
import socket
import subprocess

import aiohttp
import pytest

from tests.support.manifests.builders import ingress, secret, service
from tests.support.traffic.echo import Echo
from tests.support.traffic.gateway import PATIENCE, PYGRESS, Gateway
from tests.support.waiting import wait_until

ODD_PATHS = ("/a", "//a", "/%61", "/b/../a")
SECRET = 'hunter2", "stamp": "\\injected'
PASSWORD = {"authorization": "Basic " + base64.b64encode(b"ann:open").decode()}


def external_name(name, port):
    spec = {"type": "ExternalName", "externalName": "127.0.0.1", "ports": [{"port": 80, "targetPort": port}]}
    return {"apiVersion": "v1", "kind": "Service", "metadata": {"name": name}, "spec": spec}


def plugin(name, module, *rules, **spec):
    return {
        "apiVersion": "extensions.higress.io/v1alpha1",
        "kind": "WasmPlugin",
        "metadata": {"name": name},
        "spec": {"url": f"file://{module}", "matchRules": list(rules), **spec},
    }


def on(name, **config):
    return {"ingress": [name], "config": config}


@pytest.fixture(scope="module")
def site():
    with Echo("web") as web, Echo("other") as other:
        locked = {"auth-type": "basic", "auth-secret": "users"}
        canary = {"canary": "true", "canary-by-header": "x-canary"}
        yield [
            *service("web", web.port),
            *service("other", other.port),
            ingress("a", "shop.test", "web", path="/a"),
            ingress("a-next", "shop.test", "other", path="/a", annotations=canary),
            ingress("b", "shop.test", "web", path="/b"),
            ingress("locked", "shop.test", "other", path="/locked", annotations=locked),
            ingress("blog", "*.blog.test", "web"),
            ingress("other", "other.test", "other"),
            ingress("outside", "outside.test", "outside"),
            external_name("outside", web.port),
            secret("users", {"auth": "ann:{PLAIN}open"}),
            secret("keys", {"token": SECRET}),
            secret("keys", {"token": "foreign"}, "elsewhere"),
        ]


@pytest.fixture(scope="module")
def gateway(tmp_path_factory, site):
    with Gateway(tmp_path_factory.mktemp("gateway")) as gateway:
        gateway.apply(*site)
        yield gateway


def outcome(gateway, path="/a", host="shop.test", **headers):
    """The stamps that the backend saw, or else the status."""
    reply = gateway.request(
        host, path, headers={name.replace("_", "-"): value for name, value in headers.items()}
    )
    return reply.echo["headers"].get("x-stamp", "") if reply.status == 200 else reply.status


def install(gateway, *plugins, expect, **request):
    """Modules are fetched in the background, so this waits for one request's outcome."""
    gateway.apply(*plugins, file="plugins.yaml")
    wait_until(lambda: outcome(gateway, **request) == expect, f"the outcome {expect!r}", PATIENCE)


def findings(gateway):
    return [found for found in gateway.diagnostics() if (found["object"] or "").startswith("WasmPlugin")]


def test_the_first_rule_that_fits_configures_the_plugin(gateway, stamp):
    rules = (
        on("default/b", stamp="off") | {"configDisable": True},
        on("a", stamp="ingress"),
        {"domain": ["*.blog.test"], "config": {"stamp": "domain"}},
        {"service": ["other.default.svc.cluster.local:80"], "config": {"stamp": "service"}},
    )
    install(gateway, plugin("p", stamp, *rules), expect="ingress")
    assert findings(gateway) == []
    assert [outcome(gateway, path) for path in ODD_PATHS] == ["ingress"] * len(ODD_PATHS)
    assert outcome(gateway, x_canary="always") == "ingress"
    assert outcome(gateway, host="Ann.Blog.test.:80") == "domain"
    assert outcome(gateway, host="other.test") == outcome(gateway, "//", host="other.test") == "service"
    assert [outcome(gateway, path) for path in ("/b", "//b", "/%62", "/a/../b")] == [""] * 4
    assert outcome(gateway, "/b", x_pygress_route="default/a||") == ""
    reply = gateway.request("shop.test", "//a", headers={"x-pygress-route": "default/b||"})
    assert (reply.headers["x-stamp"], reply.echo["path"]) == ("ingress", "//a")
    assert outcome(gateway, x_latin="\xe9\xff") == "ingress"
    assert outcome(gateway, host="unknown.test") == 404
    assert "x-pygress-route" not in reply.echo["headers"]
    install(
        gateway, plugin("p", stamp, *rules, defaultConfig={"stamp": "default"}), expect="default", path="/b"
    )


def test_plugins_run_by_phase_and_then_by_priority(gateway, stamp):
    install(
        gateway,
        plugin("p", stamp, pluginConfig={"stamp": "4"}, priority=100),
        plugin("q", stamp, defaultConfig={"stamp": "3"}, phase="AUTHZ"),
        plugin("r", stamp, defaultConfig={"stamp": "2"}, phase="AUTHZ", priority=1),
        plugin("s", stamp, defaultConfig={"stamp": "1"}, phase="AUTHN", priority=-1),
        expect="1, 2, 3, 4",
    )
    assert gateway.request("shop.test", "/locked").headers["x-stamp"] == "1"  # the others follow the password


def test_rules_within_plugin_config_count_too(gateway, stamp):
    rules = [
        {"_match_route_": ["a"], "_match_service_": ["other.default.svc.cluster.local"], "stamp": "both"},
        {"_match_domain_": ["shop.*"], "stamp": "shop"},
        {"_match_service_": ['x"]=os.exit()--\\', "outside.default.svc.cluster.local"], "stamp": "outside"},
    ]
    install(gateway, plugin("p", stamp, pluginConfig={"_rules_": rules}), expect="shop")
    assert outcome(gateway, x_canary="always") == "both"
    assert outcome(gateway, host="outside.test") == "outside"
    assert outcome(gateway, host="other.test") == ""


def test_frames_and_bodies_pass_through_a_plugin(gateway, stamp):
    install(gateway, plugin("p", stamp, on("a", stamp="body")), expect="body")
    assert (
        gateway.request("shop.test", "/a", method="POST", body=b"x" * 500_000).echo["body_bytes"] == 500_000
    )

    async def repeated():
        url = f"http://127.0.0.1:{gateway.http_port}/a"
        async with (
            aiohttp.ClientSession() as session,
            session.ws_connect(url, headers={"host": "shop.test"}) as peer,
        ):
            await peer.send_str("hello")
            return await peer.receive_str()

    assert asyncio.run(repeated()) == "hello"


@pytest.mark.parametrize("phase", ["AUTHN", "STATS"])
def test_a_plugin_that_changes_the_path_leaves_the_request_on_its_route(gateway, stamp, phase):
    mover = plugin(
        "p", stamp, on("a", stamp=phase, path="/locked"), on("locked", path="/b"), phase=phase, priority=1
    )
    install(gateway, mover, plugin("q", stamp, on("a", stamp="next")), expect=f"{phase}, next")
    for path in ODD_PATHS:
        seen = gateway.request("shop.test", path).echo
        assert (seen["backend"], seen["path"]) == ("web", "/locked")
    assert outcome(gateway, "/locked") == outcome(gateway, "//locked") == 401
    seen = gateway.request("shop.test", "/locked", headers=PASSWORD).echo
    assert (seen["backend"], seen["path"]) == ("other", "/b")


def test_a_change_drains_no_connection_and_fails_no_request(gateway, stamp):
    install(gateway, plugin("p", stamp, on("a", stamp="one")), expect="one")
    with contextlib.closing(
        http.client.HTTPConnection("127.0.0.1", gateway.http_port, PATIENCE)
    ) as connection:

        def stamps():
            connection.request("GET", "/a", headers={"host": "shop.test"})
            response = connection.getresponse()
            response.read()
            assert (response.status, response.will_close) == (200, False)
            return response.getheader("x-stamp")

        assert stamps() == "one"
        listeners = gateway.api("proxies")["items"][0]["versions"]["Listener"]
        second = plugin("q", stamp, on("a", stamp="two"), phase="AUTHN", failStrategy="FAIL_OPEN")
        for expected, plugins in (
            ("new", [plugin("p", stamp, on("b", stamp="b"), on("a", stamp="new"))]),
            ("two", [plugin("p", stamp, on("b", stamp="b")), second]),
        ):
            gateway.write(*plugins, file="plugins.yaml")
            wait_until(lambda expected=expected: stamps() == expected, expected, PATIENCE)
        assert gateway.api("proxies")["items"][0]["versions"]["Listener"] == listeners


def test_secrets_reach_the_plugin_and_no_dump(gateway, stamp):
    variables = {"env": [{"name": "TOKEN", "value": "<${secret.keys.token}>"}]}
    guard = plugin(
        "p", stamp, on("a", stamp="in", key="${secret.default/keys.token}", env="TOKEN"), vmConfig=variables
    )
    install(gateway, guard, expect="in", x_key=SECRET)
    assert [outcome(gateway, path, x_key="hunter2") for path in ODD_PATHS] == [403] * len(ODD_PATHS)
    assert outcome(gateway, x_canary="always") == 403
    assert (
        gateway.request("shop.test", "/a", headers={"x-key": SECRET}).echo["headers"]["x-env"]
        == f"<{SECRET}>"
    )

    def rendered(*flags):
        command = [*PYGRESS, "render", gateway.manifests, "--to", "envoy", *flags]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    assert "hunter2" in rendered("--show-secrets")
    for text in (rendered(), gateway.admin("/api/objects/WasmPlugin/default/p").body.decode(), gateway.log):
        assert "hunter2" not in text


def altered(stamp, old, new):
    module = stamp.with_name(f"{hashlib.sha256(new).hexdigest()}.wasm")
    module.write_bytes(stamp.read_bytes().replace(old, new))
    return f"file://{module}"


def higress_module(stamp):
    name = b"proxy_abi_version_0_2_100"
    exports = bytes([1, len(name)]) + name + bytes([0, 0])
    module = stamp.with_name("higress.wasm")
    module.write_bytes(b"\0asm\1\0\0\0" + bytes([7, len(exports)]) + exports)
    return f"file://{module}"


FAULTS = {
    "absent": (lambda stamp: {"url": f"file://{stamp}.absent"}, "absent"),
    "checksum": (lambda _: {"sha256": "0" * 64}, "256"),
    "not wasm": (
        lambda stamp: {"url": altered(stamp, b"\0asm\1\0\0\0", b"\0asm\1\0\0\0\1\xff\xff\xff\x7f")},
        "not valid",
    ),
    "private ABI": (lambda stamp: {"url": higress_module(stamp)}, "Higress's private ABI"),
    "unknown import": (
        lambda stamp: {"url": altered(stamp, b"proxy_get_buffer_bytes", b"proxy_get_buffer_bites")},
        "cannot start",
    ),
    "refusal": (lambda _: {"matchRules": [on("a", refuses=True)]}, "cannot start"),
    "phase": (lambda _: {"phase": "FIRST"}, "spec.phase must be one of"),
    "foreign": (lambda _: {"matchRules": [on("a", key="${secret.elsewhere/keys.token}")]}, "not shared"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_plugin_that_cannot_load_shuts_only_what_it_covers(gateway, stamp, fault):
    spoil, words = FAULTS[fault]
    broken = plugin(fault.lower().replace(" ", "-"), stamp, on("a", stamp="broken"))
    broken["spec"] |= spoil(stamp)
    install(gateway, broken, plugin("p", stamp, on("b", stamp=fault)), expect=fault, path="/b")
    wait_until(lambda: any(words in found["message"] for found in findings(gateway)), words, PATIENCE)
    assert [found["severity"] for found in findings(gateway)] == ["error"]
    wait_until(lambda: [outcome(gateway, path) for path in ODD_PATHS] == [503] * 4, "a shut route", PATIENCE)
    assert [outcome(gateway, path) for path in ("/b", "//b")] == [fault, fault]
    assert outcome(gateway, "//", host="other.test") == ""


def test_a_crash_fails_the_request_and_the_plugin_comes_back(gateway, stamp):
    install(gateway, plugin("p", stamp, on("a", stamp="alive")), expect="alive")
    assert outcome(gateway, x_crash="now") == 503
    assert outcome(gateway, "/b") == ""
    wait_until(lambda: outcome(gateway) == "alive", "a new machine", PATIENCE)


def test_a_plugin_that_fails_open_is_left_out(gateway, stamp):
    rules = (on("a", refuses=True), on("b", stamp="fine"))
    install(gateway, plugin("p", stamp, *rules, failStrategy="FAIL_OPEN"), expect="fine", path="/b")
    assert outcome(gateway) == ""
    assert [found["severity"] for found in findings(gateway)] == ["warning"]


def test_a_module_that_is_still_being_fetched_shuts_its_routes(gateway, stamp):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"https://127.0.0.1:{silent.getsockname()[1]}/stamp.wasm"
        install(gateway, plugin("slow", stamp, on("a"), url=url), expect=503)
        assert outcome(gateway, "/b") == ""
    install(gateway, "# None are left.", expect="")


def test_a_gateway_starts_although_envoy_rejects_a_plugin(tmp_path, stamp, site):
    fresh = Gateway(tmp_path, "--layout", "single")
    fresh.write(*site, plugin("p", stamp, on("a", refuses=True), on("b", stamp="fine")))
    with fresh:
        wait_until(lambda: outcome(fresh, "//b") == "fine", "the working rule", PATIENCE)
        assert (outcome(fresh), outcome(fresh, "/locked"), outcome(fresh, host="other.test")) == (
            503,
            401,
            "",
        )
        wait_until(
            lambda: (
                [each["code"] for each in fresh.diagnostics() if each["code"] != "differs"] == ["bad-plugin"]
            ),
            "one finding",
            PATIENCE,
        )
