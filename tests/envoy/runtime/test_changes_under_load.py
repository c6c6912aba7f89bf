import asyncio
from collections import Counter

import aiohttp

from tests.support.authority import Authority
from tests.support.manifests.builders import der, ingress, service, tls_secret
from tests.support.traffic.gateway import Gateway, trusting

CHANGES = 100


def test_changes_fail_no_request_and_close_no_websocket(tmp_path, a, b):
    authority = Authority(tmp_path / "pki")

    def certificate(host):
        return tls_secret(host, *authority.issue(host, host))

    def change(number):
        """Each is checked, so that a gateway that ignored them could not pass."""
        backend = (a, b)[number // 5 % 2]
        match number % 5:
            case 0:  # a new backend, and the old one goes
                route = ingress("busy", "busy.test", f"v{number}", secret="busy.test")
                gateway.apply(route, *service(f"v{number}", backend.port), file="busy.yaml")
                assert gateway.request("busy.test", tls=True).echo["backend"] == backend.name
            case 1:
                gateway.apply(*service("moving", backend.port), file="endpoints.yaml")
                assert gateway.request("moving.test").echo["backend"] == backend.name
            case 2:
                route = ingress("extra", "moving.test", "extra", path=f"/{number}")
                gateway.apply(route, *service("extra", b.port), file="route.yaml")
                assert gateway.request("moving.test", f"/{number}").echo["backend"] == "b"
            case 3:
                gateway.apply(rotated := certificate("busy.test"), file="rotated.yaml")
                assert gateway.request("busy.test", tls=True).certificate == der(rotated)
            case 4:  # one TLS host comes, and another goes
                host = f"new-{number}.test"
                gateway.apply(
                    ingress("new", host, "quiet", secret=host), added := certificate(host), file="new.yaml"
                )
                assert gateway.request(host, tls=True).certificate == der(added)

    gateway = Gateway(tmp_path, "--access-log", "off")
    quiet = [ingress("quiet", "quiet.test", "quiet", secret="quiet.test"), *service("quiet", a.port)]
    plain = [ingress("plain", "plain.test", "quiet"), ingress("moving", "moving.test", "moving")]
    gateway.write(*quiet, *plain, certificate("quiet.test"))
    gateway.write(ingress("busy", "busy.test", "quiet", secret="busy.test"), file="busy.yaml")
    gateway.write(certificate("busy.test"), file="rotated.yaml")
    gateway.write(*service("moving", a.port), file="endpoints.yaml")
    with gateway:
        statuses = asyncio.run(under_load(gateway, lambda: [change(number) for number in range(CHANGES)]))
        assert gateway.diagnostics() == []
    assert statuses.keys() == {200} and statuses[200] > CHANGES


async def under_load(gateway, work):
    statuses = Counter()

    def target(host, secure):
        if not secure:
            return {"url": f"http://127.0.0.1:{gateway.http_port}/", "headers": {"host": host}}
        url = f"https://127.0.0.1:{gateway.https_port}/"
        return {"url": url, "headers": {"host": host}, "ssl": context, "server_hostname": host}

    async def keep_asking(host, secure, reconnect):
        async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(force_close=reconnect)) as session:
            while not working.done():
                # A POST, since aiohttp would repeat a GET that lost its connection.
                async with session.post(**target(host, secure), allow_redirects=False) as response:
                    await response.read()
                    statuses[response.status] += 1

    context = trusting()
    async with aiohttp.ClientSession() as session:
        sockets = [
            await session.ws_connect(**target(*kind))
            for kind in (("plain.test", False), ("quiet.test", True))
        ]
        drained_before = await asyncio.to_thread(drained_connections, gateway)
        working = asyncio.ensure_future(asyncio.to_thread(work))
        kinds = (("busy.test", True), ("moving.test", False))
        await asyncio.gather(
            working, *(keep_asking(*kind, again) for kind in kinds for again in (False, True))
        )
        for socket in sockets:
            await socket.send_str("still here")
            assert await socket.receive_str(timeout=60) == "still here"
        # A draining chain closes WebSockets only minutes later, but asks other clients to leave at once.
        assert await asyncio.to_thread(drained_connections, gateway) == drained_before
    return statuses


def drained_connections(gateway):
    lines = gateway.admin("/metrics/envoy").body.decode().splitlines()
    assert any(line.startswith("envoy_http_downstream_cx_total") for line in lines)
    return [line for line in lines if line.startswith("envoy_http_downstream_cx_drain_close")]
