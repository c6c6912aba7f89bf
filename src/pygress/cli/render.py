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

    diagnostics = [each for each in loaded.diagnostics() if each.severity is Severity.ERROR]
    if unloaded := [each for each in diagnostics if _leaves_out_input(each)]:
        report(unloaded)
        raise click.ClickException("nothing is printed, because part of the input could not be loaded")
    if target == "istio":
        from pygress.app import istio

        text, differences = istio.render(
            istio_flags.settings(values), loaded.engine.model, show_secrets=show_secrets
        )
        diagnostics += differences
    else:
        text = rendering.envoy_yaml(loaded.engine, settings, layout == "scoped", show_secrets=show_secrets)
    report(diagnostics)
    click.echo(text, nl=False)
