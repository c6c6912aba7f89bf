"""One pod's sidecar settings: its annotations, checked, over the injector's values."""

import ipaddress
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, TypeVar

import msgspec

from pygress.sidecar.conventions import (
    DRAIN_SECONDS,
    ENVOY_LOG_LEVELS,
    ENVOY_PORTS,
    MtlsMode,
    SidecarError,
    parse_port,
    parse_ports,
    parse_ports_or_all,
)
from pygress.sidecar.injection import yaml_text
from pygress.sidecar.injection.shape import Json
from pygress.sidecar.injection.values import DEFAULT_IMAGE, InjectorValues, Resources

T = TypeVar("T")
D = TypeVar("D")

PROXY_CONFIG = "proxy.istio.io/config"
OWN_PREFIX = "sidecar.pygress.io/"
MTLS_MODE, TLS_SECRET = OWN_PREFIX + "mtls-mode", OWN_PREFIX + "tls-secret"
TRAFFIC = "traffic.sidecar.istio.io/"
READINESS = "readiness.status.sidecar.istio.io/"
READINESS_DEFAULTS = {"initialDelaySeconds": 0, "periodSeconds": 15, "failureThreshold": 4}
RESOURCES = {
    "sidecar.istio.io/proxyCPU": ("requests", "cpu"),
    "sidecar.istio.io/proxyMemory": ("requests", "memory"),
    "sidecar.istio.io/proxyCPULimit": ("limits", "cpu"),
    "sidecar.istio.io/proxyMemoryLimit": ("limits", "memory"),
}
BOOLEANS = dict.fromkeys(("1", "t", "T", "true", "TRUE", "True"), True) | dict.fromkeys(
    ("0", "f", "F", "false", "FALSE", "False"), False
)
QUANTITY = r"\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?"
DURATION_PART = r"([0-9]{1,9}(?:\.[0-9]+)?)(ms|s|m|h)"
UNIT_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}


class ProxyConfig(msgspec.Struct, frozen=True, rename="camel"):
    """The part of Istio's ProxyConfig that means something to this sidecar."""

    hold_application_until_proxy_starts: bool | None = None
    termination_drain_duration: Annotated[str, msgspec.Meta(pattern=rf"\A({DURATION_PART})+\Z")] | None = None
    concurrency: Annotated[int, msgspec.Meta(ge=0, le=1024)] = 2
    proxy_metadata: dict[str, str] = {}

    @property
    def drain_seconds(self) -> float:
        if self.termination_drain_duration is None:
            return DRAIN_SECONDS
        parts = re.findall(DURATION_PART, self.termination_drain_duration)
        return sum(float(number) * UNIT_SECONDS[unit] for number, unit in parts)


@dataclass(frozen=True, slots=True, kw_only=True)
class PodOptions:
    native: bool
    hold_application: bool
    rewrite_probes: bool
    merge_metrics: bool
    status_port: int
    capture: bool
    included_ports: tuple[int, ...] | None
    excluded_ports: tuple[int, ...]
    mtls_mode: MtlsMode
    tls_secret: str
    image: str
    image_pull_policy: str
    resources: Json
    readiness: Mapping[str, int]
    log_level: str
    config: ProxyConfig


class _AnnotationReader:
    def __init__(self, annotations: Mapping[str, str], warnings: list[str]) -> None:
        self._annotations = annotations
        self.warnings = warnings

    def get(self, name: str, parse: Callable[[str], T], default: D) -> T | D:
        if name not in self._annotations:
            return default
        try:
            return parse(self._annotations[name])
        except (ValueError, SidecarError) as error:
            raise SidecarError(f"the annotation {name} is invalid: {error}") from error

    def switch(self, name: str, default: bool) -> bool:
        """Istio lets these fall back to the default when they are not booleans."""
        text = self._annotations.get(name)
        if text is not None and text not in BOOLEANS:
            self.warnings.append(f"the annotation {name} is neither true nor false, and is ignored")
        return BOOLEANS.get(text or "", default)


