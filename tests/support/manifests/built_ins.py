"""Higress's built-in plugins, as its console writes them."""

from tests.support.manifests.builders import manifest


def built_in(name, spec):
    labels = {"higress.io/wasm-plugin-built-in": "true"}
    spec = {"url": f"file:///absent/plugins/{name}/plugin.wasm", "failStrategy": "FAIL_OPEN"} | spec
    return manifest("WasmPlugin", name, version="extensions.higress.io/v1alpha1", labels=labels, spec=spec)
