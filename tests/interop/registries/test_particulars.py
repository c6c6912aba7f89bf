"""What is particular to one registry."""

import base64
import hmac
import sys
from urllib.parse import quote_plus

import pytest
from kazoo.security import make_digest_acl

from pygress.sources.registries import consul, entry, eureka
from pygress.sources.registries.nacos import naming
from tests.support.registries.following import secret
from tests.support.waiting import wait_until


def on(*names):
    return pytest.mark.parametrize("server", names, indirect=True)


@on("consul", "nacos-mock", "nacos2-mock", "nacos3-mock")
def test_wrong_credentials_are_reported_and_a_new_secret_takes_effect(server, following):
    server.register("vault", 1005)
    following.apply(*server.objects(), secret(**dict.fromkeys(server.credentials, "hunter2")))
    [problem] = following.problems()
    assert problem.code == "registry-down"
    assert "403" in problem.message
    assert "hunter2" not in problem.message
    following.apply(secret(**server.credentials))
    following.expect(server.host("vault"), {1005: 1})
    assert following.problems() == []


@on("consul")
def test_consul_is_watched_and_filters_by_tag(server, following, monkeypatch):
    monkeypatch.setattr(entry, "MIN_REFRESH_SECONDS", 3600)
    following.apply(*server.objects(consulDatacenter="dc_1", consulServiceTag="Public"))
    server.register("hidden", 1001, tags=["private"])
    server.register("my_api", 1002, tags=["PUBLIC"])
    following.expect("my-api.dc-1.consul", {1002: 1})
    server.register("my_api", 1002, tags=["PUBLIC"], healthy=False)
    following.expect("my-api.dc-1.consul", {})
    assert following.service(server.host("hidden")) is None


@on("consul")
def test_consul_entries_share_the_connections_that_an_agent_allows(server, following):
    teams, each = ("red", "green", "blue"), consul.MAX_BLOCKING_QUERIES // 2 + 5
    for team in teams:
        for number in range(each):
            server.register(f"{team}-{number}", 1001, tags=[team])
    *secrets, bridge = server.objects(consulRefreshInterval=10**9)
    [one] = bridge["spec"]["registries"]
    bridge["spec"]["registries"] = [one | {"name": team, "consulServiceTag": team} for team in teams]
    seen = []
    following.call(following.store.listen, lambda _: seen.extend(following.store.problems()))
    following.apply(*secrets, bridge)
    for port in (1002, 1003):
        for team in teams:
            server.register(f"{team}-{each - 1}", port, tags=[team])
            following.expect(server.host(f"{team}-{each - 1}"), dict.fromkeys(range(1001, port + 1), 1))
    assert len(following.call(following.store.of_kind, "DiscoveredService")) == each * len(teams)
    assert seen == []


@on("eureka")
def test_eureka_is_read_whole_once_and_then_by_its_changes(server, following, monkeypatch):
    paths, read = [], eureka._read
    monkeypatch.setattr(eureka, "_read", lambda client, path: paths.append(path) or read(client, path))
    monkeypatch.setattr(eureka, "_POLLS_BETWEEN_FULL_READS", 10_000)
    server.register("pay", 1001, secure=True)
    following.apply(*server.objects())
    assert (following.weights("pay.eureka"), following.service("pay.eureka").protocol) == ({1001: 1}, "https")
    paths.clear()
    server.register("pay", 1002, secure=True)
    server.http("PUT", "/eureka/apps/PAY/pay-1001/status?value=OUT_OF_SERVICE")
    following.expect("pay.eureka", {1002: 1})
    server.deregister("pay", 1002)
    following.expect("pay.eureka", {})
    assert paths.count("/eureka/apps") < paths.count("/eureka/apps/delta")


@on("zookeeper")
def test_dubbo_providers_by_version_and_group(server, following):
    def provide(url):
        path = f"/dubbo/org.shop.Cart/providers/{quote_plus(url)}"
        return server.client.create(path, ephemeral=True, makepath=True)

    following.apply(*server.objects())
    server.client.ensure_path("/dubbo/metadata/providers")
    plain = provide("dubbo://127.0.0.1:1001/org.shop.Cart?side=provider&methods=add,list")
    provide("dubbo://127.0.0.1:1002/org.shop.Cart?version=1.0.0&group=dev")
    provide("dubbo://127.0.0.1:1003/org.shop.Cart?version=1.0.0&group=dev&weight=50")
    provide("dubbo://127.0.0.1:1004/org.shop.Cart?version=1.0.0&group=dev&enabled=false")
    provide("tri://127.0.0.1:1005/org.shop.Cart?version=1.0.0&group=dev")
    provide("tri://[::1]:1006/org.shop.Cart?version=2")
    following.expect("providers:org.shop.cart:2:.zookeeper", {1006: 1})
    assert following.service("providers:org.shop.cart:2:.zookeeper").protocol == "grpc"
    assert following.weights("providers:org.shop.cart:1.0.0:dev.zookeeper") == {1002: 2, 1003: 1}
    assert following.service("providers:org.shop.cart:0.0.0:.zookeeper").protocol == "dubbo"
    server.client.delete(plain)
    following.expect("providers:org.shop.cart:0.0.0:.zookeeper", None)


