"""How each Ingress fares in a migration, and why."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from enum import StrEnum

from pygress.diagnostics import Code, Diagnostic, Effect, Ref, Severity
from pygress.migrate.report.causes import CAUSES, Cause
from pygress.migrate.report.findings import Finding
from pygress.model.routes import Host, Shut
from pygress.objects.gateway_api import ROUTE_KINDS

_SHUT_BY_ANOTHER = Cause(
    "An error in another object shuts its routes.", "Mend the error about its host or the gateway's settings."
)


class MigrationVerdict(StrEnum):
    """Worst first."""

    REFUSED = "refused"
    DIFFERS = "differs"
    SAME = "same"


_RANK = {verdict: rank for rank, verdict in enumerate(MigrationVerdict)}


@dataclass(slots=True)
class FindingGroup:
    verdict: MigrationVerdict
    code: str
    key: str  # the annotation or setting, if the cause is one
    cause: Cause
    objects: dict[Ref, None] = field(default_factory=dict)

    @property
    def title(self) -> str:
        return f"{self.code} ({self.key})" if self.key else self.code


@dataclass(frozen=True, slots=True)
class Report:
    findings: list[Finding]
    absent: list[Ref]
    verdicts: dict[Ref, MigrationVerdict]
    groups: list[FindingGroup]
    other_classes: int
    general_differences: tuple[str, ...] = ()
    routes: tuple[bool, ...] = ()  # for each of the Gateway API's, whether a Gateway accepts it

    def count(self, severity: Severity) -> int:
        return sum(finding.diagnostic.severity is severity for finding in self.findings)

    @property
    def tally(self) -> dict[MigrationVerdict, int]:
        counted = Counter(self.verdicts.values())
        return {verdict: counted[verdict] for verdict in reversed(MigrationVerdict)}


def summarise(
    findings: list[Finding],
    absences: list[Diagnostic],
    *,
    ingresses: Collection[Ref],
    served: Collection[Ref],
    hosts: Iterable[Host],
    general_differences: tuple[str, ...] = (),
) -> Report:
    """`served` are those of the `ingresses` that have one of the gateway's classes."""
    diagnostics = [finding.diagnostic for finding in findings]
    verdicts = dict.fromkeys(served, MigrationVerdict.SAME)
    groups: dict[tuple[MigrationVerdict, str, str], FindingGroup] = {}
    for ref, verdict, code, key, cause in [
        *_reasons(diagnostics),
        *_bystanders(diagnostics, absences, hosts),
    ]:
        if ref in verdicts or (ref.kind == "Ingress" and ref not in ingresses):
            verdicts[ref] = min(verdict, verdicts.get(ref, verdict), key=_RANK.__getitem__)
        groups.setdefault((verdict, code, key), FindingGroup(verdict, code, key, cause)).objects[ref] = None
    return Report(
        findings,
        sorted({absence.about for absence in absences if absence.about}),
        dict(sorted(verdicts.items(), key=lambda entry: (_RANK[entry[1]], entry[0]))),
        sorted(groups.values(), key=lambda group: (_RANK[group.verdict], -len(group.objects), group.title)),
        len(ingresses) - len(served),
        general_differences,
    )


_Reason = tuple[Ref, MigrationVerdict, str, str, Cause]


def _reasons(diagnostics: list[Diagnostic]) -> Iterator[_Reason]:
    for diagnostic in diagnostics:
        if diagnostic.ref and diagnostic.effect is not Effect.NONE and diagnostic.code != Code.OTHER_CLASS:
            code = diagnostic.code
            yield diagnostic.ref, _verdict(diagnostic), code.value, _key(diagnostic), CAUSES[code]


def _bystanders(
    diagnostics: list[Diagnostic], absences: list[Diagnostic], hosts: Iterable[Host]
) -> Iterator[_Reason]:
    """An Ingress with nothing wrong is not the same if a broken guard of its host or the gateway shuts it."""
    errors = [diagnostic for diagnostic in diagnostics if diagnostic.severity is Severity.ERROR]
    denials = (error for error in errors if error.effect in (Effect.HOST_DENIED, Effect.ROUTE_DENIED))
    wide = any(not error.ref or error.ref.kind not in ("Ingress", *ROUTE_KINDS) for error in denials)
    culprits = {error.ref for error in errors}
    explained = culprits | {absence.ref for absence in absences if absence.severity is Severity.ERROR}
    for host in hosts if errors else ():
        shut = {route.origin.ref: None for route in host.routes if isinstance(route.action, Shut)}
        if wide or not culprits.isdisjoint(shut):
            for ref in shut:
                if ref and ref not in explained:
                    yield ref, MigrationVerdict.REFUSED, "shut-by-another", "", _SHUT_BY_ANOTHER


def _verdict(diagnostic: Diagnostic) -> MigrationVerdict:
    if diagnostic.severity is Severity.ERROR:
        return MigrationVerdict.REFUSED
    if CAUSES[diagnostic.code].carried_over and diagnostic.effect not in (
        Effect.DIFFERS,
        Effect.NOT_ENFORCED,
    ):
        return MigrationVerdict.SAME
    return MigrationVerdict.DIFFERS


def _key(diagnostic: Diagnostic) -> str:
    match diagnostic.field:
        case ("metadata", "annotations", str(key), *_) | ("data", str(key), *_):
            return key.rpartition("/")[2]
    return ""
