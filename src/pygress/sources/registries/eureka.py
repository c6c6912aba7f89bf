"""Eureka, which has no watch: one full read, then its list of recent changes, as its own client does."""

import asyncio
import base64
from collections import Counter
from collections.abc import Mapping
from typing import TypeVar
from urllib.parse import unquote

from msgspec import Struct, field

from pygress.hostport import host_port
from pygress.objects.fields import Fields
from pygress.sources.registries import entry, http
from pygress.sources.registries.errors import BadAnswer
from pygress.sources.registries.feed import RegistryFeed
from pygress.sources.registries.services import ListedInstance, protocol_in, weight_in

POLL_SECONDS = 3.0
_POLLS_BETWEEN_FULL_READS = 20  # the checksum counts statuses only, so it can miss a change

T = TypeVar("T")


class _EurekaPort(Struct):
    number: int = field(name="$", default=0)
    enabled: bool = field(name="@enabled", default=True)


class _Instance(Struct, rename="camel"):
    instance_id: str | None = None
    host_name: str | None = None
    ip_addr: str | None = None
    status: str = "UNKNOWN"
    port: _EurekaPort | None = None
    secure_port: _EurekaPort | None = None
    metadata: dict[str, object] | None = None
    action_type: str | None = None

    @property
    def identity(self) -> str:
        return self.instance_id or self.host_name or ""

    def member(self) -> ListedInstance:
        port, protocol = self.port, protocol_in(self.metadata)
        if not (port and port.enabled) and self.secure_port and self.secure_port.enabled:
            port, protocol = self.secure_port, "grpcs" if protocol.startswith("grpc") else "https"
        address = self.ip_addr or self.host_name or ""
        number = port.number if port and port.enabled else 0
        return ListedInstance(address, number, self.status == "UP", weight_in(self.metadata), protocol)


class _Application(Struct):
    name: str
    instance: list[_Instance] | _Instance = []


class _Applications(Struct):
    checksum: str = field(name="apps__hashcode", default="")
    application: list[_Application] | _Application = []


class _Document(Struct):
    applications: _Applications


class _Copy:
    """Our copy of the registry."""

    def __init__(self) -> None:
        self.applications: dict[str, dict[str, _Instance]] = {}

    def apply(self, changes: _Applications) -> set[str]:
        """Returns the names of the applications that were touched."""
        for application in _each(changes.application):
            instances = self.applications.setdefault(application.name, {})
            for instance in _each(application.instance):
                if instance.action_type == "DELETED":
                    instances.pop(instance.identity, None)
                else:
                    instances[instance.identity] = instance
            if not instances:
                del self.applications[application.name]
        return {application.name for application in _each(changes.application)}

    def checksum(self) -> str:
        counts = Counter(one.status for instances in self.applications.values() for one in instances.values())
        return "".join(f"{status}_{count}_" for status, count in sorted(counts.items()))

    async def publish(self, feed: RegistryFeed, names: set[str]) -> None:
        feed.listed(self.applications.keys())
        for name in names & self.applications.keys():
            feed.update(name, {f"{name}.eureka": [one.member() for one in self.applications[name].values()]})
            await asyncio.sleep(0)


class Eureka(Struct, frozen=True):
    server: str
    login: entry.RegistryLogin

    async def follow(self, feed: RegistryFeed) -> None:
        basic = base64.b64encode(f"{self.login.user}:{self.login.password}".encode()).decode()
        async with http.connect(
            self.server, {"authorization": f"Basic {basic}"} if self.login.user else {}
        ) as client:
            while True:
                copy = _Copy()
                await copy.publish(feed, copy.apply(await _read(client, "/eureka/apps")))
                await _follow_changes(client, copy, feed)


async def _follow_changes(client: http.RegistryClient, copy: _Copy, feed: RegistryFeed) -> None:
    """Returns when a full read is due."""
    for _ in range(_POLLS_BETWEEN_FULL_READS):
        await asyncio.sleep(POLL_SECONDS)
        try:
            changes = await _read(client, "/eureka/apps/delta")
        except BadAnswer:  # a server can turn this list off
            return
        touched = copy.apply(changes)
        if copy.checksum() != changes.checksum:
            return
        await copy.publish(feed, touched)


async def _read(client: http.RegistryClient, path: str) -> _Applications:
    return http.decode((await client.ask(path)).body, _Document).applications


def _each(value: list[T] | T) -> list[T]:
    """Older servers write a list of one as its member."""
    return value if isinstance(value, list) else [value]


def configure(fields: Fields, secret: Mapping[str, bytes] | None) -> Eureka:
    # Higress has no Secret keys for Eureka, so its manifests write `user:password@host`.
    userinfo, _, host = fields.text("domain").rpartition("@")
    login = entry.credentials(fields, secret, "eurekaUsername", "eurekaPassword")
    if secret is None:
        login = [unquote(part) for part in userinfo.partition(":")[::2]]
    return Eureka(
        host_port(entry.server_host(fields, host), entry.required_port(fields)), entry.RegistryLogin(*login)
    )
