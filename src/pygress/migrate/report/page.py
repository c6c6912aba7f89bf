"""A report as one page that needs no script and loads nothing."""

import html
import itertools
import re
from collections.abc import Iterator
from importlib import resources

from pygress.diagnostics import Ref
from pygress.migrate.report import differences, wording
from pygress.migrate.report.findings import Finding
from pygress.migrate.report.formats import printable
from pygress.migrate.report.summary import FindingGroup, MigrationVerdict, Report

_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>pygress migration report</title>"""
_LABELS = {
    MigrationVerdict.SAME: "the same",
    MigrationVerdict.DIFFERS: "with differences",
    MigrationVerdict.REFUSED: "refused",
}


def as_html(report: Report) -> str:
    style = resources.files("pygress.migrate.report").joinpath("page.css").read_text()
    by_object: dict[Ref | None, list[Finding]] = {}
    for finding in report.findings:
        by_object.setdefault(finding.diagnostic.ref, []).append(finding)
    sections = (
        _overview(report),
        _causes(report),
        _general(report),
        _findings(report, by_object),
        _lists(report),
    )
    return "\n".join(
        [_HEAD, f"<style>{style}</style>", "<main>", *itertools.chain(*sections), "</main></html>"]
    )


def _overview(report: Report) -> Iterator[str]:
    yield f"<h1>Migration report</h1><p>{wording.tally(report)} {wording.totals(report)}.</p>"
    yield '<div class="tally">'
    for verdict, number in report.tally.items():
        yield f'<div class="{verdict}"><b>{number:,}</b>{_LABELS[verdict]}</div>'
    yield "</div>"
    yield from (f'<p class="aside">{_text(line)}</p>' for line in wording.caveats(report))


def _causes(report: Report) -> Iterator[str]:
    for verdict, groups in itertools.groupby(report.groups, key=lambda group: group.verdict):
        yield f"<h2>{wording.HEADINGS[verdict]}</h2>"
        yield from map(_cause, groups)


def _general(report: Report) -> Iterator[str]:
    if items := "".join(f"<li>{_prose(line)}</li>" for line in report.general_differences):
        yield f"<h2>{differences.HEADING}</h2><ul>{items}</ul>"


def _cause(group: FindingGroup) -> str:
    links = " ".join(f'<a href="#{_anchor(ref)}">{_text(ref.qualified_name)}</a>' for ref in group.objects)
    return (
        f'<section class="{group.verdict}"><h3><code>{_text(group.title)}</code></h3>'
        f"<p>{_prose(group.cause.meaning)} <b>Remedy:</b> {_prose(group.cause.remedy)}</p>"
        f"<details><summary>{wording.members(group)}</summary>{links}</details></section>"
    )


def _findings(report: Report, by_object: dict[Ref | None, list[Finding]]) -> Iterator[str]:
    worst_first = [ref for ref, verdict in report.verdicts.items() if verdict is not MigrationVerdict.SAME]
    refs = dict.fromkeys(
        [*(ref for ref in by_object if ref not in report.verdicts), *worst_first, *by_object]
    )
    if refs:
        yield "<h2>Findings</h2>"
    for ref in refs:
        verdict = report.verdicts.get(ref, "") if ref else ""
        yield f'<section class="{verdict}" id="{_anchor(ref)}"><h3>{_text(str(ref or "Input"))}</h3>'
        yield from map(_finding, by_object[ref]) if ref in by_object else ["<p>Shut by another's error.</p>"]
        yield "</section>"


def _finding(finding: Finding) -> str:
    diagnostic = finding.diagnostic
    return (
        f'<p><b class="{diagnostic.severity}">{diagnostic.severity}</b> '
        f"{_text(diagnostic.message)}; <i>{diagnostic.effect.text}</i>.<br>"
        f'<code class="aside">{diagnostic.code} {_text(finding.place)}</code></p>'
    )


def _lists(report: Report) -> Iterator[str]:
    same = [ref for ref, verdict in report.verdicts.items() if verdict is MigrationVerdict.SAME]
    for title, refs in (("The same", same), ("Assumed to exist", report.absent)):
        if refs:
            items = "".join(f"<li>{_text(wording.named(ref))}</li>" for ref in refs)
            yield f"<h2>{title}</h2><details><summary>Show {len(refs):,}</summary><ul>{items}</ul></details>"


def _anchor(ref: Ref | None) -> str:
    return _text("/".join(ref)) if ref else "input"


def _text(text: str) -> str:
    return html.escape(printable(text)).encode("ascii", "xmlcharrefreplace").decode()


def _prose(markdown: str) -> str:
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", _text(markdown))
