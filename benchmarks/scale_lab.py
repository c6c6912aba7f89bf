"""The setting of the scale benchmarks: an API server, a backend and the gateways, in a network namespace."""

import compileall
import contextlib
import http.client
import json
import os
import signal
import ssl
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pygress
from pygress.supervisor.binary import find_envoy
from pygress.supervisor.envoy import envoy_command
from tests.support.kube import objects as kube_objects
from tests.support.kube.cluster import Cluster
from tests.support.kube.pod_network import POD_PREFIX, pod_network
from tests.support.manifests.builders import manifest
from tests.support.ports import free_port
from tests.support.traffic.gateway import PYGRESS

Manifest = dict[str, Any]

PATIENCE_SECONDS = 600
POLL_SECONDS = 0.001
NAMESPACES = 25
FIRST_POD = 2

# Each pod's address is the one nginx, which says at which address it was reached.
_NGINX = f"""
daemon off; master_process off; pid nginx.pid; error_log stderr;
events {{ worker_connections 8192; }}
http {{
    access_log off; keepalive_requests 100000000;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    server {{ listen {kube_objects.BACKEND_PORT}; return 200 $server_addr; }}
}}
"""


class Process:
    """A running gateway, with all that it has started."""

    def __init__(self, popen: subprocess.Popen[bytes], log: Path, http_port: int, https_port: int) -> None:
        self.http_port = http_port
        self.https_port = https_port
        self._popen = popen
        self._log = log

    def ask(self, name: str, tls: ssl.SSLContext | None = None, path: str = "/") -> tuple[int, str]:
        """The status and the pod's number. A failed connection or handshake has status 0."""
        host = f"{name}.test"
        connection = http.client.HTTPConnection("127.0.0.1", self.https_port if tls else self.http_port, 60)
        try:
            # This sets TCP_NODELAY, without which a request can wait 40 ms behind the end of its handshake.
            connection.connect()
            if tls:
                connection.sock = tls.wrap_socket(connection.sock, server_hostname=host)
            connection.request("GET", path, headers={"Host": host})
            response = connection.getresponse()
            return response.status, response.read().decode().removeprefix(POD_PREFIX)
        except (OSError, http.client.HTTPException):
            return 0, ""
        finally:
            connection.close()

    def wait(self, condition: Callable[[], bool], pause: float = POLL_SECONDS) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            if self._popen.poll() is not None or time.monotonic() > deadline:
                sys.exit(f"{self._log.stem} exited, or never got there:\n{self._log.read_text()[-3000:]}")
            time.sleep(pause)

    def rest(self) -> None:
        """Until it uses less than a tenth of a CPU, so that one change is not billed for the one before."""
        for _ in range(400):
            before = self.cpu_seconds()
            time.sleep(0.25)
            if self.cpu_seconds() - before < 0.025:
                return

    def cpu_seconds(self) -> float:
        ticks = sum(int(fields[11]) + int(fields[12]) for fields in self._stats())
        return ticks / os.sysconf("SC_CLK_TCK")

    def memory_mib(self) -> float:
        return sum(int(fields[21]) for fields in self._stats()) * os.sysconf("SC_PAGE_SIZE") / 2**20

    def _stats(self) -> Iterator[list[str]]:
        for pid in _family(self._popen.pid):
            with contextlib.suppress(OSError):
                yield Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()


def _family(pid: int) -> list[int]:
    found = [pid]
    for member in found:
        for listing in Path(f"/proc/{member}/task").glob("*/children"):
            with contextlib.suppress(OSError):
                found.extend(map(int, listing.read_text().split()))
    return found


class Lab:
    def __init__(self, cluster: Cluster, folder: Path) -> None:
        self.cluster = cluster
        self._folder = folder

    def fill(self, objects: Iterable[Manifest]) -> None:
        with ThreadPoolExecutor(4) as pool:
            for _ in pool.map(self.cluster.apply, objects):
                pass

    def certificate(self, name: str, domain: str = "") -> Manifest:
        pair = self.cluster.authority.issue(name, domain or f"{name}.test")
        return dict(kube_objects.tls_secret(namespace(name), name, pair))

    @contextlib.contextmanager
    def gateway(self, name: str, workers: int | None = None, flags: Iterable[str] = ()) -> Iterator[Process]:
        """Access logs are off in all. Without `workers`, each uses the whole machine."""
        http, https = free_port(), free_port()
        env = {"KUBECONFIG": str(self.cluster.kubeconfig)} | ({"GOMAXPROCS": str(workers)} if workers else {})
        if name == "traefik":
            command = _traefik(http, https)
        elif name == "envoy":
            path = self._folder / "static.json"
            path.write_text(json.dumps(_static_envoy(http)))
            command = envoy_command(find_envoy(), path, concurrency=workers)
        else:
            command = _pygress(http, https, workers, on_demand=name == "pygress-on-demand")
        with self.running(name, [*command, *flags], env) as popen:
            yield Process(popen, self._folder / f"{name}.log", http, https)

    @contextlib.contextmanager
    def running(
        self, name: str, command: list[str], env: dict[str, str]
    ) -> Iterator[subprocess.Popen[bytes]]:
        with (self._folder / f"{name}.log").open("wb") as log:
            popen = subprocess.Popen(command, stdout=log, stderr=log, env=os.environ | env)
        try:
            yield popen
        finally:
            for pid in _family(popen.pid):
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            popen.wait()


