"""The HTTP filters. The list is the same whatever the Ingresses say, as a change drains every connection.

Envoy decides which filters run at the first route match. The cleaner's route matches first for odd paths,
so it switches on all of `OPTIONAL`, and each of those does nothing unless the final route configures it.
"""

from functools import cache
from operator import itemgetter
from typing import NamedTuple

from pygress.model.matching import SERVER
from pygress.model.policy import Phase
from pygress.model.settings import Compression, GatewaySettings
from pygress.outputs.envoy import bodies, scopes
from pygress.outputs.envoy.filter_slot import listed_slot, running
from pygress.outputs.envoy.lua_source import joined_lua as joined_lua
from pygress.outputs.envoy.lua_source import lua_config as lua_config
from pygress.outputs.envoy.profile import Profile
from pygress.outputs.envoy.sources import config_source
from pygress.outputs.envoy.wire import named, wrapped
from pygress.proto.envoy import Fields, encode, typed, typed_struct
from pygress.xds import EXTENSION_CONFIG, Resource

HTTP = "envoy.extensions.filters.http."

DETOUR = "pygress.detour"
PREPARE = "pygress.prepare"
CAPTURES = "pygress.captures"
HSTS = "pygress.hsts"
BODY = "pygress.body"
GET_BODY = "pygress.get_body"
BODY_LENGTH = "pygress.body_length"
LIMIT_EXEMPTION = "pygress.limit_exemption"
AUTH_EXEMPTION = "pygress.auth_exemption"
CLIENT_LIMIT = "pygress.client_limit"
SHARED_LIMIT = "pygress.shared_limit"
KEPT_CLIENT_LIMITS = {status: f"pygress.kept_client_limit_{status}" for status in (429, 503)}
KEPT_SHARED_LIMIT = "pygress.kept_shared_limit"
ADDRESSES = "pygress.addresses"
LOGIN = "pygress.login"
TOKENS = "pygress.tokens"
AUTH = "pygress.auth"
CORS = "pygress.cors"
AUTHORIZATION = "pygress.authorization"
SESSION = "pygress.session"
BANDWIDTH = "pygress.bandwidth"
FINISH = "pygress.finish"
TRANSCODER = "pygress.transcoder"
EARLY_PLUGINS = "pygress.early_plugins"
LATE_PLUGINS = "pygress.late_plugins"
PLUGIN_CHAINS = (EARLY_PLUGINS, LATE_PLUGINS)

RBAC = HTTP + "rbac.v3.rbac.RBAC"
RATE_LIMIT = HTTP + "local_ratelimit.v3.local_rate_limit.LocalRateLimit"
BANDWIDTH_LIMIT = HTTP + "bandwidth_limit.v3.bandwidth_limit.BandwidthLimit"
GRPC_JSON = HTTP + "grpc_json_transcoder.v3.transcoder.GrpcJsonTranscoder"
LUA = HTTP + "lua.v3.Lua"
CHAIN = HTTP + "filter_chain.v3.FilterChainConfig"

_CALLER_PARTS: tuple[str, ...] = ("sha256", "request_fields", "callers", "api_keys", "tokens", "quotas")
_CALLER_PARTS += ("screens", "consent", "transform", "replies")
_SCRIPTS = {
    DETOUR: ("detour",),
    PREPARE: ("text", "clean", "variables", "cors", "cookies", "responses", "error_pages", "mcp", "prepare"),
    AUTH: ("text", "cache", "passwords", "auth_service", *_CALLER_PARTS, "auth"),
    FINISH: ("text", "finish"),
}


class RouteFilter(NamedTuple):
    """A filter that is off until a route switches it on. Without a type, it is one of the Lua scripts."""

    name: str
    phase: Phase
    message: str = ""
    settings: Fields | None = None

    def listed(self, profile: Profile) -> Fields:
        if not self.message:
            return _discovered(self.name, LUA, profile) | {"disabled": True}
        return named(self.name, typed(self.message, self.settings or {})) | {"disabled": True}


