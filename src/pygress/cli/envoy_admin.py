import asyncio
from pathlib import Path

import click

from pygress.cli.option import option
from pygress.supervisor.envoy import AdminError, EnvoyAdmin


@click.command("envoy-admin")
@click.argument("path")
@option("--envoy-admin-socket", type=click.Path(path_type=Path), default="/run/pygress/admin.sock")
def command(path: str, envoy_admin_socket: Path) -> None:
    """Print a page of Envoy's admin interface, such as /clusters or /config_dump. /help lists them."""
    try:
        click.echo(asyncio.run(EnvoyAdmin(envoy_admin_socket).get(path)), nl=False)
    except AdminError as error:
        raise click.ClickException(f"{envoy_admin_socket}: {error}") from None
