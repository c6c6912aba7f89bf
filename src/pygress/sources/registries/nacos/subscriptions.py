"""Nacos 2 and 3 push each change of a subscribed service. Only the list of services is polled."""

import asyncio

from pygress.sources.registries.feed import RegistryFeed
from pygress.sources.registries.nacos import naming
from pygress.sources.registries.nacos.access import Access
from pygress.sources.registries.nacos.connection import Message, NacosConnection, connect


class _Subscriptions:
    def __init__(
        self, connection: NacosConnection, access: Access, scope: naming.NacosScope, feed: RegistryFeed
    ) -> None:
        self._connection = connection
        self._access = access
        self._scope = scope
        self._feed = feed
        self._turn = asyncio.Semaphore(naming.CONCURRENT_REQUESTS)
        self._wanted: set[str] = set()
        self._subscribed: set[str] = set()
        self._seen_at: dict[str, int] = {}

    async def keep_current(self) -> None:
        while True:
            self._wanted = await self._scope.services(self._read_page, self._wanted)
            self._feed.listed(self._wanted)
            async with asyncio.TaskGroup() as group:
                for full_name in self._wanted ^ self._subscribed:
                    group.create_task(self._change_subscription(full_name))
            await asyncio.sleep(self._scope.refresh)

    def changed(self, info: naming.ServiceInfo) -> None:
        joined = naming.JOINER in info.name
        self._accept(info.name if joined else f"{info.group_name}{naming.JOINER}{info.name}", info)

    def _accept(self, full_name: str, info: naming.ServiceInfo) -> None:
        # A push can overtake the answer to the subscription.
        if full_name in self._wanted and info.last_ref_time >= self._seen_at.get(full_name, 0):
            self._seen_at[full_name] = info.last_ref_time
            self._scope.publish(self._feed, full_name, info)

    async def _read_page(self, group: str, number: int) -> naming.ServicePage:
        page = {"groupName": group, "serviceName": "", "pageNo": number, "pageSize": naming.PAGE_SIZE}
        answer = await self._ask("ServiceListRequest", f"{group}{naming.JOINER}", page)
        return naming.ServicePage(answer.count, answer.service_names or [])

    async def _change_subscription(self, full_name: str) -> None:
        group, _, name = full_name.partition(naming.JOINER)
        wanted = full_name in self._wanted
        request = {"groupName": group, "serviceName": name, "clusters": "", "subscribe": wanted}
        async with self._turn:
            with self._feed.reading(full_name):
                if not wanted:
                    self._subscribed.remove(full_name)
                    self._seen_at.pop(full_name, None)
                answer = await self._ask("SubscribeServiceRequest", full_name, request)
                if wanted:
                    self._subscribed.add(full_name)
                    self._accept(full_name, answer.service_info or naming.ServiceInfo())

    async def _ask(self, kind: str, resource: str, body: dict[str, object]) -> Message:
        headers = await self._access.parameters(resource)
        return await self._connection.ask(kind, {"namespace": self._scope.namespace, **body}, headers)


async def follow(server: str, access: Access, scope: naming.NacosScope, feed: RegistryFeed) -> None:
    async with connect(server, scope.namespace, scope.timeout) as connection, asyncio.TaskGroup() as group:
        subscriptions = _Subscriptions(connection, access, scope, feed)
        tasks = [group.create_task(subscriptions.keep_current()), group.create_task(connection.keep_alive())]
        await connection.listen(subscriptions.changed)
        for task in tasks:
            task.cancel()
