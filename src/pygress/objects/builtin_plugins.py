"""Whether a WasmPlugin is one of Higress's own, and which. A user's own module never is."""

import re
from typing import NamedTuple

from pygress.objects.fields import scalar_text
from pygress.objects.higress import WasmPlugin

_IS_BUILT_IN = "higress.io/wasm-plugin-built-in"
_NAME = "higress.io/wasm-plugin-name"

# Those that decide who may reach what. Limits are not among them.
GUARDS = frozenset(
    (
        *("basic-auth", "ext-auth", "hmac-auth", "hmac-auth-apisix", "jwt-auth", "simple-jwt-auth"),
        *("key-auth", "oauth", "oidc", "opa", "ip-restriction", "bot-detect", "request-block"),
        *("request-validation", "replay-protection", "sni-misdirect", "waf"),
        *("ai-security-guard", "ai-data-masking", "qwen3guard"),
    )
)
OTHERS = frozenset(
    (
        *("ai-agent", "ai-cache", "ai-context-limit", "ai-history", "ai-image-reader", "ai-intent"),
        *("ai-json-resp", "ai-load-balancer", "ai-prompt-decorator", "ai-prompt-template", "ai-proxy"),
        *("ai-quota", "ai-rag", "ai-search", "ai-statistics", "ai-token-ratelimit", "ai-transformer"),
        *("chatgpt-proxy", "model-mapper", "model-router", "jsonrpc-converter", "mcp-router", "mcp-server"),
        *("cluster-key-rate-limit", "key-rate-limit", "cors", "custom-response", "api-workflow"),
        *("cache-control", "de-graphql", "frontend-gray", "geo-ip", "gw-error-format"),
        *("log-request-response", "nginx-rewrite-compatible", "response-cache", "traffic-editor"),
        *("traffic-tag", "transformer"),
    )
)
# These become policies of routes, and their modules are never pulled.
IMPLEMENTED = frozenset(
    (
        *("key-auth", "basic-auth", "jwt-auth", "ext-auth", "oidc", "ip-restriction", "request-block"),
        *("cors", "custom-response", "key-rate-limit", "cluster-key-rate-limit", "transformer"),
    )
)
_GUARD_CATEGORIES = ("auth", "security")
_CATEGORY = "higress.io/wasm-plugin-category"
_HOME = re.compile(
    r"(?:[a-z]+://)?(?:higress-registry\.[a-z0-9-]+\.cr\.aliyuncs\.com"
    r"|higress-plugin-server(?:\.[a-z0-9-]+(?:\.svc(?:\.[a-z0-9.-]+)?)?)?)(?::\d+)?/"
)
_GO_BUILD = re.compile(r"/go-[a-z-]+[:@/]|/wasm-go/")
_DECORATION = re.compile(r"^go-|[:@].*|\.wasm$|\.internal$|-v?\d+(?:\.\d+)+$")


class BuiltIn(NamedTuple):
    name: str  # as Higress's console spells it
    is_guard: bool
    is_go: bool = False  # some were written twice, and the usual build is that in C++


def built_in_of(plugin: WasmPlugin, needs_private_abi: bool) -> BuiltIn | None:
    url = scalar_text(plugin.spec.get("url")) or ""
    in_url = _name_in(url)
    if plugin.labels.get(_IS_BUILT_IN) == "true":
        name = _plain(plugin.labels.get(_NAME, "")) or in_url or _plain(plugin.ref.name)
    elif in_url and (needs_private_abi or _HOME.match(url)):
        name = in_url
    else:
        return None
    is_new_guard = name not in OTHERS and plugin.labels.get(_CATEGORY) in _GUARD_CATEGORIES
    return BuiltIn(name, name in GUARDS or is_new_guard, bool(_GO_BUILD.search(url)))


def needs_module(plugin: WasmPlugin) -> bool:
    built_in = built_in_of(plugin, needs_private_abi=False)
    return built_in is None or built_in.name not in IMPLEMENTED


def may_be_built_in_guard(plugin: WasmPlugin) -> bool:
    """Its URL names one, so that only its module can tell."""
    return _name_in(scalar_text(plugin.spec.get("url")) or "") in GUARDS


def _name_in(url: str) -> str:
    segments = url.partition("?")[0].rpartition("://")[2].split("/")[1:]
    return next((name for name in map(_plain, reversed(segments)) if name in GUARDS or name in OTHERS), "")


def _plain(text: str) -> str:
    return _DECORATION.sub("", text.lower()).replace("_", "-")
