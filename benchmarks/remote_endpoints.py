"""An endpoint's change in a remote cluster beside one in our own: python -m benchmarks.remote_endpoints

It needs Linux, root, and etcd and kube-apiserver on PATH.
"""

import contextlib
import json
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click

from tests.support.kube.cluster import Cluster
from tests.support.kube.objects import ingress, service
from tests.support.kube.pod_network import POD_PREFIX, pod_network
from tests.support.manifests.builders import endpoint_slice
from tests.support.traffic.echo import Echo
from tests.support.traffic.gateway import Gateway

PATIENCE_SECONDS = 30


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--services", type=click.IntRange(0), default=500, help="Other Services in each cluster.")
@click.option("--rounds", type=click.IntRange(1), default=21)
def main(services: int, rounds: int) -> None:
    others = [f"other-{number}" for number in range(services)]
    with pod_network(), contextlib.ExitStack() as stack:
        folders = [Path(stack.enter_context(tempfile.TemporaryDirectory())) for _ in range(3)]
        clusters = {"local": Cluster(folders[0]), "remote": Cluster(folders[1])}
        pods = [stack.enter_context(Echo(str(n), host=f"{POD_PREFIX}{n}")) for n in (7, 8)]
        for name, cluster in clusters.items():
            stack.enter_context(cluster)
            cluster.apply(service("default", name))
            with ThreadPoolExecutor(4) as pool:
                list(pool.map(cluster.apply, (service("default", each) for each in others)))
                list(pool.map(cluster.apply, (_slice(each, pods[0]) for each in others)))
        clusters["local"].apply(*(ingress("default", name, backend=name) for name in [*clusters, *others]))
        flags = ["--kubeconfig", clusters["local"].kubeconfig]
        flags += ["--remote-cluster", f"west={clusters['remote'].kubeconfig}", "--access-log=off"]
        gateway = stack.enter_context(Gateway(folders[2], *flags, files=False))
        times: dict[str, list[float]] = {name: [] for name in clusters}
        for number in range(rounds):
            for name, cluster in clusters.items():
                times[name].append(_milliseconds_to_move(gateway, cluster, name, pods[number % 2]))
    medians = {f"{name}_ms": round(statistics.median(each), 1) for name, each in times.items()}
    click.echo(json.dumps(medians | {"ratio": round(medians["remote_ms"] / medians["local_ms"], 2)}))


def _slice(name: str, pod: Echo) -> object:
    return endpoint_slice(name, name, pod.port, [{"addresses": [pod.host]}], "default")


def _milliseconds_to_move(gateway: Gateway, cluster: Cluster, name: str, pod: Echo) -> float:
    start = time.perf_counter()
    cluster.apply(_slice(name, pod))
    while gateway.request(f"{name}.test").headers.get("x-backend") != pod.name:
        if time.perf_counter() - start > PATIENCE_SECONDS:
            raise click.ClickException(f"the {name} change never showed")
    return (time.perf_counter() - start) * 1000


if __name__ == "__main__":
    main()
