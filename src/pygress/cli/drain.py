import asyncio
from pathlib import Path

import click

from pygress.app.drain import drain
from pygress.cli import flags
from pygress.cli.option import PORT, option
from pygress.supervisor.envoy import EnvoyAdmin


@click.command("drain")
@option("--envoy-admin-port", type=PORT, default=flags.ENVOY_ADMIN_PORT, help="On loopback.")
@option("--envoy-admin-socket", type=click.Path(path_type=Path), help="In place of that port.")
@option("--delay", type=flags.SECONDS, default=0, metavar="SECONDS", help="How long to go on accepting.")
@option("--timeout", type=flags.SECONDS, default=25, metavar="SECONDS", help="How long to wait after that.")
def command(envoy_admin_port: int, envoy_admin_socket: Path | None, delay: float, timeout: float) -> None:
    """Make an Envoy unready, close its listeners, and wait for its requests to finish."""
    admin = EnvoyAdmin(envoy_admin_socket or ("127.0.0.1", envoy_admin_port))
    if not asyncio.run(drain(admin, delay, timeout)):
        place = envoy_admin_socket or f"port {envoy_admin_port}"
        raise click.ClickException(f"Envoy still has requests, or does not answer on {place}")
