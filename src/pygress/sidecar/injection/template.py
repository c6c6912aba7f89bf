"""The containers and volumes that a pod is given."""

import copy
from collections.abc import Iterable, Mapping

from pygress.sidecar.conventions import (
    ENVOY_METRICS_PORT,
    HEALTH_PORT,
    INIT_CONTAINER,
    PROXY_CONTAINER,
    READY_PATH,
)
from pygress.sidecar.injection.options import PodOptions
from pygress.sidecar.injection.shape import Json

PROXY_USER = 1337
STATE_VOLUME, STATE_DIR = "istio-envoy", "/run/pygress/proxy"
TLS_VOLUME, TLS_DIR = "istio-certs", "/run/pygress/tls"


def init_container(options: PodOptions) -> Json:
    own_ports = (
        [ENVOY_METRICS_PORT, HEALTH_PORT, options.status_port]
        if options.status_port
        else [ENVOY_METRICS_PORT]
    )
    included = "*" if options.included_ports is None else _join(options.included_ports)
    excluded = _join([*own_ports, *options.excluded_ports])
    arguments = ["capture", f"--include-ports={included}", f"--exclude-ports={excluded}"]
    return _container(INIT_CONTAINER, arguments, options) | {
        "securityContext": _security(0, {"add": ["NET_ADMIN", "NET_RAW"]}),
    }


def proxy_container(options: PodOptions, variables: Mapping[str, str]) -> Json:
    arguments = [
        f"--status-port={options.status_port}",
        f"--mtls-mode={options.mtls_mode}",
        f"--state-dir={STATE_DIR}",
        f"--concurrency={options.config.concurrency}",
        f"--drain-seconds={options.config.drain_seconds:g}",
        f"--envoy-log-level={options.log_level}",
    ]
    mounts: list[Json] = [{"name": STATE_VOLUME, "mountPath": STATE_DIR}]
    if options.tls_secret:
        arguments.append(f"--tls-dir={TLS_DIR}")
        mounts.append({"name": TLS_VOLUME, "mountPath": TLS_DIR, "readOnly": True})
    environment: Json = {
        name: {"value": value} for name, value in {**options.config.proxy_metadata, **variables}.items()
    }
    pod_fields: Json = {
        "INSTANCE_IP": {"valueFrom": {"fieldRef": {"fieldPath": "status.podIP"}}},
        "INSTANCE_IPS": {"valueFrom": {"fieldRef": {"fieldPath": "status.podIPs"}}},
    }
    return _container(PROXY_CONTAINER, arguments, options) | {
        "env": [{"name": name, **source} for name, source in {**environment, **pod_fields}.items()],
        "ports": [{"name": "http-envoy-prom", "containerPort": ENVOY_METRICS_PORT, "protocol": "TCP"}],
        "volumeMounts": mounts,
        "securityContext": _security(PROXY_USER, {}),
        **({"restartPolicy": "Always"} if options.native else {}),
        **(_probes(options) | _hooks(options) if options.status_port else {}),
    }


def volumes(options: PodOptions) -> list[Json]:
    state = {"name": STATE_VOLUME, "emptyDir": {"medium": "Memory"}}
    tls = {"name": TLS_VOLUME, "secret": {"secretName": options.tls_secret}}
    return [state, tls] if options.tls_secret else [state]


def _container(name: str, arguments: list[str], options: PodOptions) -> Json:
    return {
        "name": name,
        "image": options.image,
        **({"imagePullPolicy": options.image_pull_policy} if options.image_pull_policy else {}),
        "command": ["pygress"],
        "args": ["agent", *arguments],
        "resources": copy.deepcopy(options.resources),
    }


def _security(user: int, capabilities: Json) -> Json:
    return {
        "runAsUser": user,
        "runAsGroup": user,
        "runAsNonRoot": user != 0,
        "privileged": False,
        "allowPrivilegeEscalation": False,
        "readOnlyRootFilesystem": user != 0,  # iptables-legacy writes a lock file
        "capabilities": {**capabilities, "drop": ["ALL"]},
    }


def _probes(options: PodOptions) -> Json:
    def probe(timing: Mapping[str, int]) -> Json:
        stated = {key: value for key, value in timing.items() if value}  # the API server drops zeros
        return {"httpGet": {"path": READY_PATH, "port": HEALTH_PORT}, "timeoutSeconds": 3, **stated}

    return {
        "startupProbe": probe({"periodSeconds": 1, "failureThreshold": 600}),
        "readinessProbe": probe(options.readiness),
    }


def _hooks(options: PodOptions) -> Json:
    def hook(event: str, action: str) -> Json:
        command = ["pygress", "agent", action, f"--status-port={options.status_port}"]
        return {"lifecycle": {event: {"exec": {"command": command}}}}

    if options.native:
        return hook("preStop", "drain")
    return hook("postStart", "wait") if options.hold_application else {}


def _join(ports: Iterable[int]) -> str:
    return ",".join(map(str, dict.fromkeys(ports)))
