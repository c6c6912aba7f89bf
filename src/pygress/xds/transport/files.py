"""File subscriptions: a directory that Envoy watches instead of talking to a server.

Point each `path_config_source` at `directory / subscription_file(type_url, name)`. Envoy hands a whole file
to each subscriber without looking at names, so a type that is asked for by name has a file per resource:

    listeners.pb  clusters.pb  scoped-routes.pb
    routes/NAME.pb  endpoints/NAME.pb  secrets/NAME.pb  runtime/NAME.pb  extension_configs/NAME.pb

Envoy refuses a source whose file is missing, so files are written before whatever refers to them. There are
no ACKs, so a pause stands in for them between clusters and routes, and again before clusters are removed.
"""

from __future__ import annotations

import asyncio
import logging
import os
import tempfile
from collections.abc import Hashable, Iterable
from hashlib import sha256
from pathlib import Path
from typing import Self
from urllib.parse import quote

from pygress.xds import type_urls
from pygress.xds.cache import Cache
from pygress.xds.protocol import wire
from pygress.xds.protocol.store import Change
from pygress.xds.protocol.values import Response
from pygress.xds.protocol.view import version_of
from pygress.xds.resource import Key, Resource
from pygress.xds.transport.services import SERVICES
from pygress.xds.type_urls import ASKED_BY_NAME, CLUSTER, LISTENER, ROUTING, SCOPED_ROUTE_CONFIGURATION

log = logging.getLogger("pygress.xds")

_STEMS = {service.type_url: service.path for service in SERVICES if service.path}
_MAX_STEM = 200
_RETRY_SECONDS = 1.0


def subscription_file(type_url: str, name: str = "") -> str:
    """A resource's file, relative to the directory. Listeners, clusters and scopes need no name."""
    if type_url not in _STEMS:
        raise ValueError(f"{type_urls.short_name(type_url)} cannot be served from a file")
    if type_url not in ASKED_BY_NAME:
        return f"{_STEMS[type_url]}.pb"
    if not name:
        raise ValueError(f"each {type_urls.short_name(type_url)} has a file of its own, so a name is needed")
    stem = quote(name, safe="")
    if len(stem) > _MAX_STEM:
        stem = f"{stem[: _MAX_STEM - 33]}+{sha256(name.encode()).hexdigest()[:32]}"
    return f"{_STEMS[type_url]}/{stem}.pb"


