"""The gRPC and REST servers, over real sockets."""

import asyncio
import ssl
from contextlib import asynccontextmanager

import aiohttp
import grpc
import h2.connection
import h2.events
import pytest

from pygress import xds
from pygress.proto import discovery
from tests.support.authority import Authority
from tests.support.waiting import await_until
from tests.support.xds.envoy import Recorder, synchronously
from tests.support.xds.resources import endpoints, secret

MESSAGES, CSDS = discovery.messages(), discovery.client_status()
ADS = "/envoy.service.discovery.v3.AggregatedDiscoveryService/StreamAggregatedResources"
EDS = "/envoy.service.endpoint.v3.EndpointDiscoveryService/"
STATUS = "/envoy.service.status.v3.ClientStatusDiscoveryService/"
RESOURCES = [endpoints("a", 1), endpoints("b", 2), secret("tls", "public", "hunter2")]


class Served:
    def __init__(self, cache, server, port, url, channel, http):
        self.cache, self.server, self.port, self.url, self.channel, self.http = (
            cache,
            server,
            port,
            url,
            channel,
            http,
        )

    async def ask(self, method=ADS, call=None, **fields):
        call = call or self.channel.stream_stream(
            method, response_deserializer=MESSAGES.DiscoveryResponse.FromString
        )(timeout=60)
        await call.write(fields.pop("raw", None) or MESSAGES.DiscoveryRequest(**fields).SerializeToString())
        return call

    async def poll(self, path, body):
        async with self.http.post(
            f"{self.url}/v3/discovery:{path}", **{"data" if isinstance(body, bytes) else "json": body}
        ) as reply:
            return reply.status, await (reply.json() if reply.status == 200 else reply.text())


@asynccontextmanager
async def serving(cache=None, resources=RESOURCES, **options):
    cache = cache or xds.Cache()
    if resources:
        cache.set_snapshot(resources)
    async with xds.Server(cache, **options) as server, aiohttp.ClientSession() as http:
        port, rest_port = await server.listen_grpc("127.0.0.1:0"), await server.listen_rest("127.0.0.1", 0)
        async with grpc.aio.insecure_channel(f"127.0.0.1:{port}") as channel:
            yield Served(cache, server, port, f"http://127.0.0.1:{rest_port}", channel, http)


def group_of(node):
    return {"": None}[node.cluster]


@pytest.mark.parametrize(
    ("request_fields", "code", "words"),
    [
        ({"raw": b"\xff\xff\xff"}, "INVALID_ARGUMENT", "not a valid DiscoveryRequest"),
        ({"node": {"id": "n"}}, "INVALID_ARGUMENT", "needs a type_url"),
        (
            {"method": EDS + "StreamEndpoints", "type_url": xds.SECRET},
            "INVALID_ARGUMENT",
            "this service serves",
        ),
        (
            {"node": {"id": "n", "cluster": "odd"}, "type_url": xds.SECRET},
            "INVALID_ARGUMENT",
            "no group for node 'n'",
        ),
        ({"node": {"metadata": {"x": float("nan")}}, "type_url": xds.SECRET}, "INVALID_ARGUMENT", "metadata"),
        ({"type_url": xds.SECRET, "resource_names": list("abcd")}, "RESOURCE_EXHAUSTED", "more than 3 names"),
        ({"type_url": xds.SECRET, "resource_names": ["x" * 2000]}, "RESOURCE_EXHAUSTED", "larger than max"),
    ],
)
@synchronously
async def test_a_bad_request_ends_its_own_stream_and_no_other(request_fields, code, words):
    limits = xds.Limits(max_names_per_type=3, max_request_bytes=1000)
    async with serving(xds.Cache(group_of), limits=limits) as served:
        good = await served.ask(type_url=xds.ENDPOINTS, resource_names=["a"])
        await good.read()
        bad = await served.ask(**request_fields)
        assert (await bad.code()).name == code
        assert words in await bad.details()
        await served.ask(call=good, type_url="example.test/Unfamiliar")
        assert (await good.read()).type_url == "example.test/Unfamiliar"
        await await_until(lambda: len(served.server.clients()) == 1)


@synchronously
async def test_streams_and_their_types_are_limited():
    async with serving(limits=xds.Limits(max_streams=1, max_types_per_stream=1)) as served:
        first = await served.ask(type_url=xds.CLUSTER)
        await first.read()
        assert "more than 1 streams" in await (await served.ask(type_url=xds.CLUSTER)).details()
        await served.ask(call=first, type_url=xds.LISTENER)
        assert "more than 1 types" in await first.details()


