"""The status of Gateway API objects, written by a real `pygress run` to a real API server."""

import pytest

from tests.support.kube import gateway_api
from tests.support.kube.cluster import Cluster
from tests.support.kube.gateway_api import (
    CONTROLLER,
    GATEWAY_API,
    conditions,
    gateway,
    gateway_class,
    http_route,
    listener,
    set_status,
)
from tests.support.kube.objects import BACKEND_PORT, endpoints, ingress, service
from tests.support.kube.pod_network import POD_PREFIX, pod_network
from tests.support.manifests.builders import manifest, prefixed
from tests.support.traffic.echo import Echo
from tests.support.traffic.gateway import Gateway
from tests.support.traffic.steady_load import SteadyLoad
from tests.support.waiting import wait_until

OLD_RELEASE = "v1.1.0"
ACCEPTED = ("True", "Accepted")
SHOP = "shop"
FLAGS = ["--gateway", "shop/edge", "--public-http-port", 80, "--public-https-port", 443]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    gateway_api.definitions(OLD_RELEASE), gateway_api.definitions()
    old, new = (
        Echo(name, host=f"{POD_PREFIX}{n}", port=BACKEND_PORT) for n, name in ((2, "old"), (3, "new"))
    )
    with pod_network(), Cluster(tmp_path_factory.mktemp("cluster")) as own, old, new:
        own.apply(
            service(SHOP), endpoints(SHOP, ready=[2]), service(SHOP, "new"), endpoints(SHOP, "new", ready=[3])
        )
        yield own


@pytest.fixture(scope="module")
def running(cluster, tmp_path_factory):
    """It starts without the definitions, and goes through old ones, as a long-lived cluster does."""
    flags = ["--kubeconfig", cluster.kubeconfig, *FLAGS, "--publish-address", "192.0.2.1"]
    with Gateway(tmp_path_factory.mktemp("gateway"), *flags, files=False) as started:
        gateway_api.install_definitions(cluster, OLD_RELEASE)
        relay = {"parentRefs": [{"name": "edge"}], "rules": [{"backendRefs": [{"name": "web", "port": 80}]}]}
        old_route = manifest("TCPRoute", "old", SHOP, f"{GATEWAY_API}alpha2", spec=relay)
        edge = gateway(SHOP, "edge", listener(), listener(5432, "TCP"))
        cluster.apply(gateway_class(), edge, old_route, http_route(SHOP, "first", "edge"))
        wait_until(lambda: conditions(status(cluster, gateway_class())).get("Accepted") == ACCEPTED)
        wait_until(lambda: parents(cluster, old_route))
        started.under_old_definitions = parents(cluster, old_route)
        wait_until(lambda: started.request("first.test").status == 200)
        with SteadyLoad("first.test", started.http_port, None):
            gateway_api.install_definitions(cluster)
            cluster.apply(gateway_class("second"))
            wait_until(lambda: status(cluster, gateway_class("second")).get("supportedFeatures"))
        yield started


def status(cluster, obj):
    return cluster.get(obj).get("status", {})


def parents(cluster, route):
    return status(cluster, route).get("parents", [])


def reported(cluster, route):
    """Our entries, once they are about the present generation."""
    generation = cluster.get(route)["metadata"]["generation"]

    def current():
        own = [entry for entry in parents(cluster, route) if entry["controllerName"] == CONTROLLER]
        seen = {each["observedGeneration"] for entry in own for each in entry["conditions"]}
        return seen == {generation} and own

    return wait_until(current, f"the status of {route['metadata']['name']}")


def test_definitions_may_come_late_be_old_and_be_upgraded_under_load(cluster, running):
    assert [conditions(entry)["Accepted"] for entry in running.under_old_definitions] == [ACCEPTED]
    assert {"name": "HTTPRoute"} in status(cluster, gateway_class("second"))["supportedFeatures"]
    assert "cannot write" not in running.log


def test_an_attached_gateway_has_the_published_address_and_counts_its_routes(cluster, running):
    def counts():
        return [entry["attachedRoutes"] for entry in status(cluster, edge)["listeners"]]

    edge, route = gateway(SHOP, "edge"), http_route(SHOP, "counted", "edge")
    wait_until(lambda: conditions(status(cluster, edge))["Programmed"] == ("True", "Programmed"))
    assert status(cluster, edge)["addresses"] == [{"type": "IPAddress", "value": "192.0.2.1"}]
    cluster.apply(route)
    wait_until(lambda: counts() == [2, 1])
    cluster.delete(route)
    wait_until(lambda: counts() == [1, 1])


