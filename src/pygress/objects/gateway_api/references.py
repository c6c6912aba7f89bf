"""How one object names another, and the ReferenceGrant that lets it across namespaces."""

from collections.abc import Mapping
from typing import Annotated, Literal

from msgspec import Meta, field

from pygress.diagnostics import Ref
from pygress.objects.gateway_api import GROUP
from pygress.objects.gateway_api.schema import (
    ApiGroup,
    ApiManifest,
    DnsName,
    KindName,
    Name,
    NamespaceName,
    PortNumber,
    Schema,
    at_most,
    demand,
)


class LocalReference(Schema, frozen=True, kw_only=True):
    group: ApiGroup
    kind: KindName
    name: Name

    def target(self, own_namespace: str) -> Ref:
        return Ref(self.kind, own_namespace, self.name)

    def is_core(self, *kinds: str) -> bool:
        return not self.group and self.kind in kinds


class ObjectReference(LocalReference, frozen=True, kw_only=True):
    namespace: NamespaceName = ""

    def target(self, own_namespace: str) -> Ref:
        return Ref(self.kind, self.namespace or own_namespace, self.name)


class SecretReference(ObjectReference, frozen=True, kw_only=True):
    group: ApiGroup = ""
    kind: KindName = "Secret"


class GatewayReference(ObjectReference, frozen=True, kw_only=True):
    group: ApiGroup = GROUP
    kind: KindName = "Gateway"


class ParentReference(GatewayReference, frozen=True, kw_only=True):
    section_name: DnsName = ""
    port: PortNumber = 0


class BackendReference(ObjectReference, frozen=True, kw_only=True):
    group: ApiGroup = ""
    kind: KindName = "Service"
    port: PortNumber = 0

    def __post_init__(self) -> None:
        demand(self.port or not self.is_core("Service"), "needs a port")


class WeightedReference(BackendReference, frozen=True, kw_only=True):
    weight: Annotated[int, Meta(ge=0, le=1_000_000)] = 1


class LabelRequirement(Schema, frozen=True, kw_only=True):
    key: str
    operator: str
    values: tuple[str, ...] = ()

    def fits(self, labels: Mapping[str, str]) -> bool:
        """The definitions let any operator through. One that Kubernetes does not know selects nothing."""
        listed, present = labels.get(self.key) in self.values, self.key in labels
        answers = {"In": listed, "NotIn": not listed, "Exists": present, "DoesNotExist": not present}
        return answers.get(self.operator, False)


class LabelSelector(Schema, frozen=True, kw_only=True):
    match_labels: dict[str, str] = field(default_factory=dict)
    match_expressions: tuple[LabelRequirement, ...] = ()

    def fits(self, labels: Mapping[str, str]) -> bool:
        has_labels = self.match_labels.items() <= labels.items()
        return has_labels and all(requirement.fits(labels) for requirement in self.match_expressions)


class RouteNamespaces(Schema, frozen=True, kw_only=True):
    scope: Literal["All", "Selector", "Same"] = field(default="Same", name="from")
    selector: LabelSelector | None = None


class ListenerNamespaces(Schema, frozen=True, kw_only=True):
    scope: Literal["All", "Selector", "Same", "None"] = field(default="None", name="from")
    selector: LabelSelector | None = None


class Grantee(Schema, frozen=True, kw_only=True):
    group: ApiGroup
    kind: KindName
    namespace: NamespaceName


class Granted(Schema, frozen=True, kw_only=True):
    group: ApiGroup
    kind: KindName
    name: Name = ""  # all of the kind, if empty


class ReferenceGrantSpec(Schema, frozen=True, kw_only=True):
    grantees: Annotated[tuple[Grantee, ...], at_most(16, least=1)] = field(name="from")
    to: Annotated[tuple[Granted, ...], at_most(16, least=1)]


class ReferenceGrant(ApiManifest, frozen=True):
    spec: ReferenceGrantSpec
