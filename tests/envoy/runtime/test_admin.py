import json

import pytest

from tests.support.authority import Authority
from tests.support.manifests.builders import ingress, service, tls_secret
from tests.support.traffic.gateway import Gateway
from tests.support.waiting import wait_until

HASH = "{SHA}W6ph5Mm5Pz8GgiULbPgzG37mj9g="


@pytest.fixture(scope="module")
def gateway(tmp_path_factory, a):
    gateway = Gateway(tmp_path_factory.mktemp("admin"))
    secret = tls_secret("shop-tls", *Authority(gateway.folder / "pki").issue("shop", "shop.test"))
    users = {
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": "users"},
        "stringData": {"auth": f"u:{HASH}"},
    }
    guard = {"auth-type": "basic", "auth-secret": "users"}
    gateway.write(ingress("store", "shop.test", "web", path="/cart", secret="shop-tls", annotations=guard))
    gateway.write(secret, users, *service("web", a.port), file="rest.yaml")
    gateway.write(*(ingress(f"app-{n}", f"app-{n}.test", "web") for n in range(10, 40)), file="many.yaml")
    with gateway:
        yield gateway


def ask(gateway, **question):
    reply = gateway.admin("/api/explain", method="POST", body=json.dumps(question))
    return reply.status, json.loads(reply.body)


def test_hosts_are_paged_and_found_by_name_ingress_or_path(gateway):
    page = gateway.api("hosts?q=APP-&offset=28&limit=5")
    assert (page["total"], [host["name"] for host in page["items"]]) == (30, ["app-38.test", "app-39.test"])
    for text in ("shop.", "default/store", "/cart"):
        [host] = gateway.api(f"hosts?q={text}")["items"]
        assert (host["name"], host["certificate"]) == ("shop.test", "default/shop-tls")


def test_a_route_shows_its_origin_policies_and_endpoints(gateway, a):
    [route] = [route for route in gateway.api("routes?host=Shop.test")["items"] if route["backends"]]
    assert route["origin"]["object"] == "Ingress default/store"
    assert route["origin"]["file"].endswith("objects.yaml") and route["origin"]["line"] > 1
    assert "Authentication" in [policy["type"] for policy in route["policies"]]
    assert route["backends"][0]["endpoints"] == [a.address]


def test_no_answer_holds_a_secret(gateway):
    paths = (
        "hosts",
        "routes?limit=1000",
        "certificates",
        "diagnostics",
        "proxies",
        "objects/Secret/default/users",
    )
    text = json.dumps([*map(gateway.api, paths), ask(gateway, url="https://shop.test/cart")]) + gateway.log
    key_line = (gateway.folder / "pki" / "shop.key").read_text().splitlines()[1]
    assert "[redacted]" in text and HASH[5:] not in text and key_line not in text


def test_explain_names_the_route(gateway):
    status, answer = ask(gateway, url="https://shop.test/cart/1", method="POST", headers={"X-A": "b"})
    assert status == 200 and "default/store" in answer["text"]


@pytest.mark.parametrize(
    "question", [{}, {"url": 1}, {"url": "no such url"}, {"url": "http://a/", "client": "me"}]
)
def test_a_bad_question_is_answered_with_its_cause(gateway, question):
    status, answer = ask(gateway, **question)
    assert status == 400 and answer["error"]


@pytest.mark.parametrize(
    ("path", "status"), [("hosts?limit=1001", 400), ("hosts?offset=-1", 400), ("routes?host=nope", 404)]
)
def test_a_bad_query_is_answered_with_its_cause(gateway, path, status):
    reply = gateway.admin(f"/api/{path}")
    assert reply.status == status and json.loads(reply.body)["error"]


def test_on_loopback_the_api_refuses_other_names(gateway):
    assert gateway.admin("/api/hosts", headers={"Host": "rebound.example"}).status == 403
    assert gateway.admin("/api/hosts", headers={"Host": "[::1]:15014"}).status == 200


def test_a_diagnostic_is_logged_once_with_its_line_and_goes_when_mended(gateway):
    def broken(name, path):
        return ingress(
            name, f"{name}.test", "web", path=path, annotations={"allowlist-source-range": f"{name}/33"}
        )

    gateway.apply(broken("first", "/"), file="broken.yaml")
    gateway.apply(broken("first", "/moved"), broken("second", "/"), file="broken.yaml")
    wait_until(lambda: "second/33" in gateway.log)
    [line] = [line for line in gateway.log.splitlines() if "first/33" in line]
    assert "broken.yaml:5: error[bad-value] Ingress default/first" in line
    assert b'pygress_diagnostics{severity="error"} 2.0' in gateway.admin("/metrics").body

    gateway.apply("kind: [", file="broken.yaml")
    wait_until(lambda: "error[bad-file]" in gateway.log)
    gateway.delete("broken.yaml")
    assert gateway.diagnostics() == []


def test_metrics_cover_builds_pushes_lag_and_expiry(gateway):
    def metrics():
        lines = gateway.admin("/metrics").body.decode().splitlines()
        return {
            name: float(value) for name, value in (line.rsplit(" ", 1) for line in lines if line[0] != "#")
        }

    before = metrics()
    gateway.apply(ingress("late", "late.test", "web"), file="late.yaml")
    for name in ("build", "push", "loop_lag"):
        count = f"pygress_{name}_seconds_count"
        wait_until(lambda count=count: metrics()[count] > before[count], count)
    after = metrics()
    [certificate] = gateway.api("certificates?q=shop")["items"]
    expiry = 'pygress_certificate_expiry_timestamp_seconds{namespace="default",secret="shop-tls"}'
    assert after[expiry] == certificate["expires"]
    assert after["pygress_hosts"] == before["pygress_hosts"] + 1
    assert after['pygress_proxies{state="synced"}'] == 1