@contextlib.contextmanager
def open_lab() -> Iterator[Lab]:
    with tempfile.TemporaryDirectory() as scratch, pod_network(), Cluster(scratch) as cluster:
        folder = Path(scratch)
        compileall.compile_dir(Path(pygress.__file__).parent, quiet=1)  # as installing it does
        # Traefik opens many backend connections, and would slow down as closed ones used up the ports.
        Path("/proc/sys/net/ipv4/tcp_max_tw_buckets").write_text("0")
        spec = {"controller": "k8s.io/ingress-nginx"}
        cluster.apply(manifest("IngressClass", "nginx", spec=spec))
        (folder / "nginx.conf").write_text(_NGINX)
        lab = Lab(cluster, folder)
        with lab.running("nginx", ["nginx", "-p", scratch, "-c", "nginx.conf", "-e", "stderr"], {}):
            yield lab


def namespace(name: str) -> str:
    """Names end in a number, which spreads them over the namespaces."""
    return f"team-{int(name.rpartition('-')[2]) % NAMESPACES}"


def endpoints(name: str, pod: int) -> Manifest:
    return dict(kube_objects.endpoints(namespace(name), name, ready=[pod]))


def backend(name: str, pod: int = FIRST_POD) -> list[Manifest]:
    return [kube_objects.service(namespace(name), name), endpoints(name, pod)]


def route(name: str, service: str = "", *, tls: bool = False, class_name: str = "nginx") -> Manifest:
    details = {"class_name": class_name, "secret": name if tls else None}
    return dict(kube_objects.ingress(namespace(name), name, service or name, **details))


def _pygress(http: int, https: int, workers: int | None, *, on_demand: bool) -> list[str]:
    command = [*PYGRESS, "run", "--kubernetes", "--ingress-class=nginx", "--ingress-class=pygress"]
    command += [f"--http-port={http}", f"--https-port={https}", f"--admin-port={free_port()}"]
    command += ["--access-log=off", *([f"--concurrency={workers}"] if workers else [])]
    return command + (["--on-demand-certificates"] if on_demand else [])


def _traefik(http: int, https: int) -> list[str]:
    """With its provider for ingress-nginx manifests, and no pause between reloads."""
    provider = "--providers.kubernetesingressnginx"
    return [
        "traefik",
        "--global.checknewversion=false",
        "--global.sendanonymoususage=false",
        "--providers.providersthrottleduration=0",
        f"--entrypoints.http.address=127.0.0.1:{http}",
        f"--entrypoints.https.address=127.0.0.1:{https}",
        f"{provider}.httpentrypoint=http",
        f"{provider}.httpsentrypoint=https",
    ]


def _static_envoy(port: int) -> Manifest:
    """The least that proxies a request: one listener, one route, one cluster."""

    def address(host: str, number: int) -> Manifest:
        return {"socket_address": {"address": host, "port_value": number}}

    def extension(name: str, **members: object) -> Manifest:
        kind = f"type.googleapis.com/envoy.extensions.filters.{name}"
        return {"name": name, "typed_config": {"@type": kind, **members}}

    everything = {"match": {"prefix": "/"}, "route": {"cluster": "backend"}}
    manager = extension(
        "network.http_connection_manager.v3.HttpConnectionManager",
        stat_prefix="http",
        route_config={"virtual_hosts": [{"name": "all", "domains": ["*"], "routes": [everything]}]},
        http_filters=[extension("http.router.v3.Router")],
    )
    pod = {"endpoint": {"address": address(f"{POD_PREFIX}{FIRST_POD}", kube_objects.BACKEND_PORT)}}
    assignment = {"cluster_name": "backend", "endpoints": [{"lb_endpoints": [pod]}]}
    listener = {"address": address("127.0.0.1", port), "filter_chains": [{"filters": [manager]}]}
    clusters = [{"name": "backend", "load_assignment": assignment}]
    return {"static_resources": {"listeners": [listener], "clusters": clusters}}
