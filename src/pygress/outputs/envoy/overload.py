"""Envoy's overload manager, which sheds load before the files or the memory run out."""

from msgspec import Struct

from pygress.outputs.envoy.bootstrap_parts import Json, typed_json

MAX_CONNECTIONS = 1_000_000
_FILES_PER_CLIENT = 3  # its own, its backend's, and a share of the idle ones and those to auth services
_HEAP_SHARE = 0.8  # Lua, Wasm, the program and the kernel's buffers are not in the heap
_HEAP = "envoy.resource_monitors.fixed_heap"
_ACTIONS = {"shrink_heap": 0.85, "disable_http_keepalive": 0.9, "stop_accepting_requests": 0.95}


class Capacity(Struct, frozen=True):
    """None is unknown, and then sets no limit."""

    open_files: int | None = None
    memory_bytes: int | None = None


def overload_manager(capacity: Capacity) -> Json:
    fitting = capacity.open_files // _FILES_PER_CLIENT if capacity.open_files else MAX_CONNECTIONS
    connections = typed_json(
        "extensions.resource_monitors.downstream_connections.v3.DownstreamConnectionsConfig",
        max_active_downstream_connections=min(fitting, MAX_CONNECTIONS),
    )
    monitors = [
        {"name": "envoy.resource_monitors.global_downstream_max_connections", "typed_config": connections}
    ]
    if not capacity.memory_bytes:
        return {"resource_monitors": monitors}
    heap = typed_json(
        "extensions.resource_monitors.fixed_heap.v3.FixedHeapConfig",
        max_heap_size_bytes=int(capacity.memory_bytes * _HEAP_SHARE),
    )
    return {
        "refresh_interval": "0.25s",
        "resource_monitors": [*monitors, {"name": _HEAP, "typed_config": heap}],
        "actions": [
            {
                "name": f"envoy.overload_actions.{name}",
                "triggers": [{"name": _HEAP, "threshold": {"value": at}}],
            }
            for name, at in _ACTIONS.items()
        ],
    }
