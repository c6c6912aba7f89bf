"""Injecting one pod. Injecting the result again changes nothing."""

import copy
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import msgspec

from pygress.sidecar.conventions import (
    METRICS_VARIABLE,
    PROBERS_VARIABLE,
    PROXY_CONTAINER,
    MtlsMode,
    SidecarError,
)
from pygress.sidecar.injection import placement, template
from pygress.sidecar.injection.merge import merged
from pygress.sidecar.injection.options import MTLS_MODE, PodOptions, read_options, refuse_misplaced
from pygress.sidecar.injection.policy import reason_to_skip
from pygress.sidecar.injection.prometheus import redirect_scraping
from pygress.sidecar.injection.rewrite import rewrite_handlers
from pygress.sidecar.injection.shape import Json, all_containers, check_pod, dig, named, strings
from pygress.sidecar.injection.values import InjectorValues
from pygress.sidecar.probers import decode_probers, encode_probers

STATUS = "sidecar.istio.io/status"
REVISION = "default"
CANONICAL_NAME, CANONICAL_REVISION = "service.istio.io/canonical-name", "service.istio.io/canonical-revision"


@dataclass(frozen=True, slots=True)
class Context:
    """What is known of a pod beyond its own text."""

    values: InjectorValues
    native: bool = True
    namespace: str = ""
    workload: str = ""
    variables: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Injection:
    pod: Json
    warnings: Sequence[str] = ()
    skipped_because: str | None = None


def inject_pod(original: Json, context: Context) -> Injection:
    """Takes a Pod or a pod template, and leaves it as it is. Raises `SidecarError` to refuse it."""
    check_pod(original)
    namespace = dig(original, "metadata", "namespace") or context.namespace
    if reason := reason_to_skip(original, namespace, context.values) or _foreign_sidecar(original):
        asks_for_strict = strings(original, "annotations").get(MTLS_MODE) == MtlsMode.STRICT
        unmet = [f"STRICT mutual TLS is not enforced: the pod gets no sidecar, because {reason}"]
        return Injection(original, unmet if asks_for_strict else (), skipped_because=reason)
    pod = copy.deepcopy(original)
    annotations = strings(pod, "annotations")
    refuse_misplaced(strings(pod, "labels"), "the pod's labels", annotations)
    warnings: list[str] = []
    _inject_spec(pod["spec"], annotations, context, warnings)
    labels = _labels(pod, context.workload)
    pod["metadata"] = (pod.get("metadata") or {}) | {"labels": labels, "annotations": annotations}
    return Injection(pod, warnings)


def _foreign_sidecar(pod: Json) -> str | None:
    arguments = dig(named(all_containers(pod["spec"]), PROXY_CONTAINER), "args") or []
    return "it runs Istio's proxy" if arguments[:1] == ["proxy"] else None


def _inject_spec(spec: Json, annotations: dict[str, str], context: Context, warnings: list[str]) -> None:
    earlier = named(all_containers(spec), PROXY_CONTAINER)
    reinjected = earlier is not None and STATUS in annotations
    native = named(spec.get("initContainers"), PROXY_CONTAINER) is not None if reinjected else context.native
    options = read_options(annotations, context.values, native, warnings)
    overrides = (
        placement.recorded_overrides(annotations)
        if reinjected
        else placement.take_overrides(spec, annotations)
    )
    applications = [each["name"] for each in spec["containers"] if each["name"] not in placement.OWN_NAMES]
    if not applications:
        raise SidecarError("the pod has no container but the sidecar")

    variables = {
        PROBERS_VARIABLE: _probers(spec, options, _variable(earlier, PROBERS_VARIABLE), reinjected, warnings),
        METRICS_VARIABLE: _variable(earlier, METRICS_VARIABLE),
    }
    if options.merge_metrics and options.status_port:
        scraping = redirect_scraping(annotations, options.status_port, warnings, reinjected=reinjected)
        variables[METRICS_VARIABLE] = scraping or variables[METRICS_VARIABLE]

    init = template.init_container(options) if options.capture else None
    placement.place_containers(
        spec, init, template.proxy_container(options, context.variables), overrides, options
    )
    _set_variables(spec, variables)
    volumes = template.volumes(options)
    placement.place_volumes(spec, volumes)
    pull_secrets = context.values.sidecar.image_pull_secrets
    if missing := [{"name": name} for name in pull_secrets if not named(spec.get("imagePullSecrets"), name)]:
        spec["imagePullSecrets"] = [*(spec.get("imagePullSecrets") or ()), *missing]

    annotations[STATUS] = _status(spec, volumes, pull_secrets)
    annotations.setdefault("istio.io/rev", REVISION)
    annotations.setdefault("kubectl.kubernetes.io/default-container", applications[0])
    annotations.setdefault("kubectl.kubernetes.io/default-logs-container", applications[0])


def _probers(spec: Json, options: PodOptions, earlier: str, reinjected: bool, warnings: list[str]) -> str:
    try:
        recorded = decode_probers(earlier)
    except SidecarError as error:
        warnings.append(f"no probe is rewritten, and the agent will not start: {error}")
        return earlier
    probers = rewrite_handlers(spec, options, recorded, warnings, recorded_wins=reinjected)
    return earlier if probers == recorded else _literal(encode_probers(probers))


def _literal(json_text: str) -> str:
    """The kubelet expands `$(NAME)` and `$$` in a variable's value; it does not in a probe."""
    return re.sub(r"\$(?=[$(])", r"\\u0024", json_text)


def _variable(container: Json | None, name: str) -> str:
    return dig(named(dig(container, "env"), name), "value") or ""


def _set_variables(spec: Json, variables: Mapping[str, str]) -> None:
    entries = [{"name": name, "value": value} for name, value in variables.items() if value]
    for container in all_containers(spec):
        if container["name"] == PROXY_CONTAINER:
            container.update(merged(container, {"env": entries}))


def _status(spec: Json, volumes: list[Json], pull_secrets: Sequence[str]) -> str:
    own = {
        group: [name for name in placement.OWN_NAMES if named(spec.get(group), name)]
        for group in placement.GROUPS
    }
    lists = {**own, "volumes": [volume["name"] for volume in volumes], "imagePullSecrets": list(pull_secrets)}
    return msgspec.json.encode(
        {key: names or None for key, names in lists.items()} | {"revision": REVISION}
    ).decode()


def _labels(pod: Json, workload: str) -> dict[str, str]:
    """No `security.istio.io/tlsMode`, which would make Istio's proxies call with Istio's certificates."""
    labels = strings(pod, "labels")
    name = (
        labels.get("app.kubernetes.io/name") or labels.get("app") or workload or _workload_name(pod, labels)
    )
    labels.setdefault(CANONICAL_NAME, name[:63].rstrip("-."))
    labels.setdefault(
        CANONICAL_REVISION, labels.get("app.kubernetes.io/version") or labels.get("version") or "latest"
    )
    return labels


def _workload_name(pod: Json, labels: Mapping[str, str]) -> str:
    name: str = dig(pod, "metadata", "generateName") or dig(pod, "metadata", "name") or ""
    return name.removesuffix(f"-{labels.get('pod-template-hash', '')}-")
