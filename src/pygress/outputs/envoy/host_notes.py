"""What Lua reads from a virtual host's metadata.

Envoy holds metadata twice, at some 200 bytes a member, and the paths of one Ingress mostly have the same.
So a host can hold the first script's settings once, and its routes name them. prepare.lua reads both.
"""

from collections.abc import Iterable
from functools import cache

from pygress.outputs.envoy import filters
from pygress.outputs.envoy.draft import Draft
from pygress.outputs.envoy.wire import text_digest
from pygress.proto.envoy import Fields, struct
from pygress.proto.wire import framed

_METADATA_FIELD, _NAMESPACES_FIELD, _KEY_FIELD, _VALUE_FIELD = 24, 1, 1, 2


def moved_to_host(draft: Draft) -> tuple[Draft, bytes]:
    """The draft with a name in place of its settings, and those as notes."""
    if not (settings := draft.scripts.get(filters.PREPARE)):
        return draft, b""
    name, naming = text_digest(_notes(settings).hex()), draft.narrowed()
    naming.scripts = draft.scripts | {filters.PREPARE: {"of_host": name}}
    return naming, _notes({f"{name}.{member}": value for member, value in settings.items()})


def as_field(notes: Iterable[bytes], refuses_trace: bool) -> bytes:
    """The metadata of a virtual host. It replaces any that comes earlier in the host's bytes."""
    members = b"".join(dict.fromkeys(notes)) + (b"" if refuses_trace else _routing_trace())
    entry = framed(_KEY_FIELD, filters.PREPARE.encode()) + framed(_VALUE_FIELD, members)
    return framed(_METADATA_FIELD, framed(_NAMESPACES_FIELD, entry)) if members else b""


@cache
def _routing_trace() -> bytes:
    """Without this, trace.lua refuses the method."""
    return _notes({"routes_trace": True})


def _notes(members: Fields) -> bytes:
    return bytes(struct(members).SerializeToString(deterministic=True))  # type: ignore[attr-defined]