@synchronously
async def test_on_connect_can_turn_a_client_away():
    class Door(Recorder):
        def on_connect(self, client):
            raise xds.Refused(f"{client.node.id} is not welcome")

    async with serving(callbacks=(door := Door())) as served:
        call = await served.ask(node={"id": "n"}, type_url=xds.SECRET)
        assert (await call.code(), await call.details()) == (
            grpc.StatusCode.PERMISSION_DENIED,
            "n is not welcome",
        )
        assert await served.poll("secrets", {"node": {"id": "n"}}) == (403, "n is not welcome\n")
        assert served.server.clients() == door.events == []


@synchronously
async def test_a_per_type_stream_needs_no_type_url_and_the_node_only_once():
    async with serving() as served:
        call = await served.ask(
            EDS + "StreamEndpoints", node={"id": "n", "metadata": {"k": [1]}}, resource_names=["a"]
        )
        first = await call.read()
        await served.ask(call=call, resource_names=["a", "b"], response_nonce=first.nonce)
        assert [(r.type_url, r.value) for r in (await call.read()).resources] == [
            (xds.ENDPOINTS, RESOURCES[1].body)
        ]
        assert [client.node for client in served.server.clients()] == [xds.Node("n", metadata={"k": [1]})]
        await call.done_writing()
        assert await call.code() == grpc.StatusCode.OK


@synchronously
async def test_a_unary_fetch_is_answered_even_when_it_has_the_current_version():
    async with serving() as served:
        fetch = served.channel.unary_unary(
            EDS + "FetchEndpoints",
            MESSAGES.DiscoveryRequest.SerializeToString,
            MESSAGES.DiscoveryResponse.FromString,
        )
        first = await fetch(MESSAGES.DiscoveryRequest(resource_names=["a"]), timeout=60)
        again = await fetch(
            MESSAGES.DiscoveryRequest(resource_names=["a"], version_info=first.version_info), timeout=60
        )
        assert [r.value for r in again.resources] == [RESOURCES[0].body]
        assert served.server.clients() == []


@synchronously
async def test_rest_answers_at_once_with_200_or_304_in_either_spelling():
    async with serving() as served:
        status, first = await served.poll("endpoints", {"resource_names": ["a"]})
        assert (status, [(r["@type"], r["cluster_name"]) for r in first["resources"]]) == (
            200,
            [(xds.ENDPOINTS, "a")],
        )
        current = {"versionInfo": first["version_info"], "resourceNames": ["a"]}
        assert (await served.poll("endpoints", current))[0] == 304
        assert (await served.poll("endpoints", current | {"resourceNames": ["a", "b"]}))[0] == 200
        served.cache.update([endpoints("b", 3)])
        assert (await served.poll("endpoints", current))[0] == 304
        served.cache.update([endpoints("a", 3)])
        assert (await served.poll("endpoints", current))[0] == 200


@synchronously
async def test_rest_refuses_bad_bodies_serves_nothing_unpublished_and_forgets_silent_pollers():
    calls, limits = Recorder(), xds.Limits(max_request_bytes=100_000, poller_timeout=0.1)
    async with serving(resources=None, callbacks=calls, limits=limits) as served:
        for body in (b"{", b"[]", b"\xff", b"[" * 50_000, {"node": 3}, {"resource_names": {"a": 1}}):
            assert (await served.poll("clusters", body))[0] == 400, body
        assert (await served.poll("clusters", b" " * 100_001))[0] == 413
        assert (await served.poll("clusters", {}))[0] == 503
        await await_until(lambda: calls.events == ["connect", "disconnect"])


@synchronously
async def test_csds_shows_each_resources_state_and_no_secret():
    async with serving() as served:
        call = await served.ask(
            node={"id": "n", "metadata": {"zone": "east"}},
            type_url=xds.SECRET,
            resource_names=["tls", "missing"],
        )
        await served.ask(
            call=call,
            type_url=xds.SECRET,
            resource_names=["tls", "missing"],
            response_nonce=(await call.read()).nonce,
        )
        await served.ask(call=call, type_url=xds.ENDPOINTS, resource_names=["a"])
        nack = {"response_nonce": (await call.read()).nonce, "error_detail": {"message": "no"}}
        await served.ask(call=call, type_url=xds.ENDPOINTS, resource_names=["a", "b"], **nack)
        await call.read()

        raw = await served.channel.unary_unary(STATUS + "FetchClientStatus")(b"", timeout=60)
        [config] = CSDS.ClientStatusResponse.FromString(raw).config
        states = {
            e.name: (CSDS.ConfigStatus.Name(e.config_status), e.error_state.details)
            for e in config.generic_xds_configs
        }
        assert states == {
            "tls": ("SYNCED", ""),
            "missing": ("NOT_SENT", ""),
            "a": ("ERROR", "no"),
            "b": ("STALE", ""),
        }
        assert b"hunter2" not in raw and b"public" in raw
        streamed = served.channel.stream_stream(STATUS + "StreamClientStatus")(iter([b"", b""]), timeout=60)
        assert [reply async for reply in streamed] == [raw, raw]

        async def shown(*matchers, **fields):
            return str(await served.poll("client_status", {"node_matchers": matchers, **fields}))

        def zone(matcher):
            return {"node_metadatas": [{"path": [{"key": "zone"}], "value": matcher}]}

        assert "public" in await shown() and "hunter2" not in await shown()
        assert "public" not in await shown(exclude_resource_contents=True)
        assert "SYNCED" in await shown(
            {"node_id": {"exact": "x"}}, {"node_id": {"safe_regex": {"regex": "[m-o]"}}}
        )
        assert "SYNCED" in await shown(zone({"string_match": {"prefix": "EA", "ignore_case": True}}))
        assert await shown(zone({"present_match": False}), {"node_id": {"suffix": "x"}}) == "(200, {})"
        assert "regex is invalid" in await shown({"node_id": {"safe_regex": {"regex": "("}}})


