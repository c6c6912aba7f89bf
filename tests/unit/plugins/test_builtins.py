"""Which WasmPlugins are Higress's own."""

import pytest

from pygress.diagnostics import Ref
from pygress.objects.builtin_plugins import built_in_of
from pygress.objects.higress import WasmPlugin

REGISTRY = "oci://higress-registry.cn-hangzhou.cr.aliyuncs.com/plugins"
LABEL = {"higress.io/wasm-plugin-built-in": "true"}


@pytest.mark.parametrize(
    ("url", "labels", "private_abi", "expected"),
    [
        (f"{REGISTRY}/key-auth:1.0.0", {}, False, ("key-auth", True)),
        (f"{REGISTRY}/basic_auth@sha256:00", {}, False, ("basic-auth", True)),
        (f"{REGISTRY}/go-jwt-auth:2.0.0", {}, False, ("jwt-auth", True)),
        (f"{REGISTRY}/cors:2.0.0", {}, False, ("cors", False)),
        (
            "http://higress-plugin-server.higress-system.svc/plugins/waf/1.0.0/plugin.wasm",
            {},
            False,
            ("waf", True),
        ),
        ("oci://mirror.example/plugins/jwt-auth:1.0.0", {}, True, ("jwt-auth", True)),
        ("oci://mirror.example/plugins/jwt-auth:1.0.0", {}, False, None),
        ("oci://mirror.example/plugins/mine:1.0.0", {}, True, None),
        ("oci://higress-registry.example/plugins/waf:1", {}, False, None),
        ("file:///p.wasm", LABEL | {"higress.io/wasm-plugin-name": "opa"}, False, ("opa", True)),
        ("file:///p.wasm", LABEL, False, ("oidc", True)),
        ("file:///p.wasm", {"higress.io/wasm-plugin-built-in": "false"}, False, None),
    ],
)
def test_recognition(url, labels, private_abi, expected):
    plugin = WasmPlugin(Ref("WasmPlugin", "home", "oidc-1.0.0"), {"url": url}, labels)
    built_in = built_in_of(plugin, private_abi)
    assert (built_in and (built_in.name, built_in.is_guard)) == expected
