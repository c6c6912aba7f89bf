"""Nacos's first HTTP API. Its only push is unauthenticated UDP, so it is polled."""

import asyncio

from msgspec import Struct

from pygress.sources.registries import http
from pygress.sources.registries.feed import RegistryFeed
from pygress.sources.registries.nacos import naming
from pygress.sources.registries.nacos.access import Access


class _ServiceList(Struct):
    count: int = 0
    doms: list[str] | None = None


async def follow(
    client: http.RegistryClient, access: Access, scope: naming.NacosScope, feed: RegistryFeed
) -> None:
    turn = asyncio.Semaphore(naming.CONCURRENT_REQUESTS)

    async def ask(path: str, query: dict[str, str]) -> bytes:
        query |= {"namespaceId": scope.namespace, **await access.parameters(query.get("serviceName", ""))}
        return (await client.ask(f"/nacos/v1/ns/{path}", query, timeout=scope.timeout)).body

    async def read_page(group: str, number: int) -> naming.ServicePage:
        query = {"groupName": group, "pageNo": str(number), "pageSize": str(naming.PAGE_SIZE)}
        listing = http.decode(await ask("service/list", query), _ServiceList)
        return naming.ServicePage(listing.count, listing.doms or [])

    async def read_service(full_name: str) -> None:
        query = {"serviceName": full_name, "groupName": full_name.partition(naming.JOINER)[0]}
        async with turn:
            with feed.reading(full_name):
                scope.publish(
                    feed, full_name, http.decode(await ask("instance/list", query), naming.ServiceInfo)
                )

    services: set[str] = set()
    while True:
        services = await scope.services(read_page, services)
        feed.listed(services)
        async with asyncio.TaskGroup() as group:
            for full_name in services:
                group.create_task(read_service(full_name))
        await asyncio.sleep(scope.refresh)
