import json

import click

from pygress.app.settings import Settings
from pygress.cli import flags
from pygress.cli.option import option
from pygress.model.routes import Origin


def _headers(_: click.Context, __: click.Parameter, lines: tuple[str, ...]) -> dict[str, list[str]]:
    pairs = [line.partition(":") for line in lines]
    if not all(name.strip() and colon for name, colon, _ in pairs):
        raise click.BadParameter("write each header as 'Name: value'")
    headers: dict[str, list[str]] = {}
    for name, _colon, value in pairs:
        headers.setdefault(name.strip().lower(), []).append(value.strip())
    return headers


@click.command("explain")
@click.argument("url")
@option("--method", "-X", default="GET", help="The request's method.")
@option("--header", "-H", "headers", multiple=True, callback=_headers, help="'Name: value'; repeatable.")
@option("--client", default="127.0.0.1", help="The address that the connection comes from.")
@option("--format", "output", type=click.Choice(["text", "json"]), default="text", help="How to print it.")
@flags.with_settings()
def command(
    settings: Settings, url: str, method: str, headers: dict[str, list[str]], client: str, output: str
) -> None:
    """Show which route takes a request for URL, why nearer ones lost, and what happens to it."""
    from pygress import explain
    from pygress.app import snapshot

    loaded = snapshot.load(settings)
    for problem in loaded.store.problems():
        click.echo(snapshot.located(problem, loaded.locate(problem)), err=True)
    request = explain.RequestSpec(url, method, headers, client)
    knowledge = explain.Knowledge(loaded.diagnostics, offline=True)
    try:
        explanation = explain.explain(loaded.engine.model, request, knowledge=knowledge)
    except ValueError as error:
        raise click.UsageError(str(error)) from None

    def locate(origin: Origin) -> str:
        position = loaded.files.locate(origin.ref, origin.field) if origin.ref else None
        return ":".join(str(part) for part in position or () if part)

    if output == "json":
        from pygress.admin.plain import plain

        click.echo(json.dumps(plain(explanation), indent=2))
    else:
        click.echo(explain.as_text(explanation, locate))
