"""One task for each wanted issuer, so that one that is slow or down delays no other."""

import asyncio
import ipaddress
import socket
import ssl
from collections.abc import Callable
from errno import EACCES
from typing import NamedTuple

import aiohttp
import msgspec
from yarl import URL

from pygress.backoff import Backoff
from pygress.diagnostics import Code, Diagnostic, Effect, Ref, quoted
from pygress.objects.core import Secret
from pygress.objects.openid import OpenIdProvider, ProviderMetadata, WantedIssuer, wanted_issuers
from pygress.sources.store import Store
from pygress.sources.wasm.module import Unavailable
from pygress.sources.wasm.web import get

REFRESH_SECONDS = 600.0
_RETRY_SECONDS = 0.5, 15.0
_TIMEOUT = aiohttp.ClientTimeout(total=10)
_MOST_BYTES = 1 << 18


class _Discoverer(NamedTuple):
    authority: bytes
    settled: asyncio.Event
    task: asyncio.Task[None]


class Discoverers:
    def __init__(self, store: Store, source: str, may_use_loopback: Callable[[Ref], bool]) -> None:
        self.secrets: set[Ref] = set()
        self._store, self._source = store, source
        self._may_use_loopback = may_use_loopback
        self._running: dict[WantedIssuer, _Discoverer] = {}

    def reconcile(self, owners: set[Ref]) -> None:
        self.secrets = set()
        wanted = {
            each: self._authority(each) for ref in owners for each in wanted_issuers(self._store.get(ref))
        }
        for issuer, running in list(self._running.items()):
            if wanted.get(issuer) != running.authority:
                del self._running[issuer]
                running.task.cancel()
                running.settled.set()
            if issuer not in wanted:
                self._store.remove(self._source, issuer.ref)
                self._store.report(issuer.ref, ())
        for issuer in wanted.keys() - self._running.keys():
            settled = asyncio.Event()
            task = asyncio.create_task(self._follow(issuer, wanted[issuer], settled))
            self._running[issuer] = _Discoverer(wanted[issuer], settled, task)

    async def settled(self) -> None:
        for running in list(self._running.values()):
            await running.settled.wait()

    async def close(self) -> None:
        tasks = [running.task for running in self._running.values()]
        self.reconcile(set())
        await asyncio.gather(*tasks, return_exceptions=True)

    def _authority(self, issuer: WantedIssuer) -> bytes:
        """Translation reports a Secret that is missing or bad, and shuts the routes."""
        self.secrets.add(ref := Ref("Secret", issuer.owner.namespace, issuer.ca_secret))
        secret = self._store.get(ref)
        return secret.data.get("ca.crt", b"") if isinstance(secret, Secret) else b""

    async def _follow(self, issuer: WantedIssuer, authority: bytes, settled: asyncio.Event) -> None:
        backoff = Backoff(*_RETRY_SECONDS)
        while True:
            try:
                metadata = await _discover(issuer.url, authority, self._may_use_loopback(issuer.owner))
            except (Unavailable, ValueError, OSError) as cause:
                self._failed(issuer, str(cause))
                pause = backoff.next()
            else:
                self._store.put(self._source, OpenIdProvider(issuer.ref, metadata))
                self._store.report(issuer.ref, ())
                backoff, pause = Backoff(*_RETRY_SECONDS), REFRESH_SECONDS
            settled.set()
            await asyncio.sleep(pause)

    def _failed(self, issuer: WantedIssuer, cause: str) -> None:
        known = self._store.get(issuer.ref)
        if isinstance(known, OpenIdProvider) and known.metadata:
            message = f"discovery has failed: {cause}"
            self._store.report(
                issuer.ref, [Diagnostic(Code.ISSUER_DOWN, issuer.owner, (), message, Effect.STALE)]
            )
        else:
            self._store.put(self._source, OpenIdProvider(issuer.ref, None, cause))


async def _discover(issuer: str, authority: bytes, may_use_loopback: bool) -> ProviderMetadata:
    tls = await asyncio.to_thread(ssl.create_default_context, cadata=authority.decode() or None)
    connector = aiohttp.TCPConnector(ssl=tls, socket_factory=None if may_use_loopback else _remote_socket)
    url = URL(issuer.rstrip("/") + "/.well-known/openid-configuration")
    async with aiohttp.ClientSession(connector=connector, timeout=_TIMEOUT, trust_env=True) as session:
        body = (await get(session, url, _MOST_BYTES)).content("its discovery document")
    try:
        metadata = msgspec.json.decode(body, type=ProviderMetadata)
    except msgspec.DecodeError as error:
        raise Unavailable(f"its discovery document is not valid: {quoted(str(error), 200)}") from None
    if metadata.issuer.rstrip("/") != issuer.rstrip("/"):
        raise Unavailable(f"its discovery document is that of {quoted(metadata.issuer, 200)}")
    called = (metadata.jwks_uri, metadata.token_endpoint)
    if url.scheme == "https" and any(each.startswith("http:") for each in called):
        raise Unavailable("its discovery document names an endpoint without HTTPS")
    return metadata


def _remote_socket(target: aiohttp.AddrInfoType) -> socket.socket:
    family, kind, protocol, _, (address, *_) = target
    parsed = ipaddress.ip_address(address)
    parsed = getattr(parsed, "ipv4_mapped", None) or parsed
    if parsed.is_loopback or parsed.is_unspecified:
        raise PermissionError(EACCES, "a loopback address")
    return socket.socket(family, kind, protocol)
