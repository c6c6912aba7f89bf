"""BackendTLSPolicy: how to verify a Service, and which of several policies says so."""

from collections.abc import Iterator, Mapping

from msgspec import Struct

from pygress.diagnostics import Code, Diagnostic, Effect, Ref, quoted
from pygress.frontends.gateway_api.certificates import NO_AUTHORITY, trusted
from pygress.frontends.gateway_api.context import ApiContext, NotUsable, Objection, condition, kind_of
from pygress.model.status import ACCEPTED, RESOLVED_REFS, StatusCondition
from pygress.model.tls import BackendTls
from pygress.objects.gateway_api.backend_tls import BackendTLSPolicy

_VALIDATION = ("spec", "validation")


class TlsPolicy(Struct, frozen=True):
    source: BackendTLSPolicy
    tls: BackendTls | None  # None keeps its Services from being reached at all
    refusal: Objection | None
    unresolved: Objection | None
    diagnostics: tuple[Diagnostic, ...]

    def sections(self, service: Ref) -> set[str]:
        """The names of the ports that it is for. The empty one is the whole Service."""
        targets = self.source.spec.target_refs
        return {
            each.section_name for each in targets if each.is_core("Service") and each.name == service.name
        }


def parse_policy(source: BackendTLSPolicy, context: ApiContext) -> TlsPolicy:
    spec, validation = source.spec, source.spec.validation
    if source.is_unreadable:
        return TlsPolicy(source, None, Objection("Invalid", "its manifest cannot be loaded"), None, ())
    for index, target in enumerate(spec.target_refs):
        if not target.is_core("Service"):
            message = f"{kind_of(target)} is not a Service"
            context.report(Code.BAD_VALUE, ("spec", "targetRefs", index), message, Effect.NOT_ENFORCED)
    if spec.options:
        context.report(
            Code.UNSUPPORTED_SETTING, ("spec", "options"), "pygress has no TLS options", Effect.IGNORED
        )
    authority, unresolved = trusted(validation.ca_certificate_refs, _VALIDATION, "InvalidKind", context)
    refusal = Objection(NO_AUTHORITY, unresolved.message) if unresolved and not authority else None
    if validation.well_known not in ("", "System"):
        error = NotUsable("Invalid", Code.BAD_VALUE, f"{quoted(validation.well_known)} is not System")
        refusal = context.object_to(error, (*_VALIDATION, "wellKnownCACertificates"), Effect.NOT_SERVED)
    names = tuple(name.hostname or name.uri for name in validation.subject_alt_names)
    tls = BackendTls(
        validation.hostname,
        authority=authority,
        expected_name="" if names else validation.hostname,
        alternative_names=names,
        trusts_system=bool(validation.well_known),
    )
    return TlsPolicy(source, None if refusal else tls, refusal, unresolved, context.reported())


def targets_of(ref: Ref, policy: TlsPolicy) -> Iterator[tuple[Ref, TlsPolicy]]:
    targets = policy.source.spec.target_refs
    return ((each.target(ref.namespace), policy) for each in targets if each.is_core("Service"))


def governing(service: Ref, port_name: str, policies: Mapping[Ref, TlsPolicy]) -> TlsPolicy | None:
    """The oldest for that port, or else the oldest for the whole Service."""
    return _oldest(service, port_name, policies) or _oldest(service, "", policies)


def policy_conditions(
    policy: TlsPolicy, rivals: Mapping[Ref, Mapping[Ref, TlsPolicy]]
) -> tuple[StatusCondition, ...]:
    """`rivals` are all the policies of each of its Services."""
    winners = [
        winner.source.ref
        for service, policies in sorted(rivals.items())
        for section in sorted(policy.sections(service))
        if (winner := _oldest(service, section, policies))
    ]
    conflict = None
    if winners and policy.source.ref not in winners:
        conflict = Objection("Conflicted", f"{winners[0]} is older, and has the same target")
    return condition(ACCEPTED, conflict or policy.refusal), condition(RESOLVED_REFS, policy.unresolved)


def _oldest(service: Ref, section: str, policies: Mapping[Ref, TlsPolicy]) -> TlsPolicy | None:
    fitting = (policy for policy in policies.values() if section in policy.sections(service))
    return min(fitting, key=lambda policy: policy.source.seniority, default=None)
