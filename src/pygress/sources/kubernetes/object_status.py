"""What status and Events need to know of an object, and translation does not."""

from typing import Any

from msgspec import Struct

from pygress.kube.documents import Document
from pygress.objects.gateway_api import VERSIONS

REPORTED_KINDS = frozenset({"Ingress", "ConfigMap", "McpBridge", "Http2Rpc", "WasmPlugin", "RoutePolicy"})
# An Event lives in its object's namespace, and a GatewayClass has none.
REPORTED_KINDS |= VERSIONS.keys() - {"GatewayClass"}


class ObjectStatus(Struct, frozen=True, gc=False):
    uid: str
    addresses: tuple[str, ...] = ()


def status_of(kind: str, document: Document) -> ObjectStatus:
    return ObjectStatus(
        document["metadata"].get("uid", ""), balancer_addresses(document) if kind == "Ingress" else ()
    )


def balancer_addresses(document: Document) -> tuple[str, ...]:
    """From the status of an Ingress or of a Service, sorted."""
    status: Any = document.get("status") or {}
    entries = status.get("loadBalancer", {}).get("ingress") or ()
    return tuple(sorted({entry[key] for entry in entries for key in ("ip", "hostname") if entry.get(key)}))
