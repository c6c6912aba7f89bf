"""Ingresses in a real API server, through pygress and a real istiod, to requests on Envoy."""

import base64
import contextlib
import hashlib
import http.client
import socket
import ssl

import pytest
from aiohttp import web

from tests.support.istio.istiod import NAMESPACE, Mesh
from tests.support.istio.stack import (
    FRIEND,
    FRIENDS_ONLY,
    OTHER_POD,
    POD,
    STRANGER,
    check_nothing_was_refused,
    get,
    running_stack,
)
from tests.support.manifests.builders import ingress, secret, service
from tests.support.ports import free_port
from tests.support.traffic.echo import Echo
from tests.support.traffic.gateway import Gateway, trusting
from tests.support.waiting import wait_until

ASKING = {"auth-url": f"http://{POD}:9000/check"}
ODD_PATHS = ["/admin", "//admin", "/x/../admin", "/%61dmin", "/x%2f..%2fadmin", "/./admin/", "/admin%2Fx"]


@pytest.fixture(scope="module")
def whole_stack(tmp_path_factory):
    with running_stack(tmp_path_factory.mktemp("istio")) as started:
        yield started


@pytest.fixture
def stack(whole_stack):
    yield whole_stack
    check_nothing_was_refused(whole_stack)


def test_routing(stack):
    stack.apply(ingress("root", "shop.test", "a"), ingress("api", "shop.test", "b", path="/api"))
    backends = {
        path: get("shop.test", path).echo["backend"] for path in ("/", "/api", "/api/x", "/apix", "//api")
    }
    assert backends == {"/": "a", "/api": "b", "/api/x": "b", "/apix": "a", "//api": "b"}
    seen = get("shop.test", "/api/a%2Fb?q=1").echo
    assert seen["path"] == "/api/a%2Fb?q=1"
    assert (seen["headers"]["x-real-ip"], seen["headers"]["x-forwarded-host"]) == (STRANGER, "shop.test")
    assert get("unknown.test").status == 404


def test_a_wildcard_covers_one_label(stack):
    stack.apply(ingress("wild", "*.wild.test", "a"))
    assert [get(host).status for host in ("x.wild.test", "y.x.wild.test", "wild.test")] == [200, 404, 404]


def test_canary(stack):
    rules = {
        "canary": "true",
        "canary-by-header": "x-beta",
        "canary-by-cookie": "beta",
        "canary-weight": "50",
    }
    stack.apply(ingress("main", "canary.test", "a"), ingress("next", "canary.test", "b", annotations=rules))

    def backends(**headers):
        return {get("canary.test", headers=headers).echo["backend"] for _ in range(30)}

    assert backends(**{"x-beta": "always"}) == backends(cookie="x=1; beta=always") == {"b"}
    assert backends(**{"x-beta": "never"}) == {"a"}
    assert backends() == {"a", "b"}


def test_rewrite(stack):
    rules = {"rewrite-target": "/v2/$2", "upstream-vhost": "inner.test"}
    rewriting = ingress("rewrite", "rewrite.test", "a", path="/app(/|$)(.*)", annotations=rules)
    rewriting["spec"]["rules"][0]["http"]["paths"][0]["pathType"] = "ImplementationSpecific"
    stack.apply(rewriting)
    seen = get("rewrite.test", "/app/cart?id=1").echo
    assert (seen["path"], seen["headers"]["host"]) == ("/v2/cart?id=1", "inner.test")


def test_redirects(stack):
    stack.apply(
        ingress("moved", "moved.test", "a", annotations={"permanent-redirect": "https://new.test/here"}),
        ingress("kept", "kept.test", "a", annotations={"temporal-redirect": "https://new.test$request_uri"}),
    )
    replies = [get(host, "/x?y=1") for host in ("moved.test", "kept.test")]
    expected = [(301, "https://new.test/here"), (302, "https://new.test/x?y=1")]
    assert [(reply.status, reply.headers["location"]) for reply in replies] == expected


