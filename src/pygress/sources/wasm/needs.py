"""Which plugins have a module to load."""

from pygress.diagnostics import Ref
from pygress.objects.builtin_plugins import needs_module
from pygress.objects.higress import WasmPlugin
from pygress.sources.store import Store


def with_modules(store: Store, plugins: set[Ref]) -> set[Ref]:
    return {
        ref for ref in plugins if isinstance(plugin := store.get(ref), WasmPlugin) and needs_module(plugin)
    }
