"""`pygress companion`"""

import asyncio
import logging
from pathlib import Path

import click

from pygress.companion import server
from pygress.supervisor.output import lossy_output


@click.command()
@click.option(
    "--socket",
    "path",
    required=True,
    type=click.Path(path_type=Path),
    envvar="PYGRESS_COMPANION_SOCKET",
    show_envvar=True,
    help="The Unix socket to listen on. Keep it in a folder that only Envoy shares.",
)
def command(path: Path) -> None:
    """Run the process that checks passwords and calls Dubbo for one Envoy."""
    logging.basicConfig(format="companion: %(levelname)s %(message)s")
    try:
        with lossy_output():
            asyncio.run(server.serve(path, server.by_first_segment(server.routes())))
    except OSError as error:
        raise click.ClickException(f"cannot listen on {path}: {error.strerror or error}") from None