@on("zookeeper")
def test_zookeeper_roots_and_a_node_that_is_no_instance(server, following):
    server.register("web", 1001)
    following.apply(*server.objects(zkServicesPath=["/team/apps/"]))
    assert following.weights("web.zookeeper") == following.weights("web.services.zookeeper") == {1001: 1}
    server.register("web", 1002, root="/team/apps")
    server.client.create("/team/apps/web/junk", b"\xff{")
    assert wait_until(following.codes) == ["bad-registry"]
    assert following.weights("web.team-apps.zookeeper") == {1002: 1}
    server.client.delete("/team", recursive=True)
    following.expect("web.team-apps.zookeeper", None)
    assert following.problems() == []


@on("zookeeper")
def test_a_protected_node_needs_credentials_and_harms_no_other(server, following):
    server.register("open", 1001, root="/guarded")
    server.register("closed", 1002, root="/guarded", acl=[make_digest_acl("me", "pw", read=True)])
    following.apply(*server.objects(zkServicesPath=["/guarded"]))
    assert following.weights("open.guarded.zookeeper") == {1001: 1}
    assert "denied" in following.problems()[0].message
    login = secret(zookeeperUsername="me", zookeeperPassword="pw")
    following.apply(login, *server.objects(zkServicesPath=["/guarded"], authSecretName="login"))
    following.expect("closed.guarded.zookeeper", {1002: 1})
    assert following.problems() == []


@on("zookeeper")
def test_a_missing_client_library_names_its_install_command(server, following, monkeypatch):
    monkeypatch.delitem(sys.modules, "pygress.sources.registries.zookeeper.session", raising=False)
    monkeypatch.setitem(sys.modules, "kazoo.client", None)
    following.apply(*server.objects())
    assert "pip install kazoo" in following.problems()[0].message


@on("nacos-mock", "nacos2-mock")
def test_nacos_pages_groups_namespaces_and_weights(server, following, monkeypatch):
    monkeypatch.setattr(naming, "PAGE_SIZE", 2)
    place = {"group": "MY_GROUP", "namespace": "id-1"}
    for name in ("a", "b", "c", "d", "consumers:x"):
        server.register(name, 1001, **place)
    for port, weight in [(1001, 0.5), (1002, 1.25), (1003, 0)]:
        server.register("my_api", port, weight=weight, **place)
    server.register("my_api", 1004, enabled=False, **place)
    server.register("other", 1001, namespace="id-1")
    following.apply(
        *server.objects(nacosGroups=["MY_GROUP"], nacosNamespaceId="id-1", nacosNamespace="pre_prod")
    )
    hosts = [found.ref.name for found in following.call(following.store.of_kind, "DiscoveredService")]
    assert hosts == [f"{name}.my-group.pre-prod.nacos" for name in ("a", "b", "c", "d", "my_api")]
    assert following.weights(hosts[-1]) == {1001: 2, 1002: 5}


@on("nacos2-mock")
def test_nacos_pushes_and_its_requests_are_answered(server, following, monkeypatch):
    monkeypatch.setattr(entry, "MIN_REFRESH_SECONDS", 3600)
    server.register("pushed", 1001)
    following.apply(*server.objects())
    server.register("pushed", 1002)
    following.expect(server.host("pushed"), {1001: 1, 1002: 1})
    server.push("ClientDetectionRequest", "7")
    wait_until(lambda: ("ClientDetectionResponse", "7") in server.acknowledged)
    server.register("after-reset", 1001)
    server.push("ConnectResetRequest", "8")
    following.expect(server.host("after-reset"), {1001: 1})
    assert following.problems() == []


@on("nacos2-mock")
def test_nacos_address_server_access_keys_and_token_renewal(server, following, monkeypatch):
    monkeypatch.setattr(server, "token_seconds", 0.2)
    server.register("signed", 1001)
    keys = {"nacosAccessKey": "ak", "nacosSecretKey": "sk"}
    following.apply(*server.objects(domain="", port=1, nacosAddressServer=f"127.0.0.1:{server.port}", **keys))
    assert following.weights(server.host("signed")) == {1001: 1}
    [signed] = [seen for seen in server.requests if seen.get("data", "").endswith("@@DEFAULT_GROUP@@signed")]
    assert base64.b64decode(signed["signature"]) == hmac.digest(b"sk", signed["data"].encode(), "sha1")
    logins = server.logins
    wait_until(lambda: server.logins > logins, "another login")