def test_cors(stack):
    rules = {"enable-cors": "true", "cors-allow-origin": "https://app.test"}
    stack.apply(ingress("cors", "cors.test", "a", annotations=rules))
    asking = {"origin": "https://app.test", "access-control-request-method": "PUT"}
    preflight = get("cors.test", method="OPTIONS", headers=asking)
    assert (preflight.status, preflight.headers["access-control-allow-origin"]) == (204, "https://app.test")
    assert "access-control-allow-origin" not in get("cors.test", headers={"origin": "https://x.test"}).headers


def test_tls_with_a_copied_secret_that_rotates(stack):
    secure = ingress("tls", "tls.test", "a", secret="tls")
    stack.apply(stack.certificate("tls", "tls.test"), secure)
    wait_until(lambda: stack.serves("tls.test", "tls"), "the certificate")
    redirect, reply = get("tls.test", "/x?y=1"), get("tls.test", "/x?y=1", tls=True)
    assert (redirect.status, redirect.headers["location"]) == (308, "https://tls.test/x?y=1")
    assert reply.status == 200 and "max-age" in reply.headers["strict-transport-security"]
    assert "strict-transport-security" not in redirect.headers
    assert get("other.test", tls=True, sni="tls.test").status == 421
    stack.apply(stack.certificate("tls", "tls.test"))
    wait_until(lambda: stack.serves("tls.test", "tls"), "the new certificate")

    def copies():
        held = stack.cluster.get(f"/api/v1/namespaces/{NAMESPACE}/secrets")["items"]
        return [item for item in held if item["metadata"]["name"].startswith("pygress-default-tls-")]

    assert len(copies()) == 1
    stack.cluster.delete(secure)
    wait_until(lambda: not copies(), "the copy to go")


def test_client_certificates_and_other_names(stack):
    authority = stack.cluster.authority
    checked = {"auth-tls-secret": "default/clients", "auth-tls-match-cn": "CN=ada"}
    stack.apply(
        stack.certificate("bank", "*.bank.test"),
        secret("clients", {"ca.crt": authority.certificate.read_bytes()}),
        ingress("bank", "*.bank.test", "a", secret="bank"),
        ingress("vault", "vault.bank.test", "a", secret="bank", annotations=checked),
        ingress("office", "office.bank.test", "a", annotations=FRIENDS_ONLY),
    )

    def showing(name):
        context = trusting()
        context.load_cert_chain(*authority.issue(name))
        return context

    ada = showing("ada")
    # Until the host's own objects arrive, the wildcard answers for it.
    wait_until(
        lambda: "ssl-client-verify" in get("vault.bank.test", tls=ada).echo.get("headers", ()), "the host"
    )
    assert get("vault.bank.test", tls=ada).echo["headers"]["ssl-client-verify"] == "SUCCESS"
    assert get("vault.bank.test", tls=showing("eve")).status == 403
    assert get("vault.bank.test", tls=True).status == 400
    wait_until(lambda: get("www.bank.test", tls=True).status == 200, "the wildcard")
    for path in ("/", "//"):
        assert get("vault.bank.test", path, tls=ada, sni="www.bank.test").status == 421
        assert get("office.bank.test", path, tls=True, sni="www.bank.test").status == 403
    assert get("vault.bank.test").status in (308, 421)


def test_an_allow_list_holds_for_odd_paths(stack):
    stack.apply(
        ingress("open", "guard.test", "a"),
        ingress("admin", "guard.test", "b", path="/admin", annotations=FRIENDS_ONLY),
    )
    forged = {"x-forwarded-for": FRIEND}
    assert {path: get("guard.test", path, headers=forged).status for path in ODD_PATHS} == dict.fromkeys(
        ODD_PATHS, 403
    )
    assert {get("guard.test", path, client=FRIEND).echo["backend"] for path in ODD_PATHS} == {"b"}
    assert "x-envoy-internal" not in get("guard.test", "/admin", client=FRIEND).echo["headers"]
    assert get("guard.test", "//x").echo["path"] == "//x"


