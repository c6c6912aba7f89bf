"""What each policy adds to a request, beside a plain route: python -m benchmarks.policies

It needs wrk, nginx and redis-server on PATH, and they share the machine with the gateway. Latency is the
median on one connection. CPU time, which other work on the machine disturbs less, is taken on 32.
"""

import base64
import contextlib
import hmac
import json
import os
import re
import statistics
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import click

from benchmarks.dubbo import plain_backend
from tests.support.manifests.builders import ingress, secret, service
from tests.support.manifests.recipes import named_by, route_policy
from tests.support.ports import free_port
from tests.support.traffic.gateway import Gateway
from tests.support.waiting import wait_until

KEY = b"an-example-key-of-thirty-two-bytes"
LIMIT = {"requests": 10**9, "per": "1h"}
POLICIES = {
    "key": {"apiKey": {"secret": "keys"}},
    "token": {"jwt": {"issuer": "login", "jwksSecret": "signing", "claimsToHeaders": {"sub": "X-User"}}},
    "local": {"rateLimit": LIMIT},
    "shared": {"rateLimit": LIMIT | {"shared": True}},
}
CHILDREN = {"envoy": b"--concurrency", "companion": b"companion"}
_MICROSECONDS = {"us": 1, "ms": 1e3, "s": 1e6}


def _encoded(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


def _credentials() -> dict[str, str]:
    signed = ".".join(map(_encoded, (b'{"alg":"HS256"}', b'{"iss":"login","sub":"ada"}')))
    token = f"{signed}.{_encoded(hmac.digest(KEY, signed.encode(), 'sha256'))}"
    return {"Authorization": f"Bearer {token}", "X-API-Key": f"{7:032}"}


@contextlib.contextmanager
def served(folder: Path) -> Iterator[Gateway]:
    port = free_port()
    redis = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    gateway = Gateway(folder, "--access-log=off", f"--redis=redis://127.0.0.1:{port}")
    with contextlib.ExitStack() as stack:
        stack.callback(stack.enter_context(subprocess.Popen(redis, stdout=subprocess.DEVNULL)).terminate)
        stack.enter_context(gateway).apply(
            *service("a", stack.enter_context(plain_backend(folder))),
            secret("keys", {f"user-{number}": f"{number:032}" for number in range(1000)}),
            secret("signing", {"jwks": json.dumps({"keys": [{"kty": "oct", "k": _encoded(KEY)}]})}),
            ingress("plain", "plain.test", "a"),
            *(route_policy(name, **spec) for name, spec in POLICIES.items()),
            *(named_by(name, f"{name}.test") for name in POLICIES),
        )
        wait_until(lambda: gateway.request("shared.test").status == 200)
        yield gateway
        if "Redis is away" in gateway.log:
            raise click.ClickException("Redis fell behind, so some requests were not counted there")


def cpu_seconds(gateway: Gateway, argument: bytes) -> float:
    """Of the child that has this argument."""
    tasks = Path(f"/proc/{gateway.process.pid}/task")
    children = (Path("/proc", pid) for each in tasks.glob("*/children") for pid in each.read_text().split())
    (child,) = (each for each in children if argument in (each / "cmdline").read_bytes().split(b"\0"))
    user, system = (child / "stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def load(gateway: Gateway, name: str, connections: int, seconds: int) -> tuple[float, int]:
    """The median latency in microseconds, and the number of requests."""
    headers = {"Host": f"{name}.test"} | _credentials()
    command = ["wrk", "--latency", "--threads=1", f"--connections={connections}", f"--duration={seconds}s"]
    command += (f"--header={header}: {value}" for header, value in headers.items())
    report = subprocess.check_output([*command, f"http://127.0.0.1:{gateway.http_port}/"], text=True)
    if "Non-2xx" in report:
        raise click.ClickException(f"requests to {name} were refused:\n{report}")
    ((median, unit),) = re.findall(r"50%\s+([\d.]+)(\w+)", report)
    return float(median) * _MICROSECONDS[unit], int(re.findall(r"(\d+) requests in", report)[0])


def cpu_microseconds(gateway: Gateway, name: str, seconds: int) -> dict[str, int]:
    before = {child: cpu_seconds(gateway, argument) for child, argument in CHILDREN.items()}
    requests = load(gateway, name, 32, seconds)[1]
    spent = {child: cpu_seconds(gateway, argument) - before[child] for child, argument in CHILDREN.items()}
    return {child: round(each * 1e6 / requests) for child, each in spent.items()}


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--rounds", type=click.IntRange(1), default=5)
@click.option("--seconds", type=click.IntRange(1), default=1, help="For each route in each round.")
def main(rounds: int, seconds: int) -> None:
    with tempfile.TemporaryDirectory() as scratch, served(Path(scratch)) as gateway:
        samples = [
            {name: load(gateway, name, 1, seconds)[0] for name in ("plain", *POLICIES)} for _ in range(rounds)
        ]
        costs = {name: cpu_microseconds(gateway, name, rounds * seconds) for name in ("plain", *POLICIES)}
    report = {
        "plain_us": statistics.median(one["plain"] for one in samples),
        "added_us": {
            name: round(statistics.median(one[name] - one["plain"] for one in samples)) for name in POLICIES
        },
        "times_plain": {
            name: round(statistics.median(one[name] / one["plain"] for one in samples), 1)
            for name in POLICIES
        },
        "cpu_us_per_request": costs,
        "companion_requests_per_cpu_s": {
            name: 10**6 // costs[name]["companion"] for name in ("local", "shared")
        },
        "load_average": round(os.getloadavg()[0], 1),
    }
    click.echo(json.dumps(report, indent=2))


if __name__ == "__main__":
    main()
