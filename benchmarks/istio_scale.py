"""What one more host costs istiod, and what Envoy holds, beside istiod's own Ingress support.

    python -m benchmarks.istio_scale [--hosts 1000 --hosts 3000] [--scenario https]

It needs root, etcd, kube-apiserver, nginx and `pilot-discovery`. Both read the same objects, one after the
other. CPU seconds and memory are measured, and no delays. It fails if a target is missed.
ISTIO_TEST_ENVOY names another Envoy program, such as the release that Istio's proxy is built on.
"""

import contextlib
import itertools
import sys
import tempfile
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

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
FIRST_ADDED = 20_000
CONTROLLERS = {"nginx": "k8s.io/ingress-nginx", "higress": "higress.io/higress-controller"}


class Scenario(NamedTuple):
    tls: bool
    annotated: bool
    class_name: str = "nginx"
    path: str = "/"
    costly: bool = False


SCENARIOS = {
    "http": Scenario(tls=False, annotated=False),
    "http-annotated": Scenario(tls=False, annotated=True),
    "https": Scenario(tls=True, annotated=False),
    "https-annotated": Scenario(tls=True, annotated=True),
}


class Cost(NamedTuple):
    cpu_seconds: float
    memory_mib: float


def annotations(number: int, costly: bool) -> dict[str, str]:
    """Every tenth host has one of five kinds. Each address list is unlike all others."""
    auth_url = f"http://web.{NAMESPACE}.svc.cluster.local/auth"
    kinds = [
        {"allowlist-source-range": f"127.0.0.0/8,10.{number // 256}.{number % 256}.0/24"},
        {"limit-rps": "100", "proxy-body-size": "8m"},
        {"enable-cors": "true", "proxy-read-timeout": "300"},
        {"rewrite-target": "/inner", "upstream-vhost": "inner.test"},
        {"auth-url": auth_url},
    ]
    if costly:
        origin = f"https://app-{number}.test"
        kinds = [{"auth-url": f"{auth_url}/{number}"}, {"enable-cors": "true", "cors-allow-origin": origin}]
    return {} if number % 10 else kinds[number // 10 % len(kinds)]


def host(number: int, scenario: Scenario) -> Manifest:
    """All live in the gateway's namespace, where istiod wants its certificates."""
    name = f"host-{number}"
    details = {"class_name": scenario.class_name, "secret": name if scenario.tls else None}
    rules = annotations(number, scenario.costly) if scenario.annotated else {}
    return dict(objects.ingress(NAMESPACE, name, path=scenario.path, annotations=rules, **details))


@contextlib.contextmanager
def mesh_fed_by(feeder: str, lab: Lab, class_name: str) -> Iterator[Mesh]:
    # istiod takes Ingresses of a class by the name of its controller.
    controller = "istio.io/ingress-controller" if feeder == "istiod" else CONTROLLERS[class_name]
    ingress_class = manifest("IngressClass", class_name, spec={"controller": controller})
    if feeder == "istiod":
        lab.cluster.delete(ingress_class)  # pygress's, whose controller cannot be edited
    lab.cluster.apply(ingress_class)
    with tempfile.TemporaryDirectory() as scratch, contextlib.ExitStack() as stack:
        folder = Path(scratch)
        if feeder == "istiod":
            yield Mesh(lab.cluster, folder, None, ingressControllerMode="STRICT")
            return
        port = free_port()
        flags = ["--kubeconfig", lab.cluster.kubeconfig, "--ingress-class", class_name, "--mcp-port", port]
        source = Gateway(folder / "pygress", *flags, command="serve", files=False).start(wait=False)
        stack.callback(source.stop)
        wait_until(lambda: "ready: " in source.log, "pygress", PATIENCE_SECONDS)
        yield Mesh(lab.cluster, folder, f"xds://127.0.0.1:{port}")


def measure(feeder: str, lab: Lab, additions: list[Manifest], scenario: Scenario) -> Cost:
    with (
        mesh_fed_by(feeder, lab, scenario.class_name) as mesh,
        mesh.istiod() as server,
        mesh.gateway(WORKERS) as proxy,
    ):
        istiod = Process(server, mesh.istiod_log, HTTP_PORT, HTTPS_PORT)
        envoy = Process(proxy, mesh.envoy_log, HTTP_PORT, HTTPS_PORT)

        def serves(name: str) -> bool:
            return envoy.ask(name, trusting() if scenario.tls else None, scenario.path)[0] == 200

        for number in range(0, 50, 10):
            envoy.wait(partial(serves, f"host-{number}"), pause=0.2)
        envoy.rest()
        istiod.rest()
        memory, before = envoy.memory_mib(), istiod.cpu_seconds()
        for addition in additions:
            lab.cluster.apply(addition)
            envoy.wait(partial(serves, addition["metadata"]["name"]), pause=0.2)
            envoy.rest()
            istiod.rest()
        cpu = (istiod.cpu_seconds() - before) / len(additions)
        assert not mesh.rejections(), mesh.envoy_log.read_text()[-3000:]
    lab.cluster.delete(*additions)
    return Cost(cpu, memory)


def compare(size: int, scenario: Scenario, added: Sequence[int]) -> tuple[Cost, Cost]:
    """Ours, and istiod's own. Only the Ingresses of the `added` hosts are missing at first."""
    with open_lab() as lab:
        pair = lab.cluster.authority.issue("hosts", "*.test")
        lab.cluster.apply(objects.service(NAMESPACE), objects.endpoints(NAMESPACE, ready=[FIRST_POD]))
        if scenario.tls:
            lab.fill(objects.tls_secret(NAMESPACE, f"host-{n}", pair) for n in (*range(size), *added))
        lab.fill(host(number, scenario) for number in range(size))
        additions = [host(number, scenario) for number in added]
        return measure("pygress", lab, additions, scenario), measure("istiod", lab, additions, scenario)


@click.command(help=__doc__)
@click.option("--hosts", "sizes", type=click.IntRange(50, 10_000), multiple=True, default=[1000, 3000])
@click.option(
    "--scenario", "names", type=click.Choice(list(SCENARIOS)), multiple=True, default=list(SCENARIOS)
)
@click.option("--class", "class_name", type=click.Choice(list(CONTROLLERS)), default="nginx")
@click.option("--path", default="/", help="The one path of each host.")
@click.option(
    "--costly", is_flag=True, help="Each annotated host gets an auth-url or a CORS origin of its own."
)
@click.option("--changes", type=click.IntRange(1, 9), default=6, help="How many hosts to add, one by one.")
@click.option("--add-annotated", is_flag=True, help="Add annotated hosts in place of plain ones.")
def main(
    sizes: tuple[int, ...], names: tuple[str, ...], changes: int, add_annotated: bool, **shape: Any
) -> None:
    print("| Hosts | Scenario | istiod's CPU | With its own Ingress support | Ratio | Envoy | Own | Ratio |")
    print("|---|---|---|---|---|---|---|---|")
    is_met = True
    for size, name in itertools.product(sorted(sizes), names):
        added = [FIRST_ADDED + number * (10 if add_annotated else 1) for number in range(1, changes + 1)]
        ours, own = compare(size, SCENARIOS[name]._replace(**shape), added)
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
