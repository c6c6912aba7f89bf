"""The routes that a host has besides its own: for odd paths, odd methods and unknown paths."""

from pygress.model import paths
from pygress.outputs.envoy import filters, scopes
from pygress.outputs.envoy.wire import safe_regex
from pygress.proto.envoy import Fields


def answering(status: int, *conditions: Fields) -> Fields:
    match = {"prefix": "/", "headers": conditions}
    return {"name": "-", "match": match, "direct_response": {"status": status}}


def cleaner(scoped: bool, *conditions: Fields) -> Fields:
    """Lua cleans the path and has it matched again. If it cannot, this route stays, and refuses."""
    names = (*filters.OPTIONAL, *[filters.DETOUR] * scoped)
    configs = dict.fromkeys(names, filters.switched_on())
    return answering(400, *conditions) | {"typed_per_filter_config": configs}


def _unless(name: str, **test: object) -> Fields:
    return {"name": name, "string_match": test, "invert_match": True}


NOT_FOUND = answering(404)
NO_TRACE = answering(405, {"name": ":method", "string_match": {"exact": "TRACE"}}) | {
    "typed_per_filter_config": {filters.PREPARE: filters.switched_on()}  # which refuses before any plugin
}
# These two are for the small table, where no expression has looked at the request.
NO_ODD_METHOD = answering(
    400, _unless(":method", exact="GET"), _unless(":method", safe_regex=safe_regex(scopes.METHOD))
)
ODD_PATH = (
    _unless(":path", safe_regex=safe_regex(paths.CLEAN + r"(?:\?\C*)?")),
    _unless(scopes.HEADER, exact=str(scopes.WHOLE_CLEANED)),
)
