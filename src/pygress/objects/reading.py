"""From a decoded manifest to a typed object."""

import re
import sys
from collections.abc import Callable

from pygress.diagnostics import Ref
from pygress.objects import Object, core, gateway_api, higress, ingress, route_policy
from pygress.objects.fields import Fields, Malformed
from pygress.objects.gateway_api.reading import read_api_object

_CLUSTER_WIDE = ("IngressClass", "GatewayClass", "Namespace")
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._:-]{0,252}")


def _spec(document: Fields) -> dict[str, object]:
    return dict(document.child("spec").raw)


def _plugin(ref: Ref, document: Fields) -> higress.WasmPlugin:
    return higress.WasmPlugin(ref, _spec(document), document.child("metadata").text_map("labels"))


_READERS: dict[str, tuple[tuple[str, ...], Callable[[Ref, Fields], Object]]] = {
    "Ingress": (("networking.k8s.io", "extensions"), ingress.read_ingress),
    "IngressClass": (("networking.k8s.io",), ingress.read_ingress_class),
    "Service": (("",), core.read_service),
    "EndpointSlice": (("discovery.k8s.io",), core.read_endpoint_slice),
    "Endpoints": (("",), core.read_endpoints),
    "Secret": (("",), core.read_secret),
    "ConfigMap": (("",), core.read_config_map),
    "McpBridge": (("networking.higress.io",), lambda ref, doc: higress.McpBridge(ref, _spec(doc))),
    "Http2Rpc": (("networking.higress.io",), lambda ref, doc: higress.Http2Rpc(ref, _spec(doc))),
    "WasmPlugin": (("extensions.higress.io",), _plugin),
    "RoutePolicy": ((route_policy.GROUP,), route_policy.read_route_policy),
    "Namespace": (("",), core.read_namespace),
    **dict.fromkeys(gateway_api.VERSIONS, ((gateway_api.GROUP,), read_api_object)),
}


def identify(document: object, kind: str | None = None) -> Ref | None:
    """The document's ref, or None for a kind that pygress does not read.

    `kind` is for items of an API list, which carry none. Raises `Malformed`.
    """
    fields = Fields(document)
    if kind is None:
        kind = fields.text("kind")
        if kind not in _READERS:
            return None
        api_version = fields.text("apiVersion")
        if not api_version:
            raise Malformed(("apiVersion",), "is required")
        if api_version.rpartition("/")[0] not in _READERS[kind][0]:
            return None
    metadata = fields.child("metadata")
    name, namespace = metadata.text("name"), metadata.text("namespace") or "default"
    for key, value in (("name", name), ("namespace", namespace)):
        if not _NAME.fullmatch(value):
            raise Malformed(("metadata", key), "must be a name of letters, digits, dots and dashes")
    return Ref(sys.intern(kind), "" if kind in _CLUSTER_WIDE else sys.intern(namespace), name)


def read_object(ref: Ref, document: object) -> Object:
    """The object that `identify` named. Raises `Malformed`."""
    return _READERS[ref.kind][1](ref, Fields(document))
