"""What tests/cases cannot say of RoutePolicies: issuers, health, changes, dumps, and the docs' recipes."""

import asyncio
import base64
import contextlib
import http.client
import json
import re
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from aiohttp import web
from cryptography.hazmat.primitives.asymmetric import ed25519
from grpc_health.v1 import health, health_pb2, health_pb2_grpc

from tests.support.authority import Party
from tests.support.manifests.builders import ingress, manifest, secret, service
from tests.support.manifests.recipes import named_by, recipe, route_policy
from tests.support.ports import free_port
from tests.support.traffic.echo import Echo
from tests.support.traffic.gateway import PYGRESS, Gateway
from tests.support.traffic.issuer import Issuer, encoded
from tests.support.traffic.steady_load import SteadyLoad
from tests.support.waiting import wait_until

MOBILE, BATCH = recipe("API keys")[0]["stringData"].values()
QUICK = {"interval": "100ms", "unhealthyAfter": 1, "timeout": "5s"}


@pytest.fixture(scope="module")
def gateway(tmp_path_factory):
    with Echo("a") as backend, Gateway(tmp_path_factory.mktemp("policies")) as gateway:
        gateway.apply(*service("a", backend.port), ingress("plain", "plain.test", "a"), file="common.yaml")
        gateway.backend = backend
        yield gateway


def status(gateway, host, headers=None, path="/"):
    return gateway.request(host, path, headers=headers).status


def wait_for_refusal(gateway, host, refusal):
    def logged():
        lines = (json.loads(line) for line in gateway.log.splitlines() if line[:1] + line[-1:] == "{}")
        return any((line["host"], line.get("refusal")) == (host, refusal) for line in lines)

    wait_until(logged, f"{refusal} in the log")


def backends(gateway, host):
    replies = [gateway.request(host) for _ in range(8)]
    return {reply.headers.get("x-backend") if reply.status == 200 else reply.status for reply in replies}


def test_the_recipes_for_keys_and_limits_take_effect_on_an_open_connection(gateway):
    gateway.apply(ingress("api-test", "api.test", "a"))
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", gateway.http_port)) as connection:

        def ask(key):
            connection.request("GET", "/", headers={"host": "api.test", "x-api-key": key})
            response = connection.getresponse()
            response.read()
            return response.status

        assert ask("none") == 200
        opened = connection.sock
        objects = *recipe("API keys"), *recipe("Rate limits"), named_by("partners,fair-use", "api.test")
        gateway.apply(*objects)
        assert [ask("none"), *(ask(MOBILE) for _ in range(101))] == [401, *[200] * 100, 429]
        gateway.apply(
            *objects, named_by("partners,fair-use", "api.test", path="/more") | {"metadata": {"name": "more"}}
        )
        assert (ask(MOBILE), ask(BATCH)) == (429, 200)
        assert connection.sock is opened
    wait_for_refusal(gateway, "api.test", "api-key")
    wait_for_refusal(gateway, "api.test", "rate-limit")


def test_the_recipe_for_tokens_follows_a_new_key(gateway):
    with Issuer() as issuer:
        gateway.apply(*recipe("Tokens", issuer.url), named_by("staff-api", "staff.test"))
        wait_until(lambda: status(gateway, "staff.test") == 401, "discovery")
        seen = gateway.request(
            "staff.test", "//x", method="POST", body=b"x" * 200_000, headers=issuer.bearer()
        ).echo
        assert (seen["headers"]["x-user"], seen["body_bytes"]) == ("ada", 200_000)  # it waited for the keys
        assert status(gateway, "staff.test", issuer.bearer(groups=[])) == 403
        assert status(gateway, "staff.test", issuer.bearer(aud="bank"), "//x") == 401
        issuer.keys["second"] = ed25519.Ed25519PrivateKey.generate()
        wait_until(lambda: status(gateway, "staff.test", issuer.bearer("second")) == 200, timeout=20)
    assert status(gateway, "staff.test", issuer.bearer()) == 200
    wait_for_refusal(gateway, "staff.test", "jwt")


