"""Which route table a request meets first. That follows from the size of the hosts, and from nothing else.

A small gateway has one more table, with all hosts, which spares its requests the hash of their host name.
A listener filter marks new connections for it. Many wildcard hosts are not copied to all 64 hashed tables,
which then lead to the one table that has them.

No listener differs between layouts, and every key finds the right route in each: a table that lacks a host
has a detour, on which Lua chooses another. So a switch drains nothing, and its parts may arrive in any order.
"""

import json
from collections.abc import Collection, Iterable, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from pygress.model import paths
from pygress.model.guards import BodyLimit
from pygress.model.routes import Host, Shut
from pygress.model.settings import GatewaySettings
from pygress.outputs.envoy import filters, scopes
from pygress.outputs.envoy.profile import Profile
from pygress.outputs.envoy.shortcuts import Aim
from pygress.outputs.envoy.sources import config_source
from pygress.outputs.envoy.tables import RenderedHost, any_host, cleaner_route, render_host
from pygress.outputs.envoy.wire import named, safe_regex
from pygress.proto.envoy import Fields, encode, struct, typed_struct
from pygress.proto.wire import framed, unframed
from pygress.xds import EXTENSION_CONFIG, Resource

# Every change rebuilds a small gateway's table, and a wildcard's change all that hold a copy.
MOST_SMALL_HOSTS = 250
MOST_SMALL_BYTES = 512 << 10
MOST_COPIED_BYTES = 24 << 10

_MARK = "pygress.scope"
_SETTER = "envoy.extensions.filters.listener.set_filter_state.v3.Config"
_VIRTUAL_HOST = "envoy.config.route.v3.route_components.VirtualHost"
_VIRTUAL_HOSTS_FIELD = 2


class Layout(NamedTuple):
    is_small: bool
    keeps_wildcards_apart: bool


def choose(hosts: Collection[RenderedHost], wildcards: Iterable[RenderedHost]) -> Layout:
    is_small = len(hosts) <= MOST_SMALL_HOSTS and _size(hosts) <= MOST_SMALL_BYTES
    return Layout(is_small, _size(wildcards) > MOST_COPIED_BYTES)


def key_format(scoped: bool) -> str:
    """Envoy works out the expression only for a connection that is not marked."""
    expression = scopes.key_expression(scoped)
    if not scoped:
        return f"%CEL({expression})%"
    operators = [
        {"command": "FILTER_STATE", "param": f"{_MARK}:PLAIN"},
        {"command": "CEL", "param": expression},
    ]
    argument = json.dumps({"operators": operators}).replace(")", r"\u0029")  # it would end the command
    return f"%COALESCE({argument})%"


def filter_name(table: str) -> str:
    return f"pygress.layout/{table}"


def listener_filter(table: str, profile: Profile) -> Fields:
    source = config_source(profile, EXTENSION_CONFIG, name := filter_name(table))
    discovery = {"config_source": source, "type_urls": [f"type.googleapis.com/{_SETTER}"]}
    return {"name": name, "config_discovery": discovery}


def switch_resource(table: str, layout: Layout) -> Resource:
    value = {"text_format_source": {"inline_string": str(scopes.WHOLE)}}
    marks = [{"object_key": _MARK, "factory_key": "envoy.string", "format_string": value}] * layout.is_small
    fields = named(name := filter_name(table), typed_struct(_SETTER, {"on_accept": marks}))
    return Resource(
        EXTENSION_CONFIG, name, encode("envoy.config.core.v3.extension.TypedExtensionConfig", fields)
    )


@lru_cache(maxsize=2 * MOST_SMALL_HOSTS)
def for_small_table(
    host: Host | None, rendered: RenderedHost, profile: Profile, gateway: GatewaySettings
) -> RenderedHost:
    """No expression has looked for odd paths there, so the host does. It can afford more routes, too."""
    if host and rendered.clusters:  # one whose rendering has failed has none
        rendered = render_host(host, profile, lambda: gateway, Aim.QUICK_REQUESTS)
    return rendered._replace(body=framed(_VIRTUAL_HOSTS_FIELD, _cleaner_routes() + unframed(rendered.body)))


@cache
def detour_to_shards() -> RenderedHost:
    """For connections that were marked before the gateway grew."""
    return any_host(cleaner_route(True) | {"name": "pygress.to_shards"})


@cache
def detour_to_wildcards() -> RenderedHost:
    metadata = {"filter_metadata": {filters.DETOUR: struct({"to_wildcards": True})}}
    return any_host(cleaner_route(True) | {"metadata": metadata})


def is_guarded(host: Host) -> bool:
    policies = (policy for route in host.routes for policy in route.policies)
    return any(policy.is_guard and not isinstance(policy, BodyLimit) for policy in policies) or any(
        isinstance(route.action, Shut) for route in host.routes
    )


def refusing(names: Sequence[str]) -> RenderedHost:
    """Tables change one by one, so a guarded host may be missing from its own while a wildcard is open."""
    route = {"name": "-", "match": {"prefix": "/"}, "direct_response": {"status": 503}}
    body = encode(_VIRTUAL_HOST, {"name": "-", "domains": names, "routes": [route]})
    return RenderedHost(framed(_VIRTUAL_HOSTS_FIELD, body), ())


@cache
def _cleaner_routes() -> bytes:
    def unless(name: str, **test: object) -> Fields:
        return {"name": name, "string_match": test, "invert_match": True}

    odd_path = [
        unless(":path", safe_regex=safe_regex(paths.CLEAN + r"(?:\?\C*)?")),
        unless(scopes.HEADER, exact=str(scopes.WHOLE_CLEANED)),
    ]
    odd_method = [unless(":method", exact="GET"), unless(":method", safe_regex=safe_regex(scopes.METHOD))]
    routes = [
        cleaner_route(True) | {"match": {"prefix": "/", "headers": odd_path}},
        {"name": "-", "match": {"prefix": "/", "headers": odd_method}, "direct_response": {"status": 400}},
    ]
    return encode(_VIRTUAL_HOST, {"routes": routes})


def _size(hosts: Iterable[RenderedHost]) -> int:
    return sum(len(host.body) for host in hosts)
