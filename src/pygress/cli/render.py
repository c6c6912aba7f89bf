from typing import Any

import click

from pygress.app.settings import Settings
from pygress.cli import flags, istio_flags
from pygress.cli.option import option, options
from pygress.diagnostics import Severity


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
    """Print the generated configuration as YAML, with secrets redacted. Errors go to standard error."""
    from pygress.app import rendering, snapshot

    loaded = snapshot.load(rendering.prepare(settings, show_secrets=show_secrets))
    diagnostics = [each for each in loaded.diagnostics() if each.severity is Severity.ERROR]
    if target == "istio":
        from pygress.app import istio

        text, differences = istio.render(
            istio_flags.settings(values), loaded.engine.model, show_secrets=show_secrets
        )
        diagnostics += differences
    else:
        text = rendering.envoy_yaml(loaded.engine, settings, layout == "scoped", show_secrets=show_secrets)
    for diagnostic in diagnostics:
        click.echo(snapshot.located(diagnostic, loaded.locate(diagnostic)), err=True)
    click.echo(text, nl=False)
