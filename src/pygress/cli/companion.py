"""`pygress companion`"""

import asyncio
import logging
import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from pygress.cli.redis_flag import REDIS
from pygress.companion import server
from pygress.model.text import Sensitive
from pygress.supervisor.output import lossy_output

if TYPE_CHECKING:
    from pygress.companion.counting.shared import SharedWindows


def _store(url: Sensitive) -> "SharedWindows":
    from pygress.companion.counting.shared import SharedWindows

    password, authority = (os.environ.get(f"PYGRESS_REDIS_{name}") or None for name in ("PASSWORD", "CA"))
    try:
        return SharedWindows(url.reveal().decode(), password, authority)
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint="--redis") from None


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
@REDIS
def command(path: Path, redis: Sensitive | None) -> None:
    """Run the process that checks passwords, counts requests and calls Dubbo for one Envoy."""
    logging.basicConfig(format="companion: %(levelname)s %(message)s")
    routes = server.routes(_store(redis) if redis else None)
    try:
        with lossy_output():
            asyncio.run(server.serve(path, server.by_first_segment(routes)))
    except OSError as error:
        raise click.ClickException(f"cannot listen on {path}: {error.strerror or error}") from None
