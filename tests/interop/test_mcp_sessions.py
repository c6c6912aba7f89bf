"""The official MCP SDK, as client and as three servers, through two gateways."""

import asyncio
import base64
import contextlib
import itertools
import threading

import httpx2
import pytest
import uvicorn
from aiohttp import web
from mcp import ClientSession
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from mcp.server.mcpserver import MCPServer
from mcp.server.transport_security import TransportSecuritySettings

from tests.support.manifests.builders import ingress, service
from tests.support.ports import free_port
from tests.support.traffic.echo import Echo
from tests.support.traffic.gateway import Gateway
from tests.support.waiting import wait_until

NAMES = ("a", "b", "c")
STICKY = {"load-balance": "mcp-sse"}


@contextlib.contextmanager
def mcp_server(name, transport):
    server = MCPServer(name, log_level="CRITICAL")
    server.tool("whoami")(lambda: name)
    any_host = TransportSecuritySettings(enable_dns_rebinding_protection=False)
    build = server.sse_app if transport == "sse" else server.streamable_http_app
    port = free_port()
    config = uvicorn.Config(
        build(transport_security=any_host), port=port, log_level="critical", timeout_graceful_shutdown=1
    )
    runner = uvicorn.Server(config)
    thread = threading.Thread(target=runner.run, daemon=True)
    thread.start()
    try:
        wait_until(lambda: runner.started, f"MCP server {name}", 60)
        yield port
    finally:
        runner.should_exit = True
        thread.join()


async def split_stream(request):
    """Announces its endpoint a few bytes at a time."""
    if request.method == "POST":
        return web.Response(text=request.raw_path)
    response = web.StreamResponse(headers={"content-type": "text/event-stream"})
    await response.prepare(request)
    text = b": hello\r\n\r\nevent: endpoint\r\ndata: /m?a=1&sid=42&b=2\r\n\r\ndata: ?sid=later\r\n\r\n"
    for start in range(0, len(text), 5):
        await response.write(text[start : start + 5])
        await asyncio.sleep(0.005)
    return response


@pytest.fixture(scope="module")
def echoes():
    with Echo("inside") as inside, Echo("outside") as outside:
        yield inside, outside


@pytest.fixture(scope="module")
def gateways(tmp_path_factory, echoes):
    with contextlib.ExitStack() as stack:
        objects = []
        for transport in ("sse", "streamable"):
            ports = [stack.enter_context(mcp_server(name, transport)) for name in NAMES]
            objects += service(transport, *ports)
            objects.append(ingress(transport, f"{transport}.test", transport, annotations=STICKY))
        for echo in echoes:
            objects += service(echo.name, echo.port)
            objects.append(ingress(echo.name, f"{echo.name}.test", echo.name, annotations=STICKY))
        pieces = ingress("pieces", "pieces.test", "pieces", annotations=STICKY)
        pieces["metadata"]["annotations"]["higress.io/mcp-sse-stateful-param-name"] = "sid"
        objects += [pieces, *service("pieces", stack.enter_context(Echo(handler=split_stream)).port)]
        replicas = [Gateway(tmp_path_factory.mktemp("gateway")) for _ in range(2)]
        for replica in replicas:
            replica.write(*objects)
            stack.callback(replica.start(wait=False).stop)
        for replica in replicas:
            replica.wait_for("/readyz")
        yield replicas


class Alternating(httpx2.AsyncHTTPTransport):
    """Sends each request through the next gateway."""

    def __init__(self, gateways):
        super().__init__()
        self._ports = itertools.cycle(gateway.http_port for gateway in gateways)

    async def handle_async_request(self, request):
        url = request.url.copy_with(host="127.0.0.1", port=next(self._ports))
        moved = httpx2.Request(
            request.method, url, headers=request.headers, stream=request.stream, extensions=request.extensions
        )
        return await super().handle_async_request(moved)


async def answers_in_one_session(transport, gateways):
    def client(**_):
        return httpx2.AsyncClient(transport=Alternating(gateways), timeout=60, trust_env=False)

    async with contextlib.AsyncExitStack() as stack:
        if transport == "sse":
            connection = sse_client("http://sse.test/sse", httpx_client_factory=client)
        else:
            http = await stack.enter_async_context(client())
            connection = streamable_http_client("http://streamable.test/mcp", http_client=http)
        streams = await stack.enter_async_context(connection)
        session = await stack.enter_async_context(ClientSession(*streams[:2]))
        await session.initialize()
        return {(await session.call_tool("whoami")).content[0].text for _ in range(6)}


@pytest.mark.parametrize("transport", ["sse", "streamable"])
def test_a_session_stays_on_its_backend_through_either_gateway(gateways, transport):
    sessions = [asyncio.run(asyncio.wait_for(answers_in_one_session(transport, gateways), 60)) for _ in NAMES]
    assert [len(answers) for answers in sessions] == [1, 1, 1]
    assert set().union(*sessions) == set(NAMES)


def sealed(session, echo):
    return f"{session}.ep-{base64.urlsafe_b64encode(echo.address.encode()).decode().rstrip('=')}"


def test_the_client_gets_a_longer_id_and_the_backend_its_own(gateways, echoes):
    reply = gateways[0].request("inside.test", headers={"x-echo-header": "mcp-session-id: 42"})
    assert reply.headers["mcp-session-id"] == sealed(42, echoes[0])
    assert "x-pygress-endpoint" not in reply.headers
    seen = gateways[1].request("inside.test", headers={"mcp-session-id": sealed(42, echoes[0])}).echo
    assert seen["headers"]["mcp-session-id"] == "42"
    assert "x-pygress-endpoint" not in seen["headers"]


@pytest.mark.parametrize("path", ["/m", "//m", "/%6d"])
def test_a_forged_id_stays_within_the_service(gateways, echoes, path):
    forged = sealed(42, echoes[1])
    address = base64.b64encode(echoes[1].address.encode()).decode()
    by_query = gateways[0].request("inside.test", f"{path}?x=1&sessionId={forged}").echo
    assert (by_query["backend"], by_query["path"]) == ("inside", f"{path}?x=1&sessionId=42")
    for headers in ({"mcp-session-id": forged}, {"x-pygress-endpoint": address}, {"mcp-session-id": ".ep-_"}):
        assert gateways[0].request("inside.test", path, headers=headers).echo["backend"] == "inside"


def test_higress_own_mcp_server_is_reported_as_unsupported(gateways):
    asking = ingress("asking", "asking.test", "inside")
    asking["metadata"]["annotations"]["higress.io/mcp-server"] = "true"
    gateways[0].apply(asking, file="asking.yaml")
    own = [each["code"] for each in gateways[0].diagnostics() if each["object"] == "Ingress default/asking"]
    assert own == ["unsupported-annotation"]
    assert gateways[0].request("asking.test").status == 200


@pytest.mark.shows("mcp-sse-stateful-param-name")
def test_an_endpoint_event_that_comes_in_pieces_is_marked_once(gateways):
    stream = gateways[0].request("pieces.test", headers={"accept": "text/event-stream"}).body.decode()
    url = stream.split("data: ")[1].strip()
    assert url.startswith("/m?a=1&sid=42.ep-")
    assert stream == f": hello\r\n\r\nevent: endpoint\r\ndata: {url}\r\n\r\ndata: ?sid=later\r\n\r\n"
    assert gateways[1].request("pieces.test", url, method="POST").body == b"/m?a=1&sid=42&b=2"
