"""A rendered object, as a manifest for kubectl and as a resource for istiod."""

from typing import Any, NamedTuple

from msgspec import Struct

from pygress.proto.istio import codec

Json = dict[str, Any]

LABELS = {"app.kubernetes.io/managed-by": "pygress"}
_NETWORKING = "networking.istio.io"
_EXTENSIONS = "extensions.istio.io"


class IstioKind(NamedTuple):
    group: str
    name: str
    versions: tuple[str, ...]  # those that istiod may ask for; manifests use the first

    def type_urls(self) -> list[str]:
        return [f"{self.group}/{version}/{self.name}" for version in self.versions]


GATEWAY = IstioKind(_NETWORKING, "Gateway", ("v1", "v1alpha3"))
VIRTUAL_SERVICE = IstioKind(_NETWORKING, "VirtualService", ("v1", "v1alpha3"))
DESTINATION_RULE = IstioKind(_NETWORKING, "DestinationRule", ("v1", "v1alpha3"))
SERVICE_ENTRY = IstioKind(_NETWORKING, "ServiceEntry", ("v1", "v1alpha3"))
ENVOY_FILTER = IstioKind(_NETWORKING, "EnvoyFilter", ("v1alpha3",))
WASM_PLUGIN = IstioKind(_EXTENSIONS, "WasmPlugin", ("v1alpha1",))
TRAFFIC_EXTENSION = IstioKind(_EXTENSIONS, "TrafficExtension", ("v1alpha1",))


class IstioObject(Struct, frozen=True):
    """All objects live in the gateway's namespace."""

    kind: IstioKind
    name: str
    spec: Json
    annotations: dict[str, str] = {}

    def manifest(self, namespace: str) -> Json:
        metadata = {"name": self.name, "namespace": namespace, "labels": LABELS}
        return {
            "apiVersion": f"{self.kind.group}/{self.kind.versions[0]}",
            "kind": self.kind.name,
            "metadata": metadata | present(annotations=self.annotations),
            "spec": self.spec,
        }

    def encode(self, namespace: str) -> bytes:
        return codec.encode(self.kind.name, f"{namespace}/{self.name}", self.spec, LABELS, self.annotations)


def present(**fields: object) -> Json:
    """Leave out what is empty, which both Istio and Envoy read as unset."""
    return {name: value for name, value in fields.items() if value}


def duration(seconds: float | None) -> str | None:
    """Istio refuses a whole object over a duration that is not a positive number of milliseconds."""
    if not seconds:
        return None
    return f"{max(seconds, 0.001):.3f}".rstrip("0").rstrip(".") + "s"