@synchronously
async def test_a_busy_address_raises_oserror_and_a_unix_socket_serves(tmp_path):
    async with serving() as served, xds.Server(served.cache) as second:
        path = f"unix:{tmp_path}/s"
        await served.server.listen_grpc(path)
        for address in (f"127.0.0.1:{served.port}", path):
            with pytest.raises(OSError, match="in use"):
                await second.listen_grpc(address)
        with pytest.raises(OSError, match="in use"):
            await second.listen_rest("127.0.0.1", served.port)
        async with grpc.aio.insecure_channel(path) as served.channel:
            assert (await (await served.ask(type_url=xds.ENDPOINTS)).read()).resources


@synchronously
async def test_frequent_pings_on_an_idle_connection_are_all_answered():
    async with serving() as served:
        reader, writer = await asyncio.open_connection("127.0.0.1", served.port)
        connection = h2.connection.H2Connection()
        connection.initiate_connection()
        for _ in range(20):  # by default gRPC hangs up after the third
            connection.ping(b"12345678")
            events = []
            while not any(isinstance(event, h2.events.PingAckReceived) for event in events):
                writer.write(connection.data_to_send())
                data = await reader.read(65536)
                assert data, "the server hung up"
                events = connection.receive_data(data)
        writer.close()


async def grpc_admits(port, ca, identity):
    certificate, key = (path.read_bytes() for path in identity) if identity else (None, None)
    credentials = grpc.ssl_channel_credentials(ca.read_bytes(), key, certificate)
    async with grpc.aio.secure_channel(
        f"127.0.0.1:{port}", credentials, [("grpc.use_local_subchannel_pool", 1)]
    ) as channel:
        return (
            await channel.unary_unary(STATUS + "FetchClientStatus")(b"", timeout=60).code()
            == grpc.StatusCode.OK
        )


async def rest_admits(port, ca, identity):
    context = ssl.create_default_context(cafile=ca)
    if identity:
        context.load_cert_chain(*identity)
    try:
        async with aiohttp.ClientSession() as http:
            return (
                await http.post(f"https://127.0.0.1:{port}/v3/discovery:client_status", json={}, ssl=context)
            ).ok
    except aiohttp.ClientError:
        return False


@pytest.mark.parametrize("admits", [grpc_admits, rest_admits])
@synchronously
async def test_mutual_tls_admits_only_the_authoritys_clients_and_follows_a_rotation(admits, tmp_path):
    old, new = Authority(tmp_path / "old"), Authority(tmp_path / "new")
    old_client, new_client = old.issue("client"), new.issue("client")
    live = [tmp_path / name for name in ("tls.crt", "tls.key", "ca.crt")]

    def install(authority):
        for target, source in zip(
            live, (*authority.issue("server", "127.0.0.1"), authority.certificate), strict=True
        ):
            target.write_bytes(source.read_bytes())

    async with xds.Server(xds.Cache()) as server:
        tls = xds.MutualTls(*live)
        with pytest.raises(OSError, match=r"tls\.crt"):
            await server.listen_grpc("127.0.0.1:0", tls)
        install(old)
        port = await (
            server.listen_grpc("127.0.0.1:0", tls)
            if admits is grpc_admits
            else server.listen_rest("127.0.0.1", 0, tls)
        )
        assert [await admits(port, old.certificate, who) for who in (old_client, new_client, None)] == [
            True,
            False,
            False,
        ]
        live[1].write_bytes(new_client[1].read_bytes())  # half-way through a rotation
        assert await admits(port, old.certificate, old_client)
        install(new)
        assert [await admits(port, new.certificate, who) for who in (old_client, new_client, None)] == [
            False,
            True,
            False,
        ]
