"""HTTPRoute and GRPCRoute on the listeners for Ingresses. Expectations are the API's own."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import grpc
import pytest
from aiohttp import web
from envoy.service.auth.v3 import external_auth_pb2

from tests.support.manifests.builders import service
from tests.support.manifests.gateway_api import gateway, grant, listener, route, route_filter, rule
from tests.support.traffic.echo import Echo
from tests.support.waiting import wait_until

WEB = gateway(listener("http", 80))
HOST = "app.test"


def serve(proxy, *rules, others=(), **details):
    proxy.apply(WEB, route("app", HOST, *rules, **details), *others)


def outcome(proxy, path="/", host=HOST, **details):
    """The backend's name or the status, which an odd spelling of the path must not change."""
    replies = [proxy.request(host, prefix + path, **details) for prefix in ("", "/x/..")]
    (only,) = {reply.headers.get("x-backend", reply.status) for reply in replies}
    return only


def named(**values):
    return [{"name": name.replace("_", "-"), "value": value} for name, value in values.items()]


@contextmanager
def grpc_server(name, method, answer):
    server = grpc.server(ThreadPoolExecutor(2))
    handlers = {method: grpc.unary_unary_rpc_method_handler(lambda request, _: answer(request))}
    server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(name, handlers)])
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    try:
        yield port
    finally:
        server.stop(0)


def test_precedence_among_matches_hostnames_and_routes(proxy):
    serve(
        proxy,
        rule("/", "a"),
        rule({"queryParams": named(q="1")}, "b"),
        rule({"headers": named(x_one="1")}, "c"),
        rule({"method": "POST"}, "b"),
        rule("/long/", "b"),
        rule({"path": {"type": "Exact", "value": "/long/exact"}}, "a"),
        rule({"path": {"type": "RegularExpression", "value": "/long/[0-9]+"}}, "c"),
        created=2,
        others=[
            route("older", HOST, rule("/long/", "c"), rule({"headers": named(x_two="2")}, "b"), created=1),
            route("narrow", "narrow.test", rule("/own", "a")),
            route("wide", "*.test", rule("/own/longer", "b"), rule("/wide", "b")),
            route("all", None, rule("/wide/longer", "c"), rule("/all", "c")),
        ],
    )
    assert [outcome(proxy, path) for path in ("/", "/?q=1", "/longer", "/long", "/long/exact")] == [*"abaca"]
    assert outcome(proxy, "/?q=1", headers={"X-One": "1"}) == "c"
    assert outcome(proxy, method="POST", headers={"X-One": "1"}) == "b"
    paths = ("/own/longer", "/wide/longer", "/all", "/none")
    assert [outcome(proxy, path, "narrow.test") for path in paths] == ["a", "b", "c", 404]
    assert [outcome(proxy, path, "other.example") for path in ("/all", "/wide")] == ["c", 404]
    assert proxy.request("127.0.0.1", "/healthz").status == 200


def test_what_cannot_be_honoured_never_falls_to_a_shorter_rule(proxy):
    foreign = {"name": "a", "namespace": "other"}
    extension = route_filter("ExtensionRef", group="example.com", kind="Lock", name="lock")
    rules = [
        rule("/", "a"),
        rule("/missing", "nowhere"),
        rule("/foreign", foreign),
        rule("/none"),
        rule("/extension", "a", filters=[extension]),
        rule("/unknown", "a", filters=[{"type": "Lock"}]),
        rule(
            "/auth",
            "a",
            filters=[
                route_filter("ExternalAuth", protocol="HTTP", http={}, backendRef=foreign | {"port": 80})
            ],
        ),
        rule({"path": {"type": "RegularExpression", "value": "/regex/(?!open).*"}}, "a"),
    ]
    serve(proxy, *rules)
    assert [outcome(proxy, path) for path in ("/", "/missing", "/foreign", "/none")] == ["a", 500, 500, 500]
    assert {outcome(proxy, path) for path in ("/extension", "/unknown", "/auth", "/regex/x")} == {503}


