"""The modules that WasmPlugins name. The loaders are not imported until there is a WasmPlugin."""

from pygress.sources.following import Following, Workers, refs_of
from pygress.sources.store import Store

__all__ = ["WasmModules", "load_offline"]


class WasmModules(Following):
    """Follows the store's WasmPlugins: those of `controller_namespace`, or all if that is None."""

    def __init__(self, store: Store, controller_namespace: str | None) -> None:
        def start() -> Workers:
            from pygress.sources.wasm.loaders import Loaders

            return Loaders(store)

        super().__init__(store, "WasmPlugin", controller_namespace, start)


def load_offline(store: Store, controller_namespace: str | None) -> None:
    """For one-off commands: check each plugin's address, and read the modules that are files."""
    if plugins := refs_of(store, "WasmPlugin", controller_namespace):
        from pygress.sources.wasm.needs import with_modules
        from pygress.sources.wasm.slot import Slot

        for ref in sorted(with_modules(store, plugins)):
            Slot(store, ref).load_offline()
