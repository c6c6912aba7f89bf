"""Faults under constant load through a real Envoy. The `site` fixture fails a test if any request fails."""

import contextlib
import itertools
import json
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from pygress.supervisor.binary import find_envoy
from pygress.supervisor.envoy import envoy_command
from tests.support.kube.cluster import Cluster
from tests.support.kube.objects import BACKEND_PORT, endpoints, ingress, service, tls_secret
from tests.support.kube.pod_network import POD_PREFIX, pod_network
from tests.support.ports import free_port
from tests.support.traffic.echo import Echo
from tests.support.traffic.gateway import PYGRESS, Gateway, send
from tests.support.traffic.relay import Relay
from tests.support.traffic.steady_load import SteadyLoad
from tests.support.waiting import wait_until


def pod(number):
    return Echo(str(number), host=f"{POD_PREFIX}{number}", port=BACKEND_PORT)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with pod_network(), Cluster(tmp_path_factory.mktemp("cluster")) as own, pod(2), pod(3):
        yield own


class Site:
    """Replicas of `serve` behind one address, as a Service gives them, and Envoys that follow it."""

    def __init__(self, cluster, namespace, folder, stack):
        self.cluster, self.namespace = cluster, namespace
        self._folder, self._stack = folder, stack
        self._ports = free_port(), free_port()
        self._numbers = itertools.count()
        self.api = stack.enter_context(Relay(cluster.port))
        self.xds = stack.enter_context(Relay())
        self.pair = cluster.authority.issue("site", "*.test")
        cluster.apply(*self.objects("steady", 2))
        self.replica = self.add_replica()
        self._envoy_admin = free_port()
        self.add_envoy("first")
        self.expect("steady", 2)
        self.load = stack.enter_context(SteadyLoad("steady.test", *self._ports))
        self.load.witness()

    def objects(self, name, pod_number):
        """A host with a Service, endpoints and a certificate of its own."""
        return [
            tls_secret(self.namespace, name, self.pair),
            service(self.namespace, name),
            endpoints(self.namespace, name, ready=[pod_number]),
            ingress(self.namespace, name, name, secret=name),
        ]

    def add_replica(self):
        user, address = {"token": self.cluster.admin_token}, f"https://127.0.0.1:{self.api.port}"
        http, https = self._ports
        replica = Gateway(
            self._folder / f"replica-{next(self._numbers)}",
            *("--kubeconfig", self.cluster.write_kubeconfig(self.namespace, user, server=address)),
            *("--watch-namespace", self.namespace, "--access-log", "off"),
            *("--http-port", http, "--https-port", https),
            command="serve",
            files=False,
        )
        self.xds.targets.append(self._stack.enter_context(replica).xds_port)
        return replica

    def add_envoy(self, name):
        path = self._folder / f"{name}.json"
        flags = [f"--server=127.0.0.1:{self.xds.port}", f"--envoy-admin-port={self._envoy_admin}"]
        subprocess.run([*PYGRESS, "bootstrap", *flags, f"--node-id={name}", f"--output={path}"], check=True)
        log = self._stack.enter_context((self._folder / f"{name}.log").open("w"))
        command = envoy_command(find_envoy(), path, concurrency=1, drain_seconds=1)
        envoy = subprocess.Popen(command, stdout=log, stderr=log)
        self._stack.callback(envoy.wait)
        self._stack.callback(envoy.kill)
        return envoy

    def answer(self, name):
        """The number of the pod that answers, or else the status."""
        reply = send(self._ports[0], f"{name}.test")
        return int(reply.headers.get("x-backend", reply.status))

    def expect(self, name, answer):
        wait_until(lambda: self.answer(name) == answer, f"{name}.test to answer {answer}")

    def prove_alive(self, name="fresh"):
        self.cluster.apply(*self.objects(name, 3))
        self.expect(name, 3)

    def envoy_says(self, path):
        return send(self._envoy_admin, "localhost", path).body.decode()


@pytest.fixture
def site(cluster, namespace, tmp_path):
    with contextlib.ExitStack() as stack:
        yield Site(cluster, namespace, tmp_path, stack)


def synced_proxies(replica):
    return {proxy["id"]: proxy for proxy in replica.api("proxies")["items"] if proxy["state"] == "synced"}


def test_the_control_plane_is_killed_and_restarted(site):
    site.prove_alive("doomed")
    site.replica.process.kill()
    site.replica.process.wait()
    site.cluster.delete(*site.objects("doomed", 3))
    site.cluster.apply(*site.objects("meanwhile", 3))
    site.load.witness()
    assert (site.answer("doomed"), site.answer("meanwhile")) == (3, 404)
    site.replica.start()
    site.expect("meanwhile", 3)
    site.expect("doomed", 404)


def test_one_of_two_replicas_is_killed_and_envoy_receives_nothing_new(site):
    def loaded():
        """Each resource with its version and the time of its last update."""
        dumps = json.loads(site.envoy_says("/config_dump?include_eds"))["configs"]
        for dump in dumps:
            for scopes in dump.get("dynamic_scoped_route_configs", ()):
                del scopes["last_updated"]  # even an empty answer sets this one
        return dumps

    site.prove_alive("earlier")
    survivor = site.add_replica()
    wait_until(lambda: synced_proxies(site.replica))
    before = loaded()
    site.replica.process.kill()
    wait_until(lambda: synced_proxies(survivor))
    survivor.wait_for("/api/applied")
    assert loaded() == before
    site.prove_alive()


