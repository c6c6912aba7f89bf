"""Consul, by blocking queries on its catalog and on each service's health."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from functools import partial
from urllib.parse import quote

import aiohttp
from msgspec import Struct

from pygress.hostport import host_port
from pygress.objects.fields import Fields, is_number
from pygress.sources.registries import entry, http
from pygress.sources.registries.errors import RegistryError
from pygress.sources.registries.feed import RegistryFeed
from pygress.sources.registries.followers import Followers
from pygress.sources.registries.services import ListedInstance, protocol_in

# An agent closes a client's connections beyond 200 (`http_max_conns_per_client`).
MAX_BLOCKING_QUERIES = 150
_MAX_PLAIN_QUERIES = 8
_WAIT_SECONDS = 55  # below the idle timeout of common load balancers
_PAUSE_SECONDS = 0.2  # keeps a service that changes all the time from becoming a busy loop


class _Weights(Struct, rename="pascal"):
    passing: int = 1


class _Service(Struct, rename="pascal"):
    address: str = ""
    port: int = 0
    meta: dict[str, str] | None = None
    weights: _Weights | None = None


class _Node(Struct, rename="pascal"):
    address: str = ""


class _Check(Struct, rename="pascal"):
    status: str


class _Health(Struct, rename="pascal"):
    service: _Service
    node: _Node | None = None
    checks: list[_Check] | None = None

    def member(self) -> ListedInstance:
        service = self.service
        return ListedInstance(
            service.address or (self.node.address if self.node else ""),
            service.port,
            all(check.status == "passing" for check in self.checks or ()),
            # Consul refuses a passing weight below 1; it shows 0 where none was ever set.
            max(service.weights.passing, 1) if service.weights else 1,
            protocol_in(service.meta),
        )


class Consul(Struct, frozen=True):
    server: str
    datacenter: str
    tag: str
    refresh: float
    login: entry.RegistryLogin

    async def follow(self, feed: RegistryFeed) -> None:
        headers = {"x-consul-token": self.login.password} if self.login.password else {}
        async with (
            _allowance_at(self.server) as allowance,
            http.connect(self.server, headers, pool=allowance.pool) as client,
            asyncio.TaskGroup() as group,
        ):
            async with allowance.plain_queries:
                agent = _Agent(client, self.datacenter or await _own_datacenter(client), allowance)
            followers = Followers(group, feed, partial(self._follow_service, agent, feed))

            async def read(seen: int) -> int:
                body, index = await agent.query("/v1/catalog/services", seen)
                catalog = http.decode(body, dict[str, list[str] | None])
                followers.keep({name for name, tags in catalog.items() if self._wants(name, tags or [])})
                return index

            await allowance.keep_reading(read, self.refresh)

    def _wants(self, name: str, tags: list[str]) -> bool:
        return bool(name) and (not self.tag or self.tag in map(str.lower, tags))

    async def _follow_service(self, agent: "_Agent", feed: RegistryFeed, name: str) -> None:
        host = f"{name}.{agent.datacenter}.consul".replace("_", "-")
        path = f"/v1/health/service/{quote(name, safe='')}"

        async def read(seen: int) -> int:
            with feed.reading(name):
                body, index = await agent.query(path, seen)
                feed.update(name, {host: [health.member() for health in http.decode(body, list[_Health])]})
                return index
            return 0

        await agent.allowance.keep_reading(read, self.refresh)


class _Allowance:
    """The connections to one agent, which all the entries that name it share."""

    def __init__(self) -> None:
        self.users = 0
        self.pool = aiohttp.TCPConnector(limit=0)  # shared, because idle connections count too
        self.plain_queries = asyncio.Semaphore(_MAX_PLAIN_QUERIES)
        self._blocking_queries = asyncio.Semaphore(MAX_BLOCKING_QUERIES)

    async def keep_reading(self, read: Callable[[int], Awaitable[int]], refresh: float) -> None:
        """By blocking queries while there is room for one, and else by polling."""
        while True:
            async with self.plain_queries:
                index = await read(0)
            if not self._blocking_queries.locked():
                async with self._blocking_queries:
                    while index:
                        await asyncio.sleep(_PAUSE_SECONDS)
                        index = await read(index)
            await asyncio.sleep(refresh)


_allowances: dict[tuple[asyncio.AbstractEventLoop, str], _Allowance] = {}


@asynccontextmanager
async def _allowance_at(server: str) -> AsyncIterator[_Allowance]:
    key = asyncio.get_running_loop(), server.lower()
    allowance = _allowances[key] = _allowances.get(key) or _Allowance()
    allowance.users += 1
    try:
        yield allowance
    finally:
        allowance.users -= 1
        if not allowance.users:
            await _allowances.pop(key).pool.close()


class _Agent:
    def __init__(self, client: http.RegistryClient, datacenter: str, allowance: _Allowance) -> None:
        self.datacenter = datacenter
        self.allowance = allowance
        self._client = client

    async def query(self, path: str, seen: int) -> tuple[bytes, int]:
        """The answer once it is newer than index `seen`, and the index to wait on next, or 0."""
        wait = {"index": str(seen), "wait": f"{_WAIT_SECONDS}s"} if seen else {}
        timeout = http.TIMEOUT_SECONDS + (_WAIT_SECONDS if seen else 0)
        answer = await self._client.ask(path, {"dc": self.datacenter, **wait}, timeout=timeout)
        index = answer.headers.get("x-consul-index", "")
        if not is_number(index):
            return answer.body, 0
        # An index that went backwards, as after a restored snapshot, starts over.
        return answer.body, max(int(index), 1) if int(index) >= seen else 1


async def _own_datacenter(client: http.RegistryClient) -> str:
    nearest_first = http.decode((await client.ask("/v1/catalog/datacenters")).body, list[str])
    if not nearest_first:
        raise RegistryError("it knows no datacenter")
    return nearest_first[0]


def configure(fields: Fields, secret: Mapping[str, bytes] | None) -> Consul:
    return Consul(
        host_port(entry.server_host(fields), entry.required_port(fields)),
        fields.text("consulDatacenter"),
        fields.text("consulServiceTag").lower(),
        entry.refresh_seconds(fields, "consulRefreshInterval"),
        entry.RegistryLogin("", *entry.credentials(fields, secret, "consulToken")),
    )
