"""A report as one page that needs no script and loads nothing. Nothing is folded away, so it prints whole."""

import html
import itertools
import re
from collections.abc import Collection, Iterator
from importlib import resources

from pygress.diagnostics import Code, Effect, Ref
from pygress.migrate.report import differences, wording
from pygress.migrate.report.causes import CAUSES
from pygress.migrate.report.findings import Finding
from pygress.migrate.report.formats import printable
from pygress.migrate.report.summary import FindingGroup, MigrationVerdict, Reason, Report
from pygress.objects.gateway_api import ROUTE_KINDS

_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>pygress migration report</title>"""
_SUBJECTS = {"Ingresses": ("Ingress",), "Routes": ROUTE_KINDS}

_Notes = dict[Ref | None, list[Finding]]


def as_html(report: Report) -> str:
    style = resources.files("pygress.migrate.report").joinpath("page.css").read_text()
    notes: _Notes = {}
    for finding in report.findings:
        each = finding.diagnostic
        if not each.ref or each.effect is Effect.NONE or each.code is Code.OTHER_CLASS:
            notes.setdefault(each.ref, []).append(finding)
    sections = (
        _overview(report),
        _causes(report),
        *(_subjects(title, kinds, report, notes) for title, kinds in _SUBJECTS.items()),
        _other_objects(report, notes),
        _closing_lists(report),
    )
    return "\n".join(
        [_HEAD, f"<style>{style}</style>", "<main>", *itertools.chain(*sections), "</main></html>"]
    )


def _overview(report: Report) -> Iterator[str]:
    yield f"<h1>Migration report</h1><p>{wording.tally(report)} {wording.totals(report)}.</p>"
    for title, kinds in _SUBJECTS.items():
        if any((tally := report.tally(kinds)).values()):
            yield f'<p class="caption">{title}</p><div class="tally">'
            for verdict, number in tally.items():
                label = wording.label(verdict, next(iter(kinds)))
                yield f'<div class="{verdict}"><b>{number:,}</b>{label}</div>'
            yield "</div>"
    yield from (f'<p class="aside">{_text(line)}</p>' for line in wording.caveats(report))


def _causes(report: Report) -> Iterator[str]:
    if report.groups:
        yield "<h2>Causes</h2>"
    for verdict, groups in itertools.groupby(report.groups, key=lambda group: group.verdict):
        yield f'<h3>{wording.HEADINGS[verdict]}</h3><ul class="causes">{"".join(map(_cause, groups))}</ul>'


def _cause(group: FindingGroup) -> str:
    links = ", ".join(_link(ref, ref.qualified_name) for ref in group.objects)
    return (
        f"<li><b><code>{_text(group.title)}</code></b> {_prose(group.cause.meaning)}<br>"
        f"{wording.members(group)}: {links}</li>"
    )


def _subjects(title: str, kinds: Collection[str], report: Report, notes: _Notes) -> Iterator[str]:
    refs = [ref for ref in report.verdicts if ref.kind in kinds]
    if refs:
        yield f"<h2>{title}</h2>"
    plain = []
    for ref in refs:
        if ref in report.reasons or ref in notes:
            yield _card(ref, report, notes)
        else:
            plain.append(f'<li id="{_anchor(ref)}">{_text(_name(ref))}</li>')
    if plain:
        label = wording.label(MigrationVerdict.SAME, refs[0].kind).capitalize()
        yield f'<h3>{label}, with nothing to do</h3><ul class="names">{"".join(plain)}</ul>'


def _other_objects(report: Report, notes: _Notes) -> Iterator[str]:
    if refs := [ref for ref in dict.fromkeys([*report.reasons, *notes]) if ref not in report.verdicts]:
        yield "<h2>Other objects</h2>"
        yield from (_card(ref, report, notes) for ref in refs)


def _card(ref: Ref | None, report: Report, notes: _Notes) -> str:
    reasons = report.reasons.get(ref, []) if ref else []
    verdict = report.verdicts.get(ref) if ref else None
    badge = f' <span class="badge">{wording.label(verdict, ref.kind)}</span>' if ref and verdict else ""
    mark = verdict or (reasons[0].verdict if reasons else "")
    body = "".join([*(_reason(ref, each) for each in reasons), *map(_note, notes.get(ref, ()))])
    title = _text(str(ref or "Input"))
    return f'<section class="{mark}" id="{_anchor(ref)}"><h3>{title}{badge}</h3>{body}</section>'


def _reason(ref: Ref | None, reason: Reason) -> str:
    culprit = reason.finding.diagnostic.ref if reason.finding else None
    place = _text(reason.finding.place) if reason.finding else ""
    place = _link(culprit, reason.finding.place) if reason.finding and culprit and culprit != ref else place
    return _entry("Cause", reason.message, f"{reason.code} {place}", reason.remedy)


def _note(finding: Finding) -> str:
    each = finding.diagnostic
    is_harmless = each.effect is Effect.NONE
    message, remedy = f"{each.message}; {each.effect.text}", "" if is_harmless else CAUSES[each.code].remedy
    return _entry("Note" if is_harmless else "Cause", message, f"{each.code} {_text(finding.place)}", remedy)


def _entry(title: str, message: str, source: str, remedy: str) -> str:
    cause = f'<dt>{title}</dt><dd>{_text(message)}.<br><code class="aside">{source}</code></dd>'
    return f"<dl>{cause}{remedy and f'<dt>Remedy</dt><dd>{_prose(remedy)}</dd>'}</dl>"


def _closing_lists(report: Report) -> Iterator[str]:
    if items := "".join(f"<li>{_prose(line)}</li>" for line in report.general_differences):
        yield f"<h2>{differences.HEADING}</h2><ul>{items}</ul>"
    if items := "".join(f"<li>{_text(wording.named(ref))}</li>" for ref in report.absent):
        yield f'<h2>Assumed to exist</h2><ul class="names">{items}</ul>'


def _name(ref: Ref) -> str:
    return ref.qualified_name if ref.kind == "Ingress" else str(ref)


def _link(ref: Ref, text: str) -> str:
    return f'<a href="#{_anchor(ref)}">{_text(text)}</a>'


def _anchor(ref: Ref | None) -> str:
    return _text("/".join(ref)) if ref else "input"


def _text(text: str) -> str:
    return html.escape(printable(text)).encode("ascii", "xmlcharrefreplace").decode()


def _prose(markdown: str) -> str:
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", _text(markdown))
