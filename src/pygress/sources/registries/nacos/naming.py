"""What both Nacos transports share: names, instances and the paged list of services."""

from collections.abc import Awaitable, Callable, Collection
from typing import NamedTuple

from msgspec import Struct

from pygress.sources.registries.feed import MAX_SERVICES, RegistryFeed
from pygress.sources.registries.services import ListedInstance, protocol_in

PAGE_SIZE = 500
CONCURRENT_REQUESTS = 8
JOINER = "@@"  # Nacos writes a service's full name as GROUP@@SERVICE


class NacosInstance(Struct):
    ip: str = ""
    port: int = 0
    weight: float = 1
    healthy: bool = True
    enabled: bool = True
    metadata: dict[str, object] | None = None


class ServiceInfo(Struct, rename="camel"):
    name: str = ""
    group_name: str = ""
    last_ref_time: int = 0
    hosts: list[NacosInstance] | None = None


class ServicePage(NamedTuple):
    total: int
    names: list[str]


class NacosScope(Struct, frozen=True):
    namespace: str
    namespace_in_hosts: str
    groups: tuple[str, ...]
    refresh: float
    timeout: float

    async def services(
        self, read_page: Callable[[str, int], Awaitable[ServicePage]], known: Collection[str]
    ) -> set[str]:
        """The full names of all services that can be called."""
        services: set[str] = set()
        for group in self.groups:
            names, whole = await _read_group(read_page, group)
            services |= {
                f"{group}{JOINER}{name}" for name in names if name and not name.startswith("consumers:")
            }
            if not whole:
                services |= {name for name in known if name.startswith(group + JOINER)}
        return services

    def publish(self, feed: RegistryFeed, full_name: str, info: ServiceInfo) -> None:
        group, _, name = full_name.partition(JOINER)
        suffix = f"{group}.{self.namespace_in_hosts}.nacos".replace("_", "-")
        members = [
            ListedInstance(
                host.ip, host.port, host.healthy and host.enabled, host.weight, protocol_in(host.metadata)
            )
            for host in info.hosts or ()
        ]
        feed.update(full_name, {f"{name}.{suffix}": members})


async def _read_group(
    read_page: Callable[[str, int], Awaitable[ServicePage]], group: str
) -> tuple[set[str], bool]:
    """The names, and whether they are all: pages are cut from an unordered set, which may change."""
    names: set[str] = set()
    totals = set()
    for number in range(1, MAX_SERVICES + 2):
        page = await read_page(group, number)
        totals.add(page.total)
        before = len(names)
        names.update(page.names)
        if len(names) == before or len(names) >= min(page.total, MAX_SERVICES + 1):
            break
    return names, totals == {len(names)}
