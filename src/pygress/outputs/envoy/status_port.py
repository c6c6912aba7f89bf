"""The listener for probes and scrapers. It shows a few pages of Envoy's admin interface, and no others."""

from msgspec import Struct

from pygress.outputs.envoy.bootstrap_parts import Address, Json, address_json, typed_json
from pygress.outputs.envoy.filters import joined_lua
from pygress.outputs.envoy.profile import COMPANION_CLUSTER
from pygress.outputs.envoy.wire import header_value, plain_format
from pygress.traffic.stats import ADMIN_HEADER, OTHER_STATISTICS

ADMIN_CLUSTER = "pygress-admin"
_LUA = "envoy.filters.http.lua"


class StatusPort(Struct, frozen=True):
    address: tuple[str, int]
    required_listeners: tuple[str, ...]  # Envoy is ready only while it has these


def status_listener(port: StatusPort, admin: Address) -> Json:
    checks = {"cluster": ADMIN_CLUSTER, "listeners": list(port.required_listeners)}
    routes = [
        _route("/ready", ADMIN_CLUSTER, "/ready") | _checked(checks),
        _route("/started", ADMIN_CLUSTER, "/ready") | _checked(checks | {"subscriptions": True}),
        _route("/metrics", ADMIN_CLUSTER, OTHER_STATISTICS),
        _route("/metrics/traffic", COMPANION_CLUSTER, "/traffic") | _naming(admin),
        _route("/companion/healthz", COMPANION_CLUSTER, "/healthz"),
    ]
    script = {"inline_string": joined_lua("readiness")}
    manager = typed_json(
        "extensions.filters.network.http_connection_manager.v3.HttpConnectionManager",
        stat_prefix="status",
        # A scraper's idle connection would otherwise hold up a drain.
        common_http_protocol_options={"max_requests_per_connection": 1},
        route_config={"virtual_hosts": [{"name": "status", "domains": ["*"], "routes": routes}]},
        http_filters=[
            _filter(_LUA, typed_json("extensions.filters.http.lua.v3.Lua", default_source_code=script)),
            _filter("envoy.filters.http.router", typed_json("extensions.filters.http.router.v3.Router")),
        ],
    )
    chain = {"filters": [_filter("envoy.filters.network.http_connection_manager", manager)]}
    # A probe that failed under load would take the pod away from that load, or have it killed.
    exempt = {"ignore_global_conn_limit": True, "bypass_overload_manager": True}
    return {"name": "status", "address": address_json(port.address), "filter_chains": [chain], **exempt}


def _route(path: str, cluster: str, target: str) -> Json:
    only_get = [{"name": ":method", "string_match": {"exact": "GET"}}]
    return {
        "match": {"path": path, "headers": only_get},
        "route": {"cluster": cluster, "prefix_rewrite": target},
    }


def _naming(admin: Address) -> Json:
    """The companion reads the figures from the admin interface: a socket's path, or a port on loopback."""
    value = plain_format(admin if isinstance(admin, str) else str(admin[1]))
    return {"request_headers_to_add": [header_value(ADMIN_HEADER, value)]}


def _checked(checks: Json) -> Json:
    return {"metadata": {"filter_metadata": {_LUA: {"checks": checks}}}}


def _filter(name: str, config: Json) -> Json:
    return {"name": name, "typed_config": config}