# Istio's proxy gets these too. Within a phase they run in this order.
ROUTE_FILTERS = (
    RouteFilter(PREPARE, Phase.PREPARATION),
    RouteFilter(CAPTURES, Phase.CAPTURES, HTTP + "header_to_metadata.v3.header_to_metadata.Config"),
    RouteFilter(LIMIT_EXEMPTION, Phase.CLIENT_LIMIT, RBAC),
    RouteFilter(CLIENT_LIMIT, Phase.CLIENT_LIMIT, RATE_LIMIT, {"stat_prefix": "client_limit"}),
    RouteFilter(SHARED_LIMIT, Phase.SHARED_LIMIT, RATE_LIMIT, {"stat_prefix": "shared_limit"}),
    RouteFilter(ADDRESSES, Phase.ADDRESSES, RBAC),
    RouteFilter(AUTH_EXEMPTION, Phase.AUTHENTICATION, RBAC),
    RouteFilter(AUTH, Phase.AUTHENTICATION),
    RouteFilter(SESSION, Phase.FORWARDING, HTTP + "stateful_session.v3.stateful_session.StatefulSession"),
    RouteFilter(
        BANDWIDTH, Phase.FORWARDING, BANDWIDTH_LIMIT, {"stat_prefix": "bandwidth", "limit_kbps": wrapped(1)}
    ),
    RouteFilter(FINISH, Phase.FORWARDING),
    RouteFilter(TRANSCODER, Phase.FORWARDING, GRPC_JSON, {"proto_descriptor_bin": b""}),
)
HEADER_MUTATION = HTTP + "header_mutation.v3.header_mutation.HeaderMutation"
_RATE_LIMIT_TYPE = HTTP + "local_ratelimit.v3.LocalRateLimit"
_KEPT_LIMITS = dict.fromkeys(KEPT_CLIENT_LIMITS.values(), Phase.CLIENT_LIMIT) | {
    KEPT_SHARED_LIMIT: Phase.SHARED_LIMIT
}
OPTIONAL = (
    *(each.name for each in ROUTE_FILTERS),
    *_KEPT_LIMITS,
    BODY_LENGTH,
    CORS,
    LOGIN,
    TOKENS,
    AUTHORIZATION,
)


def http_filters(gateway: GatewaySettings, profile: Profile, tls: bool) -> list[Fields]:
    """Responses pass through these in reverse. Those that are always on come last in their phase."""
    optional = (*[RouteFilter(DETOUR, Phase.CONNECTION)] * profile.scoped, *ROUTE_FILTERS)
    phased = [(each.phase, fields) for each in optional for fields in _with_verifiers(each, profile)]
    for name, phase in _KEPT_LIMITS.items():
        phased.append((phase, _discovered(name, _RATE_LIMIT_TYPE, profile) | {"disabled": True}))
    for name, phase, config in (
        (CORS, Phase.PREPARATION, typed(HTTP + "cors.v3.cors.Cors")),
        (AUTHORIZATION, Phase.AUTHENTICATION, listed_slot({"on_no_match": running()})),
        (GET_BODY, Phase.BODY, bodies.bare_filter()),  # after the cleaner, BODY does its work
    ):
        phased.append((phase, named(name, config) | {"disabled": True}))
    phased.append((Phase.BODY, named(BODY, bodies.listed_filter())))
    phased.append((Phase.BODY, named(BODY_LENGTH, typed(HEADER_MUTATION)) | {"disabled": True}))
    if tls:
        routes_win = {"most_specific_header_mutations_wins": True}
        # Routing is over by now, unless a plugin starts it again.
        mutation = typed(HEADER_MUTATION, routes_win | ({} if gateway.runs_plugins else removing(SERVER)))
        phased.append((Phase.PREPARATION, named(HSTS, mutation)))
    if gateway.runs_plugins:
        phased.append((Phase.ADDRESSES, _discovered(EARLY_PLUGINS, CHAIN, profile)))
        phased.append((Phase.AUTHENTICATION, _discovered(LATE_PLUGINS, CHAIN, profile)))
    options = {"suppress_envoy_headers": True, "dynamic_stats": wrapped(not profile.derives_errors)}
    router = typed(HTTP + "router.v3.router.Router", options)
    return [
        *map(_compressor, gateway.compression),
        *(fields for _, fields in sorted(phased, key=itemgetter(0))),
        named("envoy.filters.http.router", router),
    ]


