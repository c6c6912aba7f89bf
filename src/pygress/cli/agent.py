"""`pygress agent`, and the steps that the injected containers run around it."""

import logging
import os
from ipaddress import IPv4Address, IPv6Address, ip_address
from pathlib import Path
from typing import Any

import click

from pygress.cli.option import IP_ADDRESS, PORT, ParsedType, option
from pygress.sidecar.conventions import (
    DRAIN_SECONDS,
    ENVOY_ADMIN_PORT,
    ENVOY_LOG_LEVELS,
    ENVOY_METRICS_PORT,
    HEALTH_PORT,
    INBOUND_PORT,
    METRICS_VARIABLE,
    PROBERS_VARIABLE,
    STATUS_PORT,
    MtlsMode,
    SidecarError,
    parse_ports,
    parse_ports_or_all,
)

SECONDS = click.FloatRange(0)
DIRECTORY = click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path)
OWN_PORTS = f"{ENVOY_METRICS_PORT},{HEALTH_PORT},{STATUS_PORT}"


def _addresses(text: str) -> list[IPv4Address | IPv6Address]:
    return [ip_address(part.strip()) for part in text.split(",")]


class _Group(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
        try:
            return super().invoke(ctx)
        except SidecarError as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=_Group, invoke_without_command=True)
@option("--status-port", type=click.IntRange(0, 65535), default=STATUS_PORT, help="0 turns the server off.")
@click.option(
    "--pod-ips",
    type=ParsedType("IP,...", _addresses),
    default="127.0.0.1",
    envvar=["PYGRESS_POD_IPS", "INSTANCE_IPS", "INSTANCE_IP"],
    help="The pod's addresses. The first is probed.",
)
@option("--bind", type=IP_ADDRESS, metavar="ADDRESS", help="Every address, unless the pod's is loopback.")
@option("--mtls-mode", type=click.Choice(MtlsMode), default="PERMISSIVE", help="STRICT refuses plaintext.")
@option("--tls-dir", type=DIRECTORY, help="A mounted Secret with tls.crt, tls.key and ca.crt.")
@option("--state-dir", type=DIRECTORY, help="For Envoy's configuration, instead of a temporary directory.")
@option("--drain-seconds", type=SECONDS, default=DRAIN_SECONDS, help="How long to serve after SIGTERM.")
@option("--envoy", type=click.Path(path_type=Path), help="An Envoy program, instead of the embedded one.")
@option("--concurrency", type=click.IntRange(0), default=2, help="Envoy's workers; 0 is one for each CPU.")
@option("--envoy-log-level", type=click.Choice(ENVOY_LOG_LEVELS), default="warning", help="For Envoy.")
@option("--inbound-port", type=PORT, default=INBOUND_PORT, help="Where Envoy takes captured traffic.")
@option("--health-port", type=PORT, default=HEALTH_PORT, help="Where Envoy serves /healthz/ready.")
@option("--envoy-metrics-port", type=PORT, default=ENVOY_METRICS_PORT, help="For Envoy's own metrics.")
@option("--envoy-admin-port", type=PORT, default=ENVOY_ADMIN_PORT, help="Envoy's admin port, on loopback.")
@click.option(
    "--probe-localhost/--probe-pod-ip",
    envvar=["PYGRESS_PROBE_LOCALHOST", "REWRITE_PROBE_LEGACY_LOCALHOST_DESTINATION"],
    help="Where probes go.",
)
@click.option(
    "--probe-http2/--no-probe-http2",
    default=True,
    envvar=["PYGRESS_PROBE_HTTP2", "ISTIO_ENABLE_HTTP2_PROBING"],
    help="Offer HTTP/2 in HTTPS probes.",
)
@click.pass_context
def command(context: click.Context, /, bind: str | None, **flags: Any) -> None:
    """Run the sidecar inside a pod: Envoy, and the status server that probes the application.

    The probes come from ISTIO_KUBE_APP_PROBERS, and the application's metrics endpoint from
    ISTIO_PROMETHEUS_ANNOTATIONS.
    """
    if context.invoked_subcommand:
        return
    from pygress.sidecar.agent.main import run_agent
    from pygress.sidecar.agent.settings import AgentSettings
    from pygress.sidecar.probers import decode_probers
    from pygress.sidecar.scrape import decode_endpoints

    pod_ip = flags["pod_ips"][0]
    settings = AgentSettings(
        bind=bind or (str(pod_ip) if pod_ip.is_loopback else None),
        probers=decode_probers(os.environ.get(PROBERS_VARIABLE, "")),
        metrics_endpoints=decode_endpoints(os.environ.get(METRICS_VARIABLE, "")),
        **flags,
    )
    run_agent(settings)


@command.command()
@option(
    "--include-ports", type=ParsedType("PORT,...|*", parse_ports_or_all), default="*", help="What to capture."
)
@option(
    "--exclude-ports", type=ParsedType("PORT,...", parse_ports), default=OWN_PORTS, help="What to let pass."
)
@option("--dry-run", is_flag=True, help="Print the rules instead.")
def capture(include_ports: tuple[int, ...] | None, exclude_ports: tuple[int, ...], dry_run: bool) -> None:
    """Redirect this network namespace's inbound TCP to Envoy."""
    from pygress.sidecar.capture import Capture, install

    rules = Capture(include_ports, exclude_ports)
    if dry_run:
        click.echo(rules.script(), nl=False)
    else:
        install(rules)


agent_port_option = option("--status-port", type=PORT, default=STATUS_PORT, help="The agent's status port.")


@command.command()
@agent_port_option
@option("--wait-seconds", type=SECONDS, default=60, help="When to give up.")
def wait(status_port: int, wait_seconds: float) -> None:
    """Wait until the sidecar is ready."""
    from pygress.sidecar.agent.hooks import wait_until_ready

    wait_until_ready(status_port, wait_seconds)


@command.command()
@agent_port_option
def drain(status_port: int) -> None:
    """Tell the agent that the pod is ending."""
    from pygress.sidecar.agent.hooks import request_drain

    request_drain(status_port)
