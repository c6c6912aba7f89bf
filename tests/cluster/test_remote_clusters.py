"""Backends and Ingresses in a second cluster, with two real API servers."""

import base64
import contextlib

import pytest

from tests.support.kube.cluster import Cluster
from tests.support.kube.objects import ingress, service
from tests.support.kube.pod_network import POD_PREFIX, pod_network
from tests.support.manifests.builders import endpoint_slice, secret
from tests.support.traffic.echo import Echo
from tests.support.traffic.gateway import Gateway
from tests.support.traffic.steady_load import SteadyLoad
from tests.support.waiting import wait_until

LOCAL_POD, REMOTE_POD = f"{POD_PREFIX}7", f"{POD_PREFIX}8"
PASSWORD = {"authorization": "Basic " + base64.b64encode(b"ann:west").decode()}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with pod_network(), Cluster(tmp_path_factory.mktemp("home")) as home:
        yield home


@pytest.fixture(scope="module")
def west(cluster, tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("west")) as second:
        yield second


@pytest.fixture
def shop(cluster, west, namespace):
    """A namespace that both clusters have, each with the Service `web`."""
    west.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}})
    for each in (cluster, west):
        each.apply(service(namespace))
    return namespace


@pytest.fixture
def gateway(cluster, west, shop, tmp_path):
    flags = ["--kubeconfig", cluster.kubeconfig, "--watch-namespace", shop]
    return Gateway(tmp_path, *flags, "--remote-cluster", f"west={west.kubeconfig}", files=False)


def pods(namespace, backend, ready=True):
    listed = [{"addresses": [backend.host], "conditions": {"ready": ready}}]
    return endpoint_slice("web", "web", backend.port, listed, namespace)


def is_down(gateway):
    return any(each["code"] == "source-down" and "west" in each["message"] for each in gateway.diagnostics())


def test_traffic_fails_over_and_back_and_outlives_the_remote_server(cluster, west, shop, gateway):
    def reaches(name):
        wait_until(lambda: gateway.request("web.test").headers.get("x-backend") == name, name)

    with contextlib.ExitStack() as local_pod, Echo("remote", host=REMOTE_POD) as remote:
        local = local_pod.enter_context(Echo("local", host=LOCAL_POD))
        cluster.apply(pods(shop, local), ingress(shop, "web"))
        west.apply(pods(shop, remote))
        with gateway, SteadyLoad("web.test", gateway.http_port, None) as load:
            load.witness()
            assert set(load.backends) == {"local"}
            cluster.apply(pods(shop, local, ready=False))
            reaches("remote")
            west.stop_api_server()
            wait_until(lambda: is_down(gateway))
            load.witness()
            cluster.apply(pods(shop, local))
            reaches("local")
            west.start_api_server()
            wait_until(lambda: not is_down(gateway))
            spread = service(shop)
            spread["metadata"]["annotations"] = {"pygress.io/clusters": "spread"}
            cluster.apply(spread)
            reaches("remote")
            reaches("local")
        cluster.apply(service(shop))
        with gateway:
            reaches("local")
            local_pod.close()  # Kubernetes still calls it ready
            reaches("remote")


def test_remote_ingresses_bring_their_secrets_and_are_shut_until_they_are_read(cluster, west, shop, gateway):
    def status(host, path="/", **details):
        return gateway.request(host, path, **details).status

    guard = {"auth-type": "basic", "auth-secret": f"{shop}/users", "server-alias": "stolen.test"}
    gateway.argv += ["--remote-ingresses", "west=*.west.test"]
    with Echo("local", host=LOCAL_POD) as local, Echo("remote", host=REMOTE_POD) as remote:
        cluster.apply(pods(shop, local), secret("users", {"auth": "ann:{PLAIN}local"}, shop))
        cluster.apply(ingress(shop, "any", host="*.west.test"), ingress(shop, "both", host="both.west.test"))
        cluster.apply(ingress(shop, "home"))
        west.apply(
            pods(shop, remote), secret("users", {"auth": "ann:{PLAIN}west"}, shop), ingress(shop, "outside")
        )
        west.apply(ingress(shop, "admin", host="admin.west.test", annotations=guard))
        west.apply(ingress(shop, "part", host="both.west.test", path="/part", annotations=guard))
        west.stop_api_server()
        with gateway:
            guarded = [("admin.west.test", "/"), ("both.west.test", "/part")]
            assert [status(*request) for request in guarded] == [503, 503]
            assert (status("home.test"), is_down(gateway)) == (200, True)
            west.start_api_server()
            wait_until(lambda: all(status(*request) == 401 for request in guarded))
            assert gateway.request("admin.west.test", headers=PASSWORD).headers["x-backend"] == "remote"
            assert gateway.request("both.west.test").headers["x-backend"] == "local"
            assert (status("outside.test"), status("stolen.test")) == (404, 404)
            origins = {
                route["origin"]["object"] for route in gateway.api("routes?host=admin.west.test")["items"]
            }
            assert f"Ingress {shop}@west/admin" in origins
