from typing import Any

import click

from pygress.app.settings import Settings
from pygress.cli import flags, istio_flags
from pygress.cli.option import option, options
from pygress.diagnostics import Code, Diagnostic, Effect, Severity


def _leaves_out_input(diagnostic: Diagnostic) -> bool:
    """A route that is shut for an error is still there. These are not."""
    is_misspelt = diagnostic.code in (Code.BAD_OBJECT, Code.BAD_HOST, Code.UNKNOWN_FIELD)
    return diagnostic.effect is Effect.NOT_LOADED or (is_misspelt and diagnostic.effect is Effect.NOT_SERVED)


def _may_hide_a_host(diagnostic: Diagnostic) -> bool:
    """A misspelt `host`, `paths` or `tls` is only ignored, but pruning would then delete its objects."""
    is_ingress = diagnostic.ref is not None and diagnostic.ref.kind == "Ingress"
    return is_ingress and diagnostic.code is Code.UNKNOWN_FIELD and diagnostic.field[:1] == ("spec",)


@click.command("render")
@option("--to", "target", type=click.Choice(["envoy", "istio"]), default="envoy", help="Whose configuration.")
@option(
    "--layout",
    type=click.Choice(["scoped", "single"]),
    default="single",
    help="For Envoy: one route table, which is easier to read, or the many that `run` uses.",
)
@option("--show-secrets", is_flag=True, help="Print private keys and password hashes.")
@options(istio_flags.FLAGS)
@flags.with_settings(proxy=True)
def command(settings: Settings, target: str, layout: str, show_secrets: bool, **values: Any) -> None:
    """Print the generated configuration as YAML, with secrets redacted. Errors go to standard error.

    If any input cannot be loaded it prints nothing and fails, as what it left out could be deleted.
    """
    from pygress.app import rendering, snapshot

    settings = settings.for_istio() if target == "istio" else settings
    loaded = snapshot.load(rendering.prepare(settings, show_secrets=show_secrets))

    def report(diagnostics: list[Diagnostic]) -> None:
        for diagnostic in diagnostics:
            click.echo(snapshot.located(diagnostic, loaded.locate(diagnostic)), err=True)

    found = loaded.diagnostics()
    diagnostics = [each for each in found if each.severity is Severity.ERROR]
    unloaded = [each for each in diagnostics if _leaves_out_input(each)]
    if target == "istio":
        unloaded += [each for each in found if _may_hide_a_host(each) and each not in unloaded]
        diagnostics += [each for each in found if each.code is Code.DUPLICATE_OBJECT]
    if unloaded:
        report(unloaded)
        raise click.ClickException("nothing is printed, because part of the input could not be loaded")
    if target == "istio":
        from pygress.app import istio

        text, differences = istio.render(
            istio_flags.settings(values), loaded.engine.model, show_secrets=show_secrets
        )
        if not (loaded.engine.model.attachments.values or settings.options.tcp_services):
            raise click.ClickException(
                "nothing is printed, because the input has no Ingress of a served class"
            )
        diagnostics += differences
    else:
        text = rendering.envoy_yaml(loaded.engine, settings, layout == "scoped", show_secrets=show_secrets)
    report(diagnostics)
    click.echo(text, nl=False)
