"""The injector's settings: the `sidecarInjectorWebhook` block of a Helm values file."""

import logging
from importlib import metadata
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from pygress.sidecar.conventions import ENVOY_PORTS, STATUS_PORT, MtlsMode, SidecarError
from pygress.sidecar.injection import yaml_text

log = logging.getLogger(__name__)

BLOCK = "sidecarInjectorWebhook"
MAX_FILE_BYTES = 2**20
# Those that shape the injector's own pods.
_CHART_KEYS = """
enabled port namespaceLabel reinvocationPolicy nativeSidecars certificate labels annotations podLabels
podAnnotations updateStrategy minReadySeconds progressDeadlineSeconds revisionHistoryLimit
podDisruptionBudget priorityClassName runtimeClassName nodeSelector tolerations affinity
topologySpreadConstraints dnsPolicy dnsConfig hostAliases podSecurityContext containerSecurityContext
extraEnvs extraVolumes extraVolumeMounts extraContainers replicas resources
"""


class Requirement(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    key: str
    operator: Literal["In", "NotIn", "Exists", "DoesNotExist"]
    values: tuple[str, ...] = ()

    def matches(self, labels: dict[str, str]) -> bool:
        is_present = (
            labels.get(self.key) in self.values if self.operator.endswith("In") else self.key in labels
        )
        return is_present == (self.operator in ("In", "Exists"))


class Selector(msgspec.Struct, frozen=True, rename="camel", forbid_unknown_fields=True):
    match_labels: dict[str, str] = {}
    match_expressions: tuple[Requirement, ...] = ()

    def matches(self, labels: dict[str, str]) -> bool:
        """Unlike elsewhere in Kubernetes, an empty selector matches nothing."""
        if not self.match_labels and not self.match_expressions:
            return False
        has_labels = self.match_labels.items() <= labels.items()
        return has_labels and all(requirement.matches(labels) for requirement in self.match_expressions)


class Resources(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    requests: dict[str, str | int | float] = {}
    limits: dict[str, str | int | float] = {}


class SidecarValues(msgspec.Struct, frozen=True, rename="camel", forbid_unknown_fields=True):
    """A mistyped key here could leave pods open, so it is an error."""

    image: str = ""
    image_pull_policy: Literal["", "Always", "IfNotPresent", "Never"] = ""
    image_pull_secrets: tuple[str, ...] = ()
    resources: Resources = Resources({"cpu": "100m", "memory": "128Mi"}, {"cpu": "2", "memory": "1Gi"})
    status_port: Annotated[int, msgspec.Meta(ge=0, le=65535)] = STATUS_PORT
    mtls_mode: MtlsMode = MtlsMode.PERMISSIVE
    tls_secret: str = ""
    hold_application_until_proxy_starts: bool = False
    enable_prometheus_merge: bool = True

    def __post_init__(self) -> None:
        if self.status_port in ENVOY_PORTS:
            raise ValueError(f"statusPort {self.status_port} is one of Envoy's ports")


class InjectorValues(msgspec.Struct, frozen=True, rename="camel"):
    rewrite_probes: bool = msgspec.field(default=True, name="rewriteAppHTTPProbe")
    policy: str = "enabled"
    never_inject_selector: tuple[Selector, ...] = ()
    always_inject_selector: tuple[Selector, ...] = ()
    sidecar: SidecarValues = SidecarValues()


DEFAULT_IMAGE = f"pygress:{metadata.version('pygress')}"
KNOWN_KEYS = set(_CHART_KEYS.split()) | {
    field.encode_name for field in msgspec.structs.fields(InjectorValues)
}


class ValuesFile:
    """Read again for each review. The last good values stay in use while the file does not load."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._seen: bytes | str = _read(path) if path else b""
        self._values = _parse(path, self._seen) if path else InjectorValues()

    def current(self) -> InjectorValues:
        if self._path:
            self._reload(self._path)
        return self._values

    def _reload(self, path: Path) -> None:
        try:
            contents = _read(path)
            if contents == self._seen:
                return
            if not contents:
                raise SidecarError(f"{path}: the file is empty, as it is halfway through a write")
            self._values, self._seen = _parse(path, contents), contents
            log.info("loaded new values from %s", path)
        except SidecarError as error:
            if str(error) != self._seen:
                log.warning("%s; the previous values stay in use", error)
            self._seen = str(error)


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            contents = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise SidecarError(f"{path}: {error.strerror}") from error
    if len(contents) > MAX_FILE_BYTES:
        raise SidecarError(f"{path}: larger than {MAX_FILE_BYTES} bytes")
    return contents


def _parse(path: Path, contents: bytes) -> InjectorValues:
    try:
        document = msgspec.convert(yaml_text.load_one(yaml_text.decode(contents)) or {}, dict[str, Any])
    except (SidecarError, msgspec.ValidationError) as error:
        raise SidecarError(f"{path}: {error}") from error
    block = document.get(BLOCK) or {}
    try:
        values = msgspec.convert(block, InjectorValues)
    except msgspec.ValidationError as error:
        raise SidecarError(f"{path}: {BLOCK}: {error}") from error
    if document and BLOCK not in document:
        log.warning("%s has no %s block, so the defaults apply", path, BLOCK)
    for key in block.keys() - KNOWN_KEYS:
        log.warning("%s: %s.%s is not a setting and is ignored", path, BLOCK, key)
    return values
