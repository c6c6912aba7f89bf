"""Requests through Envoy and the companion to Apache Dubbo."""

import asyncio
import base64
import json
import signal
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest

from pygress.companion.dubbo import connection, wire
from tests.support.extensions.rpc import SHOP, STRING, dubbo_provider, method, rpc_ingress, shop
from tests.support.manifests.builders import ingress, service
from tests.support.ports import free_port
from tests.support.registries.following import route_to, secret
from tests.support.registries.nacos_mock import NacosMock
from tests.support.registries.servers import ZooKeeper
from tests.support.traffic.echo import Echo
from tests.support.traffic.gateway import Gateway
from tests.support.waiting import await_until, wait_until

ORDER = "fixture.Provider$Order"
DESCRIBE = ("PATH count int", "HEADER X-Id java.lang.Long", "QUERY ratio double", "BODY flag boolean")
METHODS = (
    method("greet", "GET,DELETE /greet", f"QUERY name {STRING}"),
    method("greet", "POST /greet", body=STRING),
    method("greet", "GET /people/{name}", f"PATH name {STRING}"),
    method("identity", "GET /people/me"),
    method("greet", "GET /é+(x)", f'QUERY "é%REQ(host)% {STRING}'),
    method("greet", "GET /files/{name=**}", f"PATH name {STRING}"),
    method("greet", "GET /verify", f"QUERY name {STRING}"),
    method("describe", "PUT /describe/{count}", *DESCRIBE, "QUERY tag java.util.List"),
    method("doubled", "POST /orders", body=ORDER),
    method("echo", "POST /echo", body="java.lang.Object"),
    method("attachments", "GET /attach/none"),
    method("attachments", "GET /attach/some", headersAttach="X-One, x-two"),
    method("attachments", "GET /attach/all", headersAttach="*"),
    method("identity", "GET /identity", headersAttach="*"),
    method("fail", "GET /fail", f"QUERY message {STRING}"),
    method("meet", "GET /meet/{place}/{parties}", f"PATH place {STRING}", "PATH parties int"),
    *(method(name, f"GET /{name}") for name in ("samples", "nothing", "absent")),
)


@pytest.fixture(scope="module")
def ports(tmp_path_factory):
    with dubbo_provider(tmp_path_factory.mktemp("provider")) as (_, ports):
        yield ports


@pytest.fixture(scope="module")
def gateway(tmp_path_factory, ports):
    with Gateway(tmp_path_factory.mktemp("gateway")) as gateway:
        roomy = rpc_ingress("shop", "provider", annotations={"proxy-body-size": "20m"})
        gateway.apply(shop("shop", *METHODS), roomy, *service("provider", ports[0]), file="shop.yaml")
        assert [each["code"] for each in gateway.diagnostics()] == ["differs"]  # a body that large streams
        yield gateway


def call(gateway, path, host="shop.test", *, send=None, **details):
    body = {} if send is None else {"method": "POST", "body": json.dumps(send).encode()}
    reply = gateway.request(host, path, **body | details)
    is_json = reply.headers.get("content-type") == "application/json"
    return reply.status, json.loads(reply.body) if is_json else reply.body


def result(gateway, path, host="shop.test", **details):
    status, body = call(gateway, path, host, **details)
    assert status == 200, (body, gateway.log[-2000:])
    return body["result"]


def port_of(gateway, host):
    status, body = call(gateway, "/identity", host)
    return int(body["result"].split()[1]) if status == 200 else status


def test_every_listed_http_method_calls(gateway):
    assert result(gateway, "/greet?name=a+b%26") == "Hello, a b&"
    assert result(gateway, "/greet", method="DELETE") == "Hello, null"
    assert result(gateway, "/greet", send="世界 😀") == "Hello, 世界 😀"