def test_a_grant_opens_another_namespaces_service(proxy, backends):
    others = [
        *service("theirs", backends["c"].port, namespace="other"),
        grant("other", "HTTPRoute", "default", "Service"),
    ]
    serve(proxy, rule("/", {"name": "theirs", "namespace": "other"}), others=others)
    assert outcome(proxy) == "c"


def test_each_share_has_its_own_headers_and_a_missing_one_gets_500(proxy):
    def share(name, **members):
        return {
            "name": name,
            "filters": [route_filter("RequestHeaderModifier", set=named(x_to=name))],
            **members,
        }

    serve(proxy, rule("/", share("a"), share("b"), share("c", weight=0), share("nowhere")))
    replies = [proxy.request(HOST) for _ in range(60)]
    seen = {
        (reply.status, reply.echo.get("backend"), reply.echo.get("headers", {}).get("x-to"))
        for reply in replies
    }
    assert seen == {(200, "a", "a"), (200, "b", "b"), (500, None, None)}


def test_headers_and_the_host_are_edited(proxy):
    edits = {"set": named(X_Set="100%"), "add": named(x_add="ours"), "remove": ["X-Gone"]}
    filters = [route_filter(f"{side}HeaderModifier", **edits) for side in ("Request", "Response")]
    serve(proxy, rule("/", "a", filters=[*filters, route_filter("URLRewrite", hostname="inner.test")]))
    sent = {
        "x-set": "1",
        "x-add": "theirs",
        "x-gone": "1",
        "x-echo-header": "x-gone: 1",
        "x-pygress-server": "tls",
    }
    reply = proxy.request(HOST, headers=sent)
    seen = [
        reply.echo["headers"].get(name) for name in ("x-set", "x-add", "x-gone", "host", "x-pygress-server")
    ]
    assert seen == ["100%", "theirs, ours", None, "inner.test", None]
    assert [reply.headers.get(name) for name in ("x-set", "x-add", "x-gone")] == ["100%", "ours", None]


# The table in the API's description of ReplacePrefixMatch.
PREFIXES = [
    ("/foo/bar", "/foo", "/xyz", "/xyz/bar"),
    ("/foo/bar", "/foo/", "/xyz/", "/xyz/bar"),
    ("/foo", "/foo", "/xyz", "/xyz"),
    ("/foo/", "/foo", "/xyz", "/xyz/"),
    ("/foo/bar", "/foo", "", "/bar"),
    ("/foo/", "/foo", "", "/"),
    ("/foo", "/foo", "/", "/"),
    ("/bar", "/", "/xyz", "/xyz/bar"),
]


def test_a_prefix_is_replaced_in_rewrites_and_redirects(proxy):
    def routes(kind, *backends):
        for number, (_, prefix, new, _) in enumerate(PREFIXES):
            change = route_filter(kind, path={"type": "ReplacePrefixMatch", "replacePrefixMatch": new})
            name = f"{kind.lower()}{number}"
            yield route(name, f"{name}.test", rule(prefix, *backends, filters=[change]))

    proxy.apply(WEB, *routes("URLRewrite", "a"), *routes("RequestRedirect"))
    for number, (path, _, _, expected) in enumerate(PREFIXES):
        assert proxy.request(f"urlrewrite{number}.test", f"{path}?q=1").echo["path"] == f"{expected}?q=1"
        host = f"requestredirect{number}.test"
        location = proxy.request(host, f"{path}?q=1").headers["location"]
        assert location == f"http://{host}:{proxy.http_port}{expected}?q=1"


def test_redirects(proxy):
    full = {"type": "ReplaceFullPath", "replaceFullPath": "/a%20b"}
    cases = {
        "/scheme": ({"scheme": "https", "statusCode": 308}, 308, "https://app.test/scheme?q"),
        "/port": ({"port": 80, "hostname": "other.test"}, 302, "http://other.test/port?q"),
        "/full": ({"port": 8443, "scheme": "https", "path": full}, 302, "https://app.test:8443/a%20b?q"),
    }
    serve(
        proxy,
        *(rule(path, filters=[route_filter("RequestRedirect", **own)]) for path, (own, *_) in cases.items()),
    )
    for path, (_, status, location) in cases.items():
        reply = proxy.request(f"{HOST}:1234", f"{path}?q")
        assert (reply.status, reply.headers["location"]) == (status, location)


