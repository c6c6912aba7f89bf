"""One plugin's WasmModule in the store."""

from pygress.diagnostics import Code, Diagnostic, Effect, Ref
from pygress.objects.fields import scalar_text
from pygress.objects.higress import WasmModule, WasmPlugin
from pygress.sources.store import Store
from pygress.sources.wasm.module import FetchedModule, Unavailable, read_file
from pygress.sources.wasm.origin import File, read_origin

_SOURCE = "wasm"


class Slot:
    def __init__(self, store: Store, plugin: Ref) -> None:
        self._store = store
        self._plugin = plugin
        self._ref = Ref("WasmModule", plugin.namespace, plugin.name)
        self._good: FetchedModule | None = None
        self._url = ""

    def current_spec(self) -> dict[str, object]:
        plugin = self._store.get(self._plugin)
        return plugin.spec if isinstance(plugin, WasmPlugin) else {}

    def aim(self, sha256: str) -> None:
        """After an edit. The last good module stays, unless a new `url` or `sha256` rules it out."""
        url = scalar_text(self.current_spec().get("url")) or ""
        if self._good and sha256 and sha256 not in {self._good.sha256, *self._good.aliases}:
            self._good = None
            self._store.remove(_SOURCE, self._ref)
        if url != self._url:
            self._url, self._good = url, None

    def loaded(self, module: FetchedModule) -> None:
        self._good = module
        self._store.put(_SOURCE, WasmModule(self._ref, self._url, module.sha256, module.code))
        self._store.report(self._ref, ())

    def failed(self, cause: str) -> None:
        if self._good is None:
            self._store.put(_SOURCE, WasmModule(self._ref, self._url, problem=cause))
            self._store.report(self._ref, ())
        else:
            message = f"its module cannot be loaded again: {cause}"
            stale = Diagnostic(Code.BAD_PLUGIN, self._plugin, ("spec", "url"), message, Effect.STALE)
            self._store.report(self._ref, [stale])

    def refused(self, cause: str) -> None:
        """The spec itself is wrong, so nothing says that the last module is still the one wanted."""
        self.aim("")
        self._good = None
        self.failed(cause)

    def clear(self) -> None:
        self._store.remove(_SOURCE, self._ref)
        self._store.report(self._ref, ())

    def load_offline(self) -> None:
        try:
            origin = read_origin(self.current_spec())
            if isinstance(origin.place, File):
                self.aim(origin.sha256)
                self.loaded(read_file(origin.place.path).expect(origin.sha256))
        except Unavailable as cause:
            self.refused(str(cause))
