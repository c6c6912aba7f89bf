import functools
from pathlib import Path
from typing import Any

import click

from pygress.app.settings import EnvoySettings, Settings
from pygress.cli import flags
from pygress.cli.option import option
from pygress.supervisor import capacity

_DEFAULTS = EnvoySettings()


@click.command("run")
@option("--envoy", type=click.Path(path_type=Path), help="The Envoy program, in place of the embedded one.")
@option(
    "--concurrency",
    type=click.IntRange(1, 1024),
    default=capacity.workers,
    show_default=False,
    metavar="N",
    help=f"Envoy's workers. By default: one a CPU, and at most {capacity.MOST_WORKERS}.",
)
@option(
    "--envoy-log-level",
    type=click.Choice(["debug", "info", "warning", "error"]),
    default=_DEFAULTS.envoy_log_level,
    help="Envoy's debug level logs requests' headers.",
)
@option(
    "--layout",
    type=click.Choice(["scoped", "single"]),
    default=_DEFAULTS.layout,
    help="Many route tables, so that a change rebuilds little, or one.",
)
@option(
    "--drain-delay",
    type=flags.SECONDS,
    default=_DEFAULTS.drain_delay,
    metavar="SECONDS",
    help="After SIGTERM, how long to go on accepting connections while /readyz fails.",
)
@option(
    "--drain-timeout",
    type=flags.SECONDS,
    default=_DEFAULTS.drain_timeout,
    metavar="SECONDS",
    help="After that, how long requests may take to finish.",
)
@flags.with_settings(server=True)
def command(settings: Settings, **values: Any) -> None:
    """Serve the Ingresses and Gateways in PATH, or in a cluster, through a supervised Envoy.

    PATH is a file, a folder, or - for standard input. An edit takes effect at once.
    """
    from pygress.app.lifetime import run_server
    from pygress.app.run import run

    run_server(functools.partial(run, settings.reserving(), EnvoySettings(**values)), settings.log_level)
