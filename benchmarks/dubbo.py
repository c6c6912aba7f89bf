"""Requests a second through the Dubbo bridge, beside a plain route: python -m benchmarks.dubbo

It needs wrk, nginx and the provider that .ci/install/rpc.sh builds on PATH. The load, the gateway and both
backends share the machine; the CPU figure counts only the gateway, with its Envoy and its companion.
"""

import contextlib
import json
import statistics
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import click

from benchmarks.scale_lab import Process
from benchmarks.scale_throughput import run_wrk
from tests.support.extensions.rpc import STRING, dubbo_provider, method, rpc_ingress, shop
from tests.support.manifests.builders import ingress, service
from tests.support.ports import free_port
from tests.support.traffic.gateway import Gateway
from tests.support.waiting import wait_until

ROUTES = ("plain", "dubbo")
NGINX = """
daemon off; master_process off; pid nginx.pid; error_log stderr;
events {}
http {
    access_log off; keepalive_requests 100000000;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    server { listen 127.0.0.1:PORT; return 200 '{"result":"Hello, dubbo.test"}'; }
}
"""


@contextlib.contextmanager
def plain_backend(folder: Path) -> Iterator[int]:
    port = free_port()
    (folder / "nginx.conf").write_text(NGINX.replace("PORT", str(port)))
    with subprocess.Popen(["nginx", "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            yield port
        finally:
            process.terminate()


@contextlib.contextmanager
def both_routes(folder: Path) -> Iterator[Process]:
    plain = ingress("plain", "plain.test", "plain")
    plain["spec"]["ingressClassName"] = "higress"
    bridged = shop("dubbo", method("greet", "GET /", f"HEADER host {STRING}")), rpc_ingress("dubbo", "dubbo")
    with (
        plain_backend(folder) as port,
        dubbo_provider(folder, free_port()) as (_, ports),
        Gateway(folder, "--access-log=off") as gateway,
    ):
        gateway.apply(plain, *bridged, *service("plain", port), *service("dubbo", *ports))
        wait_until(lambda: all(b"Hello, dubbo" in gateway.request(f"{name}.test").body for name in ROUTES))
        yield Process(gateway.process, folder / "gateway.log", gateway.http_port, gateway.https_port)


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--rounds", type=click.IntRange(1), default=5)
@click.option("--seconds", type=click.IntRange(1), default=3, help="For each route in each round.")
def main(rounds: int, seconds: int) -> None:
    with tempfile.TemporaryDirectory() as scratch, both_routes(Path(scratch)) as gateway:
        _, *samples = (  # the first round warms the JVM up
            {name: run_wrk(gateway, name, seconds) for name in ROUTES} for _ in range(rounds + 1)
        )
    report = {
        name: {
            "requests_per_s": round(statistics.median(one[name][0] for one in samples)),
            "share_of_plain": round(statistics.median(one[name][0] / one["plain"][0] for one in samples), 2),
            "cpu_us_per_request": round(statistics.median(one[name][1] for one in samples), 1),
            "errors": sum(one[name][2] for one in samples),
        }
        for name in ROUTES
    }
    click.echo(json.dumps(report, indent=2))


if __name__ == "__main__":
    main()