def test_an_issuers_certificate_is_verified(gateway):
    authority = Party("authority")
    with Issuer(tls=Party("127.0.0.1", authority).as_server()) as issuer:
        known = {"issuer": issuer.url, "jwksUri": f"{issuer.url}/keys"}
        specs = {
            "trusted": {"issuer": issuer.url, "caSecret": "ca"},
            "keys": known,
            "discovery": {"issuer": issuer.url},
        }
        gateway.apply(
            secret("ca", {"ca.crt": authority.pem}),
            *(route_policy(name, jwt=spec) for name, spec in specs.items()),
            *(named_by(name, f"{name}.test") for name in specs),
        )
        wait_until(lambda: status(gateway, "trusted.test", issuer.bearer()) == 200)
        wait_until(lambda: any("is not trusted" in each["message"] for each in gateway.diagnostics()))
        assert [status(gateway, f"{name}.test", issuer.bearer()) for name in specs] == [200, 503, 503]
    wait_for_refusal(gateway, "keys.test", "jwt-failed")


def test_an_issuer_that_never_answers_holds_up_only_its_own_routes(gateway):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        gateway.apply(
            *recipe("Login", url), named_by("staff-login", "slow.test"), ingress("new", "new.test", "a")
        )
        assert (status(gateway, "slow.test"), status(gateway, "new.test")) == (503, 200)
        assert "issuer-down" in {each["code"] for each in gateway.diagnostics()}


def test_no_secret_is_shown(gateway):
    signing, endpoint = encoded(b"an-example-key-of-thirty-two-bytes"), f"http://127.0.0.1:{free_port()}/"
    login = recipe("Login")[0]
    endpoints = dict.fromkeys(("authorization", "token", "jwks"), endpoint)
    policy = route_policy(
        "all",
        apiKey={"secret": "partner-keys", "query": "key"},
        jwt={"issuer": "login", "jwksSecret": "signing"},
        oidc={"issuer": endpoint, "clientSecret": "login", "endpoints": endpoints},
    )
    some = route_policy("some", **{name: policy["spec"][name] for name in ("apiKey", "jwt")})
    keys = secret("signing", {"jwks": json.dumps({"keys": [{"kty": "oct", "k": signing}]})})
    gateway.apply(
        recipe("API keys")[0],
        login,
        keys,
        policy,
        some,
        named_by("all", "all.test"),
        named_by("some", "some.test"),
    )
    assert status(gateway, "all.test") == 302
    assert status(gateway, "some.test", path=f"//?key={MOBILE}") == 401
    wait_for_refusal(gateway, "some.test", "jwt")
    wait_for_refusal(gateway, "all.test", "login")
    pages = ("routes?host=all.test", "objects/RoutePolicy/default/all", "objects/Ingress/default/all-test")
    rendered = subprocess.check_output([*PYGRESS, "render", gateway.manifests], text=True)
    shown = gateway.log + json.dumps([gateway.api(page) for page in pages]) + rendered
    assert "jwt_authn" in shown and "login/RoutePolicy/default/all/client" in shown
    for hidden in (MOBILE, signing, login["stringData"]["client-secret"]):
        assert hidden not in shown
    inlined = {base64.b64decode(text) for text in re.findall(r"inline_bytes\W+([\w+/=]+)", rendered)}
    assert {text for text in inlined if b"BEGIN CERTIFICATE" not in text} == {b"[redacted]"}


def test_a_key_leaves_the_query(gateway):
    policy = route_policy("query", apiKey={"secret": "partner-keys", "query": "key"})
    gateway.apply(recipe("API keys")[0], policy, named_by("query", "query.test"))
    for path in ("/x", "//x"):
        assert gateway.request("query.test", f"{path}?a=%20&key={BATCH}&b").echo["path"] == f"{path}?a=%20&b"


