import functools
import ipaddress
from pathlib import Path
from typing import Any

import click
from msgspec import structs

from pygress.app.settings import Settings, XdsSettings
from pygress.cli import flags, istio_flags
from pygress.cli.option import FILE, PORT, option, options


@click.command("serve")
@option(
    "--xds-port",
    type=click.IntRange(1, 65534),
    default=15010,
    metavar="PORT",
    help="gRPC; REST takes the next.",
)
@option(
    "--xds-dir",
    type=click.Path(file_okay=False, path_type=Path),
    help="Also write subscription files, private keys included, to this folder.",
)
@option("--xds-cert", type=FILE, help="This server's certificate, for mutual TLS.")
@option("--xds-key", type=FILE, help="Its private key.")
@option("--xds-ca", type=FILE, help="The authority that signs proxies' certificates.")
@option(
    "--xds-insecure", is_flag=True, help="Off loopback, give private keys to whoever connects, unencrypted."
)
@option(
    "--certificate-seed",
    type=FILE,
    help="A secret file from which replicas derive the same self-signed certificate. By default: --xds-key.",
)
@option(
    "--proxy-template",
    type=FILE,
    help="Give each Gateway the objects in this file. Their proxies connect two ports above --xds-port.",
)
@option("--grpc-clients", is_flag=True, help="Serve xds:///SERVICE.NAMESPACE:PORT to gRPC, past every guard.")
@option(
    "--mcp-port", type=PORT, help="Serve Istio's configuration to istiod; 15051 is usual. By default: off."
)
@option("--mcp-cert", type=FILE, help="This server's certificate, for TLS on that port. istiod shows none.")
@option("--mcp-key", type=FILE, help="Its private key.")
@options(istio_flags.FLAGS)
@flags.with_settings(server=True)
def command(settings: Settings, xds_insecure: bool, **values: Any) -> None:
    """Run the control plane alone, for Envoys started from `pygress bootstrap` or for istiod.

    --bind is the address of this server's ports, and of its Envoys' listeners.
    """
    from pygress.app.lifetime import run_server
    from pygress.app.serve import serve

    istio = istio_flags.settings(values)
    exposure = XdsSettings(**values)
    has_tls = flags.all_or_none(values, "xds_cert", "xds_key", "xds_ca")
    if not (has_tls or xds_insecure or ipaddress.ip_address(settings.bind).is_loopback):
        raise click.UsageError(
            "xDS carries private keys, so off loopback it needs --xds-cert, --xds-key and --xds-ca; "
            "--xds-insecure waives that"
        )
    if settings.cluster.proxy_template and not (settings.cluster.gateway_api and has_tls):
        raise click.UsageError("--proxy-template needs --kubernetes, --gateway-api and --xds-cert")
    if flags.all_or_none(values, "mcp_cert", "mcp_key") and not exposure.mcp_port:
        raise click.UsageError("--mcp-cert and --mcp-key need --mcp-port")
    if settings.cluster.gateway_api and exposure.mcp_port:
        raise click.UsageError("istiod serves Gateway API itself, so --mcp-port excludes --gateway-api")
    cluster = structs.replace(settings.cluster, proxy_authority=exposure.xds_ca)
    settings = structs.replace(settings, cluster=cluster)
    settings = settings.for_istio() if exposure.mcp_port else settings
    # Proxies in a cluster have a network of their own, with Envoy's admin port in it.
    beside = () if settings.kubernetes else (exposure.xds_port, exposure.xds_port + 1)
    settings = settings.reserving(flags.ENVOY_ADMIN_PORT, *beside)
    run_server(functools.partial(serve, settings, exposure, istio), settings.log_level)
