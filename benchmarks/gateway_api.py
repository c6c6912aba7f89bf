"""Gateway API on a real API server. From the repository's root: python -m benchmarks.gateway_api

It needs Linux, root, and etcd, kube-apiserver, kubectl, nginx and go on PATH.
"""

import contextlib
import json
import ssl
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import click

from benchmarks.scale_changes import PLAIN, Change, Figures, time_change
from benchmarks.scale_lab import FIRST_POD, Lab, Manifest, Process, backend, namespace, open_lab, route
from tests.support.kube import gateway_api
from tests.support.manifests.gateway_api import EVERYWHERE, api_object

PARENT = {"name": "web", "namespace": "edge"}
ATTACHED = ("--gateway=edge/web", "--public-http-port=80", "--public-https-port=443")
ROUNDS = click.option("--rounds", type=click.IntRange(1), default=9)


@click.group(help=__doc__, context_settings={"show_default": True})
def main() -> None:
    gateway_api.definitions()  # the lab has no way out


@main.command()
@click.option("--hosts", type=click.IntRange(1), default=3000)
@ROUNDS
def routes(hosts: int, rounds: int) -> None:
    """The same changes among Ingresses and among HTTPRoutes, and the time to write every route's status."""
    as_routes = (
        PLAIN[0]._replace(write=lambda n: _http_route(f"new-{n}")),
        PLAIN[1]._replace(write=lambda n: _http_route(f"new-{n}", f"next-{n}")),
        PLAIN[2],
    )
    names = [f"app-{number}" for number in range(hosts)]
    with _lab() as lab:
        lab.fill(obj for name in names for obj in [*backend(name), route(name)])
        _prepare_backends(lab, rounds)
        with _started(lab, names[-1]) as (gateway, ingresses):
            ingresses |= _changes(lab, gateway, PLAIN, rounds)
        lab.cluster.delete(*map(route, [*names, *(f"new-{n}" for n in range(rounds))]))

        lab.fill(map(_http_route, names))
        _prepare_backends(lab, rounds)
        with (
            _statuses(lab, "httproutes", hosts) as written,
            _started(lab, names[-1], ATTACHED) as (gateway, own),
        ):
            meanwhile = as_routes[0]._replace(write=lambda n: _http_route(f"early-{n}"), host="early")
            times = [
                time_change(lab, gateway, meanwhile, n, None)[0] for n in range(rounds) if not written.done()
            ]
            own |= {"new_host_during_statuses_ms": statistics.median(times)} if times else {}
            own |= {"all_statuses_s": written.result(), "cpu_until_all_statuses_s": gateway.cpu_seconds()}
            own |= _changes(lab, gateway, as_routes, rounds)
    ratios = {key: own[key] / value for key, value in ingresses.items() if value}
    _print(hosts=hosts, ingresses=ingresses, routes=own, ratios=ratios)


@main.command("listener-sets")
@click.option("--hosts", type=click.IntRange(1), default=2500)
@ROUNDS
@click.option("--on-demand", is_flag=True, help="With --on-demand-certificates.")
def listener_sets(hosts: int, rounds: int, on_demand: bool) -> None:
    """Each host has a ListenerSet, a certificate and a route. A new one counts once a handshake verifies."""
    names, new = [f"app-{n}" for n in range(hosts)], [f"new-{n}" for n in range(rounds)]
    change = Change(
        "new_listener_set", lambda n: _listener_set(new[n]), "new", FIRST_POD, frozenset({0, 404}), True
    )
    flags = [*ATTACHED, *["--on-demand-certificates"] * on_demand]
    with _lab() as lab:
        trust = ssl.create_default_context(cafile=lab.cluster.authority.certificate)
        for name in [*names, *new]:
            own_route = _http_route(name, parent={"kind": "ListenerSet", "name": name})
            lab.cluster.apply(*backend(name), lab.certificate(name), own_route)
        lab.fill(map(_listener_set, names))
        with (
            _statuses(lab, "listenersets", hosts) as written,
            _started(lab, names[-1], flags, trust) as (gateway, own),
        ):
            own |= {"all_statuses_s": written.result(), "cpu_until_all_statuses_s": gateway.cpu_seconds()}
            own |= _changes(lab, gateway, [change], rounds, trust)
    _print(hosts=hosts, listener_sets=own)


