"""How each Ingress and each route of the Gateway API fares, and why."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from pygress.diagnostics import Code, Diagnostic, Effect, Ref, Severity
from pygress.migrate.report.causes import CAUSES, Cause
from pygress.migrate.report.findings import Finding
from pygress.migrate.report.outages import Outage
from pygress.objects.gateway_api import ROUTE_KINDS

SHUT_BY_ANOTHER = "shut-by-another"

_SHUT_BY_ANOTHER = Cause(
    "An error in another object shuts its routes.",
    "Mend the error about its host, its primary Ingress, a plugin, its Gateway or the gateway's settings.",
)


class MigrationVerdict(StrEnum):
    """Worst first."""

    REFUSED = "refused"
    DIFFERS = "differs"
    SAME = "same"


_RANK = {verdict: rank for rank, verdict in enumerate(MigrationVerdict)}


class Reason(NamedTuple):
    """One thing that bears on an object's verdict."""

    verdict: MigrationVerdict
    code: str
    key: str  # the annotation or setting, if the cause is one
    message: str
    remedy: str
    finding: Finding | None  # for `shut-by-another`, the other object's


@dataclass(slots=True)
class FindingGroup:
    verdict: MigrationVerdict
    code: str
    key: str
    cause: Cause
    objects: dict[Ref, None] = field(default_factory=dict)

    @property
    def title(self) -> str:
        return f"{self.code} ({self.key})" if self.key else self.code


@dataclass(frozen=True, slots=True)
class Report:
    findings: list[Finding]
    absent: list[Ref]
    verdicts: dict[Ref, MigrationVerdict]  # worst first
    reasons: dict[Ref, list[Reason]]  # also of the objects that get no verdict; worst first
    groups: list[FindingGroup]
    other_classes: int
    general_differences: tuple[str, ...] = ()
    routes: tuple[bool, ...] = ()  # for each of the Gateway API's, whether a Gateway accepts it

    def count(self, severity: Severity) -> int:
        return sum(finding.diagnostic.severity is severity for finding in self.findings)

    def tally(self, kinds: Collection[str] = ("Ingress",)) -> dict[MigrationVerdict, int]:
        counted = Counter(verdict for ref, verdict in self.verdicts.items() if ref.kind in kinds)
        return {verdict: counted[verdict] for verdict in reversed(MigrationVerdict)}


def summarise(
    findings: list[Finding],
    absences: list[Diagnostic],
    *,
    ingresses: Collection[Ref],
    served: Collection[Ref],
    outages: Iterable[Outage],
) -> Report:
    """`served` are the Ingresses of the gateway's classes, and the routes that name a Gateway of ours."""
    reasons: dict[Ref, list[Reason]] = {}
    for ref, reason in (*_own_reasons(findings), *_others_reasons(findings, outages, served)):
        reasons.setdefault(ref, []).append(reason)
    verdicts = dict.fromkeys(served, MigrationVerdict.SAME)
    groups: dict[tuple[MigrationVerdict, str, str], FindingGroup] = {}
    for ref, own in reasons.items():
        own.sort(key=lambda reason: _RANK[reason.verdict])
        is_refused_route = ref.kind in ROUTE_KINDS and own[0].verdict is MigrationVerdict.REFUSED
        if ref in verdicts or is_refused_route or (ref.kind == "Ingress" and ref not in ingresses):
            verdicts[ref] = own[0].verdict
        for verdict, code, key, *_ in own:
            cause = CAUSES[Code(code)] if code != SHUT_BY_ANOTHER else _SHUT_BY_ANOTHER
            groups.setdefault((verdict, code, key), FindingGroup(verdict, code, key, cause)).objects[ref] = (
                None
            )
    return Report(
        findings,
        sorted({absence.about for absence in absences if absence.about}),
        dict(sorted(verdicts.items(), key=lambda entry: (_RANK[entry[1]], entry[0]))),
        reasons,
        sorted(groups.values(), key=lambda group: (_RANK[group.verdict], -len(group.objects), group.title)),
        sum(ref not in served for ref in ingresses),
    )


def _own_reasons(findings: list[Finding]) -> Iterator[tuple[Ref, Reason]]:
    for finding in findings:
        each = finding.diagnostic
        if each.ref and each.effect is not Effect.NONE and each.code != Code.OTHER_CLASS:
            message, remedy = f"{each.message}; {each.effect.text}", CAUSES[each.code].remedy
            yield each.ref, Reason(_verdict(each), each.code.value, _key(each), message, remedy, finding)


def _others_reasons(
    findings: list[Finding], outages: Iterable[Outage], served: Collection[Ref]
) -> Iterator[tuple[Ref, Reason]]:
    """One for each object and each other object at fault."""
    placed = {finding.diagnostic: finding for finding in findings}
    faulty = {each.ref for each in placed if each.severity is Severity.ERROR}
    told: set[tuple[Ref, Ref | None]] = set()
    for ref, host, reason, causes in outages:
        unexplained = [None] if not causes and ref not in faulty else []
        for cause in (*(each for each in causes if each.ref != ref), *unexplained) if ref in served else ():
            if (pair := (ref, cause.ref if cause else None)) not in told:
                told.add(pair)
                yield ref, _shut_by(placed[cause] if cause else None, host, reason)


def _shut_by(finding: Finding | None, host: str, reason: str) -> Reason:
    place = {"": "it is not served", "*": "requests for other names get 503"}
    effect, remedy = place.get(host, f"requests for {host} get 503"), _SHUT_BY_ANOTHER.remedy
    if finding:
        culprit = finding.diagnostic.ref or "the gateway's settings"
        effect, reason = f"{effect} because of {culprit}", finding.diagnostic.message
        remedy = f"Mend {culprit}. {CAUSES[finding.diagnostic.code].remedy}"
    return Reason(MigrationVerdict.REFUSED, SHUT_BY_ANOTHER, "", f"{effect}: {reason}", remedy, finding)


def _verdict(diagnostic: Diagnostic) -> MigrationVerdict:
    """A route of the Gateway API has no old gateway whose traps it could share."""
    if diagnostic.severity is Severity.ERROR:
        return MigrationVerdict.REFUSED
    is_route = diagnostic.ref is not None and diagnostic.ref.kind in ROUTE_KINDS
    is_declared = diagnostic.effect in (Effect.DIFFERS, Effect.NOT_ENFORCED)
    is_old_trap = CAUSES[diagnostic.code].carried_over and not (is_route or is_declared)
    return MigrationVerdict.SAME if is_old_trap else MigrationVerdict.DIFFERS


def _key(diagnostic: Diagnostic) -> str:
    match diagnostic.field:
        case ("metadata", "annotations", str(key), *_) | ("data", str(key), *_):
            return key.rpartition("/")[2]
    return ""
