"""A real istiod reads `pygress render` from a folder, some objects at a time, as under `kubectl apply`."""

import contextlib
import itertools
import subprocess

import pytest
import yaml

from tests.support.istio.istiod import NAMESPACE, Mesh, find_istiod
from tests.support.istio.stack import FRIEND, FRIENDS_ONLY, POD, STRANGER, judge
from tests.support.kube.cluster import Cluster
from tests.support.kube.pod_network import pod_network
from tests.support.manifests.builders import ingress, manifest, service, tls_secret
from tests.support.traffic.echo import Echo
from tests.support.traffic.gateway import PYGRESS, send
from tests.support.waiting import wait_until

HOST = "gap.test"
POD_PORTS = {80: 8080, 443: 8443}  # as `istioctl install` sets them
GUARDED = ["/admin", "//admin", "/x%2f..%2fadmin", "/sso", "//sso"]
ISTIO = "networking.istio.io/v1"


class Folder:
    """Beside pygress's objects it holds another team's host, whose answer says which state Envoy has."""

    def __init__(self, path):
        self.path, self._count = path / "config", itertools.count()
        self.path.mkdir()

    def load(self, manifests):
        state = str(next(self._count))
        server = {"port": {"number": 80, "name": "http", "protocol": "HTTP"}, "hosts": ["other.test"]}
        gateway = {"selector": {"istio": "ingressgateway"}, "servers": [server]}
        answer = {"directResponse": {"status": 200, "body": {"string": state}}}
        routes = [
            {"match": [{"uri": {"exact": "/state"}}], **answer},
            {"route": [{"destination": {"host": f"a.{NAMESPACE}.svc.cluster.local"}}]},
        ]
        spec = {"hosts": ["other.test"], "gateways": ["other"], "http": routes}
        others = [
            manifest("Gateway", "other", NAMESPACE, ISTIO, spec=gateway),
            manifest("VirtualService", "other", NAMESPACE, ISTIO, spec=spec),
        ]
        draft = self.path.parent / "draft"
        draft.write_text(yaml.dump_all([*manifests, *others], Dumper=yaml.CSafeDumper))
        draft.replace(self.path / "all.yaml")
        wait_until(lambda: send(8080, "other.test", "/state").body == state.encode(), f"state {state}")


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    find_istiod()
    path = tmp_path_factory.mktemp("istio-arrival")
    with pod_network(), contextlib.ExitStack() as stack:
        cluster, folder = stack.enter_context(Cluster(path)), Folder(path)
        backend = stack.enter_context(Echo("a", host=POD))
        stack.enter_context(Echo("auth", host=POD, port=9000, handler=judge))
        ports = [{"name": f"p{port}", "port": port, "targetPort": own} for port, own in POD_PORTS.items()]
        given = [
            manifest(
                "Service",
                "gateway",
                NAMESPACE,
                spec={"selector": {"istio": "ingressgateway"}, "ports": ports},
            ),
            tls_secret("tls", *cluster.authority.issue("gap", HOST), namespace=NAMESPACE),
            *service("a", backend.port, address=POD, namespace=NAMESPACE),
        ]
        cluster.apply(*given)
        mesh = Mesh(cluster, path, f"fs://{folder.path}")
        stack.enter_context(mesh.istiod())
        stack.enter_context(mesh.gateway())
        yield folder, given
        assert mesh.rejections() == []


def rendered(given, guards):
    """The objects by what they are for."""
    rules = [
        ingress(f"n{number}", HOST, "a", path=path, secret="tls", namespace=NAMESPACE, annotations=guard)
        for number, (path, guard) in enumerate(({"/": {}} | guards).items())
    ]
    for rule in rules:
        rule["metadata"]["annotations"]["nginx.ingress.kubernetes.io/ssl-redirect"] = "false"
    command = [*PYGRESS, "render", "-", "--to", "istio"]
    text = yaml.dump_all([*given, *rules])
    printed = subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout
    parts = {"Gateway": [], "EnvoyFilter": [], "filters": [], "routes": []}
    for each in yaml.load_all(printed, yaml.CSafeLoader):
        is_shared = each["metadata"]["name"].startswith("pygress-filters-")
        parts["filters" if is_shared else each["kind"] if each["kind"] in parts else "routes"].append(each)
    return parts


def statuses(paths, client=STRANGER, **details):
    return {
        send(port, HOST, path, tls=port == 8443, client=client, **details).status
        for port in POD_PORTS.values()
        for path in paths
    }


def test_no_guard_opens_whichever_objects_are_late(world):
    folder, given = world
    new = rendered(given, {"/admin": FRIENDS_ONLY, "/sso": {"auth-url": f"http://{POD}:9000/check"}})
    forged = {"x-envoy-internal": "pygress", "x-pygress-scope": "64"}
    for earlier in ({}, {"/admin": {"allowlist-source-range": f"{STRANGER}/32"}}):
        old = rendered(given, earlier) | {"filters": []}
        for late in ("Gateway", "EnvoyFilter", "filters"):
            folder.load([each for part in (new | {late: old[late]}).values() for each in part])
            wait_until(lambda: statuses(["/"]) == {200}, "the open route")
            answers = statuses(GUARDED) | statuses(GUARDED, headers=forged)
            assert answers <= {400, 401, 403, 503}, (earlier, late)
    folder.load([each for part in new.values() for each in part])
    wait_until(lambda: statuses(GUARDED, FRIEND, headers={"x-token": "good"}) == {200}, "all of them")
    assert statuses(GUARDED) == {401, 403}


def test_a_list_for_the_whole_host_is_shut_without_its_patch_or_the_filters(world):
    folder, given = world
    parts, paths = rendered(given, {"/": FRIENDS_ONLY}), ["/", "//x", "/%61/..%2f"]
    for late, expected in (("EnvoyFilter", {503}), ("filters", {503}), (None, {403})):
        folder.load([each for name, part in parts.items() if name != late for each in part])
        wait_until(
            lambda e=expected: statuses(paths, headers={"x-envoy-internal": "pygress"}) == e, str(late)
        )
    assert statuses(paths, FRIEND) == {200}


def test_another_teams_host_is_untouched(world):
    folder, given = world
    parts = rendered(given, {"/admin": FRIENDS_ONLY | {"limit-rpm": "1", "limit-burst-multiplier": "1"}})
    folder.load([each for part in parts.values() for each in part])
    wait_until(lambda: statuses(["/admin"], FRIEND) == {200}, "the guarded route")
    sent = {"x_user": "ada", "x-pygress-scope": "64", "x-real-ip": "192.0.2.1"}
    for _ in range(3):
        seen = send(8080, "other.test", "//admin", method="POST", headers=sent, body=b"x" * 2**21).echo
        assert seen["path"] == "//admin" and sent.items() <= seen["headers"].items()