@contextlib.contextmanager
def _lab() -> Iterator[Lab]:
    with open_lab() as lab:
        gateway_api.install_definitions(lab.cluster)
        listener = gateway_api.listener(allowedRoutes=EVERYWHERE)
        web = gateway_api.gateway(PARENT["namespace"], PARENT["name"], listener, allowedListeners=EVERYWHERE)
        lab.cluster.apply(gateway_api.gateway_class(), web)
        yield lab


def _http_route(name: str, service: str = "", parent: Manifest = PARENT) -> Manifest:
    return dict(gateway_api.http_route(namespace(name), name, parent, backend=service or name))


def _listener_set(name: str) -> Manifest:
    own = gateway_api.listener(
        443, "HTTPS", hostname=f"{name}.test", tls={"certificateRefs": [{"name": name}]}
    )
    return dict(api_object("ListenerSet", name, namespace(name), parentRef=PARENT, listeners=[own]))


def _prepare_backends(lab: Lab, rounds: int) -> None:
    for n in range(rounds):
        lab.cluster.apply(*backend(f"new-{n}"), *backend(f"early-{n}"), *backend(f"next-{n}", PLAIN[1].pod))


@contextlib.contextmanager
def _started(
    lab: Lab, host: str, flags: Sequence[str] = (), tls: ssl.SSLContext | None = None
) -> Iterator[tuple[Process, Figures]]:
    began = time.perf_counter()
    with lab.gateway("pygress", flags=flags) as gateway:
        gateway.wait(lambda: gateway.ask(host, tls)[0] == 200, pause=0.02)
        yield gateway, {"start_s": time.perf_counter() - began}


@contextlib.contextmanager
def _statuses(lab: Lab, plural: str, count: int) -> Iterator[Future[float]]:
    """Seconds from now until that many standing objects have their status, with nothing pending."""
    collection = f"/apis/{gateway_api.GATEWAY_API}/{plural}"
    version = lab.cluster.get(f"{collection}?limit=1")["metadata"]["resourceVersion"]
    path = f"{collection}?watch=true&resourceVersion={version}"
    command = ["kubectl", f"--kubeconfig={lab.cluster.kubeconfig}", "get", "--raw", path]

    def wait(lines: Callable[[], bytes], began: float) -> float:
        done = set()
        for line in iter(lines, b""):
            name = json.loads(line)["object"]["metadata"]["name"]
            if name.startswith("app-") and b'"Accepted"' in line and b'"Pending"' not in line:
                done.add(name)
            if len(done) == count:
                return time.perf_counter() - began
        raise click.ClickException(f"the watch ended after {len(done)} statuses")

    with ThreadPoolExecutor(1) as pool, subprocess.Popen(command, stdout=subprocess.PIPE) as watch:
        assert watch.stdout is not None
        written = pool.submit(wait, watch.stdout.readline, time.perf_counter())
        written.add_done_callback(lambda _: watch.kill())
        try:
            yield written
        finally:
            watch.kill()


def _changes(
    lab: Lab, gateway: Process, changes: Sequence[Change], rounds: int, tls: ssl.SSLContext | None = None
) -> Figures:
    gateway.rest()
    figures, cpu = {"errors": 0.0}, gateway.cpu_seconds()
    for change in changes:
        times = []
        for number in range(rounds):
            milliseconds, errors = time_change(lab, gateway, change, number, tls)
            times.append(milliseconds)
            figures["errors"] += errors + (gateway.ask("app-0", tls)[0] != 200)
            gateway.rest()
        figures[f"{change.label}_ms"] = statistics.median(times)
    figures["cpu_per_change_ms"] = (gateway.cpu_seconds() - cpu) * 1000 / (len(changes) * rounds)
    return figures | {"memory_mib": gateway.memory_mib()}


def _print(hosts: int, **results: Figures) -> None:
    rounded = {name: {key: round(value, 2) for key, value in each.items()} for name, each in results.items()}
    click.echo(json.dumps({"hosts": hosts, **rounded}, indent=2))


if __name__ == "__main__":
    main()