def test_passwords_and_an_auth_service(stack):
    hashed = b"ada:{SHA}" + base64.b64encode(hashlib.sha1(b"lovelace").digest())
    asking = {"auth-url": f"http://{POD}:9000/check", "auth-response-headers": "x-user"}
    stack.apply(
        secret("users", {"auth": hashed}),
        ingress("basic", "basic.test", "a", annotations={"auth-type": "basic", "auth-secret": "users"}),
        ingress("sso", "sso.test", "a", annotations=asking),
    )
    right, wrong = (f"Basic {base64.b64encode(text).decode()}" for text in (b"ada:lovelace", b"ada:x"))
    wait_until(lambda: get("basic.test", headers={"authorization": right}).status == 200, "the companion")
    assert get("basic.test", headers={"authorization": wrong}).status == get("sso.test").status == 401
    seen = get("sso.test", headers={"x-token": "good", "x-user": "eve", "x_user": "eve"}).echo["headers"]
    assert seen["x-user"] == "ada" and "x_user" not in seen


def test_limits(stack):
    stack.apply(
        ingress("rate", "rate.test", "a", annotations={"limit-rpm": "2", "limit-burst-multiplier": "1"}),
        ingress("size", "size.test", "a", annotations={"proxy-body-size": "1k"}),
    )
    statuses = [get("rate.test").status for _ in range(6)]
    assert (statuses[0], statuses[-1], get("rate.test", client=FRIEND).status) == (200, 503, 200)
    for path in ("/", "//"):
        assert [get("size.test", path, method="POST", body=b"x" * n).status for n in (1000, 2000)] == [
            200,
            413,
        ]


def test_backend_settings(stack):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*stack.cluster.authority.issue("inner", "inner.test"))
    verified = {"backend-protocol": "HTTPS", "proxy-ssl-secret": "default/trust", "proxy-ssl-verify": "on"}
    with (
        Echo("secure", host=POD, tls=context) as secure,
        Echo("c", host=POD) as c,
        Echo("d", host=OTHER_POD) as d,
    ):
        pair = service("pair", c.port, d.port, address=POD)
        pair[-1]["endpoints"] = [{"addresses": [OTHER_POD]}]
        stack.apply(
            *service("secure", secure.port, address=POD),
            *pair,
            secret("trust", {"ca.crt": stack.cluster.authority.certificate.read_bytes()}),
            ingress("right", "right.test", "secure", annotations=verified | {"proxy-ssl-name": "inner.test"}),
            ingress("wrong", "wrong.test", "secure", annotations=verified | {"proxy-ssl-name": "other.test"}),
            ingress("hash", "hash.test", "pair", annotations={"upstream-hash-by": "$http_x_key"}),
            ingress("through", "inner.test", "secure", annotations={"ssl-passthrough": "true"}),
        )
        wait_until(lambda: get("right.test").status == 200, "the verified backend")
        assert get("wrong.test").status == 503
        wait_until(lambda: stack.serves("inner.test", "inner"), "the backend's own certificate")
        chosen = [
            {get("hash.test", headers={"x-key": f"k{key}"}).echo["backend"] for _ in range(4)}
            for key in range(24)
        ]
        assert {len(backends) for backends in chosen} == {1} and set().union(*chosen) == {"c", "d"}


def test_error_pages_and_a_mirror(stack):
    rules = {"default-backend": "b", "custom-http-errors": "404"}
    with Echo("shadow", host=POD) as shadow:
        stack.apply(
            ingress(
                "pages",
                "pages.test",
                "a",
                annotations=rules | {"mirror-target": f"http://{shadow.address}$request_uri"},
            )
        )
        assert get("pages.test", "/x", headers={"x-echo-status": "404"}).echo["backend"] == "b"
        wait_until(lambda: get("pages.test", "/x") and shadow.seen, "a mirrored request", 20)
        assert shadow.seen[0]["path"] == "/x"


