"""A report for a terminal, a script and GitHub Actions."""

import itertools
import json
from collections.abc import Iterator

import click

from pygress.diagnostics import Severity
from pygress.migrate.report import differences, wording
from pygress.migrate.report.findings import Finding
from pygress.migrate.report.summary import Reason, Report
from pygress.objects.gateway_api import ROUTE_KINDS

_COLOURS = {Severity.ERROR: "red", Severity.WARNING: "yellow", Severity.INFO: "cyan"}
_GITHUB_LEVELS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.INFO: "notice"}
_GITHUB_TEXT = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_GITHUB_PROPERTY = _GITHUB_TEXT | str.maketrans({":": "%3A", ",": "%2C"})


def as_text(report: Report) -> str:
    lines = [*map(_text_line, report.findings), *([""] if report.findings else ()), *_summary(report)]
    return "\n".join(lines)


def as_github(report: Report) -> str:
    return "\n".join([*map(_github_line, report.findings), *_summary(report)])


def as_json(report: Report) -> str:
    causes = [
        {
            "verdict": group.verdict,
            "code": group.code,
            "key": group.key or None,
            "remedy": group.cause.remedy,
            "objects": list(map(str, group.objects)),
        }
        for group in report.groups
    ]
    verdicts = [
        {
            "object": str(ref),
            "verdict": verdict,
            "causes": list(map(_json_reason, report.reasons.get(ref, ()))),
        }
        for ref, verdict in report.verdicts.items()
    ]
    document = {
        "diagnostics": list(map(_json_entry, report.findings)),
        "absent": list(map(wording.named, report.absent)),
        "summary": {
            **{verdict.value: number for verdict, number in report.tally().items()},
            "other_classes": report.other_classes,
            "causes": causes,
            "routes": report.tally(ROUTE_KINDS),
        },
        "verdicts": verdicts,
        "general_differences": report.general_differences,
    }
    return json.dumps(document, indent=2)


def printable(text: str) -> str:
    """A file's name or an annotation's must not start a line or steer the terminal."""
    if text.isprintable():
        return text
    return "".join(character if character.isprintable() else repr(character)[1:-1] for character in text)


def _text_line(finding: Finding) -> str:
    severity = finding.diagnostic.severity
    place = f"{printable(finding.place)}: " if finding.place else ""
    rest = printable(str(finding.diagnostic)).removeprefix(severity)
    return place + click.style(severity.value, fg=_COLOURS[severity], bold=True) + rest


def _summary(report: Report) -> Iterator[str]:
    for verdict, groups in itertools.groupby(report.groups, key=lambda group: group.verdict):
        yield click.style(wording.HEADINGS[verdict], bold=True)
        for group in groups:
            yield f"  {printable(group.title)}, {wording.members(group)}: {wording.examples(group)}"
            yield f"    {group.cause.remedy}"
        yield ""
    if report.general_differences:
        yield click.style(differences.HEADING, bold=True)
        yield from (f"  {line}" for line in report.general_differences)
        yield ""
    yield from wording.caveats(report)
    yield f"{wording.totals(report)}."
    yield click.style(wording.tally(report), bold=True)


def _github_line(finding: Finding) -> str:
    diagnostic = finding.diagnostic
    file, line = finding.position or ("", None)
    properties = {"file": printable(file), "line": line, "title": diagnostic.code}
    listed = ",".join(
        f"{name}={str(value).translate(_GITHUB_PROPERTY)}" for name, value in properties.items() if value
    )
    subject = f"{diagnostic.ref}: " if diagnostic.ref else ""
    message = printable(f"{subject}{diagnostic.message}; {diagnostic.effect.text}").translate(_GITHUB_TEXT)
    return f"::{_GITHUB_LEVELS[diagnostic.severity]} {listed}::{message}"


def _json_reason(reason: Reason) -> dict[str, object]:
    culprit = reason.finding and reason.finding.diagnostic.ref
    return {
        "verdict": reason.verdict,
        "code": reason.code,
        "object": culprit and str(culprit),
        "message": reason.message,
        "remedy": reason.remedy,
    }


def _json_entry(finding: Finding) -> dict[str, object]:
    diagnostic = finding.diagnostic
    file, line = finding.position or (None, None)
    return {
        "severity": diagnostic.severity,
        "code": diagnostic.code,
        "object": str(diagnostic.ref) if diagnostic.ref else None,
        "field": ".".join(map(str, diagnostic.field)),
        "file": file,
        "line": line,
        "message": diagnostic.message,
        "effect": diagnostic.effect.text,
    }
