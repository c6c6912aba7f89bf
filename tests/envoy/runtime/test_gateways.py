"""Two gateways from a front end of the test's own, each served by a real Envoy that proves whose it is."""

import asyncio
import contextlib
import queue
import ssl
from functools import partial
from types import SimpleNamespace

import grpc
import pytest
from envoy.service.discovery.v3 import ads_pb2_grpc, discovery_pb2

from pygress import xds
from pygress.app.control_plane import ControlPlane
from pygress.app.lifetime import background
from pygress.app.settings import Settings
from pygress.diagnostics import Ref
from pygress.engine.memo import singleton
from pygress.model.gateway import HostKey, Listener, ListenerProtocol, Server, ServerKey
from pygress.model.matching import Match, PathKind, PathMatch
from pygress.model.routes import Host, Origin, Respond, Route
from pygress.model.settings import GatewaySettings
from pygress.model.text import Sensitive
from pygress.model.tls import Certificate, ServerTls
from tests.support.authority import Authority, Party
from tests.support.ports import free_port
from tests.support.traffic.gateway import send
from tests.support.traffic.remote_envoy import RemoteEnvoy, bootstrap_for
from tests.support.waiting import wait_until

HOST = "app.test"
PARTIES = {"shop/edge": Party(HOST), "bank/edge": Party(HOST)}


@pytest.fixture(autouse=True)
def ordinary_garbage_collection(monkeypatch):
    monkeypatch.setattr("pygress.app.collector.Collector.pause", lambda _: None)
    monkeypatch.setattr("pygress.app.collector.Collector.run", lambda *_: asyncio.sleep(0))


def offer(model, gateway, table, port, secure):
    """One listener with a table of its own, whose only host answers with the table's name."""
    listener = Listener(table, port, port, ListenerProtocol.TLS if secure else ListenerProtocol.HTTP, table)
    route = Route(Origin(None), (Match(PathMatch(PathKind.EXACT, "/a%20b")),), Respond(200, table))
    party = PARTIES[gateway]
    secret = Ref("Secret", gateway.partition("/")[0], "tls")
    certificate = Certificate(secret, party.chain.encode(), Sensitive(party.key_pem.encode()), (HOST,), 0)
    entries = [
        (model.settings, gateway, GatewaySettings()),
        (model.listeners, listener.key(gateway), listener),
        (model.hosts, HostKey(gateway, table, HOST), Host(HOST, (route,))),
        (
            model.servers,
            ServerKey(gateway, port, HOST),
            Server(HOST, ServerTls(certificate)) if secure else None,
        ),
    ]
    for merged, *entry in entries:
        merged.include(singleton(), lambda *_, entry=entry: [entry])


def served(folder, scenario):
    """Runs `scenario(lab)` beside a control plane with the two gateways."""
    lab = SimpleNamespace(folder=folder, xds_port=free_port(), authority=Authority(folder))
    lab.ports = {table: free_port() for table in ("shop-plain", "shop-secure", "bank-secure")}

    async def run():
        plane = ControlPlane(Settings(access_log=""))
        for table, port in lab.ports.items():
            offer(plane.model, f"{table[:4]}/edge", table, port, table.endswith("secure"))
        tls = xds.MutualTls(*lab.authority.issue("server", "127.0.0.1"), lab.authority.certificate)
        async with plane.feeds.server as server, background(plane.run()):
            await plane.published.wait()
            await server.listen_grpc(f"127.0.0.1:{lab.xds_port}", tls)
            await asyncio.to_thread(scenario, lab)

    asyncio.run(run())


def credentials_of(lab, gateway):
    return lab.authority.issue(gateway.replace("/", "-"), f"pygress://gateway/{gateway}")


def answer(port, path, tls):
    with contextlib.suppress(OSError):
        return send(port, HOST, path, tls=tls)


@pytest.mark.parametrize("layout", ["scoped", "single"])
def test_each_envoy_serves_its_own_ports_tables_and_certificate(layout, tmp_path):
    def envoy(lab, gateway):
        certificate, key = credentials_of(lab, gateway)
        flags = ["--xds-cert", certificate, "--xds-key", key, "--xds-ca", lab.authority.certificate]
        return RemoteEnvoy(tmp_path, bootstrap_for(lab, "--layout", layout, *flags))

    def scenario(lab):
        with envoy(lab, "shop/edge") as shop, envoy(lab, "bank/edge") as bank:
            for table, port in lab.ports.items():
                secure = table.endswith("secure") or None
                reply = wait_until(partial(answer, port, "//a%20b", secure))
                assert (reply.status, reply.body.decode()) == (200, table)
                assert reply.certificate == (secure and PARTIES[f"{table[:4]}/edge"].der)
            assert b"bank" not in shop.admin("/config_dump").body
            assert b"shop" not in bank.admin("/config_dump").body
            with pytest.raises((ssl.SSLError, ConnectionError)):
                send(lab.ports["bank-secure"], "unknown.test", tls=True)

    served(tmp_path, scenario)


def secrets_fetched(lab, identity):
    """Asks for both gateways' keys, and claims in its node to be the bank's."""
    certificate, key = identity
    files = (path.read_bytes() for path in (lab.authority.certificate, key, certificate))
    request = discovery_pb2.DeltaDiscoveryRequest(
        node={"id": "bank/edge", "cluster": "bank/edge"},
        type_url=xds.SECRET,
        resource_names_subscribe=["certificate/shop/tls", "certificate/bank/tls"],
    )
    request.node.metadata.update({"pygress": {"gateway": "bank/edge"}})
    with grpc.secure_channel(f"127.0.0.1:{lab.xds_port}", grpc.ssl_channel_credentials(*files)) as channel:
        requests = queue.SimpleQueue()
        requests.put(request)
        stub = ads_pb2_grpc.AggregatedDiscoveryServiceStub(channel)
        try:
            response = next(stub.DeltaAggregatedResources(iter(requests.get, None), timeout=30))
        finally:
            requests.put(None)
    return [resource.name for resource in response.resources if resource.HasField("resource")]


def test_a_proxy_gets_only_the_keys_of_the_gateway_in_its_certificate(tmp_path):
    def scenario(lab):
        assert secrets_fetched(lab, credentials_of(lab, "shop/edge")) == ["certificate/shop/tls"]
        assert secrets_fetched(lab, credentials_of(lab, "bank/edge")) == ["certificate/bank/tls"]
        assert secrets_fetched(lab, lab.authority.issue("of-ingresses")) == []
        both = lab.authority.issue("both", *(f"pygress://gateway/{gateway}" for gateway in PARTIES))
        with pytest.raises(grpc.RpcError, match="names one gateway"):
            secrets_fetched(lab, both)

    served(tmp_path, scenario)