def test_every_mirror_gets_a_copy_and_a_broken_one_costs_nothing(proxy, backends):
    mirrors = [
        route_filter("RequestMirror", backendRef={"name": name, "port": 80}) for name in ("b", "nowhere", "c")
    ]
    serve(proxy, rule("/", "a", filters=mirrors))
    assert outcome(proxy, "/copied") == "a"
    for name in "bc":
        wait_until(lambda seen=backends[name].seen: any(each["path"] == "/copied" for each in list(seen)))


def test_timeouts_and_retries(proxy):
    serve(
        proxy,
        rule("/", "a"),
        rule("/whole", "a", timeouts={"request": "100ms"}),
        rule("/each", "a", timeouts={"backendRequest": "100ms"}),
        rule("/retry", "a", retry={"codes": [503], "attempts": 2, "backoff": "1ms"}),
    )
    assert {outcome(proxy, path, headers={"x-echo-delay": "0.6"}) for path in ("/whole", "/each")} == {504}
    failing = {"/once": 1, "/retry/twice": 2, "/retry/thrice": 3}
    replies = [
        proxy.request(HOST, path, headers={"x-echo-fail-times": str(n)}) for path, n in failing.items()
    ]
    assert [reply.status for reply in replies] == [503, 200, 503]


@pytest.mark.parametrize("path", ["/", "/x/../"])
def test_cors(proxy, path):
    cors = {"allowOrigins": ["https://*.shop.test"], "allowMethods": ["*"], "allowHeaders": ["*"]}
    cors |= {"exposeHeaders": ["x-a", "x-b"], "allowCredentials": True}
    serve(proxy, rule("/", "a", filters=[route_filter("CORS", **cors)]))

    def told(origin, method):
        asked = {
            "origin": origin,
            "access-control-request-method": "PUT",
            "access-control-request-headers": "x-c",
        }
        headers = proxy.request(HOST, path, method=method, headers=asked).headers
        assert ("x-backend" in headers) == (method == "GET")
        return {name[15:]: value for name, value in headers.items() if name.startswith("access-control-")}

    origin = "https://a.b.shop.test"
    simple = {"allow-origin": origin, "allow-credentials": "true", "expose-headers": "x-a, x-b"}
    assert told(origin, "GET") == simple
    assert told(origin, "OPTIONS") == simple | {
        "allow-methods": "PUT",
        "allow-headers": "x-c",
        "max-age": "5",
    }
    assert told("https://shop.test", "GET") == {}
    assert "allow-origin" not in told("https://a.shop.test.example", "OPTIONS")


def test_external_auth_over_http(proxy):
    asked = []

    async def decide(request):
        asked.append(
            (
                request.path,
                request.headers.get("x-team"),
                request.headers.get("x-other"),
                await request.text(),
            )
        )
        user = request.headers.get("authorization")
        return web.Response(status=200 if user else 401, headers={"x-user": "ada"} if user == "ada" else {})

    def guarded(prefix, body=0, **http):
        backend = {"name": "auth", "port": 80}
        settings = {"protocol": "HTTP", "backendRef": backend, "http": http, "forwardBody": {"maxSize": body}}
        return rule(prefix, "a", filters=[route_filter("ExternalAuth", **settings)])

    with Echo(handler=decide) as auth:
        listed = guarded(
            "/listed", 5, path="/check", allowedHeaders=["X-Team"], allowedResponseHeaders=["X-User"]
        )
        serve(proxy, rule("/", "b"), listed, guarded("/all"), others=service("auth", auth.port))
        assert [outcome(proxy, path) for path in ("/", "/listed", "/all")] == ["b", 401, 401]
        sent = {"authorization": "ada", "x-team": "1", "x-other": "1", "x-user": "root"}
        for path in ("/all", "/listed"):
            seen = proxy.request(HOST, path, method="POST", body=b"12345", headers=sent).echo
            assert (seen["headers"]["x-user"], seen["body"]) == ("ada", "12345")
        assert asked[-2:] == [("/all", None, None, ""), ("/check/listed", "1", None, "12345")]
        assert (
            "x-user"
            not in proxy.request(HOST, "/listed", headers=sent | {"authorization": "x"}).echo["headers"]
        )
        assert proxy.request(HOST, "/listed", method="POST", body=b"123456", headers=sent).status == 413
    assert outcome(proxy, "/listed", headers=sent) == 503


