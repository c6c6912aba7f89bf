"""What one object is translated in: the others that it may refer to, and a place to report."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from pygress.diagnostics import Code, Diagnostic, Effect, Field, Ref
from pygress.engine.memo import Reader, Table
from pygress.frontends.resolve.lookup import Lookup
from pygress.model.status import StatusCondition
from pygress.objects.core import ConfigMap, Namespace, Secret
from pygress.objects.gateway_api import GROUP
from pygress.objects.gateway_api.references import (
    Granted,
    ListenerNamespaces,
    LocalReference,
    ReferenceGrant,
    RouteNamespaces,
)

Holder = TypeVar("Holder", Secret, ConfigMap)

_MISSING = {Secret: Code.MISSING_SECRET, ConfigMap: Code.MISSING_CONFIGMAP}
_LONGEST_MESSAGE = 2000


class Objection(NamedTuple):
    """Why a condition is not as it should be."""

    reason: str
    message: str


class NotUsable(Exception):
    """A part of an object cannot be honoured, for one of the API's reasons."""

    def __init__(
        self, reason: str, code: Code, message: str, absent: Ref | None = None, at: Field = ()
    ) -> None:
        """`at` is for a place that is more exact than its catcher knows."""
        super().__init__(message)
        self.objection, self.code, self.absent, self.at = Objection(reason, message), code, absent, at


class GrantKey(NamedTuple):
    namespace: str  # of the grant, and of what it opens
    from_kind: str
    from_namespace: str


Grants = Table[GrantKey, Mapping[Ref, tuple[Granted, ...]]]


def grant_entries(ref: Ref, grant: ReferenceGrant) -> Iterator[tuple[GrantKey, tuple[Granted, ...]]]:
    for grantee in grant.spec.grantees:
        if grantee.group == GROUP:
            yield GrantKey(ref.namespace, grantee.kind, grantee.namespace), grant.spec.to


def condition(kind: str, objection: Objection | None) -> StatusCondition:
    """Where all is well, the API's reason is the condition's own name."""
    if objection is None:
        return StatusCondition(kind, True, kind)
    return StatusCondition(kind, False, objection.reason, objection.message[:_LONGEST_MESSAGE])


@dataclass(frozen=True, slots=True)
class ApiContext:
    ref: Ref
    lookup: Lookup
    reader: Reader
    grants: Grants
    diagnostics: list[Diagnostic] = field(default_factory=list)

    def report(self, code: Code, at: Field, message: str, effect: Effect) -> None:
        self.diagnostics.append(Diagnostic(code, self.ref, at, message, effect))

    def object_to(self, error: NotUsable, at: Field, effect: Effect) -> Objection:
        diagnostic = Diagnostic(error.code, self.ref, error.at or at, str(error), effect, about=error.absent)
        self.diagnostics.append(diagnostic)
        return error.objection

    def reported(self) -> tuple[Diagnostic, ...]:
        return tuple(dict.fromkeys(self.diagnostics))

    def permitted(self, reference: LocalReference) -> Ref:
        """Call it before looking the target up: a refusal must not tell whether that exists."""
        target = reference.target(self.ref.namespace)
        if self.ref.namespace in ("", target.namespace):
            return target
        key = GrantKey(target.namespace, self.ref.kind, self.ref.namespace)
        for granted in (self.reader.get(self.grants, key) or {}).values():
            for each in granted:
                if (each.group, each.kind) == (reference.group, reference.kind) and each.name in (
                    "",
                    target.name,
                ):
                    return target
        message = f"no ReferenceGrant lets a {self.ref.kind} in {self.ref.namespace} refer to {target}"
        raise NotUsable("RefNotPermitted", Code.FOREIGN_REFERENCE, message)

    def fetch(self, kind: type[Holder], reference: LocalReference, reason: str) -> Holder:
        if not reference.is_core(kind.__name__):
            raise NotUsable(reason, Code.BAD_VALUE, f"{kind_of(reference)} is not a {kind.__name__}")
        target = self.permitted(reference)
        if (holder := self.lookup.find(kind, target.namespace, target.name)) is None:
            raise NotUsable(reason, _MISSING[kind], f"{target} does not exist", target)
        return holder

    def is_among(self, allowed: RouteNamespaces | ListenerNamespaces, owner: Ref) -> bool:
        """Whether `owner` lets objects of this one's namespace attach."""
        name = self.ref.namespace
        if allowed.scope != "Selector":
            return allowed.scope == "All" or (allowed.scope == "Same" and name == owner.namespace)
        namespace = self.lookup.find(Namespace, "", name)
        labels = (namespace.labels if namespace else {}) | {"kubernetes.io/metadata.name": name}
        return allowed.selector is not None and allowed.selector.fits(labels)


def kind_of(reference: LocalReference) -> str:
    return f"the kind {reference.kind}" + (f" of {reference.group}" if reference.group else "")
