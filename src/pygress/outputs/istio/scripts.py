"""Where the Lua scripts live. Istio's proxy keeps a Lua state for each copy, in each of its threads.

The HTTP listener has one filter chain, so its filters hold the scripts, and routes switch them on.
The HTTPS listener has a chain and a route table for each host. There the filters are empty, and only
the tables of the hosts that need scripts get them. From Envoy 1.40 on, those tables share their states.
"""

import json
from collections.abc import Iterator
from functools import cache
from importlib.resources import files

from pygress.outputs.envoy import filters as envoy_filters
from pygress.outputs.envoy import scopes
from pygress.outputs.envoy.tls import SUBJECT_HEADER
from pygress.outputs.istio import filters, patches, servers
from pygress.outputs.istio.envoy_json import http_type
from pygress.outputs.istio.filters import Scripts
from pygress.outputs.istio.names import label
from pygress.outputs.istio.objects import Json
from pygress.outputs.istio.served import IstioGateway
from pygress.outputs.istio.target import Target

_SETTINGS = {"@type": filters.LUA, "clear_route_cache": False}


def placements(gateway: IstioGateway, target: Target) -> Iterator[Json]:
    """These follow the patches that add the filters."""
    sources = {name: {"inline_string": _source(name, Scripts.ALL)} for name in filters.SCRIPTS}
    # A patch finds a listener by the pod's port. With a wrong guess, the scripts merely stay in every chain.
    ports = {gateway.listeners.https.port, target.https_target_port} - {gateway.listeners.http.port}
    for name, source in sources.items():
        yield patches.add_extension(
            {"name": name, "typed_config": _SETTINGS | {"default_source_code": source}}
        )
        for port in sorted(ports):
            yield patches.replace_http_filter(
                port, {"name": name, "disabled": True, "typed_config": _SETTINGS}
            )
    for port_name, held in servers.SCRIPTS_BY_PORT_NAME.items():
        names = filters.SCRIPTS if held is Scripts.ALL else [envoy_filters.PREPARE]
        configs = {name: _for_tables(_source(name, held)) for name in names}
        yield patches.merge_table({"typed_per_filter_config": configs}, portName=port_name)


def _for_tables(source: str) -> Json:
    """istiod would drop a field that is newer than itself, but passes on a TypedStruct."""
    return {
        "@type": "type.googleapis.com/xds.type.v3.TypedStruct",
        "type_url": http_type("lua.v3.LuaPerRoute"),
        "value": {"source_code": {"inline_string": source}, "shared_vm_id": label("lua", source)},
    }


@cache
def _source(name: str, held: Scripts) -> str:
    if name != envoy_filters.PREPARE:
        return envoy_filters.script(name, with_callers=False)
    constants = {
        "namespace": filters.NAMESPACE,
        "scope_header": scopes.HEADER,
        "scope_to_clean": str(scopes.COUNT),
        "subject_header": SUBJECT_HEADER,
        "mark_header": filters.MARK_HEADER,
        "mark": filters.MARK,
        "is_alone": held is Scripts.FIRST,
    }
    table = ", ".join(f"{key} = {json.dumps(value)}" for key, value in constants.items())
    gate = (files(__package__) / "lua" / "gate.lua").read_text()
    return f"{envoy_filters.script(name)}\nlocal ISTIO = {{ {table} }}\n{gate}"
