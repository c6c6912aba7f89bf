"""Moves what a VirtualService can say out of an Envoy route. What stays behind goes into an EnvoyFilter."""

from pygress.outputs.envoy.profile import COMPANION_CLUSTER
from pygress.outputs.istio.matches import is_portable
from pygress.outputs.istio.objects import Json, duration, present

_OVERWRITE, _APPEND = "OVERWRITE_IF_EXISTS_OR_ADD", "APPEND_IF_EXISTS_OR_ADD"


def lift_forward(route: Json, destinations: list[Json]) -> Json:
    """Changes `route`. `destinations` are in the order of its clusters."""
    action = route["route"]
    lifted = present(
        route=_lift_destinations(action, destinations),
        rewrite=_lift_rewrite(action),
        timeout=duration(float(action.pop("timeout", "0s").removesuffix("s"))),
    )
    if not action:
        del route["route"]
    return lifted


def lift_headers(holder: Json) -> Json:
    return present(request=_lift_edits(holder, "request"), response=_lift_edits(holder, "response"))


def _lift_destinations(action: Json, destinations: list[Json]) -> list[Json]:
    if "cluster" in action:
        if action["cluster"] != COMPANION_CLUSTER:  # which no VirtualService can name
            del action["cluster"]
        return [{"destination": destinations[0]}]
    clusters = [dict(cluster) for cluster in action["weighted_clusters"]["clusters"]]
    lifted = [
        present(destination=destination, weight=cluster["weight"], headers=lift_headers(cluster))
        for cluster, destination in zip(clusters, destinations, strict=True)
    ]
    if any(cluster.keys() - {"name", "weight"} for cluster in clusters):
        # A patch cannot edit one of several destinations, but it can replace a single one with all.
        return [{"destination": destinations[0]}]
    del action["weighted_clusters"]
    return lifted


def _lift_rewrite(action: Json) -> Json:
    rewrite = present(authority=action.pop("host_rewrite_literal", None))
    path = action.get("regex_rewrite")
    if path and path["substitution"] and is_portable(path["pattern"]["regex"]):
        rewrite["uriRegexRewrite"] = {"match": path["pattern"]["regex"], "rewrite": path["substitution"]}
        del action["regex_rewrite"]
    return rewrite


def _lift_edits(holder: Json, side: str) -> Json:
    """Istio sets first and then appends, with one value for each name."""
    lifted: Json = {"set": {}, "add": {}}
    edits = holder.get(f"{side}_headers_to_add", [])
    names = [edit["header"]["key"] for edit in edits]
    if len(set(names)) == len(names) and all(map(_is_plain, edits)):
        for edit in holder.pop(f"{side}_headers_to_add", []):
            group = "set" if edit.get("append_action") == _OVERWRITE else "add"
            lifted[group][edit["header"]["key"]] = edit["header"]["value"]
    return present(**lifted, remove=holder.pop(f"{side}_headers_to_remove", None))


def _is_plain(edit: Json) -> bool:
    """A formatter stays in the patch: istiod refuses a whole VirtualService over a % that it misreads."""
    value = edit["header"].get("value", "")
    usual = edit.keys() <= {"header", "append_action"} and edit.get("append_action", _APPEND) in (
        _OVERWRITE,
        _APPEND,
    )
    return usual and value != "" and "%" not in value
