"""Sentences that all formats share."""

from collections import Counter

from pygress.diagnostics import Ref, Severity
from pygress.migrate.report.findings import DISCOVERED
from pygress.migrate.report.summary import FindingGroup, MigrationVerdict, Report

HEADINGS = {
    MigrationVerdict.REFUSED: "Refused, in whole or in part",
    MigrationVerdict.DIFFERS: "Served with a difference",
    MigrationVerdict.SAME: "The same as before, but worth a look",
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


def tally(report: Report) -> str:
    routes = f"{counted(len(report.routes), 'route')}: {sum(report.routes):,} accepted by a Gateway of ours."
    if not report.verdicts:
        return routes if report.routes else "No Ingress to serve was found."
    same, differing, refused = report.tally.values()
    ingresses = counted(len(report.verdicts), "Ingress")
    verdicts = f"{ingresses}: {same:,} the same, {differing:,} with differences, {refused:,} refused."
    return f"{verdicts} {routes}" if report.routes else verdicts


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
