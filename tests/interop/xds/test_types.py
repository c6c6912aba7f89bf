"""Real Envoy receives every type, and follows a change to it."""

import asyncio
import json
import ssl

import pytest
from cryptography import x509

from pygress import xds
from tests.support.authority import Authority
from tests.support.ports import free_port
from tests.support.waiting import await_until
from tests.support.xds.envoy import Lab, Recorder, synchronously
from tests.support.xds.resources import ROUTER, TRANSPORTS, TYPE, build, host, scope, secret, table


def issued(authority, name, common_name):
    return secret(name, *(path.read_text() for path in authority.issue(common_name, "shop.test")))


async def common_name(port, server_name="shop.test"):
    context = ssl.create_default_context()
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    _, writer = await asyncio.open_connection("127.0.0.1", port, ssl=context, server_hostname=server_name)
    certificate = x509.load_der_x509_certificate(writer.get_extra_info("ssl_object").getpeercert(True))
    writer.close()
    return certificate.subject.rfc4514_string().removeprefix("CN=")


def lua_reply(text):
    source = f'function envoy_on_request(h) h:respond({{[":status"] = "200"}}, "{text}") end'
    config = {
        "@type": TYPE + "extensions.filters.http.lua.v3.Lua",
        "default_source_code": {"inline_string": source},
    }
    return build(xds.EXTENSION_CONFIG, {"name": "reply", "typed_config": config})


@pytest.mark.parametrize("transport", TRANSPORTS)
@synchronously
async def test_scopes_secrets_runtime_and_extension_configs_arrive_and_change(transport, tmp_path):
    authority, tls_port, filter_port = Authority(tmp_path / "pki"), free_port(), free_port()
    async with Lab(transport, tmp_path) as lab:
        wiring = lab.wiring
        discovered = {
            "config_source": wiring.source(xds.EXTENSION_CONFIG, "reply"),
            "type_urls": [TYPE + "extensions.filters.http.lua.v3.Lua"],
        }
        listeners = [
            wiring.listener(lab.port, scoped_routes=wiring.scopes()),
            wiring.listener(tls_port, "tls", certificate="shop/tls"),
            wiring.listener(
                filter_port, "ecds", http_filters=[{"name": "reply", "config_discovery": discovered}, ROUTER]
            ),
        ]

        def snapshot(word):
            runtime = build(xds.RUNTIME, {"name": "layer", "layer": {"word": word}})
            changing = [scope(word, "main"), issued(authority, "shop/tls", word), runtime, lua_reply(word)]
            return [*listeners, table(says="routed"), *changing]

        async def observed(word):
            runtime = json.loads(await lab.admin("/runtime"))["entries"]["word"]["final_value"]
            seen = (
                await lab.get(x_scope=word),
                await lab.get(port=filter_port),
                await common_name(tls_port),
                runtime,
            )
            return seen == ((200, "routed"), (200, word), word, word)

        layer = {"name": "layer", "rtds_config": wiring.source(xds.RUNTIME, "layer")}
        await lab.start(snapshot("one"), layered_runtime={"layers": [{"name": "layer", "rtds_layer": layer}]})
        await await_until(lambda: observed("one"))
        await lab.applied(lab.cache.set_snapshot(snapshot("two")))
        await await_until(lambda: observed("two"))
        assert (await lab.get(x_scope="one"))[0] == 404


@pytest.mark.parametrize("transport", ["delta-ads", "ads"])
@synchronously
async def test_a_later_listener_with_scopes_of_its_own_is_sent_them(transport, tmp_path):
    async with Lab(transport, tmp_path) as lab:
        wiring, port = lab.wiring, free_port()
        await lab.start(
            [wiring.listener(lab.port, scoped_routes=wiring.scopes()), scope("a", "main"), table(says="hi")]
        )
        await lab.applied(
            lab.cache.update([wiring.listener(port, "second", scoped_routes=wiring.scopes(name="more"))])
        )
        await lab.serves("hi", port=port, x_scope="a")


def virtual_host(domain, says, **options):
    return build(xds.VIRTUAL_HOST, host(f"main/{domain}-host", domain, says=says), **options)


def table_with_vhds(wiring, **fields):
    vhds = {"config_source": wiring.source(xds.VIRTUAL_HOST)}
    return build(xds.ROUTE_CONFIGURATION, {"name": "main", "vhds": vhds, **fields})