def test_parameters_come_from_every_source(gateway):
    details = {"method": "PUT", "headers": {"x-id": str(2**40)}, "send": {"flag": True}}
    assert result(gateway, "/describe/-7?ratio=.5&tag=a&tag=b", **details) == f"-7 {2**40} 0.5 true [a, b]"
    assert result(gateway, "/people/%E4%B8%96%2541") == "Hello, 世%41"
    assert result(gateway, "/files/a/b.txt") == "Hello, a/b.txt"


def test_a_mappings_text_stays_text(gateway):
    assert result(gateway, "/%C3%A9+(x)?" + quote('"é%REQ(host)%') + "=a") == "Hello, a"


def test_a_literal_segment_wins_over_a_variable(gateway):
    assert result(gateway, "/people/me").startswith("retail ")


def test_objects_go_both_ways(gateway):
    part = {"id": 2, "item": "nut", "size": "SMALL", "price": "0.10"}
    order = result(
        gateway, "/orders", send={"id": 2**53 + 1, "size": "LARGE", "price": 19.99, "parts": [part]}
    )
    assert order == {
        "class": ORDER,
        "id": 2**53 + 1,
        "size": "LARGE",
        "price": 39.98,
        "parts": [part | {"class": ORDER, "price": 0.1}],
    }


def test_values_survive_javas_own_hessian(gateway):
    numbers = [sign * 2**bits + step for bits in range(63) for sign in (1, -1) for step in (-1, 0)]
    reals = [0.0, 1.0, -128.0, 127.0, 32767.0, 0.001, 12.25, -2147.483, 1e300, 0.1]
    texts = [unit * n for unit in ("a", "é", "世", "😀", "a😀") for n in (0, 31, 32, 1023, 1024, 40000)]
    value = {"numbers": numbers, "reals": reals, "texts": texts, "mixed": ["é", 0, "世", -16, None, {}, [[]]]}
    assert result(gateway, "/echo", send=value) == value


def test_javas_types_become_json(gateway):
    assert result(gateway, "/nothing") is None
    assert result(gateway, "/samples") == {
        "date": 1700000000123,
        "minute": 1700000040000,
        "day": "2024-02-29",
        "bytes": "AAH/",
        "ints": [1, 300, 70000],
        "strings": ["a", None],
        "small": [3, 4, 1.5, "c"],
        "set": ["x", "y"],
        "keys": {"7": True},
        "nan": None,
        "first": [1, 2],
        "second": [1, 2],
    }


@pytest.mark.parametrize(("path", "count"), [("none", 0), ("some", 2), ("all", 3)])
def test_headers_are_attached_as_listed(gateway, path, count):
    headers = {"x-one": "1", "x-two": "2", "x-three": "3"}
    seen = result(gateway, f"/attach/{path}", headers=headers)
    assert {name: seen[name] for name in headers if name in seen} == dict(list(headers.items())[:count])
    assert not [name for name in seen if "pygress" in name]


def test_a_client_cannot_choose_the_service_or_the_provider(gateway, ports):
    other = {"service": SHOP, "version": "1.0.0", "group": "internal", "name": "identity"}
    forged = {"method": other, "providers": [{"address": "127.0.0.1", "port": ports[1]}], "timeout": 5}
    headers = {"group": "internal", "version": "2", "path": "x", "generic": "bean"}
    answer = result(gateway, "/identity", headers=headers | {"x-pygress-dubbo": json.dumps(forged)})
    assert answer.split()[:2] == ["retail", str(ports[0])]


@pytest.mark.parametrize("path", ["/verify", "/x/../verify", "//verify", "/%76erify", "/x/..%2Fverify"])
def test_no_spelling_reaches_the_companions_other_paths(gateway, path):
    headers = {"authorization": f"Basic {base64.b64encode(b'u:p').decode()}", "x-password-hash": "{PLAIN}p"}
    assert result(gateway, path, headers=headers) == "Hello, null"


@pytest.mark.parametrize(
    ("path", "status"),
    [
        *((path, 404) for path in ("/", "/healthz", "/greet/", "/GREET", "/people/a%2Fb", "/files/../other")),
        *((path, 400) for path in ("/../verify", "/people/%ff", "/greet?other=1", "/greet?name=a&name=b")),
        ("/meet/x/2147483648", 400),
        ("/orders", 405),
    ],
)
def test_what_is_not_mapped_is_refused(gateway, path, status):
    assert call(gateway, path)[0] == status


