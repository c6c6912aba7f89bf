"""Objects as YAML for `kubectl apply`."""

from collections.abc import Iterable
from typing import Any

from pygress.diagnostics import Code, Diagnostic, Effect
from pygress.outputs.istio.credentials import Credential
from pygress.outputs.istio.objects import TRAFFIC_EXTENSION, WASM_PLUGIN, IstioObject, Json
from pygress.outputs.istio.plugins import may_hold_credentials
from pygress.outputs.istio.target import Target
from pygress.yaml_output import dump_yaml

_REDACTED = "[redacted]"
_HASH_PREFIX = "secret:"  # of the keys under which the Envoy renderer keeps password hashes


def as_yaml(
    objects: Iterable[IstioObject], copies: Iterable[Credential], target: Target, show_secrets: bool
) -> tuple[str, list[Diagnostic]]:
    """Also says what was held back, since the result would not work without it."""
    secrets = sorted((copy.copy(target) for copy in copies), key=lambda secret: secret["metadata"]["name"])
    # In a cluster, istiod makes the TrafficExtension from the WasmPlugin itself.
    manifests = [obj.manifest(target.namespace) for obj in objects if obj.kind != TRAFFIC_EXTENSION]
    if show_secrets:
        return _dump([*secrets, *manifests]), []
    redacted = _redact([_without_login(manifest) for manifest in manifests])
    has_changed = redacted != manifests
    omissions = [
        Diagnostic(Code.ISTIO_SECRET, None, (), f"{what} without --show-secrets", Effect.NOT_SERVED)
        for what, happened in (
            ("the copies of certificates are left out", secrets),
            ("password hashes and plugin settings are redacted, which shuts what they guard,", has_changed),
        )
        if happened
    ]
    return _dump(redacted), omissions


def _without_login(manifest: Json) -> Json:
    if manifest["kind"] != WASM_PLUGIN.name or not may_hold_credentials(manifest["spec"]["url"]):
        return manifest
    # With settings that the API server refuses: a module that cannot be fetched would shut the whole gateway.
    return manifest | {"spec": manifest["spec"] | {"url": _REDACTED, "pluginConfig": _REDACTED}}


def _redact(value: Any) -> Any:
    """Plugin settings become one string, which the API server refuses: a stand-in key could open a door."""
    if isinstance(value, dict):
        return {key: _REDACTED if _is_secret(key) else _redact(item) for key, item in value.items()}
    return list(map(_redact, value)) if isinstance(value, list) else value


def _is_secret(key: str) -> bool:
    return key.startswith(_HASH_PREFIX) or key in ("pluginConfig", "vmConfig")


def _dump(manifests: list[Any]) -> str:
    return dump_yaml(manifests, needs_quotes=_may_be_misread)


def _may_be_misread(text: str) -> bool:
    """kubectl reads a bare y as a boolean and 1e3 as a number."""
    return text in ("y", "Y", "n", "N") or text[:1] in "0123456789+-."