def test_an_edit_a_deletion_and_a_restart(stack):
    stack.apply(ingress("life", "life.test", "a"), doomed := ingress("doomed", "doomed.test", "a"))
    stack.apply(ingress("life", "life.test", "b", annotations=FRIENDS_ONLY))
    assert (get("life.test").status, get("life.test", client=FRIEND).echo["backend"]) == (403, "b")
    stack.cluster.delete(doomed)
    wait_until(lambda: get("doomed.test").status == 404, "the deletion")
    stack.pygress.stop()
    stack.cluster.apply(ingress("late", "late.test", "a"))
    stack.pygress.start(wait=False)

    def has_caught_up():
        assert get("life.test", client=FRIEND).status == 200
        return get("late.test").status == 200

    wait_until(has_caught_up, "istiod to reconnect", timeout=120)


def test_a_plain_host_needs_no_script_to_route_odd_paths(stack):
    stack.apply(
        stack.certificate("plain", "plain.test"),
        ingress("plain", "plain.test", "b", path="/api/v1", secret="plain"),
    )
    wait_until(lambda: get("plain.test", "/api/v1", tls=True).status == 200, "the certificate")
    expected = dict.fromkeys(("//api//v1", "/api%2Fv1/x", "/%61pi/v1", "/x/../api/v1", "/api/v1/.x"), 200)
    expected |= {"/api/v1x": 404, "/api/v1/../x": 404, "/api/v1/..%2fx": 400, "/api/v1%2f%2e%2e": 400}
    assert {path: get("plain.test", path, tls=True).status for path in expected} == expected
    assert get("plain.test.", "/api/v1", tls=True, sni="plain.test").status == 200
    assert get("plain.test", "/api/v1", tls=True, method="POST", body=b"x" * (2**20 + 1)).status == 413


@pytest.mark.parametrize("beside", [{}, ASKING], ids=["first", "all"])
def test_guards_hold_over_https_with_the_first_script_and_with_all(stack, beside):
    host = f"secure{len(beside)}.test"
    name, details = host.partition(".")[0], {"secret": host}
    stack.apply(
        stack.certificate(host, host),
        ingress(f"{name}-open", host, "a", **details),
        ingress(f"{name}-admin", host, "b", path="/admin", annotations=FRIENDS_ONLY, **details),
        ingress(f"{name}-old", host, "b", path="/old", annotations={"rewrite-target": "/new"}, **details),
        ingress(f"{name}-sso", host, "b", path="/sso", annotations=beside, **details),
    )
    wait_until(lambda: get(host, tls=True).status == 200, "the certificate")
    for spelling in (host, f"{host}."):
        assert {get(spelling, path, tls=True, sni=host).status for path in ODD_PATHS} == {403}
    assert {get(host, path, tls=True, client=FRIEND).echo["backend"] for path in ODD_PATHS} == {"b"}
    assert [get(host, path, tls=True).echo["path"] for path in ("//x", "//old")] == ["//x", "/new"]
    assert get(host, "//sso", tls=True).status == (401 if beside else 200)


def test_a_fixed_rewrite_holds_for_odd_paths_without_a_script(stack):
    rules = {"rewrite-target": "/inner", "upstream-vhost": "inner.test"}
    fixed = ingress("fixed", "fixed.test", "a", path="/admin", secret="fixed", annotations=rules)
    stack.apply(stack.certificate("fixed", "fixed.test"), fixed)
    wait_until(lambda: get("fixed.test", "/admin", tls=True).status == 200, "the certificate")
    assert "https.443.https-pygress.pygress-fixed-test-" in stack.mesh.envoy_config()
    for path in (*ODD_PATHS, "/ADMIN"):
        reply = get("fixed.test", path, tls=True)
        assert reply.status == 400 if "..%2f" in path else reply.echo["path"] == "/inner", path


@pytest.mark.parametrize("beside", [{}, {"enable-cors": "true"}], ids=["plain", "scripted"])
def test_the_redirect_to_https_is_nginxs_and_lets_nothing_past(stack, beside):
    name = f"upgrade{len(beside)}"
    host = f"{name}.test"
    stack.apply(stack.certificate(name, host), ingress(name, host, "a", secret=name, annotations=beside))
    wait_until(lambda: get(host, tls=True).status == 200, "the certificate")
    for path, kept in {"/a/": "/a", "//a/": "//a", "/a/?b=1": "/a/?b=1"}.items():
        reply = get(f"{host.upper()}:8080", path, headers={"x-forwarded-proto": "https"})
        assert (reply.status, reply.headers["location"]) == (308, f"https://{host}{kept}")


