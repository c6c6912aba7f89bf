"""`pygress check`."""

import dataclasses
import gc
import sys
from typing import Any

import click

from pygress.app import snapshot
from pygress.app.settings import Settings
from pygress.cli import flags, istio_flags
from pygress.cli.option import option, options
from pygress.diagnostics import Diagnostic, Severity
from pygress.engine.memo import Untracked
from pygress.frontends.ingress.ingress import dialect_of
from pygress.frontends.resolve.dialects import NGINX, STANDARD
from pygress.migrate.report.differences import DIFFERENCES
from pygress.migrate.report.findings import located, set_aside_absent
from pygress.migrate.report.formats import as_github, as_json, as_text
from pygress.migrate.report.orphans import orphans_by_route
from pygress.migrate.report.outages import OutageFinder
from pygress.migrate.report.page import as_html
from pygress.migrate.report.summary import Report, summarise
from pygress.migrate.report.underscores import dropped_headers
from pygress.objects.gateway_api import ROUTE_KINDS
from pygress.outputs.istio.differences import DIFFERENCES as UNDER_ISTIO

_FORMATS = {"text": as_text, "json": as_json, "github": as_github, "html": as_html}


@click.command("check")
@option("--format", "form", type=click.Choice(list(_FORMATS)), default="text", help="How to print it.")
@option("--complete", is_flag=True, help="Report each Service, Secret and ConfigMap that the input lacks.")
@option("--target", type=click.Choice(["envoy", "istio"]), default="envoy", help="What will serve traffic.")
@options(istio_flags.FLAGS)
@flags.with_settings()
def command(settings: Settings, form: str, complete: bool, target: str, **values: Any) -> None:
    """Report errors in manifests, and what will differ after a migration.

    PATH is a file, a folder, or - for standard input. Exits with 1 if there are errors.
    """
    istio = istio_flags.settings(values)
    loaded = snapshot.load(settings.for_istio() if target == "istio" else settings)
    gc.freeze()  # All of it lives until the exit, so collections need not walk it.
    diagnostics = loaded.diagnostics()
    if target == "istio":
        from pygress.app.istio import differences

        diagnostics += differences(istio, loaded.engine.model)
    absences: list[Diagnostic] = []
    if not (complete or settings.kubernetes):
        diagnostics, absences = set_aside_absent(diagnostics, bool(loaded.store.of_kind("McpBridge")))
    report = dataclasses.replace(_report(loaded, diagnostics, absences), routes=_routes_accepted(loaded))
    if target == "istio":
        report = dataclasses.replace(report, general_differences=report.general_differences + UNDER_ISTIO)
    click.echo(_FORMATS[form](report))
    sys.exit(1 if report.count(Severity.ERROR) else 0)


def _routes_accepted(loaded: snapshot.Snapshot) -> tuple[bool, ...]:
    inputs, attachments = loaded.engine.inputs, loaded.engine.model.attachments.values
    routes = (ref for kind in ROUTE_KINDS for ref in inputs.of_kind(kind).values)
    return tuple(any(each.accepted for each in attachments.get(ref, ())) for ref in routes)


def _report(loaded: snapshot.Snapshot, diagnostics: list[Diagnostic], absences: list[Diagnostic]) -> Report:
    model, ingresses = loaded.engine.model, loaded.engine.inputs.of_kind("Ingress").values
    lookup = loaded.engine.resolver.lookup(Untracked())
    dialects = {ref: dialect_of(ingresses[ref], lookup) for ref in model.ingresses.values}
    dropped = dropped_headers(
        model, lambda ref: ref in model.attachments.values and dialects.get(ref) is not NGINX
    )
    report = summarise(
        located([*diagnostics, *dropped], loaded.locate),
        absences,
        ingresses=ingresses.keys(),
        served=model.attachments.values.keys(),
        outages=OutageFinder(model, diagnostics, absences).outages(
            orphans_by_route(model, ingresses, diagnostics)
        ),
    )
    migrates = any(dialect is not STANDARD for dialect in dialects.values())
    return dataclasses.replace(report, general_differences=DIFFERENCES if migrates else ())
