"""Paths such as `//admin` must meet the route of their cleaned form, whatever the mesh normalises.

A host with anything to protect or to compute has a first route on which Lua cleans them. A simple host is
spared Lua: its matches take any spelling of a slash, and it refuses the dot segments that Istio leaves.
"""

import re
from collections.abc import Iterable

from msgspec import structs

from pygress.model import paths
from pygress.model.matching import Match, PathKind, PathMatch
from pygress.outputs.envoy.filters import FINISH, PREPARE
from pygress.outputs.istio import filters, matches
from pygress.outputs.istio.objects import Json, present

_CLEAN_TARGET = paths.CLEAN + r"(?:\?.*)?"
ODD: Json = {"withoutHeaders": {":path": {"regex": _CLEAN_TARGET}}}

_SLASH = "(?:/|%2[fF])"
_DOT_SEGMENT = rf".*{_SLASH}(?:\.|%2[eE]){{1,2}}(?:{_SLASH}.*)?"
_UNRESERVED_PATH = re.compile(r"[\w./~-]*", re.ASCII)
# How a plain path is matched on a host of class nginx that has a rewrite.
_PREFIX_AS_REGEX = re.compile(r"\(\?i\)\(\?:([\w/~-]*)\)\.\*", re.ASCII)
_ENDINGS = {PathKind.EXACT: "", PathKind.SEGMENTS: f"(?:{_SLASH}.*)?", PathKind.PREFIX: ".*"}


def cleaner(used_filters: Iterable[str]) -> Json:
    """Which filters run is decided at the first match, so this switches on all that the second could need."""
    cleaned = {"filter": filters.NAMESPACE, "path": [{"key": "cleaned"}], "value": {"bool_match": True}}
    names = sorted({PREPARE, FINISH, *used_filters})
    return {
        "match": {"dynamic_metadata": [cleaned | {"invert": True}]},
        "direct_response": {"status": 400},
        "metadata": {"filter_metadata": {PREPARE: {"odd": True}}},
        "typed_per_filter_config": dict.fromkeys(names, filters.SWITCHED_ON),
    }


def dot_segments(port: int) -> Json:
    """`port` is the Service's, or 0 for any."""
    match = present(uri={"regex": _DOT_SEGMENT}, port=port)
    return {"name": "pygress.dot_segments", "match": [match], "directResponse": {"status": 400}}


def takes_all(path: PathMatch) -> bool:
    return (path.kind, path.value) in ((PathKind.PREFIX, "/"), (PathKind.SEGMENTS, ""))


def tolerant(match: Match) -> list[Json] | None:
    """A VirtualService's matches for the usual spellings of a path, or None if only Lua can tell."""
    path = match.path
    if takes_all(path):
        return matches.native(match)
    if path.kind is PathKind.REGEX and (plain := _PREFIX_AS_REGEX.fullmatch(path.value)):
        path = PathMatch(PathKind.PREFIX, plain[1], ignore_case=True)
    if path.kind is PathKind.REGEX or not _UNRESERVED_PATH.fullmatch(path.value):
        return None
    pattern = re.escape(path.value).replace("/", f"{_SLASH}+") + _ENDINGS[path.kind]
    regex = PathMatch(PathKind.REGEX, "(?i)" * path.ignore_case + pattern)
    return matches.native(structs.replace(match, path=regex))
