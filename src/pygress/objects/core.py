"""Services, their endpoints, Secrets, ConfigMaps and Namespaces."""

import base64
from enum import Enum

from msgspec import Struct

from pygress.diagnostics import Ref
from pygress.objects.fields import Fields, Malformed, is_number
from pygress.objects.metadata import creation_time


class ServicePort(Struct, frozen=True, gc=False):
    name: str
    port: int
    target_port: int | None  # None when the target is named
    protocol: str
    app_protocol: str = ""
    target_name: str = ""


class Service(Struct, frozen=True, gc=False):
    ref: Ref
    ports: tuple[ServicePort, ...]
    cluster_ip: str = ""
    external_name: str = ""
    clusters: str = ""  # how the pods of remote clusters take part: `spread`, `local` or else by failover


class Readiness(Enum):
    READY = "ready"
    DRAINING = "draining"  # terminating, but still serving
    NOT_READY = "not ready"


class Member(Struct, frozen=True, gc=False):
    address: str
    port_name: str
    port: int  # 0 where the slice lists no ports
    readiness: Readiness


class EndpointSet(Struct, frozen=True, gc=False):
    """An EndpointSlice or an Endpoints object."""

    ref: Ref
    service: str
    members: tuple[Member, ...]


class Secret(Struct, frozen=True, gc=False):
    ref: Ref
    data: dict[str, bytes]
    created: float | None = None

    def __repr__(self) -> str:
        return f"Secret({self.ref.qualified_name}, redacted)"


class ConfigMap(Struct, frozen=True):
    ref: Ref
    data: dict[str, str]
    binary_data: dict[str, bytes] = {}


class UnreadableConfigMap(Struct, frozen=True):
    """Says that a file defines the ConfigMap of this namespace and name, but cannot be loaded."""

    ref: Ref


class Namespace(Struct, frozen=True):
    ref: Ref
    labels: dict[str, str]


def read_namespace(ref: Ref, document: Fields) -> Namespace:
    return Namespace(ref, document.child("metadata").text_map("labels"))


def read_service(ref: Ref, document: Fields) -> Service:
    spec = document.child("spec")
    cluster_ip = spec.text("clusterIP")
    return Service(
        ref,
        tuple(map(_service_port, spec.children("ports"))),
        "" if cluster_ip == "None" else cluster_ip,
        spec.text("externalName") if spec.text("type") == "ExternalName" else "",
        clusters=document.child("metadata").child("annotations").text("pygress.io/clusters"),
    )


def read_endpoint_slice(ref: Ref, document: Fields) -> EndpointSet:
    service = document.child("metadata").child("labels").text("kubernetes.io/service-name")
    ports = _named_ports(document) or [("", 0)]
    members = []
    for endpoint in document.children("endpoints"):
        readiness = _readiness(endpoint.child("conditions"))
        for address in endpoint.texts("addresses"):
            members += [Member(address, name, port, readiness) for name, port in ports]
    return EndpointSet(ref, service, tuple(members))


def read_endpoints(ref: Ref, document: Fields) -> EndpointSet:
    members = (
        Member(address.text("ip"), name, port, Readiness.READY)
        for subset in document.children("subsets")
        for address in subset.children("addresses")
        for name, port in _named_ports(subset)
    )
    return EndpointSet(ref, ref.name, tuple(members))


def read_secret(ref: Ref, document: Fields) -> Secret:
    plain = {key: value.encode() for key, value in document.text_map("stringData").items()}
    return Secret(ref, _decoded(document, "data") | plain, creation_time(document.child("metadata")))


def read_config_map(ref: Ref, document: Fields) -> ConfigMap:
    return ConfigMap(ref, document.text_map("data"), _decoded(document, "binaryData"))


def _service_port(entry: Fields) -> ServicePort:
    port = entry.port("port")
    if port is None:
        raise Malformed((*entry.path, "port"), "is required")
    text = entry.text("targetPort")
    target: int | None = port
    if text not in ("", "0"):
        target = entry.port("targetPort") if is_number(text) else None
    return ServicePort(
        entry.word("name"),
        port,
        target,
        entry.word("protocol") or "TCP",
        entry.text("appProtocol"),
        "" if target else text,
    )


def _named_ports(parent: Fields) -> list[tuple[str, int]]:
    return [(entry.word("name"), port) for entry in parent.children("ports") if (port := entry.port("port"))]


def _readiness(conditions: Fields) -> Readiness:
    if conditions.flag("ready", default=True):
        return Readiness.READY
    if conditions.flag("terminating") and conditions.flag("serving"):
        return Readiness.DRAINING
    return Readiness.NOT_READY


def _decoded(document: Fields, member: str) -> dict[str, bytes]:
    decoded = {}
    for key, value in document.text_map(member).items():
        try:
            decoded[key] = base64.b64decode("".join(value.split()), validate=True)
        except ValueError:
            raise Malformed((member, key), "is not base64") from None
    return decoded
