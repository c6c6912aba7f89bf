"""Which route table a request meets first. That follows from the size of the hosts, and from nothing else.

A small gateway has one more table, with all hosts, which spares its requests the hash of their host name.
A listener filter marks new connections for it. Many wildcard hosts are not copied to all 64 hashed tables,
which then lead to the one table that has them. A table that is small itself has more routes for each path,
which make requests cheaper.

No listener differs between layouts, and every key finds the right route in each: a table that lacks a host
has a detour, on which Lua chooses another. So a switch drains nothing, and its parts may arrive in any order.
"""

import json
from collections.abc import Collection, Iterable, Sequence
from functools import cache
from typing import NamedTuple

from pygress.outputs.envoy import filters, scopes, stock_routes
from pygress.outputs.envoy.hosts import RenderedHost, stock_host
from pygress.outputs.envoy.profile import Profile
from pygress.outputs.envoy.sources import config_source
from pygress.outputs.envoy.wire import named
from pygress.proto.envoy import Fields, encode, struct, typed_struct
from pygress.xds import EXTENSION_CONFIG, Resource

# Every change rebuilds a small gateway's table, and a wildcard's change all that hold a copy.
MOST_SMALL_HOSTS = 250
MOST_SMALL_ROUTES = 600
MOST_SMALL_BYTES = 256 << 10
MOST_COPIED_BYTES = 12 << 10
# A hashed table up to this size spends memory on quick requests.
MOST_ROOMY_ROUTES = 64
MOST_ROOMY_BYTES = 48 << 10

_MARK = "pygress.scope"
_SETTER = "envoy.extensions.filters.listener.set_filter_state.v3.Config"


class Layout(NamedTuple):
    is_small: bool
    keeps_wildcards_apart: bool


def choose(hosts: Collection[RenderedHost], wildcards: Iterable[RenderedHost]) -> Layout:
    return Layout(is_small(hosts), _size(wildcards) > MOST_COPIED_BYTES)


def is_small(hosts: Collection[RenderedHost]) -> bool:
    return len(hosts) <= MOST_SMALL_HOSTS and _fits(hosts, MOST_SMALL_ROUTES, MOST_SMALL_BYTES)


def is_roomy(hosts: Collection[RenderedHost]) -> bool:
    return _fits(hosts, MOST_ROOMY_ROUTES, MOST_ROOMY_BYTES)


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


@cache
def detour_to_shards() -> RenderedHost:
    """For connections that were marked before the gateway grew."""
    return stock_host(stock_routes.cleaner(True) | {"name": "pygress.to_shards"})


@cache
def detour_to_wildcards() -> RenderedHost:
    metadata = {"filter_metadata": {filters.DETOUR: struct({"to_wildcards": True})}}
    return stock_host(stock_routes.cleaner(True) | {"metadata": metadata})


def refusing(names: Sequence[str]) -> RenderedHost:
    """Tables change one by one, so a guarded host may be missing from its own while a wildcard is open."""
    return stock_host(stock_routes.answering(503), names)


def _fits(hosts: Collection[RenderedHost], most_routes: int, most_bytes: int) -> bool:
    return sum(host.route_count for host in hosts) <= most_routes and _size(hosts) <= most_bytes


def _size(hosts: Iterable[RenderedHost]) -> int:
    return sum(len(host.body) for host in hosts)
