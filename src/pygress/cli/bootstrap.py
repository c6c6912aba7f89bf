import ipaddress
import json
import os
import socket
from pathlib import Path
from typing import IO, Any

import click

from pygress.cli import flags
from pygress.cli.option import HOST_AND_PORT, IP_ADDRESS, PORT, option
from pygress.outputs.envoy.bootstrap import ClientTls, Wiring, bootstrap
from pygress.outputs.envoy.bootstrap_parts import Address
from pygress.outputs.envoy.bootstrap_token import token_secret
from pygress.outputs.envoy.overload import Capacity
from pygress.outputs.envoy.profile import Profile, Transport
from pygress.outputs.envoy.status_port import StatusPort
from pygress.supervisor import capacity

# Over the other transports each route table costs a stream, a poll or a file.
_SCOPED_BY_DEFAULT = (Transport.DELTA_ADS, Transport.ADS)


@click.command("bootstrap")
@option(
    "--server",
    type=HOST_AND_PORT,
    default="127.0.0.1:15010",
    help="The --xds-port of `serve`, even for REST.",
)
@option(
    "--transport", type=click.Choice([known.value for known in Transport]), default=Transport.DELTA_ADS.value
)
@option("--xds-dir", metavar="FOLDER", help="For the file transport: the same path as `serve` was given.")
@option(
    "--layout",
    type=click.Choice(["scoped", "single"]),
    help="Many route tables or one. By default: scoped over ADS, otherwise single.",
)
@option("--node-id", metavar="NAME", help="This Envoy's name in the admin API. By default: the machine's.")
@option("--xds-cert", metavar="FILE", help="Envoy's certificate, for mutual TLS.")
@option("--xds-key", metavar="FILE", help="Its private key.")
@option("--xds-token", metavar="FILE", help="A ServiceAccount token, in place of that certificate and key.")
@option("--xds-ca", metavar="FILE", help="The authority that signed the server's certificate.")
@option(
    "--xds-server-name", metavar="NAME", help="The name in that certificate. By default: that of --server."
)
@option(
    "--companion-socket",
    default="/run/pygress/companion.sock",
    metavar="PATH",
    help="Where `pygress companion` listens.",
)
@option("--envoy-admin-port", type=PORT, help="Envoy's admin interface, on loopback. By default: none.")
@option("--envoy-admin-socket", metavar="PATH", help="That interface on a Unix socket, in place of a port.")
@option(
    "--status-port",
    type=PORT,
    help="Serve probes and metrics. Implies --envoy-admin-port 15000, unless the interface has a socket.",
)
@option(
    "--required-listeners",
    default="http,https",
    metavar="NAME,...",
    help="The status port reports Envoy ready only while it has these.",
)
@option("--bind", type=IP_ADDRESS, default="127.0.0.1", metavar="ADDRESS", help="For --status-port.")
@option(
    "--max-open-files",
    type=click.IntRange(64),
    metavar="N",
    help="Envoy's file limit, a third of which clients may use. By default: this process's hard limit.",
)
@option(
    "--max-memory",
    type=click.IntRange(0),
    metavar="BYTES",
    help="Envoy's memory limit, near which it sheds load. By default, or with 0: none.",
)
@option("--output", type=click.File("w", atomic=True), default="-", help="Where to write it.")
def command(output: IO[str], **values: Any) -> None:
    """Print the bootstrap of an Envoy that follows `pygress serve`. Paths are as Envoy sees them."""
    profile = _profile(Transport(values["transport"]), values["layout"], values["xds_dir"])
    host, port = values["server"]
    status_port = values["status_port"]
    required = tuple(filter(None, values["required_listeners"].split(",")))
    wiring = Wiring(
        node_id=values["node_id"] or socket.gethostname(),
        server=(host, port + 1 if profile.transport is Transport.REST else port),
        companion=os.path.abspath(values["companion_socket"]),
        admin=_admin(values["envoy_admin_port"], values["envoy_admin_socket"], needed=bool(status_port)),
        status=StatusPort((values["bind"], status_port), required) if status_port else None,
        tls=_tls(values, values["xds_server_name"] or host),
        token_secret=_write_token_secret(values["xds_token"], profile, output.name),
        capacity=Capacity(values["max_open_files"] or capacity.open_files(), values["max_memory"] or None),
    )
    click.echo(json.dumps(bootstrap(profile, wiring), indent=2), output)


def _admin(port: int | None, path: str | None, *, needed: bool) -> Address | None:
    if port and path:
        raise click.UsageError("--envoy-admin-port and --envoy-admin-socket exclude each other")
    if path:
        return os.path.abspath(path)
    return ("127.0.0.1", port or flags.ENVOY_ADMIN_PORT) if port or needed else None


def _profile(transport: Transport, layout: str | None, folder: str | None) -> Profile:
    if transport is not Transport.FILE:
        return Profile(transport, scoped=layout == "scoped" if layout else transport in _SCOPED_BY_DEFAULT)
    if not folder:
        raise click.UsageError("--transport file needs --xds-dir")
    if layout == "scoped":
        raise click.UsageError("--transport file has only the single layout")
    return Profile(transport, directory=os.path.abspath(folder))


def _write_token_secret(token: str | None, profile: Profile, output: str) -> str | None:
    if token is None:
        return None
    if output in ("-", "<stdout>") or profile.transport in (Transport.REST, Transport.FILE):
        raise click.UsageError(
            "--xds-token needs a gRPC transport, and --output: a second file goes beside it"
        )
    path = Path(output).absolute().with_name("xds-token.json")
    try:
        path.write_text(json.dumps(token_secret(os.path.abspath(token))))
    except OSError as error:
        raise click.FileError(str(path), error.strerror) from None
    return str(path)


def _tls(values: dict[str, Any], server_name: str) -> ClientTls | None:
    own = ("xds_cert", "xds_key")
    if values["xds_token"] and any(values[name] for name in own):
        raise click.UsageError("--xds-token takes the place of --xds-cert and --xds-key")
    if not flags.all_or_none(values, *(("xds_token",) if values["xds_token"] else own), "xds_ca"):
        return None
    certificate, key = (values[name] and os.path.abspath(values[name]) for name in own)
    authority = os.path.abspath(values["xds_ca"])
    try:
        return ClientTls(certificate, key, authority, str(ipaddress.ip_address(server_name)), True)
    except ValueError:
        return ClientTls(certificate, key, authority, server_name)
