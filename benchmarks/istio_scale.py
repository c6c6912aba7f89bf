"""What one more host costs istiod, and what Envoy holds, beside istiod's own Ingress support.

    python -m benchmarks.istio_scale [--hosts 1000 --hosts 3000] [--scenario https]

It needs root, etcd, kube-apiserver, nginx and `pilot-discovery`. Both read the same objects, one after the
other. CPU seconds and memory are measured, and no delays. It fails if a target is missed.
"""

import contextlib
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import click

from benchmarks.scale_lab import FIRST_POD, PATIENCE_SECONDS, Lab, Manifest, Process, open_lab
from tests.support.istio.istiod import NAMESPACE, Mesh
from tests.support.kube import objects
from tests.support.manifests.builders import manifest
from tests.support.ports import free_port
from tests.support.traffic.gateway import Gateway, trusting
from tests.support.waiting import wait_until

MAX_CPU_RATIO = 4
MAX_MEMORY_RATIO = 2
WORKERS = 2
HTTP_PORT, HTTPS_PORT = 80, 443


class Scenario(NamedTuple):
    tls: bool
    annotated: bool


SCENARIOS = {
    "http": Scenario(tls=False, annotated=False),
    "http-annotated": Scenario(tls=False, annotated=True),
    "https": Scenario(tls=True, annotated=False),
    "https-annotated": Scenario(tls=True, annotated=True),
}


class Cost(NamedTuple):
    cpu_seconds: float
    memory_mib: float


def annotations(number: int) -> dict[str, str]:
    """Every tenth host has one of five kinds. Each address list is unlike all others."""
    kinds = [
        {"allowlist-source-range": f"127.0.0.0/8,10.{number // 256}.{number % 256}.0/24"},
        {"limit-rps": "100", "proxy-body-size": "8m"},
        {"enable-cors": "true", "proxy-read-timeout": "300"},
        {"rewrite-target": "/inner", "upstream-vhost": "inner.test"},
        {"auth-url": f"http://web.{NAMESPACE}.svc.cluster.local/auth"},
    ]
    return {} if number % 10 else kinds[number // 10 % len(kinds)]


def site(number: int, scenario: Scenario, path: str, pair: tuple[Path, Path]) -> list[Manifest]:
    """All live in the gateway's namespace, where istiod wants its certificates."""
    name = f"host-{number}"
    secrets = [objects.tls_secret(NAMESPACE, name, pair)] if scenario.tls else []
    details = {"secret": name if scenario.tls else None, "path": path}
    details["annotations"] = annotations(number) if scenario.annotated else {}  # type: ignore[assignment]
    return [*secrets, objects.ingress(NAMESPACE, name, class_name="nginx", **details)]


@contextlib.contextmanager
def mesh_fed_by(feeder: str, lab: Lab) -> Iterator[Mesh]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if feeder == "istiod":
            yield Mesh(lab.cluster, folder, None, ingressControllerMode="STRICT")
            return
        port = free_port()
        flags = ["--kubeconfig", lab.cluster.kubeconfig, "--ingress-class=nginx", "--mcp-port", port]
        with contextlib.ExitStack() as stack:
            source = Gateway(folder / "pygress", *flags, command="serve", files=False).start(wait=False)
            stack.callback(source.stop)
            wait_until(lambda: "ready: " in source.log, "pygress", PATIENCE_SECONDS)
            yield Mesh(lab.cluster, folder, f"xds://127.0.0.1:{port}")


def measure(
    feeder: str, lab: Lab, additions: list[list[Manifest]], scenario: Scenario, path: str, debounce: float
) -> Cost:
    # istiod takes Ingresses of a class by the name of its controller.
    controller = "istio.io/ingress-controller" if feeder == "istiod" else "k8s.io/ingress-nginx"
    ingress_class = manifest("IngressClass", "nginx", spec={"controller": controller})
    lab.cluster.delete(ingress_class)
    lab.cluster.apply(ingress_class)
    with mesh_fed_by(feeder, lab) as mesh, mesh.istiod() as server, mesh.gateway(WORKERS) as proxy:
        istiod = Process(server, mesh.istiod_log, HTTP_PORT, HTTPS_PORT)
        envoy = Process(proxy, mesh.envoy_log, HTTP_PORT, HTTPS_PORT)

        def serves(name: str) -> bool:
            return envoy.ask(name, trusting() if scenario.tls else None, path)[0] == 200

        for number in range(0, 50, 10):
            envoy.wait(partial(serves, f"host-{number}"), pause=0.2)
        envoy.rest()
        memory, costs = envoy.memory_mib(), []
        for addition in additions:
            lab.cluster.apply(*addition[:-1])
            time.sleep(2 * debounce)  # for the Secret's own push
            istiod.rest()
            before = istiod.cpu_seconds()
            lab.cluster.apply(addition[-1])
            envoy.wait(partial(serves, addition[-1]["metadata"]["name"]), pause=0.2)
            envoy.rest()
            istiod.rest()
            costs.append(istiod.cpu_seconds() - before)
        assert not mesh.rejections(), mesh.envoy_log.read_text()[-3000:]
    lab.cluster.delete(*(obj for addition in additions for obj in addition))
    return Cost(statistics.mean(costs), memory)


@click.command(help=__doc__)
@click.option("--hosts", "sizes", type=click.IntRange(min=50), multiple=True, default=[1000, 3000])
@click.option(
    "--scenario", "names", type=click.Choice(list(SCENARIOS)), multiple=True, default=list(SCENARIOS)
)
@click.option("--path", default="/", help="The one path of each host.")
@click.option(
    "--changes", type=click.IntRange(1, 9), default=6, help="How many plain hosts to add, one by one."
)
@click.option(
    "--debounce", default=0.1, help="istiod's, in seconds. On a busy machine, raise it from this default."
)
def main(sizes: tuple[int, ...], names: tuple[str, ...], path: str, changes: int, debounce: float) -> None:
    os.environ["PILOT_DEBOUNCE_AFTER"] = f"{debounce}s"
    print("| Hosts | Scenario | istiod's CPU | With its own Ingress support | Ratio | Envoy | Own | Ratio |")
    print("|---|---|---|---|---|---|---|---|")
    is_met = True
    with open_lab() as lab:
        pair = lab.cluster.authority.issue("hosts", "*.test")
        lab.cluster.apply(objects.service(NAMESPACE), objects.endpoints(NAMESPACE, ready=[FIRST_POD]))
        for size in sorted(sizes):
            for name in names:
                scenario = SCENARIOS[name]
                lab.fill(obj for number in range(size) for obj in site(number, scenario, path, pair))
                additions = [site(10 * size + number + 1, scenario, path, pair) for number in range(changes)]
                ours, own = (
                    measure(by, lab, additions, scenario, path, debounce) for by in ("pygress", "istiod")
                )
                cpu, memory = ours.cpu_seconds / own.cpu_seconds, ours.memory_mib / own.memory_mib
                is_met &= cpu <= MAX_CPU_RATIO and memory <= MAX_MEMORY_RATIO
                print(
                    f"| {size:,} | {name} | {ours.cpu_seconds:.2f} s | {own.cpu_seconds:.2f} s | {cpu:.1f} "
                    f"| {ours.memory_mib:.0f} MiB | {own.memory_mib:.0f} MiB | {memory:.2f} |",
                    flush=True,
                )
    sys.exit(0 if is_met else "a target was missed")


if __name__ == "__main__":
    main()
