"""Start time, memory, and the time from a write to the API server to the first request that shows it."""

import random
import ssl
import statistics
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from benchmarks.scale_hosts import StandingHost
from benchmarks.scale_lab import FIRST_POD, Lab, Manifest, Process, backend, endpoints, route

Figures = dict[str, float]

SAMPLED_HOSTS = 25
SECOND_POD, THIRD_POD = FIRST_POD + 1, FIRST_POD + 2


class Change(NamedTuple):
    label: str
    write: Callable[[int], Manifest]
    host: str  # with the round's number appended
    pod: int
    meanwhile: frozenset[int] = frozenset()  # statuses that are no error until the change has arrived
    tls: bool = False


NEW_HOST = Change("new_host", lambda n: route(f"new-{n}"), "new", FIRST_POD, frozenset({404}))
PLAIN = (
    NEW_HOST,
    Change("new_backend", lambda n: route(f"new-{n}", f"next-{n}"), "new", SECOND_POD),
    Change("new_endpoint", lambda n: endpoints(f"next-{n}", THIRD_POD), "new", THIRD_POD),
)
# The client verifies the certificate, so handshakes fail until the host has its own.
NEW_TLS_HOST = Change(
    "new_tls_host", lambda n: route(f"tls-{n}", tls=True), "tls", FIRST_POD, frozenset({0, 404}), True
)


def compare(
    lab: Lab, gateways: Sequence[str], hosts: Sequence[StandingHost], changes: Sequence[Change], rounds: int
) -> dict[str, Figures]:
    """Each gateway runs alone, on the same objects."""
    lab.fill(manifest for host in hosts for manifest in host.manifests(lab))
    results = {}
    for name in gateways:
        for n in range(rounds):
            lab.cluster.apply(*backend(f"new-{n}"), *backend(f"next-{n}", SECOND_POD))
            lab.cluster.apply(*backend(f"tls-{n}"), lab.certificate(f"tls-{n}"))
        results[name] = _measure(lab, name, hosts, changes, rounds)
        lab.cluster.delete(*(route(f"{prefix}-{n}") for prefix in ("new", "tls") for n in range(rounds)))
    return results


def _measure(
    lab: Lab, name: str, hosts: Sequence[StandingHost], changes: Sequence[Change], rounds: int
) -> Figures:
    trust = ssl.create_default_context(cafile=lab.cluster.authority.certificate)
    sample = random.Random(0).sample(hosts, min(SAMPLED_HOSTS, len(hosts)))
    sample += [host for host in hosts if host.is_wildcard][:1]
    began = time.perf_counter()
    with lab.gateway(name) as gateway:

        def is_served(host: StandingHost) -> bool:
            return gateway.ask(host.asked_as, trust if host.tls else None)[0] == 200

        gateway.wait(lambda: all(map(is_served, sample)), pause=0.02)
        figures = {"start_s": time.perf_counter() - began, "start_cpu_s": gateway.cpu_seconds(), "errors": 0}
        for change in changes:
            times = []
            for number in range(rounds):
                gateway.rest()
                milliseconds, errors = time_change(
                    lab, gateway, change, number, trust if change.tls else None
                )
                times.append(milliseconds)
                figures["errors"] += errors + (not is_served(sample[number % len(sample)]))
            figures |= {
                f"{change.label}_ms": statistics.median(times),
                f"{change.label}_worst_ms": max(times),
            }
        gateway.rest()
        figures["memory_mib"] = gateway.memory_mib()
    return {key: round(value, 2 if key.endswith("_s") else 1) for key, value in figures.items()}


def time_change(
    lab: Lab, gateway: Process, change: Change, number: int, tls: ssl.SSLContext | None
) -> tuple[float, int]:
    errors = 0

    def has_arrived() -> bool:
        nonlocal errors
        status, pod = gateway.ask(f"{change.host}-{number}", tls)
        errors += status != 200 and status not in change.meanwhile
        # Polling takes CPU from the gateway, so a long wait is polled at a fiftieth of its length.
        if not (done := (status, pod) == (200, str(change.pod))):
            time.sleep((time.perf_counter() - began) / 50)
        return done

    written = change.write(number)
    began = time.perf_counter()
    lab.cluster.apply(written)
    gateway.wait(has_arrived)
    return (time.perf_counter() - began) * 1000, errors