def test_a_refused_method_is_told_the_others(gateway):
    assert gateway.request("shop.test", "/greet", method="PUT").headers["allow"] == "GET, DELETE, POST"


def test_bad_bodies_are_refused_before_the_call(gateway):
    assert call(gateway, "/echo", method="POST", body=b"{") == (400, {"error": "the body is not valid JSON"})
    assert call(gateway, "/echo", method="POST", body=b"[" * 65 + b"]" * 65)[0] == 400
    assert call(gateway, "/orders", send={"parts": [{"class": "java.util.Date"}]})[0] == 400
    assert call(gateway, "/echo", send="x" * (8 << 20))[0] == 413


def test_failures_become_statuses_without_stack_traces(gateway):
    assert call(gateway, "/fail?message=sold+out") == (500, {"error": "sold out"})
    refused = (502, {"error": "the provider refused the call"})
    assert call(gateway, "/absent") == refused
    gateway.apply(shop("old", *METHODS, version="0.9"), rpc_ingress("old", "provider"))
    assert call(gateway, "/greet", "old.test") == refused
    assert result(gateway, "/greet") == "Hello, null"


def test_calls_share_one_connection_at_once(gateway):
    with ThreadPoolExecutor(20) as threads:
        assert list(threads.map(lambda _: result(gateway, "/meet/hall/20"), range(20))) == [True] * 20
        assert len(set(threads.map(lambda _: result(gateway, "/identity"), range(20)))) == 1


def test_a_late_answer_is_a_timeout_and_harms_no_other_call(gateway):
    hurried = rpc_ingress("hurried", "provider", "shop")
    hurried["metadata"]["annotations"]["higress.io/timeout"] = "1"
    gateway.apply(hurried)
    before = result(gateway, "/identity")
    assert call(gateway, "/meet/late/2", "hurried.test")[0] == 504
    assert result(gateway, "/meet/late/2") is True
    assert result(gateway, "/identity") == before


def test_guards_come_before_calls_and_refusals(gateway):
    annotations = {"auth-type": "basic", "auth-secret": "users"}
    users = secret("users", "default", auth="ann:{PLAIN}word")
    gateway.apply(users, rpc_ingress("locked", "provider", "shop", annotations=annotations))
    for path in ("/greet", "//greet", "/x/../greet", "/unmapped", "/orders"):
        assert call(gateway, path, "locked.test")[0] == 401
    login = {"authorization": f"Basic {base64.b64encode(b'ann:word').decode()}"}
    assert result(gateway, "//greet?name=ann", "locked.test", headers=login) == "Hello, ann"


@pytest.mark.parametrize("objects", [(), (shop("broken", method("greet", "GET no-slash")),)])
def test_a_missing_or_bad_resource_shuts_only_its_routes(gateway, objects):
    with Echo("plain") as plain:
        neighbour = ingress("plain", "broken.test", "plain", path="/plain")
        gateway.apply(rpc_ingress("broken", "plain"), neighbour, *service("plain", plain.port), *objects)
        assert gateway.request("broken.test", "/greet").status == 503
        assert gateway.request("broken.test", "/plain").echo["backend"] == "plain"
    assert result(gateway, "/greet") == "Hello, null"


def test_a_weighted_canary_keeps_the_header_edits(gateway, ports):
    main = rpc_ingress("split", "provider", "shop")
    main["metadata"]["annotations"]["higress.io/request-header-control-remove"] = "x-one"
    canary = rpc_ingress("split", "next", "shop", annotations={"canary": "true", "canary-weight": "50"})
    canary["metadata"]["name"] = "canary"
    gateway.apply(main, canary, *service("next", ports[1]))
    assert {port_of(gateway, "split.test") for _ in range(40)} == set(ports)
    seen = result(gateway, "/attach/some", "split.test", headers={"x-one": "1", "x-two": "2"})
    assert ("x-one" in seen, "x-two" in seen) == (False, True)


