"""BackendTLSPolicy."""

from typing import Annotated, Literal

from msgspec import field

from pygress.objects.gateway_api.references import LocalReference
from pygress.objects.gateway_api.schema import (
    ApiManifest,
    DnsName,
    Hostname,
    Name,
    Schema,
    at_most,
    demand,
    demand_distinct,
    form,
)


class PolicyTarget(LocalReference, frozen=True, kw_only=True):
    section_name: DnsName = ""


class AlternativeName(Schema, frozen=True, kw_only=True):
    type: Literal["Hostname", "URI"]
    hostname: Hostname = ""
    uri: Annotated[str, form(r"[^:/?#]+://.*", "an absolute URI", 253)] = ""

    def __post_init__(self) -> None:
        given = (bool(self.hostname), bool(self.uri))
        demand(
            given == (self.type == "Hostname", self.type == "URI"), f"must have just a {self.type.lower()}"
        )


class BackendValidation(Schema, frozen=True, kw_only=True):
    hostname: DnsName
    ca_certificate_refs: Annotated[tuple[LocalReference, ...], at_most(8)] = ()
    well_known: Name = field(default="", name="wellKnownCACertificates")
    subject_alt_names: Annotated[tuple[AlternativeName, ...], at_most(5)] = ()

    def __post_init__(self) -> None:
        has_one = bool(self.ca_certificate_refs) != bool(self.well_known)
        demand(has_one, "needs either caCertificateRefs or wellKnownCACertificates")


class BackendTlsSpec(Schema, frozen=True, kw_only=True):
    target_refs: Annotated[tuple[PolicyTarget, ...], at_most(16, least=1)]
    validation: BackendValidation
    options: Annotated[dict[str, str], at_most(16)] = field(default_factory=dict)

    def __post_init__(self) -> None:
        demand_distinct(self.target_refs, "equal targetRefs")


class BackendTLSPolicy(ApiManifest, frozen=True):
    spec: BackendTlsSpec
    is_unreadable: bool = False  # it is a guess at a manifest that cannot be loaded
