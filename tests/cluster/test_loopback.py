"""A cluster's objects cannot lead to the proxy's own loopback, while a file beside them can."""

import pytest

from tests.support.kube.cluster import Cluster
from tests.support.kube.pod_network import POD_PREFIX, pod_network
from tests.support.manifests.builders import endpoint_slice, ingress, manifest, service
from tests.support.traffic.echo import Echo
from tests.support.traffic.gateway import Gateway
from tests.support.waiting import wait_until

NAMES = f"127.0.0.1 inward.test\n{POD_PREFIX}7 outward.test\n"


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """The gateway has a mount namespace of its own, in which /etc/hosts holds `NAMES`."""
    folder = tmp_path_factory.mktemp("loopback")
    (folder / "hosts").write_text(NAMES)
    with pod_network(), Cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        kubeconfig = cluster.write_kubeconfig("admin", {"token": cluster.admin_token}, "default")
        gateway = Gateway(folder, "--kubeconfig", kubeconfig, "--ingress-class", "nginx")
        script = f'mount --bind {folder / "hosts"} /etc/hosts && exec "$@"'
        gateway.argv[:0] = ["unshare", "--mount", "sh", "-c", script, "sh"]
        with Echo("private") as private, Echo("pod", host=f"{POD_PREFIX}7") as pod, gateway:
            cluster.apply(*service("pod", pod.port, address=f"{POD_PREFIX}7"))
            yield cluster, gateway, private, pod


def route(name, backend, **annotations):
    built = ingress(name, f"{name}.test", backend, annotations=annotations)
    built["spec"]["ingressClassName"] = "nginx"
    return built


def external(name, target, port):
    spec = {"type": "ExternalName", "externalName": target, "ports": [{"port": 80, "targetPort": port}]}
    return manifest("Service", name, "default", spec=spec), route(name, name)


def settled(gateway, name):
    """The answer, once the host is known and any name has been resolved."""

    def answer():
        reply = gateway.request(f"{name}.test")
        return reply.status != 404 and reply

    return wait_until(answer, name)


def has_report(gateway, name):
    return any(
        each["object"] == f"Ingress default/{name}" and "loopback" in each["message"]
        for each in gateway.diagnostics()
    )


SPELLINGS = (
    "localhost",
    "localhost.",
    "a.localhost",
    "127.0.0.1",
    "127.8.9.1",
    "0.0.0.0",
    "127.1",
    "2130706433",
)


@pytest.mark.parametrize("number", range(len(SPELLINGS)), ids=SPELLINGS)
def test_an_external_name_that_spells_loopback_is_refused(lab, number):
    cluster, gateway, private, _ = lab
    cluster.apply(*external(f"s{number}", SPELLINGS[number], private.port))
    wait_until(lambda: has_report(gateway, f"s{number}"), "the report")
    assert settled(gateway, f"s{number}").status == 503


def test_a_name_is_judged_by_what_it_resolves_to(lab):
    cluster, gateway, private, pod = lab
    cluster.apply(*external("in", "inward.test", private.port), *external("out", "outward.test", pod.port))
    wait_until(lambda: gateway.request("out.test").echo.get("backend") == "pod", "the other name")
    wait_until(lambda: gateway.request("in.test").status == 403, "the refusal")


def test_an_auth_service_there_admits_nobody(lab):
    cluster, gateway, private, pod = lab
    hosts = {"literal": "127.0.0.1", "mapped": "[::ffff:127.0.0.1]", "resolved": "inward.test"}
    urls = {name: f"http://{host}:{private.port}/" for name, host in hosts.items()}
    urls["control"] = f"http://outward.test:{pod.port}/"
    cluster.apply(*(route(name, "pod", **{"auth-url": url}) for name, url in urls.items()))
    wait_until(lambda: gateway.request("control.test").status == 200, "the usual auth service")
    wait_until(lambda: gateway.request("resolved.test").status == 403, "the refusal")
    assert settled(gateway, "literal").status == settled(gateway, "mapped").status == 503
    assert has_report(gateway, "literal") and has_report(gateway, "mapped")


def test_a_mirror_there_is_dropped(lab):
    cluster, gateway, private, _ = lab
    cluster.apply(route("mirror", "pod", **{"mirror-target": f"http://localhost:{private.port}$request_uri"}))
    wait_until(lambda: has_report(gateway, "mirror"), "the report")
    assert settled(gateway, "mirror").status == 200


def test_an_endpoint_that_passes_for_a_name_is_left_out(lab):
    cluster, gateway, private, _ = lab
    members = endpoint_slice("fqdn", "fqdn", private.port, [{"addresses": ["127.0.0.1"]}])
    cluster.apply(*service("fqdn"), members | {"addressType": "FQDN"}, route("fqdn", "fqdn"))
    wait_until(lambda: gateway.admin("/api/objects/EndpointSlice/default/fqdn").status == 200, "the slice")
    gateway.wait_for("/api/applied")
    assert settled(gateway, "fqdn").status == 503


def test_a_file_may_still_use_it(lab):
    _, gateway, private, _ = lab
    gateway.apply(*service("local", private.port), route("local", "local"))
    assert gateway.request("local.test").echo["backend"] == "private"
