"""`pygress webhook`"""

import asyncio
import logging
import signal
from pathlib import Path

import click

from pygress.cli.inject import load_values, native_option, values_option
from pygress.cli.option import FILE, IP_ADDRESS, PORT, option
from pygress.kube.reviews import CertificateError, serve_reviews
from pygress.sidecar.injection.webhook import Injector
from pygress.supervisor.output import lossy_output

log = logging.getLogger(__name__)


@click.command()
@option("--tls-cert", type=FILE, required=True, help="The certificate, as PEM.")
@option("--tls-key", type=FILE, required=True, help="Its private key, as PEM.")
@option("--bind", type=IP_ADDRESS, default="127.0.0.1", metavar="ADDRESS", help="Where to listen.")
@option("--webhook-port", "--port", "port", type=PORT, default=15017, help="The port for HTTPS.")
@values_option
@native_option
def command(tls_cert: Path, tls_key: Path, bind: str, port: int, values: Path | None, native: bool) -> None:
    """Serve the sidecar injector at /inject. The certificate and the values follow their files."""
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    injector = Injector(load_values(values), native)
    try:
        with lossy_output():
            asyncio.run(_serve(injector, bind, port, tls_cert, tls_key))
    except (CertificateError, OSError) as error:
        raise click.ClickException(str(error)) from error


async def _serve(injector: Injector, host: str, port: int, certificate: Path, key: Path) -> None:
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    handlers = {"/inject": injector, "/inject/": injector}
    async with serve_reviews(handlers, host=host, port=port, certificate=certificate, key=key):
        log.info("serving /inject on %s port %d", host, port)
        await stop.wait()
