"""From the tags of Envoy's statistics to the labels that users see."""

import os
import socket
from collections.abc import Mapping

from pygress.traffic import stats

Labels = dict[str, str]

_ABSENT = "-"
_CLIENT_LEFT = "499"  # as nginx has it; Envoy says 0
_CONTROLLER_CLASS = "pygress"


def own_labels(joined: Mapping[str, str]) -> Labels:
    """The part `source` is absent for a plain Ingress. Otherwise it has a kind, and perhaps a backend."""
    values = joined[stats.JOINED_TAG].split(stats.SEPARATOR, len(stats.JOINED_PARTS) - 1)
    tags = dict(zip(stats.JOINED_PARTS, values, strict=True))
    namespace, _, name = _present(tags["route"]).rpartition("/")
    kind, _, backend = _present(tags["source"]).partition(" ")
    return {
        "namespace": namespace,
        "kind": kind or ("Ingress" if name else ""),
        "name": name,
        "service": _backend(backend or tags["cluster"])[1],
        "status": _status(tags),
    }


def nginx_labels(tags: Mapping[str, str]) -> Labels:
    """As in ingress-nginx, a canary's requests count for the Ingress and Service that it stands in for."""
    namespace, _, name = _present(tags["route"]).rpartition("/")
    chosen = _backend(tags["cluster"])
    service = _present(tags["service"]) or chosen[1]
    is_canary = _present(tags["canaries"]) and chosen[1] not in ("", service)
    return controller_labels() | {
        "namespace": namespace,
        "ingress": _present(tags["ingress"]) or name,
        "service": service,
        "canary": "-".join(chosen) if is_canary else "",
        "host": "_" if tags["host"] in ("*", _ABSENT) else tags["host"],
        "path": _present(tags["path"]),
        "method": tags["method"],
        "status": _status(tags),
    }


def controller_labels() -> Labels:
    return {
        "controller_namespace": os.environ.get("POD_NAMESPACE", ""),
        "controller_class": _CONTROLLER_CLASS,
        "controller_pod": os.environ.get("POD_NAME") or socket.gethostname(),
    }


def _backend(cluster: str) -> tuple[str, str, str]:
    """The namespace, name and port in a cluster's name: `[NAMESPACE/]NAME[:PORT][/SETTINGS]`."""
    first, _, rest = _present(cluster).partition("/")
    namespace, address = ("", first) if ":" in first or not rest else (first, rest.partition("/")[0])
    name, colon, port = address.rpartition(":")
    return (namespace, name, port) if colon else (namespace, address, "")


def _status(tags: Mapping[str, str]) -> str:
    return _CLIENT_LEFT if tags["status"] in ("0", _ABSENT) else tags["status"]


def _present(value: str) -> str:
    return "" if value == _ABSENT else value