@pytest.mark.parametrize("beside", [{}, {"enable-cors": "true"}], ids=["routes", "tables"])
def test_hosts_with_the_same_rate_limit_count_apart(stack, beside):
    rules = {"limit-rpm": "2", "limit-burst-multiplier": "1", "ssl-redirect": "false"} | beside
    name = f"rates{len(beside)}"
    hosts = [f"one.{name}.test", f"two.{name}.test"]
    stack.apply(
        stack.certificate(name, *hosts),
        *(ingress(host, host, "a", annotations=rules, secret=name) for host in hosts),
    )
    wait_until(lambda: all(get(h, tls=True, client=FRIEND).certificate for h in hosts), "the certificates")
    for tls in (False, True):
        for host in hosts:
            statuses = [get(host, "//", tls=tls).status for _ in range(4)]
            assert (statuses[0], get(f"{host}.", tls=tls, sni=host).status) == (200, 503)


def test_editing_a_guard_fails_no_request(stack):
    def friends_and(network):
        rules = {"allowlist-source-range": f"{FRIEND}/32,{network}"}
        return ingress("edited", "edited.test", "a", annotations=rules)

    stack.apply(friends_and("192.0.2.0/24"))
    statuses = set()

    def admits_strangers():
        statuses.update(get("edited.test", client=FRIEND).status for _ in range(10))
        return get("edited.test").status == 200

    stack.cluster.apply(friends_and(f"{STRANGER}/32"))
    wait_until(admits_strangers, "the edit")
    assert statuses == {200}


def test_a_first_guard_turns_away_the_connections_that_were_open(stack):
    stack.apply(
        stack.certificate("late", "late-guard.test"), ingress("lg", "late-guard.test", "a", secret="late")
    )
    wait_until(lambda: get("late-guard.test", tls=True).status == 200, "the certificate")
    plain = socket.create_connection(("127.0.0.1", 443), 30, (STRANGER, 0))
    with contextlib.closing(http.client.HTTPConnection("late-guard.test")) as kept:
        kept.sock = trusting().wrap_socket(plain, server_hostname="late-guard.test")

        def status():
            kept.request("GET", "/")
            response = kept.getresponse()
            response.read()
            return response.status

        assert status() == 200
        stack.apply(ingress("lg", "late-guard.test", "a", secret="late", annotations=ASKING))
        wait_until(lambda: get("late-guard.test", tls=True).status == 401, "the guard")
        assert status() == 421


def test_a_request_that_was_sent_is_repeated_only_if_idempotent(stack):
    methods = []

    async def hang_up(request):
        methods.append(request.method)
        request.transport.abort()
        return web.Response()

    with Echo("rude", host=POD, handler=hang_up) as rude:
        stack.apply(*service("rude", rude.port, address=POD), ingress("rude", "rude.test", "rude"))
        wait_until(lambda: get("rude.test") and methods, "the endpoint")
        methods.clear()
        assert {get("rude.test", method=method).status for method in ("PUT", "POST")} == {503}
        assert methods == ["PUT", "PUT", "PUT", "POST"]


def test_istiod_verifies_the_source_over_tls(stack, tmp_path):
    port, authority = free_port(), stack.cluster.authority
    certificate, key = authority.issue("mcp", "mcp.test")
    stack.cluster.apply(secret("mcp-ca", {"ca.crt": authority.certificate.read_bytes()}, NAMESPACE))
    flags = ["--mcp-port", port, "--mcp-cert", certificate, "--mcp-key", key]
    source = Gateway(tmp_path / "pygress", *flags, command="serve")
    source.write(ingress("web", "a.test", "a"))
    settings = {"mode": "SIMPLE", "credentialName": "mcp-ca", "sni": "mcp.test"}
    mesh = Mesh(stack.cluster, tmp_path, {"address": f"xds://127.0.0.1:{port}", "tlsSettings": settings})
    with source, mesh.istiod():
        assert "VirtualService" in {kind for kind, _ in mesh.accepted()}
