"""One task for each plugin, which loads its module and retries until it has."""

import asyncio
from typing import TYPE_CHECKING

from pygress.backoff import Backoff
from pygress.diagnostics import Ref
from pygress.model.text import Sensitive
from pygress.objects.core import Secret
from pygress.sources.store import Store
from pygress.sources.wasm.logins import login_for
from pygress.sources.wasm.module import FetchedModule, Unavailable, file_signature, read_file
from pygress.sources.wasm.needs import with_modules
from pygress.sources.wasm.origin import Download, File, Image, ModuleOrigin, read_origin
from pygress.sources.wasm.slot import Slot

if TYPE_CHECKING:
    from pygress.sources.wasm.remote import Remote

FIRST_RETRY_SECONDS = 0.5
LAST_RETRY_SECONDS = 60.0
LONGEST_REQUESTED_PAUSE = 600.0
FILE_POLL_SECONDS = 1.0


class _PluginLoader:
    def __init__(self, slot: Slot) -> None:
        self.slot = slot
        self.settled = asyncio.Event()
        self.inputs: object = None  # what the task was started for
        self.task: asyncio.Task[None] | None = None

    def stop(self) -> None:
        self.inputs = None
        if self.task:
            self.task.cancel()


class Loaders:
    def __init__(self, store: Store) -> None:
        self.secrets: set[Ref] = set()
        self._store = store
        self._loaders: dict[Ref, _PluginLoader] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._remote: Remote | None = None

    def reconcile(self, plugins: set[Ref]) -> None:
        self.secrets = set()
        plugins = with_modules(self._store, plugins)
        for ref in self._loaders.keys() - plugins:
            loader = self._loaders.pop(ref)
            loader.stop()
            loader.slot.clear()
            loader.settled.set()
        for ref in sorted(plugins):
            loader = self._loaders.setdefault(ref, _PluginLoader(Slot(self._store, ref)))
            try:
                self._apply(ref, loader)
            except Unavailable as cause:
                loader.stop()
                loader.slot.refused(str(cause))
                loader.settled.set()

    async def settled(self) -> None:
        for loader in list(self._loaders.values()):
            await loader.settled.wait()

    async def close(self) -> None:
        for loader in self._loaders.values():
            loader.stop()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _apply(self, ref: Ref, loader: _PluginLoader) -> None:
        spec = loader.slot.current_spec()
        origin = read_origin(spec)
        secret_ref = Ref("Secret", ref.namespace, origin.pull_secret)
        self.secrets.add(secret_ref)
        inputs = origin, self._store.get(secret_ref), spec if origin.follows else spec["url"]
        if inputs != loader.inputs:
            loader.stop()
            loader.inputs = inputs
            loader.slot.aim(origin.sha256)
            loader.task = asyncio.create_task(self._load(loader, origin, secret_ref), name=str(ref))
            self._tasks.add(loader.task)
            loader.task.add_done_callback(self._tasks.discard)

    async def _load(self, loader: _PluginLoader, origin: ModuleOrigin, secret: Ref) -> None:
        if isinstance(origin.place, File):
            return await _follow_file(loader, origin.place.path, origin.sha256)
        backoff = Backoff(FIRST_RETRY_SECONDS, LAST_RETRY_SECONDS)
        while True:
            requested = 0.0
            try:
                return loader.slot.loaded(await self._fetch(origin.place, origin, secret))
            except Unavailable as cause:
                loader.slot.failed(str(cause))
                requested = min(cause.retry_after, LONGEST_REQUESTED_PAUSE)
            except Exception as error:  # another library's message may quote credentials
                loader.slot.failed(f"unexpected {type(error).__name__}")
            finally:
                loader.settled.set()
            await asyncio.sleep(backoff.next(requested))

    async def _fetch(self, place: Download | Image, origin: ModuleOrigin, secret: Ref) -> FetchedModule:
        if self._remote is None:
            from pygress.sources.wasm.remote import Remote

            self._remote = Remote()
        login = self._login(place, secret) if isinstance(place, Image) and secret.name else None
        return await self._remote.fetch(place, origin.sha256, login, afresh=origin.follows)

    def _login(self, image: Image, ref: Ref) -> Sensitive | None:
        if not isinstance(secret := self._store.get(ref), Secret):
            raise Unavailable(f"imagePullSecret names {ref}, which does not exist")
        return login_for(image, secret)


async def _follow_file(loader: _PluginLoader, path: str, sha256: str) -> None:
    seen = None
    while True:
        if (signature := await asyncio.to_thread(file_signature, path)) != seen:
            if seen is not None:  # let the writer finish: half a module still starts like one
                await asyncio.sleep(FILE_POLL_SECONDS)
                if signature != await asyncio.to_thread(file_signature, path):
                    continue
            seen = signature
            try:
                loader.slot.loaded((await asyncio.to_thread(read_file, path)).expect(sha256))
            except Unavailable as cause:
                loader.slot.failed(str(cause))
            loader.settled.set()
        await asyncio.sleep(FILE_POLL_SECONDS)