@pytest.mark.parametrize("transport", ["delta-ads", "delta"])
@synchronously
async def test_virtual_hosts_arrive_survive_a_change_to_their_table_and_go(transport, tmp_path):
    async with Lab(transport, tmp_path) as lab:
        first = virtual_host("a.test", "a")
        await lab.start([lab.wiring.listener(lab.port), table_with_vhds(lab.wiring), first])
        await lab.serves("a", host="a.test")
        await lab.applied(lab.cache.update([table_with_vhds(lab.wiring, ignore_port_in_host_matching=True)]))
        await lab.serves("a", host="a.test:1")
        await lab.applied(lab.cache.update([virtual_host("b.test", "b")], [first.key]))
        await lab.serves("b", host="b.test")
        assert (await lab.get(host="a.test"))[0] == 404


class Supplier(Recorder):
    """Publishes a resource only when it is asked for."""

    def __init__(self, stock):
        super().__init__()
        self.stock, self.cache = stock, None

    def on_subscribe(self, client, type_url, names):
        self.cache.update([self.stock[type_url, name] for name in names if (type_url, name) in self.stock])


@synchronously
async def test_a_virtual_host_is_fetched_on_demand_and_an_unknown_one_releases_its_request(tmp_path):
    supplier = Supplier({(xds.VIRTUAL_HOST, "main/a.test"): virtual_host("a.test", "a")})
    async with Lab("delta-ads", tmp_path, supplier) as lab:
        supplier.cache = lab.cache
        on_demand = {
            "name": "on_demand",
            "typed_config": {"@type": TYPE + "extensions.filters.http.on_demand.v3.OnDemand"},
        }
        await lab.start(
            [lab.wiring.listener(lab.port, http_filters=[on_demand, ROUTER]), table_with_vhds(lab.wiring)]
        )
        async with asyncio.timeout(30):
            assert await lab.get(host="a.test") == (200, "a")
            assert (await lab.get(host="unknown.test"))[0] == 404


def typed_struct(name, kind, value):
    config = {"@type": "type.googleapis.com/xds.type.v3.TypedStruct", "type_url": TYPE + kind, "value": value}
    return {"name": name, "typed_config": config}


@synchronously
async def test_a_certificate_is_supplied_on_demand_and_an_unknown_name_ends_its_handshake(tmp_path):
    supplier = Supplier({(xds.SECRET, "shop.test"): issued(Authority(tmp_path / "pki"), "shop.test", "shop")})
    async with Lab("delta-ads", tmp_path, supplier) as lab:
        supplier.cache, tls = lab.cache, "extensions.transport_sockets.tls."
        mapper = typed_struct("sni", tls + "cert_mappers.sni.v3.SNI", {"default_value": "none"})
        config = {"config_source": {"ads": {}}, "certificate_mapper": mapper}
        selector = typed_struct("on_demand", tls + "cert_selectors.on_demand_secret.v3.Config", config)
        context = {
            "common_tls_context": {"custom_tls_certificate_selector": selector},
            "disable_stateless_session_resumption": True,
            "disable_stateful_session_resumption": True,
        }
        await lab.start([lab.wiring.listener(lab.port, tls=context), table(says="hi")])
        async with asyncio.timeout(30):
            assert await common_name(lab.port) == "shop"
            with pytest.raises((ssl.SSLError, ConnectionError)):
                await common_name(lab.port, "unknown.test")


@pytest.mark.parametrize("transport", ["delta-ads", "ads"])
@synchronously
async def test_a_resource_with_a_ttl_lives_while_the_server_does_and_no_longer(transport, tmp_path):
    async with Lab(transport, tmp_path) as lab:
        runtime = build(xds.RUNTIME, {"name": "layer", "layer": {"fault": "on"}}, ttl=2)
        layer = {"name": "layer", "rtds_config": lab.wiring.source(xds.RUNTIME, "layer")}
        await lab.start([runtime], layered_runtime={"layers": [{"name": "layer", "rtds_layer": layer}]})
        await await_until(lambda: lab.callbacks.acks[xds.RUNTIME] > 4, "renewals for longer than the TTL")
        assert await lab.stat("runtime.num_keys") == 1
        await lab.server.close()
        await lab.reaches("runtime.num_keys", 0)