def test_a_gateway_that_no_proxy_serves_is_not_programmed_and_one_without_a_class_is_not_accepted(
    cluster, running
):
    lonely = gateway(SHOP, "lonely", class_name="brief")
    cluster.apply(gateway_class("brief"), lonely)
    wait_until(lambda: conditions(status(cluster, lonely))["Accepted"] == ACCEPTED)
    written = status(cluster, lonely)
    assert (
        conditions(written)["Programmed"]
        == conditions(written["listeners"][0])["Programmed"]
        == ("False", "Pending")
    )
    assert "addresses" not in written
    cluster.delete(gateway_class("brief"))
    wait_until(lambda: conditions(status(cluster, lonely))["Accepted"] == ("Unknown", "Pending"))
    assert "listeners" not in status(cluster, lonely)


def test_entries_of_others_stay_and_ours_change_only_as_needed(cluster, running):
    route = http_route(SHOP, "shared", "edge", "theirs")
    cluster.apply(route)
    (own,) = reported(cluster, route)
    then = "2020-01-01T00:00:00Z"
    foreign = {
        "type": "example.com/Scanned",
        "status": "True",
        "reason": "Clean",
        "message": "",
        "lastTransitionTime": then,
    }
    theirs = {
        "parentRef": own["parentRef"] | {"name": "theirs"},
        "controllerName": "example.com/other",
        "conditions": [foreign],
    }
    own["conditions"] = [
        foreign | {"observedGeneration": 2},
        *(each | {"lastTransitionTime": then} for each in own["conditions"]),
    ]
    set_status(cluster, route, {"parents": [theirs, own]})

    cluster.apply(http_route(SHOP, "shared", "edge", "theirs", backend="missing"))
    (own,) = reported(cluster, route)
    assert parents(cluster, route) == [theirs, own]
    assert conditions(own)["ResolvedRefs"] == ("False", "BackendNotFound")
    unchanged = {each["type"] for each in own["conditions"] if each["lastTransitionTime"] == then}
    assert unchanged == {"example.com/Scanned", "Accepted"}

    cluster.apply(http_route(SHOP, "shared", "theirs"))
    wait_until(lambda: parents(cluster, route) == [theirs])


def test_a_problem_of_a_route_becomes_an_event(cluster, running):
    cluster.apply(
        http_route(SHOP, "broken", "edge", annotations={prefixed("allowlist-source-range"): "10.0.0.0/33"})
    )
    about = "involvedObject.kind=HTTPRoute,involvedObject.name=broken"
    path = f"/api/v1/namespaces/{SHOP}/events?fieldSelector={about}"
    assert "10.0.0.0/33" in wait_until(lambda: cluster.get(path)["items"])[0]["message"]


def test_a_second_replica_writes_nothing_and_as_the_leader_rewrites_nothing(cluster, running, tmp_path):
    def writes():
        lines = cluster.get("/metrics")["message"].splitlines()
        marks = ("apiserver_request_total", 'resource="httproutes"', 'subresource="status"')
        return sum(int(line.split()[-1]) for line in lines if all(mark in line for mark in marks))

    def written_once(name):
        before, route = writes(), http_route(SHOP, name, "edge")
        cluster.apply(route)
        reported(cluster, route)
        return wait_until(lambda: writes() - before) == 1

    assert written_once("quiet")
    with Gateway(
        tmp_path, "--kubeconfig", cluster.kubeconfig, *FLAGS, command="serve", files=False
    ) as second:
        assert written_once("with-two")
        before = writes()
        running.stop()
        wait_until(lambda: "holding the Lease" in second.log)
        assert written_once("with-the-other") and writes() == before + 1
        edge = gateway(SHOP, "edge")
        wait_until(lambda: conditions(status(cluster, edge))["Programmed"] == ("False", "Pending"))
        assert status(cluster, edge)["addresses"], "DNS follows an address, so none is withdrawn"
    running.start()


def test_a_guarded_host_moves_from_an_ingress_to_a_route_under_load(cluster, running):
    def outsider():
        return running.request("moving.test", client="127.0.0.2").status

    guard = {prefixed("allowlist-source-range"): "127.0.0.1/32"}
    old, new = (
        ingress(SHOP, "moving", annotations=guard),
        http_route(SHOP, "moving", "edge", backend="new", annotations=guard),
    )
    cluster.apply(old)
    wait_until(lambda: running.request("moving.test").status == 200)
    seen = {outsider()}
    with SteadyLoad("moving.test", running.http_port, None) as load:
        cluster.apply(new)
        reported(cluster, new)
        load.witness()
        assert set(load.backends) == {"old"}
        cluster.delete(old)
        wait_until(lambda: seen.add(outsider()) or load.backends["new"])
    assert seen | {outsider()} == {403}
