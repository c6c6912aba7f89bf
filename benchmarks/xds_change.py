"""The server's cost for one change over delta, with 1,000 and with 100,000 resources.

    python -m benchmarks.xds_change

A change is what adding a host takes: a cluster, its endpoints and a route table of 160 clusters. The cost is
the CPU time from `Cache.update` to the last ACK, with encoding and without the network. Rounds alternate.
"""

import argparse
import asyncio
import statistics
import time
import tracemalloc
from collections.abc import Iterator

from pygress import xds
from pygress.xds.protocol import wire
from pygress.xds.protocol.values import Request, Variant
from pygress.xds.sessions import Caller, Sessions

HOSTS_PER_TABLE = 160


def backend(name: str) -> list[xds.Resource]:
    """Bodies are never parsed, so only their sizes are true to life."""
    return [
        xds.Resource(xds.CLUSTER, name, name.encode().ljust(150), ((xds.ENDPOINTS, name),)),
        xds.Resource(xds.ENDPOINTS, name, name.encode().ljust(100)),
    ]


def table(number: int, clusters: list[str]) -> xds.Resource:
    body = b"".join(name.encode().ljust(200) for name in clusters)
    return xds.Resource(xds.ROUTE_CONFIGURATION, str(number), body, tuple((xds.CLUSTER, c) for c in clusters))


def cluster_names(count: int) -> list[str]:
    return [f"namespace/service-{number}:80" for number in range(count)]


def snapshot(hosts: int) -> Iterator[xds.Resource]:
    names = cluster_names(hosts)
    for name in names:
        yield from backend(name)
    for number, start in enumerate(range(0, hosts, HOSTS_PER_TABLE)):
        yield table(number, names[start : start + HOSTS_PER_TABLE])


def new_host(number: int) -> list[xds.Resource]:
    name = f"namespace/new-{number}:80"
    return [*backend(name), table(0, [*cluster_names(HOSTS_PER_TABLE - 1), name])]


class Follower:
    """A delta client that asks for each cluster's endpoints and accepts everything."""

    def __init__(self, cache: xds.Cache) -> None:
        sessions = Sessions(cache, xds.Callbacks(), xds.Limits())
        self._stream = asyncio.run(
            sessions.open(Caller(xds.Node("n"), ""), Variant.DELTA, None, lambda: None)
        )
        tables = [r.name for r in cache.resources() if r.type_url == xds.ROUTE_CONFIGURATION]
        self._send(Request(xds.CLUSTER))
        self._send(Request(xds.ROUTE_CONFIGURATION, tables))
        self.follow()

    def _send(self, request: Request) -> None:
        self._stream.receive(request)

    def follow(self) -> int:
        received = 0
        while response := self._stream.next_response():
            wire.encode_delta(response)
            received += len(response.resources)
            if response.type_url == xds.CLUSTER:
                self._send(Request(xds.ENDPOINTS, [resource.name for resource in response.resources]))
            self._send(Request(response.type_url, nonce=response.nonce))
        return received


class Deployment:
    def __init__(self, size: int) -> None:
        started = time.process_time()
        self.cache = xds.Cache()
        self.cache.set_snapshot(snapshot(size // 2))
        self.follower = Follower(self.cache)
        self.cold_start = time.process_time() - started
        self.costs: list[float] = []

    def change(self) -> None:
        resources = new_host(len(self.costs))
        started = time.process_time()
        self.cache.update(resources)
        received = self.follower.follow()
        self.costs.append(time.process_time() - started)
        assert received == len(resources)

    def bytes_per_client(self) -> int:
        tracemalloc.start()
        follower = Follower(self.cache)
        used, _ = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert follower.follow() == 0
        return used


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1_000, 100_000])
    parser.add_argument("--rounds", type=int, default=500)
    options = parser.parse_args()
    deployments = {size: Deployment(size) for size in options.sizes}
    for _ in range(options.rounds):
        for deployment in deployments.values():
            deployment.change()
    base = statistics.median(deployments[options.sizes[0]].costs)
    print("resources  one change  ratio  cold start  memory per client")
    for size, deployment in deployments.items():
        cost, memory = statistics.median(deployment.costs), deployment.bytes_per_client() / 1024
        change = f"{cost * 1e6:7.0f} us  {cost / base:5.2f}"
        print(f"{size:9,}  {change}  {deployment.cold_start:8.2f} s  {memory:13,.0f} KiB")


if __name__ == "__main__":
    main()
