"""The filters of a cluster whose names must not lead to loopback.

Envoy's `upstream_rbac` would be cheaper, but it lets every call to an auth service or a mirror pass.
"""

from functools import cache

from pygress.outputs.envoy import filters
from pygress.outputs.envoy.wire import header_value, named
from pygress.proto.envoy import Fields, typed, typed_struct

_TARGET = "x-pygress-target"


@cache
def loopback_guard() -> list[Fields]:
    edits = [{"remove": _TARGET}, {"append": header_value(_TARGET, "%UPSTREAM_HOST%")}]
    noting = typed(
        filters.HTTP + "header_mutation.v3.header_mutation.HeaderMutation",
        {"mutations": {"request_mutations": edits}},
    )
    checking = typed_struct(
        filters.LUA, filters.lua_config(filters.joined_lua("loopback"), "pygress.loopback")
    )
    codec = typed(filters.HTTP + "upstream_codec.v3.upstream_codec.UpstreamCodec")
    return [
        named("pygress.target", noting),
        named("pygress.loopback", checking),
        named("envoy.filters.http.upstream_codec", codec),
    ]