class FileSubscriptions:
    """Mirrors one group into a directory, from `start()` to `close()`, or as an async context manager.

    Nothing is written until the group has been published. By default only their owner can read the files,
    since listeners and clusters can hold private keys just as secrets do.
    """

    def __init__(
        self,
        cache: Cache,
        directory: str | os.PathLike[str],
        group: Hashable = None,
        *,
        pause: float = 0.25,
        mode: int = 0o600,
    ) -> None:
        self._cache = cache
        self._directory = Path(directory)
        self._group = group
        self._pause = pause
        self._mode = mode
        self._written: dict[str, dict[str, Resource]] = {type_url: {} for type_url in _STEMS}
        self._pending: set[Key] = set()
        self._is_mirrored = False
        self._wanted, self._idle = asyncio.Event(), asyncio.Event()
        self._task: asyncio.Task[None] | None = None

    async def __aenter__(self) -> Self:
        await self.start()
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def start(self) -> None:
        """Write what has been published so far, and follow it from then on. Raises OSError if it cannot."""
        self._make_directories()
        group = self._cache.open_group(self._group)
        group.observe(self._note)
        try:
            if group.store.serial:
                await self._write_round()
        except OSError:
            await self.close()
            raise
        self._task = asyncio.create_task(self._follow())

    async def written(self) -> None:
        """Wait until the files hold everything that has been published."""
        while self._wanted.is_set() or not self._idle.is_set():
            self._idle.clear()
            await self._idle.wait()

    async def close(self) -> None:
        """Stop following the cache. The files stay."""
        self._cache.open_group(self._group).stop_observing(self._note)
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])

    def _note(self, changes: list[Change]) -> None:
        self._pending.update((change.type_url, change.name) for change in changes)
        if self._cache.open_group(self._group).store.serial == 1:  # perhaps after the group was dropped
            self._is_mirrored = False
        self._wanted.set()

    async def _follow(self) -> None:
        while True:
            if self._is_mirrored and not self._wanted.is_set():
                self._idle.set()
            await self._wanted.wait()
            self._wanted.clear()
            self._idle.clear()
            try:
                await self._write_round()
            except OSError as error:
                log.error("cannot write to %s, trying again: %s", self._directory, error)
                self._is_mirrored = False
                self._wanted.set()
                await asyncio.sleep(_RETRY_SECONDS)

    async def _write_round(self) -> None:
        store = self._cache.open_group(self._group).store
        keys, self._pending = self._pending, set()
        if not store.serial:
            return
        everything, self._is_mirrored = not self._is_mirrored, True
        if everything:
            self._make_directories()
            keys.update(r.key for r in store.resources())
            keys.update(r.key for table in self._written.values() for r in table.values())
        wanted = {key: store.get(key) for key in keys if key[0] in _STEMS}
        upserts = [r for r in wanted.values() if r and not r.by_name_only]
        gone = [key for key, r in wanted.items() if not r or r.by_name_only]
        changed = set(_STEMS) if everything else {type_url for type_url, _ in wanted}
        await self._roll_out(upserts, gone, changed)
        if everything:
            await asyncio.to_thread(self._delete_strays)

    async def _roll_out(self, upserts: list[Resource], gone: list[Key], changed: set[str]) -> None:
        is_in_use = any(self._written.values())
        for resource in upserts:
            self._written[resource.type_url][resource.name] = resource
        named = [resource for resource in upserts if resource.type_url in ASKED_BY_NAME]
        await self._write([resource for resource in named if resource.type_url not in ROUTING], ())
        if not is_in_use or any(resource.type_url == CLUSTER for resource in upserts):
            await self._write([], [CLUSTER])
            await asyncio.sleep(self._pause if is_in_use and changed & ROUTING else 0)
        self._forget(key for key in gone if key[0] != CLUSTER)
        lists = [type_url for type_url in (SCOPED_ROUTE_CONFIGURATION, LISTENER) if type_url in changed]
        await self._write([resource for resource in named if resource.type_url in ROUTING], lists)
        if any(type_url in type_urls.REMOVED_LATE for type_url, _ in gone):
            await asyncio.sleep(self._pause)
            self._forget(gone)
            await self._write([], {CLUSTER} & changed)
            await asyncio.to_thread(self._delete, gone)

    def _make_directories(self) -> None:
        for type_url in ASKED_BY_NAME:
            (self._directory / _STEMS[type_url]).mkdir(parents=True, exist_ok=True)

    def _forget(self, keys: Iterable[Key]) -> None:
        for type_url, name in keys:
            self._written[type_url].pop(name, None)

    async def _write(self, singles: list[Resource], lists: Iterable[str]) -> None:
        files = [(r.type_url, r.name, [r]) for r in singles]
        files += [(type_url, "", list(self._written[type_url].values())) for type_url in lists]
        if files:
            await asyncio.to_thread(self._replace_all, files)

    def _replace_all(self, files: list[tuple[str, str, list[Resource]]]) -> None:
        for file in files:
            self._replace(*file)

    def _replace(self, type_url: str, name: str, resources: list[Resource]) -> None:
        data = wire.encode_sotw(Response(type_url, resources, version=version_of(resources), with_ttl=False))
        path = self._directory / subscription_file(type_url, name)
        descriptor, temporary = tempfile.mkstemp(dir=path.parent, prefix=".", suffix=".tmp")
        try:
            with open(descriptor, "wb") as file:
                file.write(data)
                os.fchmod(descriptor, self._mode)
            os.replace(temporary, path)
        except OSError:
            os.unlink(temporary)
            raise

    def _delete(self, keys: list[Key]) -> None:
        for type_url, name in keys:
            if type_url in ASKED_BY_NAME:
                (self._directory / subscription_file(type_url, name)).unlink(missing_ok=True)

    def _delete_strays(self) -> None:
        """Remove what an earlier process left behind, old private keys above all."""
        for type_url in ASKED_BY_NAME:
            current = {
                self._directory / subscription_file(type_url, name) for name in self._written[type_url]
            }
            for path in set((self._directory / _STEMS[type_url]).glob("*.pb")) - current:
                path.unlink()
