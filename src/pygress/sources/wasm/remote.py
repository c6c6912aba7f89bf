"""Modules from servers. Plugins that name the same one share a download."""

import asyncio
import ssl
from weakref import WeakValueDictionary

from yarl import URL

from pygress.model.text import Sensitive
from pygress.sources.wasm import module, web
from pygress.sources.wasm.module import FetchedModule, Unavailable
from pygress.sources.wasm.oci import Pull
from pygress.sources.wasm.origin import Download, Image

_Key = tuple[Download | Image, str, Sensitive | None]


class Remote:
    """The login is part of the cache's key, so that no plugin gets a private image without its Secret."""

    def __init__(self) -> None:
        self._cache: dict[_Key, FetchedModule] = {}
        self._turns: WeakValueDictionary[_Key, asyncio.Lock] = WeakValueDictionary()
        self._tls: ssl.SSLContext | None = None

    async def fetch(
        self, place: Download | Image, sha256: str, login: Sensitive | None, *, afresh: bool
    ) -> FetchedModule:
        key = place, sha256, login
        async with self._turns.setdefault(key, asyncio.Lock()):
            held = self._cache.pop(key, None)
            try:
                if afresh or held is None:
                    held = (await self._download(place, bool(sha256), login, held)).expect(sha256)
                return held
            finally:
                if held:
                    self._keep(key, held)

    def _keep(self, key: _Key, fetched: FetchedModule) -> None:
        """The least recently used go first. A module in use lives on in the store."""
        self._cache[key] = fetched
        while sum(len(held.code) for held in self._cache.values()) > 2 * module.MAX_BYTES:
            del self._cache[next(iter(self._cache))]

    async def _download(
        self, place: Download | Image, is_pinned: bool, login: Sensitive | None, held: FetchedModule | None
    ) -> FetchedModule:
        self._tls = self._tls or await asyncio.to_thread(ssl.create_default_context)
        async with web.new_session(self._tls) as session:
            if isinstance(place, Image):
                return await Pull(session, place, login).module(held)
            try:
                url = URL(place.url, encoded=place.url.isascii() and " " not in place.url)
            except ValueError:
                raise Unavailable("spec.url is not a valid address") from None
            answer = await web.get(session, url, module.MAX_BYTES, is_pinned=is_pinned)
        return await asyncio.to_thread(module.unpacked, answer.content("the module"))