def test_heartbeats_are_answered_and_a_shutdown_is_announced(tmp_path, monkeypatch):
    monkeypatch.setattr(connection, "HEARTBEAT_SECONDS", 0.01)
    monkeypatch.setattr(connection, "SILENT_BEATS", 10**6)
    monkeypatch.setattr(connection, "IDLE_BEATS", 10**6)
    heard = []

    class Overheard(connection.ProviderConnection):
        def data_received(self, data):
            heard.append(data)
            super().data_received(data)

    async def check(process, port):
        _, link = await asyncio.get_running_loop().create_connection(Overheard, "127.0.0.1", port)
        await await_until(lambda: heard, "an answer")
        assert heard[0].startswith(wire.frame(wire.EVENT, 0, wire.HEARTBEAT, wire.OK)[:4])
        assert not link.is_leaving
        process.terminate()
        await await_until(lambda: link.is_leaving, "the notice")

    with dubbo_provider(tmp_path, free_port()) as (process, ports):
        asyncio.run(check(process, *ports))


def test_calls_need_no_control_plane(gateway):
    gateway.process.send_signal(signal.SIGSTOP)
    try:
        assert result(gateway, "/greet") == "Hello, null"
    finally:
        gateway.process.send_signal(signal.SIGCONT)


def test_calls_follow_a_services_endpoints(gateway, ports):
    route = rpc_ingress("moving", "moving", "shop")
    for listed, expected in ((ports, set(ports)), ((free_port(), ports[1]), {ports[1]}), ((), {503})):
        gateway.apply(route, *service("moving", *listed))
        assert {port_of(gateway, "moving.test") for _ in range(40)} == expected


def test_more_providers_than_a_header_holds_still_serve(gateway, ports):
    known, crowd = service("crowd", ports[0])
    crowd["endpoints"] = [{"addresses": [f"127.0.{1 + n // 200}.{1 + n % 200}"]} for n in range(1000)]
    gateway.apply(rpc_ingress("crowd", "crowd", "shop"), known, crowd)
    assert call(gateway, "/greet", "crowd.test") == (503, {"error": "no provider is available"})
    assert [each["code"] for each in gateway.diagnostics() if "providers" in each["message"]] == ["differs"]


def from_registry(host):
    route = route_to(host)
    route["metadata"]["annotations"]["higress.io/rpc-destination-name"] = "shop"
    route["spec"]["rules"][0]["host"] = "found.test"
    return route


def test_calls_follow_zookeeper(gateway, ports, tmp_path):
    nodes = [
        f"/dubbo/shop/providers/{quote(f'dubbo://127.0.0.1:{port}/shop?version=1.0.0&group=retail', safe='')}"
        for port in ports
    ]
    with ZooKeeper(tmp_path) as registry:
        gateway.apply(*registry.objects(), from_registry("providers:shop:1.0.0:retail.zookeeper"))
        for node, port in zip(nodes, ports, strict=True):
            registry.client.create(node, makepath=True)
            wait_until(lambda port=port: port_of(gateway, "found.test") == port, "the new provider")
            registry.client.delete(node)
            wait_until(lambda: port_of(gateway, "found.test") == 503, "the provider to leave")


def test_calls_follow_a_mock_of_nacos(gateway, ports, tmp_path):
    name = f"providers:{SHOP.replace('$', '.')}:1.0.0:retail"
    with NacosMock(tmp_path) as registry:
        registry.register(name, ports[0])
        objects = registry.objects(nacosGroups=["DEFAULT_GROUP"])
        gateway.apply(*objects, from_registry(registry.host(name)))
        wait_until(lambda: port_of(gateway, "found.test") == ports[0], "the first provider")
        registry.register(name, ports[1])
        wait_until(lambda: port_of(gateway, "found.test") == ports[1], "the second provider")
