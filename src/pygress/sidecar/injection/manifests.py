"""Injection into the workloads of a YAML stream."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from pygress.sidecar.conventions import SidecarError
from pygress.sidecar.injection import yaml_text
from pygress.sidecar.injection.options import refuse_misplaced
from pygress.sidecar.injection.pod import Context, inject_pod
from pygress.sidecar.injection.shape import dig, strings

TEMPLATE = ("spec", "template")
POD_PATHS: dict[tuple[str, str], tuple[str, ...]] = {
    ("", "DeploymentConfig"): TEMPLATE,
    ("", "Pod"): (),
    ("", "PodTemplate"): ("template",),
    ("", "ReplicationController"): TEMPLATE,
    ("apps", "DaemonSet"): TEMPLATE,
    ("apps", "Deployment"): TEMPLATE,
    ("apps", "ReplicaSet"): TEMPLATE,
    ("apps", "StatefulSet"): TEMPLATE,
    ("apps.openshift.io", "DeploymentConfig"): TEMPLATE,
    ("batch", "CronJob"): ("spec", "jobTemplate", *TEMPLATE),
    ("batch", "Job"): TEMPLATE,
}
PREAMBLE = re.compile(r"(?:(?:---)?[ \t]*(?:#[^\r\n]*)?\r?\n)*")


def inject_manifests(text: str, context: Context, report: Callable[[str], None]) -> str:
    """A document that injection does not change is copied as written, comments included."""
    documents = yaml_text.load_documents(text)
    parts: list[str] = []
    for document in documents:
        changed = _inject_object(document.value, context, f"line {document.line}", report)
        parts.append(
            _preamble(document, first=not parts) + yaml_text.dump(document.value)
            if changed
            else document.text
        )
    return "".join(parts) if documents else text


def _preamble(document: yaml_text.YamlDocument, *, first: bool) -> str:
    """The separator and the comments above the content, such as Helm's `# Source:`."""
    match = PREAMBLE.match(document.text)
    preamble = match.group() if match else ""
    return preamble if first or preamble.startswith("---") else "---\n" + preamble


def _inject_object(value: Any, context: Context, line: str, report: Callable[[str], None]) -> bool:
    """Edits the object in place, and says whether it changed."""
    kind, items = str(dig(value, "kind")), dig(value, "items")
    if kind.endswith("List") and isinstance(items, list):
        changes = [_inject_object(item, context, line, report) for item in items]
        return any(changes)
    path = POD_PATHS.get((str(dig(value, "apiVersion")).rpartition("/")[0], kind))
    name, namespace = (str(dig(value, "metadata", key) or "") for key in ("name", "namespace"))
    place = f"{line}: {kind} {name}".rstrip()
    if path is None:
        if dig(value, *TEMPLATE, "spec", "containers"):
            report(f"{place}: not injected, because it is not a kind of workload that is known here")
        return False
    pod = dig(value, *path)
    if pod is None:
        raise SidecarError(f"{place}: it has no {'.'.join(path)}")
    try:
        injection = inject_pod(pod, replace(context, namespace=namespace, workload=name))
        if not injection.skipped_because:
            own = dig(value, "metadata", "annotations")
            refuse_misplaced(own, f"the {kind}'s own annotations", strings(pod, "annotations"))
    except SidecarError as error:
        raise SidecarError(f"{place}: {error}") from error
    if injection.skipped_because:
        report(f"{place}: not injected, because {injection.skipped_because}")
    for warning in injection.warnings:
        report(f"{place}: {warning}")
    changed: bool = injection.pod != pod
    pod.update(injection.pod)
    return changed
