"""Nacos: subscriptions over gRPC for `nacos2` and `nacos3`, polling over HTTP for `nacos`."""

import random
from collections.abc import Mapping
from contextlib import suppress
from urllib.parse import quote, urlsplit

from msgspec import Struct

from pygress.hostport import host_port
from pygress.objects.fields import Fields
from pygress.sources.registries import entry, http
from pygress.sources.registries.errors import RegistryError
from pygress.sources.registries.feed import RegistryFeed
from pygress.sources.registries.nacos import polling
from pygress.sources.registries.nacos.access import Access
from pygress.sources.registries.nacos.naming import NacosScope
from pygress.sources.registries.services import dns_name, ip_address

_GRPC_PORT_OFFSET = 1000


class Nacos(Struct, frozen=True):
    host: str
    port: int
    address_server: tuple[str, str, str] | None  # scheme, authority and path
    subscribes: bool
    scope: NacosScope
    login: entry.RegistryLogin
    access_key: entry.RegistryLogin

    async def follow(self, feed: RegistryFeed) -> None:
        host, port = await self._pick_server()
        async with http.connect(host_port(host, port)) as client:
            access = Access(client, self.login, self.access_key)
            if not self.subscribes:
                await polling.follow(client, access, self.scope, feed)
                return
            from pygress.sources.registries.nacos import subscriptions

            await subscriptions.follow(host_port(host, port + _GRPC_PORT_OFFSET), access, self.scope, feed)

    async def _pick_server(self) -> tuple[str, int]:
        if not self.address_server:
            return self.host, self.port
        scheme, server, path = self.address_server
        async with http.connect(server, {"request-module": "Naming"}, scheme) as client:
            answer = await client.ask(f"{path}/nacos/serverlist", {"namespace": self.scope.namespace})
        servers = [listed for line in answer.body.split() if (listed := self._server(line.decode("latin-1")))]
        if not servers:
            raise RegistryError(f"the address server {server} lists no Nacos server")
        return random.choice(servers)

    def _server(self, line: str) -> tuple[str, int] | None:
        if address := ip_address(line):
            return address, self.port
        try:
            url = urlsplit(f"//{line}")
            host = ip_address(url.hostname or "") or dns_name(url.hostname or "")
            return (host, url.port or self.port) if host else None
        except ValueError:
            return None


def configure(fields: Fields, secret: Mapping[str, bytes] | None) -> Nacos:
    name, identifier = fields.text("nacosNamespace"), fields.text("nacosNamespaceId")
    address_server = _address_server(fields)
    scope = NacosScope(
        identifier or name or "public",
        name or identifier or "public",
        tuple(sorted(set(filter(None, fields.texts("nacosGroups"))))) or ("DEFAULT_GROUP",),
        entry.refresh_seconds(fields, "nacosRefreshInterval"),
        entry.whole_number(fields, "nacosTimeout") / 1000 or http.TIMEOUT_SECONDS,
    )
    return Nacos(
        "" if address_server else entry.server_host(fields),
        entry.required_port(fields),
        address_server,
        fields.text("type") != "nacos",
        scope,
        entry.RegistryLogin(*entry.credentials(fields, secret, "nacosUsername", "nacosPassword")),
        entry.RegistryLogin(fields.text("nacosAccessKey"), fields.text("nacosSecretKey")),
    )


def _address_server(fields: Fields) -> tuple[str, str, str] | None:
    text = fields.text("nacosAddressServer")
    if not text:
        return None
    with suppress(ValueError):
        url = urlsplit(text if "://" in text else f"http://{text}")
        host = ip_address(url.hostname or "") or dns_name(url.hostname or "")
        if host and url.scheme in ("http", "https") and not url.username:
            port = url.port or (443 if url.scheme == "https" else 80)
            return url.scheme, host_port(host, port), quote(url.path.rstrip("/"))
    raise entry.malformed(fields, "nacosAddressServer", "must be HOST[:PORT], or an http or https URL")