def read_options(
    annotations: Mapping[str, str], values: InjectorValues, native: bool, warnings: list[str]
) -> PodOptions:
    _refuse_typos(annotations)
    read, defaults = _AnnotationReader(annotations, warnings), values.sidecar
    config = read.get(PROXY_CONFIG, lambda text: _proxy_config(text, warnings), ProxyConfig())
    hold = config.hold_application_until_proxy_starts
    options = PodOptions(
        native=read.get("sidecar.istio.io/nativeSidecar", _boolean, native),
        hold_application=defaults.hold_application_until_proxy_starts if hold is None else hold,
        rewrite_probes=read.switch("sidecar.istio.io/rewriteAppHTTPProbers", values.rewrite_probes),
        merge_metrics=read.switch("prometheus.io/scrape", True)
        and read.switch("prometheus.istio.io/merge-metrics", defaults.enable_prometheus_merge),
        status_port=read.get("status.sidecar.istio.io/port", _status_port, defaults.status_port),
        capture=read.get("sidecar.istio.io/interceptionMode", _one_of(("REDIRECT", "NONE")), "") != "NONE",
        included_ports=read.get(TRAFFIC + "includeInboundPorts", parse_ports_or_all, None),
        excluded_ports=read.get(TRAFFIC + "excludeInboundPorts", parse_ports, ()),
        mtls_mode=MtlsMode(read.get(MTLS_MODE, _one_of(list(MtlsMode)), defaults.mtls_mode)),
        tls_secret=read.get(
            TLS_SECRET,
            _matching(r"[a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?", "a Secret's name"),
            defaults.tls_secret,
        ),
        image=read.get(
            "sidecar.istio.io/proxyImage", _matching(r"\S+", "an image"), defaults.image or DEFAULT_IMAGE
        ),
        image_pull_policy=defaults.image_pull_policy,
        resources=_resources(read, defaults.resources),
        readiness={
            key: read.get(READINESS + key, _count, value) for key, value in READINESS_DEFAULTS.items()
        },
        log_level=read.get("sidecar.istio.io/logLevel", _one_of(ENVOY_LOG_LEVELS), "warning"),
        config=config,
    )
    _check_outbound(read)
    _check_strict(options)
    return options


def refuse_misplaced(entries: object, place: str, annotations: Mapping[str, str]) -> None:
    """A STRICT that is written anywhere but in the pod's annotations would leave the pod open."""
    for name in entries if isinstance(entries, dict) else ():
        if name in (MTLS_MODE, TLS_SECRET) and name not in annotations:
            raise SidecarError(f"{name} has no effect among {place}; move it to the pod's annotations")


def _refuse_typos(annotations: Mapping[str, str]) -> None:
    """A misspelt STRICT would leave the pod open."""
    for name in annotations:
        if name.startswith(OWN_PREFIX) and name not in (MTLS_MODE, TLS_SECRET):
            raise SidecarError(f"the annotation {name} is unknown; there are {MTLS_MODE} and {TLS_SECRET}")


def _check_strict(options: PodOptions) -> None:
    if options.mtls_mode is MtlsMode.STRICT and not options.tls_secret:
        raise SidecarError(f"STRICT mutual TLS needs a Secret; name one in the annotation {TLS_SECRET}")
    if options.mtls_mode is MtlsMode.STRICT and not options.capture:
        raise SidecarError("STRICT mutual TLS cannot be enforced when the interception mode is NONE")
    listed = options.included_ports
    if options.mtls_mode is MtlsMode.STRICT and listed is not None and {*listed} <= {*options.excluded_ports}:
        raise SidecarError("STRICT mutual TLS cannot be enforced when no inbound port is captured")


def _check_outbound(read: _AnnotationReader) -> None:
    """Outbound traffic is never captured, so only a request to capture some is worth a warning."""
    read.get(TRAFFIC + "excludeOutboundIPRanges", _ranges, None)
    read.get(TRAFFIC + "excludeOutboundPorts", parse_ports, ())
    ranges = read.get(TRAFFIC + "includeOutboundIPRanges", lambda text: text == "*" or _ranges(text), False)
    if read.get(TRAFFIC + "includeOutboundPorts", parse_ports, ()) or ranges:
        read.warnings.append("this sidecar does not capture outbound traffic")


def _resources(read: _AnnotationReader, defaults: Resources) -> Json:
    """Any of the annotations replaces all the defaults, so that a request cannot exceed a default limit."""
    resources: Json = {}
    for name, (bound, resource) in RESOURCES.items():
        if quantity := read.get(name, _matching(QUANTITY, "a quantity"), ""):
            resources.setdefault(bound, {})[resource] = quantity
    return resources or {
        bound: amounts for bound, amounts in msgspec.to_builtins(defaults).items() if amounts
    }


def _proxy_config(text: str, warnings: list[str]) -> ProxyConfig:
    fields = yaml_text.load_one(text) or {}
    config = msgspec.convert(fields, ProxyConfig)
    known = {field.encode_name for field in msgspec.structs.fields(ProxyConfig)}
    warnings += [
        f"{key} in {PROXY_CONFIG} is not supported, and is ignored" for key in fields if key not in known
    ]
    return config


def _status_port(text: str) -> int:
    port = parse_port(text, lowest=0)
    if port in ENVOY_PORTS:
        raise ValueError(f"{port} is one of Envoy's ports")
    return port


def _ranges(text: str) -> list[object]:
    return [ipaddress.ip_network(part.strip(), strict=False) for part in text.split(",")] if text else []


def _count(text: str) -> int:
    return int(_matching(r"[0-9]{1,9}", "a whole number")(text))


def _boolean(text: str) -> bool:
    if text not in BOOLEANS:
        raise ValueError(f"{text!r} is neither true nor false")
    return BOOLEANS[text]


def _one_of(choices: Sequence[str]) -> Callable[[str], str]:
    return _matching("|".join(choices), "one of " + ", ".join(choices))


def _matching(pattern: str, meaning: str) -> Callable[[str], str]:
    def parse(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"{text!r} is not {meaning}")
        return text

    return parse
