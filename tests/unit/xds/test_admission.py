"""Who is served: credentials, and callbacks that decide, over real sockets."""

import asyncio
import ssl
from contextlib import asynccontextmanager

import aiohttp
import grpc
import pytest
from cryptography import x509

from pygress import xds
from pygress.proto import discovery
from tests.support.authority import Authority
from tests.support.waiting import await_until
from tests.support.xds.envoy import synchronously
from tests.support.xds.resources import secret

MESSAGES = discovery.messages()
SDS = "/envoy.service.secret.v3.SecretDiscoveryService/"
REQUEST = {"node": {"id": "n"}, "resource_names": ["tls"]}
REFUSED = None


async def over_grpc(ports, tls, headers, method="StreamSecrets"):
    address = f"127.0.0.1:{ports['grpc']}"
    if tls:
        ca, certificate, key = (path.read_bytes() for path in tls)
        channel = grpc.aio.secure_channel(address, grpc.ssl_channel_credentials(ca, key, certificate))
    else:
        channel = grpc.aio.insecure_channel(address)
    async with channel:
        call = channel.stream_stream(SDS + method)(metadata=tuple(headers.items()), timeout=60)
        await call.write(MESSAGES.DiscoveryRequest(**REQUEST).SerializeToString())
        if method == "FetchSecrets":
            await call.done_writing()
        try:
            return MESSAGES.DiscoveryResponse.FromString(await call.read()).version_info
        except grpc.aio.AioRpcError:
            return REFUSED


async def over_fetch(ports, tls, headers):
    return await over_grpc(ports, tls, headers, "FetchSecrets")


async def post(ports, tls, headers, path, body):
    context = ssl.create_default_context(cafile=tls[0]) if tls else True
    if tls:
        context.load_cert_chain(*tls[1:])
    url = f"{'https' if tls else 'http'}://127.0.0.1:{ports['rest']}/v3/discovery:{path}"
    async with aiohttp.ClientSession() as http:
        reply = await http.post(url, json=body, headers=headers, ssl=context)
        return await reply.json() if reply.ok else REFUSED


async def over_rest(ports, tls, headers):
    reply = await post(ports, tls, headers, "secrets", REQUEST)
    return reply and reply["version_info"]


transports = pytest.mark.parametrize("fetch", [over_grpc, over_fetch, over_rest])
KEY = secret("tls", "public", "hunter2")


@asynccontextmanager
async def serving(callbacks, cache=None, tls=None):
    cache = cache or xds.Cache()
    cache.set_snapshot([KEY])
    async with xds.Server(cache, callbacks) as server:
        yield {
            "grpc": await server.listen_grpc("127.0.0.1:0", tls),
            "rest": await server.listen_rest("127.0.0.1", 0, tls),
        }


@transports
@synchronously
async def test_the_group_follows_from_the_certificate_and_the_metadata(fetch, tmp_path):
    authority, seen = Authority(tmp_path), []
    keys = {name: secret("tls", "public", name) for name in ("a", "b")}

    async def assign_group(node, credentials):
        await asyncio.sleep(0)
        return credentials.certificate.dns_names[0], credentials.metadata["authorization"]

    class Recorder(xds.Callbacks):
        def on_connect(self, client):
            seen.append(client.credentials)

    cache = xds.Cache(assign_group=assign_group)
    tls = xds.MutualTls(*authority.issue("server", "127.0.0.1"), authority.certificate)
    async with serving(Recorder(), cache, tls) as ports:
        for name, key in keys.items():
            cache.set_snapshot([key], (f"{name}.test", "Bearer hush"))
            files = authority.certificate, *authority.issue(name, f"{name}.test")
            assert await fetch(ports, files, {"authorization": "Bearer hush"}) == key.version
            assert await fetch(ports, files, {}) is REFUSED
            sent, received = x509.load_pem_x509_certificate(files[1].read_bytes()), seen[-1].certificate
            assert x509.load_pem_x509_certificate(received.pem.encode()) == sent
            assert received.subject == sent.subject.rfc4514_string()
    assert "hush" not in repr(seen)


@transports
@pytest.mark.parametrize("hook", ["on_connect", "on_request", "on_subscribe"])
@pytest.mark.parametrize("error", [xds.Refused("no"), KeyError("bug")], ids=["refusal", "bug"])
@synchronously
async def test_nothing_is_sent_before_an_async_callback_has_decided(fetch, hook, error):
    async def decide(client, *_):
        for _ in range(20):  # the stream's writer gets its turns
            await asyncio.sleep(0)
        if client.credentials.metadata.get("x-token") != "right":
            raise error

    callbacks = xds.Callbacks()
    setattr(callbacks, hook, decide)
    async with serving(callbacks) as ports:
        answers = [fetch(ports, None, {"x-token": token}) for token in ("right", "wrong", "wrong", "right")]
        assert await asyncio.gather(*answers) == [KEY.version, REFUSED, REFUSED, KEY.version]
        assert await fetch(ports, None, {}) is REFUSED  # though its node and host were admitted


@synchronously
async def test_async_notifications_run_in_order_and_end_before_the_server_does():
    events = []

    class Slow(xds.Callbacks):
        async def on_response(self, client, response):
            await asyncio.sleep(0.02)
            events.append([resource.name for resource in response.resources])
            raise KeyError("only logged")

        async def on_disconnect(self, client):
            events.append("left")

    async with serving(Slow()) as ports:
        assert await over_rest(ports, None, {}) == KEY.version
    assert events == [["tls"], "left"]


@synchronously
async def test_a_client_that_leaves_during_on_connect_is_forgotten():
    events = []

    class Stuck(xds.Callbacks):
        async def on_connect(self, client):
            events.append(client)
            await asyncio.Event().wait()

    async with xds.Server(xds.Cache(), Stuck(), xds.Limits(max_streams=1)) as server:
        ports = {"grpc": await server.listen_grpc("127.0.0.1:0")}
        for count in (1, 2):
            call = asyncio.create_task(over_grpc(ports, None, {}))
            await await_until(lambda count=count: len(events) == count)
            call.cancel()
            await await_until(lambda: not server.clients())


@synchronously
async def test_csds_shows_only_the_clients_that_the_caller_may_inspect():
    class Private(xds.Callbacks):
        def may_inspect(self, credentials, client):
            return credentials.metadata.get("x-team") == client.credentials.metadata["x-team"]

    async with serving(Private()) as ports:
        await over_rest(ports, None, {"x-team": "a"})
        assert len((await post(ports, None, {"x-team": "a"}, "client_status", {}))["config"]) == 1
        assert await post(ports, None, {"x-team": "b"}, "client_status", {}) == {}
