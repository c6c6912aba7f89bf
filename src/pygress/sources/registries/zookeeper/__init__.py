"""ZooKeeper, by watches on the trees that Dubbo and Spring Cloud write."""

import asyncio
from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING

from msgspec import Struct

from pygress.hostport import host_port
from pygress.objects.fields import Fields
from pygress.sources.registries import entry
from pygress.sources.registries.errors import BadAnswer, RegistryError
from pygress.sources.registries.feed import MAX_INSTANCES, Hosts, RegistryFeed
from pygress.sources.registries.followers import Followers
from pygress.sources.registries.zookeeper import layouts

if TYPE_CHECKING:
    from pygress.sources.registries.zookeeper.session import NodeWatch, Session

_RETRY_SECONDS = 10.0


class ZooKeeper(Struct, frozen=True):
    server: str
    roots: tuple[str, ...]
    login: entry.RegistryLogin

    async def follow(self, feed: RegistryFeed) -> None:
        try:
            from pygress.sources.registries.zookeeper.session import connect
        except ModuleNotFoundError:
            raise RegistryError(
                "its client library is missing; run `pip install kazoo` (the `zookeeper` extra)"
            ) from None
        async with connect(self.server, self.login) as session, asyncio.TaskGroup() as group:
            group.create_task(session.fail_when_lost())
            followers = Followers(group, feed, partial(_follow_service, session, feed))
            watch = session.watch()
            while True:
                followers.keep(await self._list(session, watch))
                await watch.fired()

    async def _list(self, session: "Session", watch: "NodeWatch") -> set[str]:
        """The path under which each service keeps its instances."""
        paths = set()
        for root in self.roots:
            for name in await session.children(root, watch):
                if path := layouts.instances_path(root, name):
                    paths.add(path)
        return paths


async def _follow_service(session: "Session", feed: RegistryFeed, path: str) -> None:
    watch = session.watch()
    while True:
        with feed.reading(path):
            while True:
                feed.update(path, await _read_service(session, watch, path))
                await watch.fired()
        await asyncio.sleep(_RETRY_SECONDS)


async def _read_service(session: "Session", watch: "NodeWatch", path: str) -> Hosts:
    names = await session.children(path, watch)
    if len(names) > MAX_INSTANCES:
        raise BadAnswer(f"it has more than {MAX_INSTANCES} nodes")
    if layouts.is_dubbo(path):
        return layouts.dubbo_hosts(path, names)
    return layouts.spring_hosts(path, await session.contents([f"{path}/{name}" for name in names], watch))


def configure(fields: Fields, secret: Mapping[str, bytes] | None) -> ZooKeeper:
    roots = {layouts.DUBBO_ROOT, layouts.SPRING_ROOT}
    for text in fields.texts("zkServicesPath"):
        parts = [part for part in text.split("/") if part]
        if not text.isprintable() or {".", ".."} & set(parts):
            raise entry.malformed(fields, "zkServicesPath", "must list paths such as /apps/services")
        roots.add("/" + "/".join(parts))
    return ZooKeeper(
        host_port(entry.server_host(fields), entry.required_port(fields)),
        tuple(sorted(roots)),
        entry.RegistryLogin(*entry.credentials(fields, secret, "zookeeperUsername", "zookeeperPassword")),
    )
