"""The flags about other clusters."""

from pathlib import Path
from typing import Any

import click

from pygress.cli.option import Decorator, option, shaped
from pygress.objects.clusters import RemoteCluster

_NAME = r"[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?"
_DOMAIN = rf"(?:\*|(?:\*\.)?{_NAME}(?:\.{_NAME})*)"

FLAGS: list[Decorator] = [
    option(
        "--remote-cluster",
        multiple=True,
        type=shaped("NAME=KUBECONFIG", rf"{_NAME}=.+"),
        metavar="NAME=KUBECONFIG",
        help="Also use this cluster's endpoints, for Services of the same namespace and name; repeatable.",
    ),
    option(
        "--remote-ingresses",
        multiple=True,
        type=shaped("NAME=DOMAIN[,DOMAIN...]", rf"{_NAME}={_DOMAIN}(?:,{_DOMAIN})*"),
        metavar="NAME=DOMAIN,...",
        help="Also serve that cluster's Ingresses for these hosts, which answer 503 until it has been read.",
    ),
]


def take_clusters(values: dict[str, Any]) -> tuple[RemoteCluster, ...]:
    """Moves these flags out of `values`."""
    pairs = [text.split("=", 1) for text in values.pop("remote_cluster", ())]
    domains: dict[str, list[str]] = {name: [] for name, _ in pairs}
    if len(domains) < len(pairs):
        raise click.UsageError("each --remote-cluster needs a name of its own")
    for name, listed in (text.split("=", 1) for text in values.pop("remote_ingresses", ())):
        if name not in domains:
            raise click.UsageError(f"--remote-ingresses names {name}, but no --remote-cluster does")
        domains[name] += listed.split(",")
    if pairs and values.get("mcp_port"):
        raise click.UsageError("--remote-cluster cannot go with --mcp-port: istiod joins clusters by itself")
    return tuple(RemoteCluster(name, Path(path), tuple(domains[name])) for name, path in pairs)