def test_a_filter_guards_its_own_rule(gateway):
    def rule(path, *policies):
        references = ({"group": "pygress.io", "kind": "RoutePolicy", "name": name} for name in policies)
        filters = [{"type": "ExtensionRef", "extensionRef": each} for each in references]
        return {
            "matches": [{"path": {"value": path}}],
            "filters": filters,
            "backendRefs": [{"name": "a", "port": 80}],
        }

    api = "gateway.networking.k8s.io/v1"
    listener = {"name": "http", "port": gateway.http_port, "protocol": "HTTP"}
    rules = [rule("/"), rule("/keyed", "partners"), rule("/lost", "absent")]
    gateway.apply(
        *recipe("API keys"),
        route_policy("few", rateLimit={"requests": 50, "per": "1h"}),
        manifest(
            "Gateway", "web", "default", api, spec={"gatewayClassName": "pygress", "listeners": [listener]}
        ),
        manifest(
            *("HTTPRoute", "web", "default", api),
            metadata={"annotations": {"pygress.io/policy": "few"}},
            spec={"parentRefs": [{"name": "web"}], "hostnames": ["route.test"], "rules": rules},
        ),
    )
    assert [status(gateway, "route.test", path=path) for path in ("/", "//keyed", "/lost")] == [200, 401, 503]
    admitted = gateway.request("route.test", "/keyed", headers={"x-api-key": BATCH})
    assert (admitted.echo["headers"]["x-consumer"], admitted.headers["x-ratelimit-remaining"]) == (
        "batch",
        "48",
    )


def test_the_recipe_for_health_spares_endpoints_that_fail_checks_or_requests(gateway):
    answers = {"/healthz": 500, "/": 200}

    async def answer(request):
        return web.Response(status=answers[request.path], headers={"x-backend": "b"})

    with Echo(handler=answer) as other:
        pool = service("pool", gateway.backend.port, other.port)
        gateway.apply(*recipe("Health checks"), *pool, named_by("healthy", "pool.test", "pool"))
        assert backends(gateway, "pool.test") == {"a"}
        assert {"/healthz": "pool.default.svc"}.items() <= {
            e["path"]: e["headers"]["host"] for e in gateway.backend.seen
        }.items()
        answers["/healthz"] = 200
        wait_until(lambda: backends(gateway, "pool.test") == {"a", "b"})
        answers["/"] = 500
        assert 500 in backends(gateway, "pool.test")
        wait_until(lambda: backends(gateway, "pool.test") == {"a"})


def test_adding_a_slow_check_fails_no_request(gateway):
    async def answer(request):
        await asyncio.sleep(1 if request.path == "/slow" else 0)
        return web.Response(headers={"x-backend": "b"})

    with Echo(handler=answer) as backend:
        objects = (
            *service("slow", backend.port),
            route_policy("slow", healthCheck={"path": "/slow", "timeout": "5s"}),
        )
        gateway.apply(*objects, ingress("busy-test", "busy.test", "slow"))
        with SteadyLoad("busy.test", gateway.http_port, None):
            gateway.apply(*objects, named_by("slow", "busy.test", "slow"))


def test_a_dns_name_is_checked_by_tcp(gateway):
    port = free_port()
    spec = {"type": "ExternalName", "externalName": "localhost", "ports": [{"port": 80, "targetPort": port}]}
    policy = route_policy("tcp", healthCheck={"protocol": "tcp"} | QUICK)
    gateway.apply(
        manifest("Service", "named", "default", spec=spec), policy, named_by("tcp", "dns.test", "named")
    )
    wait_until(lambda: backends(gateway, "dns.test") == {503})  # unchecked, a refused connection is 502
    with Echo("late", port=port):
        wait_until(lambda: backends(gateway, "dns.test") == {"late"})


def test_a_grpc_backend_is_asked_about_its_service(gateway):
    server, states = grpc.server(ThreadPoolExecutor(2)), health.HealthServicer()
    health_pb2_grpc.add_HealthServicer_to_server(states, server)
    port = server.add_insecure_port("127.0.0.1:0")
    states.set("shop", health_pb2.HealthCheckResponse.NOT_SERVING)
    server.start()
    try:
        gateway.apply(
            *service("rpc", port),
            route_policy("rpc", healthCheck={"protocol": "grpc", "service": "shop"} | QUICK),
            named_by("rpc", "rpc.test", "rpc", annotations={"backend-protocol": "GRPC"}),
        )
        assert gateway.request("rpc.test").body == b"no healthy upstream"
        states.set("shop", health_pb2.HealthCheckResponse.SERVING)
        wait_until(lambda: gateway.request("rpc.test").body != b"no healthy upstream")
    finally:
        server.stop(0)
