"""Injection as an admission webhook."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pygress.kube.reviews import AdmissionVerdict, Review
from pygress.sidecar.conventions import SidecarError
from pygress.sidecar.injection.pod import Context, inject_pod
from pygress.sidecar.injection.shape import Json, dig
from pygress.sidecar.injection.values import ValuesFile

log = logging.getLogger(__name__)

URL_VARIABLES = {"cluster": "ISTIO_META_CLUSTER_ID", "net": "ISTIO_META_NETWORK"}


@dataclass(frozen=True, slots=True)
class Injector:
    values: ValuesFile
    native: bool

    def __call__(self, review: Review) -> AdmissionVerdict:
        if review.operation not in ("", "CREATE") or review.kind.kind not in ("", "Pod"):
            return AdmissionVerdict()  # a pod's containers cannot change once it exists
        pod = review.object
        name = f"{review.namespace}/{dig(pod, 'metadata', 'name') or dig(pod, 'metadata', 'generateName')}"
        try:
            if pod is None:
                raise SidecarError("the review has no pod")
            variables = _variables(review.subpath)
            injection = inject_pod(
                pod, Context(self.values.current(), self.native, review.namespace, "", variables)
            )
        except SidecarError as error:
            log.warning("refused pod %r: %r", name, str(error))
            return AdmissionVerdict.deny(f"cannot inject the sidecar: {error}")
        if injection.skipped_because:
            log.info("skipped pod %r: %s", name, injection.skipped_because)
        else:
            log.info("injected pod %r", name)
        return AdmissionVerdict(warnings=injection.warnings, patch=list(json_patch(pod, injection.pod)))


def json_patch(old: Any, new: Any, path: str = "") -> Iterator[Json]:
    """RFC 6902 operations that turn `old` into `new`."""
    if old == new:
        return
    if not (isinstance(old, dict) and isinstance(new, dict)):
        yield {"op": "replace", "path": path, "value": new}
        return
    for key in {**old, **new}:
        pointer = f"{path}/{key.replace('~', '~0').replace('/', '~1')}"
        if key not in new:
            yield {"op": "remove", "path": pointer}
        elif old.get(key) is None and (key not in old or new[key] is not None):
            yield {"op": "add", "path": pointer, "value": new[key]}
        else:
            yield from json_patch(old[key], new[key], pointer)


def _variables(subpath: str) -> dict[str, str]:
    """`/inject/cluster/east/net/a` sets variables on the sidecar."""
    segments = subpath.strip("/").split("/") if subpath.strip("/") else []
    if len(segments) % 2 or not all(segments):
        raise SidecarError(f"the webhook's path /inject/{subpath} is not made of name/value pairs")
    pairs = zip(segments[::2], segments[1::2], strict=True)
    return {URL_VARIABLES.get(name, name.upper()): value for name, value in pairs}