def test_the_api_server_is_restarted(site):
    site.cluster.stop_api_server()
    try:
        wait_until(lambda: [found["code"] for found in site.replica.diagnostics()] == ["source-down"])
        site.load.witness()
        assert site.replica.admin("/readyz").status == 200
    finally:
        site.cluster.start_api_server()
    site.prove_alive()
    wait_until(lambda: not site.replica.diagnostics())


def test_etcd_is_compacted_past_the_watch(site):
    cluster, namespace = site.cluster, site.namespace
    site.prove_alive("doomed")
    with site.api.cut():
        cluster.apply(service(namespace, "next"), endpoints(namespace, "next", ready=[3]))
        cluster.apply(ingress(namespace, "steady", "next", secret="steady"))
        cluster.delete(service(namespace, "steady"), endpoints(namespace, "steady"))
        cluster.delete(*site.objects("doomed", 3))
        cluster.compact()
        # Its cache would otherwise replay what etcd has dropped.
        cluster.stop_api_server()
        cluster.start_api_server()
    site.expect("doomed", 404)
    site.expect("steady", 3)
    assert f"the watch of ingresses in {namespace} cannot be resumed" in site.replica.log
    site.prove_alive()


def test_a_stalled_xds_client_holds_nobody_back(site):
    with pod_network():  # or it would share the first Envoy's ports, and take some of the load
        site.xds.listen()
        stalled = site.add_envoy("stalled")
    wait_until(lambda: "stalled" in synced_proxies(site.replica))
    stalled.send_signal(signal.SIGSTOP)
    for number in range(20):
        site.prove_alive(f"host-{number}")
    wait_until(lambda: set(synced_proxies(site.replica)) == {"first"})
    stalled.send_signal(signal.SIGCONT)
    site.replica.wait_for("/api/applied")
    wait_until(lambda: set(synced_proxies(site.replica)) == {"first", "stalled"})


def test_five_hundred_broken_ingresses_are_added(site):
    mistakes = [
        {"allowlist-source-range": "10.0.0.0/33"},
        {"auth-type": "basic", "auth-secret": "absent"},
        {"auth-url": "not a URL"},
        {"configuration-snippet": "access_by_lua_block { ngx.exit(403) }"},
        {"use-regex": "true"},
    ]
    for number, annotations in zip(range(500), itertools.cycle(mistakes)):
        # Some share the host that is under load.
        host = "steady.test" if number % 11 == 0 else None
        path = f"/broken-{number}" + ("/(?<=a" if "use-regex" in annotations else "")
        broken = ingress(site.namespace, f"broken-{number}", "steady", host=host, path=path)
        broken["metadata"]["annotations"] = ingress("", "", annotations=annotations)["metadata"][
            "annotations"
        ]
        broken["spec"]["rules"][0]["http"]["paths"][0]["pathType"] = "ImplementationSpecific"
        site.cluster.create(broken)
    site.prove_alive()
    errors = {found["object"] for found in site.replica.diagnostics() if found["severity"] == "error"}
    assert len(errors) == 500
    wait_until(lambda: synced_proxies(site.replica))


def test_a_rolling_update(site):
    def publish(**states):
        site.cluster.apply(endpoints(site.namespace, "steady", **states))

    def wait_for_pods(*numbers):
        def members():
            text = site.envoy_says("/clusters")
            return {number for number in (2, *range(10, 14)) if f"{POD_PREFIX}{number}:" in text}

        wait_until(lambda: members() == set(numbers))
        site.load.witness()

    with contextlib.ExitStack() as old:
        current = 2
        for number in range(10, 14):
            publish(ready=[current], starting=[number])
            site.load.witness()
            if number % 2:  # with no surge, only a terminating pod is left to serve
                publish(draining=[current], starting=[number])
                site.prove_alive(f"mark-{number}")
                wait_for_pods(current)
            new = pod(number).__enter__()
            publish(ready=[number], draining=[current])
            wait_for_pods(number)
            old.close()
            old.push(new)
            current = number
        publish(ready=[2], draining=[current])
        wait_for_pods(2)
    assert set(site.load.backends) == {"2", "10", "11", "12", "13"}


def test_memory_stays_flat_over_ten_thousand_changes(site):
    """Each host has a new name, so whatever is kept of a deleted object adds up."""

    def churn(numbers):
        for earlier, number in itertools.pairwise([None, *numbers, None]):
            if number is not None:
                site.cluster.create(*site.objects(f"churn-{number}", 3))
            if earlier is not None:
                site.cluster.delete(*reversed(site.objects(f"churn-{earlier}", 3)))

    def mib_after(numbers):
        """What the controller has resident, and what Envoy has allocated once its old listeners are gone."""
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(churn, (numbers[::2], numbers[1::2])))
        site.prove_alive(f"after-{numbers[-1]}")
        wait_until(lambda: site.envoy_says("/stats?filter=total_filter_chains_draining").endswith(": 0\n"))
        pages = Path(f"/proc/{site.replica.process.pid}/statm").read_text().split()[1]
        return int(pages) / 256, int(json.loads(site.envoy_says("/memory"))["allocated"]) / 2**20

    # Eight changes a host. The allocator takes some thousands of them to level off.
    warm, final = mib_after(range(500)), mib_after(range(500, 1250))
    assert all(after - before < 3 for before, after in zip(warm, final, strict=True)), (warm, final)