def removing(*headers: str) -> Fields:
    """For a header mutation filter. A route table would also try to remove them from plain connections."""
    return {"mutations": {"request_mutations": [{"remove": name} for name in headers]}}


def _with_verifiers(each: RouteFilter, profile: Profile) -> list[Fields]:
    """The auth script acts on what these two have found. Both may pause, so they cannot share a slot."""
    names = (LOGIN, TOKENS) if each.name == AUTH else ()
    slots = (named(name, listed_slot({"on_no_match": running()})) | {"disabled": True} for name in names)
    return [*slots, each.listed(profile)]


@cache
def switched_on() -> Fields:
    return typed("envoy.config.route.v3.route_components.FilterConfig", {"config": {}})


@cache
def switched_off() -> Fields:
    return typed("envoy.config.route.v3.route_components.FilterConfig", {"disabled": True})


@cache
def script(name: str, with_callers: bool = True) -> str:
    """Istio's proxy has no use for the parts about callers, and would hold many copies of them."""
    stand_ins = {} if with_callers else dict.fromkeys(_CALLER_PARTS, "without_callers")
    return joined_lua(*dict.fromkeys(stand_ins.get(part, part) for part in _SCRIPTS[name]))


def discovered_names(gateway: GatewaySettings, profile: Profile) -> tuple[str, ...]:
    scripts = (name for name in _SCRIPTS if profile.scoped or name != DETOUR)
    return (*scripts, *_KEPT_LIMITS, *(PLUGIN_CHAINS if gateway.runs_plugins else ()))


def script_resources() -> list[Resource]:
    """Sent apart from the listener, whose every filter chain would otherwise hold a copy and a Lua state."""
    resources = []
    for name in _SCRIPTS:
        # Istio's proxy shares the scripts, but not this part.
        source = joined_lua(*_SCRIPTS[name], "trace") if name == PREPARE else script(name)
        config = lua_config(source, name)
        config |= {"filter_context": {"bit_sets": list(scopes.BIT_SETS)}} if name == DETOUR else {}
        body = encode(
            "envoy.config.core.v3.extension.TypedExtensionConfig", named(name, typed_struct(LUA, config))
        )
        resources.append(Resource(EXTENSION_CONFIG, name, body))
    return resources


def _discovered(name: str, kind: str, profile: Profile) -> Fields:
    source = config_source(profile, EXTENSION_CONFIG, name)
    discovery = {"config_source": source, "type_urls": [f"type.googleapis.com/{kind}"]}
    return {"name": name, "config_discovery": discovery}


def _compressor(compression: Compression) -> Fields:
    if compression.algorithm == "brotli":
        library = typed(
            "envoy.extensions.compression.brotli.compressor.v3.brotli.Brotli",
            {"quality": wrapped(compression.level)},
        )
    else:
        options = {
            "compression_level": compression.level,
            "memory_level": wrapped(compression.memory_level),
            "window_bits": wrapped(compression.window_bits),
            "chunk_size": wrapped(compression.chunk_bytes),
            "compression_strategy": compression.strategy,
        }
        library = typed("envoy.extensions.compression.gzip.compressor.v3.gzip.Gzip", options)
    common = {"min_content_length": wrapped(compression.min_bytes), "content_type": compression.content_types}
    fields = {
        "compressor_library": named(compression.algorithm, library),
        "response_direction_config": {
            "common_config": common,
            "disable_on_etag_header": compression.skips_etag,
        },
        "choose_first": compression.algorithm == "brotli",
    }
    return named(
        f"pygress.{compression.algorithm}", typed(HTTP + "compressor.v3.compressor.Compressor", fields)
    )
