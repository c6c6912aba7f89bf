"""GatewayClass, Gateway and ListenerSet."""

import ipaddress
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Annotated, Literal

from msgspec import field

from pygress.objects.gateway_api import GROUP
from pygress.objects.gateway_api.references import (
    GatewayReference,
    ListenerNamespaces,
    LocalReference,
    ObjectReference,
    RouteNamespaces,
    SecretReference,
)
from pygress.objects.gateway_api.schema import (
    ApiGroup,
    ApiManifest,
    DnsName,
    Hostname,
    KindName,
    Name,
    PortNumber,
    Schema,
    at_most,
    demand,
    demand_distinct,
    form,
)

_METADATA_KEY = re.compile(r"(?:[a-z0-9.-]{1,253}/)?(?:[A-Za-z0-9][-A-Za-z0-9_.]{0,61})?[A-Za-z0-9]")


class GatewayClassSpec(Schema, frozen=True, kw_only=True):
    controller_name: Annotated[str, form(r"[a-z0-9.-]+/\S+", "a domain and a path", 253)]
    description: Annotated[str, at_most(64)] = ""
    parameters_ref: ObjectReference | None = None


class GatewayClass(ApiManifest, frozen=True):
    spec: GatewayClassSpec


class RouteKind(Schema, frozen=True, kw_only=True):
    group: ApiGroup = GROUP
    kind: KindName


class AllowedRoutes(Schema, frozen=True, kw_only=True):
    namespaces: RouteNamespaces = RouteNamespaces()
    kinds: Annotated[tuple[RouteKind, ...], at_most(8)] = ()


class ListenerTls(Schema, frozen=True, kw_only=True):
    mode: Literal["Terminate", "Passthrough"] = "Terminate"
    certificate_refs: Annotated[tuple[SecretReference, ...], at_most(64)] = ()
    options: Annotated[dict[str, str], at_most(16)] = field(default_factory=dict)

    def __post_init__(self) -> None:
        is_complete = self.mode != "Terminate" or self.certificate_refs or self.options
        demand(is_complete, "needs certificateRefs, unless its mode is Passthrough")


class ListenerSpec(Schema, frozen=True, kw_only=True):
    name: DnsName
    port: PortNumber
    protocol: Annotated[str, form("[a-zA-Z0-9][-a-zA-Z0-9./]*", "the name of a protocol", 255)]
    hostname: Hostname = ""
    tls: ListenerTls | None = None
    allowed_routes: AllowedRoutes = AllowedRoutes()

    def __post_init__(self) -> None:
        protocol, tls = self.protocol, self.tls
        demand(not tls or protocol not in ("HTTP", "TCP", "UDP"), f"cannot have tls with {protocol}")
        demand(not tls or protocol != "HTTPS" or tls.mode == "Terminate", "must terminate TLS for HTTPS")
        demand(tls or protocol != "TLS", "needs tls.mode for the protocol TLS")
        demand(not self.hostname or protocol not in ("TCP", "UDP"), f"cannot have a hostname with {protocol}")


class _WithListeners(Schema, frozen=True, kw_only=True):
    listeners: Annotated[tuple[ListenerSpec, ...], at_most(64, least=1)]

    def __post_init__(self) -> None:
        demand_distinct((each.name for each in self.listeners), "listeners of one name")
        places = ((each.port, each.protocol, each.hostname) for each in self.listeners)
        demand_distinct(places, "listeners with the same port, protocol and hostname")

    def references(self) -> Iterator[LocalReference]:
        """To Secrets and ConfigMaps."""
        for listener in self.listeners:
            yield from listener.tls.certificate_refs if listener.tls else ()


class RequestedAddress(Schema, frozen=True, kw_only=True):
    type: Name = "IPAddress"
    value: Annotated[str, at_most(253)] = ""

    def __post_init__(self) -> None:
        if self.type == "IPAddress" and self.value:
            with suppress(ValueError):
                ipaddress.ip_address(self.value)
                return
            demand(False, "must have an IP address as its value")


class InfrastructureSpec(Schema, frozen=True, kw_only=True):
    labels: Annotated[dict[str, str], at_most(8)] = field(default_factory=dict)
    annotations: Annotated[dict[str, str], at_most(16)] = field(default_factory=dict)
    parameters_ref: LocalReference | None = None

    def __post_init__(self) -> None:
        keys = (*self.labels, *self.annotations)
        demand(all(map(_METADATA_KEY.fullmatch, keys)), "has a key that no label or annotation can have")


class AllowedListeners(Schema, frozen=True, kw_only=True):
    namespaces: ListenerNamespaces = ListenerNamespaces()


class ClientValidation(Schema, frozen=True, kw_only=True):
    ca_certificate_refs: Annotated[tuple[ObjectReference, ...], at_most(16, least=1)]
    mode: Literal["AllowValidOnly", "AllowInsecureFallback"] = "AllowValidOnly"


class FrontendPolicy(Schema, frozen=True, kw_only=True):
    validation: ClientValidation | None = None


class PortPolicy(Schema, frozen=True, kw_only=True):
    port: PortNumber
    tls: FrontendPolicy


class FrontendTls(Schema, frozen=True, kw_only=True):
    default: FrontendPolicy
    per_port: Annotated[tuple[PortPolicy, ...], at_most(64)] = ()

    def __post_init__(self) -> None:
        demand_distinct((each.port for each in self.per_port), "entries for one port")

    def validation_on(self, port: int) -> ClientValidation | None:
        return next((each.tls for each in self.per_port if each.port == port), self.default).validation

    def validations(self) -> list[ClientValidation]:
        policies = (self.default, *(each.tls for each in self.per_port))
        return [policy.validation for policy in policies if policy.validation]


class BackendIdentity(Schema, frozen=True, kw_only=True):
    client_certificate_ref: SecretReference | None = None


class GatewayTls(Schema, frozen=True, kw_only=True):
    frontend: FrontendTls = FrontendTls(default=FrontendPolicy())
    backend: BackendIdentity = BackendIdentity()


class GatewaySpec(_WithListeners, frozen=True, kw_only=True):
    gateway_class_name: Name
    addresses: Annotated[tuple[RequestedAddress, ...], at_most(16)] = ()
    infrastructure: InfrastructureSpec = InfrastructureSpec()
    allowed_listeners: AllowedListeners = AllowedListeners()
    tls: GatewayTls = GatewayTls()
    default_scope: Literal["All", "None"] = "None"

    def __post_init__(self) -> None:
        super().__post_init__()
        demand_distinct((each for each in self.addresses if each.value), "equal addresses")

    def references(self) -> Iterator[LocalReference]:
        yield from super().references()
        for validation in self.tls.frontend.validations():
            yield from validation.ca_certificate_refs
        yield from filter(None, (self.tls.backend.client_certificate_ref, self.infrastructure.parameters_ref))


class GatewayResource(ApiManifest, frozen=True):
    spec: GatewaySpec
    uid: str = ""


class ListenerSetSpec(_WithListeners, frozen=True, kw_only=True):
    parent_ref: GatewayReference


class ListenerSet(ApiManifest, frozen=True):
    spec: ListenerSetSpec
