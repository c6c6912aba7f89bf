"""Sentences that all formats share."""

from collections import Counter
from collections.abc import Collection

from pygress.diagnostics import Ref, Severity
from pygress.migrate.report.findings import DISCOVERED
from pygress.migrate.report.summary import FindingGroup, MigrationVerdict, Report
from pygress.objects.gateway_api import ROUTE_KINDS

HEADINGS = {
    MigrationVerdict.REFUSED: "Refused, in whole or in part",
    MigrationVerdict.DIFFERS: "Served with a difference",
    MigrationVerdict.SAME: "The same as before, but worth a look",
}
_LABELS = {
    MigrationVerdict.SAME: "the same",
    MigrationVerdict.DIFFERS: "with differences",
    MigrationVerdict.REFUSED: "refused",
}
_NAMES_SHOWN = 3


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "es" if noun.endswith("s") else "s")


def named(ref: Ref) -> str:
    return f"{_kind(ref)} {ref.qualified_name}"


def _kind(ref: Ref) -> str:
    return "registry service" if ref.kind == DISCOVERED else ref.kind


def totals(report: Report) -> str:
    errors, warnings, notes = (report.count(severity) for severity in Severity)
    return f"{counted(errors, 'error')}, {counted(warnings, 'warning')}, {counted(notes, 'note')}"


def label(verdict: MigrationVerdict, kind: str) -> str:
    """Only an Ingress has an old gateway to be the same as."""
    return "as written" if verdict is MigrationVerdict.SAME and kind != "Ingress" else _LABELS[verdict]


def tally(report: Report) -> str:
    sentences = []
    if ingresses := sum(report.tally().values()):
        sentences.append(f"{counted(ingresses, 'Ingress')}: {_split(report, ('Ingress',))}.")
    if report.routes:
        accepted = (
            f"{counted(len(report.routes), 'route')}: {sum(report.routes):,} accepted by a Gateway of ours"
        )
        is_judged = any(report.tally(ROUTE_KINDS).values())
        sentences.append(f"{accepted}; {_split(report, ROUTE_KINDS)}." if is_judged else f"{accepted}.")
    return " ".join(sentences) or "No Ingress to serve was found."


def _split(report: Report, kinds: Collection[str]) -> str:
    kind = next(iter(kinds))
    return ", ".join(f"{number:,} {label(verdict, kind)}" for verdict, number in report.tally(kinds).items())


def caveats(report: Report) -> list[str]:
    """What the tally leaves out."""
    lines = []
    if report.absent:
        kinds = Counter(map(_kind, report.absent))
        listed = ", ".join(counted(number, kind) for kind, number in kinds.items())
        lines.append(f"Not in the input, and assumed to exist: {listed}. --complete reports each.")
    if report.other_classes:
        skipped = counted(report.other_classes, "Ingress")
        lines.append(f"Not checked: {skipped} of other classes. --ingress-class chooses the classes.")
    findings = (finding.diagnostic for finding in report.findings)
    if unread := sum(not each.ref and each.severity is Severity.ERROR for each in findings):
        lines.append(
            f"Not counted: whatever is behind {counted(unread, 'error')} that no object is named for."
        )
    return lines


def members(group: FindingGroup) -> str:
    kinds = Counter(ref.kind for ref in group.objects)
    return ", ".join(counted(number, kind) for kind, number in kinds.items())


def examples(group: FindingGroup) -> str:
    names = [ref.qualified_name for ref in group.objects]
    rest = len(names) - _NAMES_SHOWN
    return ", ".join(names[:_NAMES_SHOWN]) + (f" and {rest:,} more" if rest > 0 else "")
