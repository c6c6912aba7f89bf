"""The Lua files, as the configuration of a filter."""

from functools import cache
from importlib.resources import files

from pygress.proto.envoy import Fields


@cache
def joined_lua(*parts: str) -> str:
    folder = files(__package__) / "lua"
    return "\n".join((folder / f"{part}.lua").read_text() for part in parts)


def lua_config(source: str, machine: str) -> Fields:
    """In JSON form. Filters that name the same `machine` share one Lua state."""
    return {
        "default_source_code": {"inline_string": source},
        "clear_route_cache": False,
        "shared_vm_id": machine,
    }