def test_external_auth_over_grpc(proxy):
    def check(body):
        headers = external_auth_pb2.CheckRequest.FromString(body).attributes.request.http.headers
        return external_auth_pb2.CheckResponse(
            status={"code": 0 if "x-key" in headers else 7}
        ).SerializeToString()

    guard = route_filter("ExternalAuth", protocol="GRPC", grpc={}, backendRef={"name": "auth", "port": 80})
    with grpc_server("envoy.service.auth.v3.Authorization", "Check", check) as port:
        serve(proxy, rule("/", "a", filters=[guard]), others=service("auth", port))
        assert (outcome(proxy), outcome(proxy, headers={"x-key": "1"})) == (403, "a")


def test_a_session_stays_with_its_endpoint_and_its_share(proxy, backends):
    by_cookie = {"sessionName": "visit", "absoluteTimeout": "1h"}
    serve(
        proxy,
        rule("/", "pool", "c", sessionPersistence=by_cookie),
        rule("/header", "pool", sessionPersistence={"type": "Header", "sessionName": "x-visit"}),
        others=service("pool", backends["a"].port, backends["b"].port),
    )
    firsts = {reply.echo["backend"]: reply for reply in (proxy.request(HOST) for _ in range(40))}
    assert firsts.keys() == {*"abc"}
    for name, first in firsts.items():
        assert "Max-Age" not in first.headers["set-cookie"]
        cookie = "; ".join(each.partition(";")[0] for each in first.headers["set-cookie"].split(", "))
        assert {outcome(proxy, headers={"cookie": cookie}) for _ in range(5)} == {name}
    first = proxy.request(HOST, "/header")
    again = Counter(
        outcome(proxy, "/header", headers={"x-visit": first.headers["x-visit"]}) for _ in range(5)
    )
    assert again == {first.echo["backend"]: 5}


def test_annotations_guard_a_route_and_one_beyond_it_shuts_it(proxy):
    def annotated(name, **annotations):
        own = {key.replace("_", "-"): value for key, value in annotations.items()}
        return route(name, HOST, rule(f"/{name}", "b"), annotations=own)

    others = [
        annotated("listed", allowlist_source_range="127.0.0.2"),
        annotated("password", auth_type="basic", auth_secret="missing"),
        annotated("certificate", auth_tls_secret="default/ca"),
        annotated("rewritten", rewrite_target="/"),
    ]
    serve(proxy, rule("/", "a"), others=others)
    assert [outcome(proxy, path) for path in ("/listed", "/password", "/certificate")] == [403, 503, 503]
    assert outcome(proxy, "/listed", client="127.0.0.2") == "b"
    assert proxy.request(HOST, "/rewritten").echo["path"] == "/rewritten"


def test_grpc_routes(proxy):
    rules = [
        rule({"method": {"service": "shop.Cart"}}, "cart"),
        rule({"method": {"method": "Lost"}}, "nowhere"),
    ]
    with (
        grpc_server("shop.Cart", "Add", bytes.upper) as port,
        grpc.insecure_channel(f"127.0.0.1:{proxy.http_port}", [("grpc.default_authority", HOST)]) as channel,
    ):
        serve(proxy, *rules, kind="GRPCRoute", others=service("cart", port))
        assert channel.unary_unary("/shop.Cart/Add")(b"pear") == b"PEAR"
        codes = [
            channel.unary_unary(path).future(b"").code() for path in ("/shop.Till/Lost", "/shop.Till/Pay")
        ]
        assert codes == [grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.UNIMPLEMENTED]
