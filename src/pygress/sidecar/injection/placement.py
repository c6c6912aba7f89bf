"""Putting the sidecar's containers and volumes into a pod that may have some of them already."""

import msgspec

from pygress.sidecar.conventions import INIT_CONTAINER, PROXY_CONTAINER, SidecarError
from pygress.sidecar.injection.merge import merged
from pygress.sidecar.injection.options import PodOptions
from pygress.sidecar.injection.shape import Containers, Json, all_containers, named

OVERRIDES = "proxy.istio.io/overrides"
GROUPS = ("initContainers", "containers")
OWN_NAMES = (INIT_CONTAINER, PROXY_CONTAINER)
# The template has these only for some settings, so an earlier injection may have left stale ones.
CONDITIONAL_FIELDS = ("restartPolicy", "lifecycle", "startupProbe", "readinessProbe")


def take_overrides(spec: Json, annotations: dict[str, str]) -> Json:
    """Move the containers of our names that the pod's author wrote into the annotation."""
    overrides = {}
    for group in GROUPS:
        if own := [container for container in spec.get(group) or () if container["name"] in OWN_NAMES]:
            overrides[group] = own
            spec[group] = [container for container in spec[group] if container["name"] not in OWN_NAMES]
    if overrides:
        annotations[OVERRIDES] = msgspec.json.encode(overrides).decode()
    return recorded_overrides(annotations)


def recorded_overrides(annotations: dict[str, str]) -> Json:
    text = annotations.get(OVERRIDES, "{}")
    try:
        msgspec.json.decode(text, type=Containers)
        return msgspec.json.decode(text, type=Json)
    except (ValueError, RecursionError) as error:
        raise SidecarError(f"the annotation {OVERRIDES} is invalid: {error}") from error


def place_containers(
    spec: Json, init: Json | None, proxy: Json, overrides: Json, options: PodOptions
) -> None:
    proxy_group = "initContainers" if options.native else "containers"
    _place(spec, _customised(proxy, overrides), proxy_group, first=options.native or options.hold_application)
    if init:
        _place(spec, _customised(init, overrides), "initContainers", first=options.native)
    else:
        _remove(spec, INIT_CONTAINER)


def place_volumes(spec: Json, volumes: list[Json]) -> None:
    spec["volumes"] = spec.get("volumes") or []
    for volume in volumes:
        present = named(spec["volumes"], volume["name"])
        if present is None:
            spec["volumes"].append(volume)
        elif volume.keys() <= present.keys():
            present.update(merged(present, volume))
        else:
            raise SidecarError(f"the volume name {volume['name']} is needed for the sidecar")


def _customised(container: Json, overrides: Json) -> Json:
    override = named(all_containers(overrides), container["name"]) or {}
    if override.get("image") == "auto":
        # The API server has defaulted the pull policy to Always, taking "auto" for an image without a tag.
        override = {key: value for key, value in override.items() if key not in ("image", "imagePullPolicy")}
    return merged(container, {key: value for key, value in override.items() if key != "restartPolicy"})


def _place(spec: Json, container: Json, group: str, *, first: bool) -> None:
    """A container that is there already keeps its position, and what others have added to it."""
    name = container["name"]
    if present := named(all_containers(spec), name):
        stale = {field for field in CONDITIONAL_FIELDS if field == "lifecycle" or field not in container}
        updated = merged({key: value for key, value in present.items() if key not in stale}, container)
        container = {key: updated[key] for key in (*present, *updated) if key in updated}
    members = spec.get(group) or []
    if named(members, name):
        spec[group] = [container if member["name"] == name else member for member in members]
    else:
        _remove(spec, name)
        spec[group] = [container, *members] if first else [*members, container]


def _remove(spec: Json, name: str) -> None:
    for group in GROUPS:
        if named(spec.get(group), name):
            spec[group] = [container for container in spec[group] if container["name"] != name]
