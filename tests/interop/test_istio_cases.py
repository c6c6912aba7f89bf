"""The cases of tests/cases, which our own Envoy passes, through `render --to istio` and a real istiod."""

import contextlib
import re
import subprocess
from dataclasses import replace

import pytest
import yaml

from tests.support.cases.exchanges import check, send
from tests.support.cases.lab import Lab
from tests.support.cases.loading import SERVICES, load_cases
from tests.support.istio.istiod import NAMESPACE, Mesh, find_istiod, running
from tests.support.kube.cluster import Cluster
from tests.support.kube.pod_network import pod_network
from tests.support.manifests.builders import tls_secret
from tests.support.traffic import gateway
from tests.support.traffic.gateway import PYGRESS

# Cases that turn on something that docs/istio.md lists as different.
DIFFERENT = (
    "error pages",  # for a 502
    "pages for the gateway's own errors only",
    "a buffered body arrives with its length",  # and so does its neighbour's
    "only ready endpoints get requests",
    "every balancer uses every endpoint",
    "malformed paths are refused",
    "TRACE",
    "EndpointSlices written by hand",
    "underscores are dropped on a gateway that serves other classes too",
    "the peer is appended to X-Forwarded-For",  # for a client on loopback, Envoy appends its own address
)
CASES = [
    case
    for case in load_cases()
    if not case.alone
    and "bad-host" not in case.written.get("diagnostics", ())  # for which `render` prints nothing
    and "route_policy" not in case.title
    and "plugins" not in case.written
    and case.title.partition(": ")[2] not in DIFFERENT
]
ISTIOS_HEADER = re.compile("server|x-request-id|x-forwarded-port|x-envoy-|x-original-forwarded-|under_score")
PORTS = {"http": 80, "https": 443}


class IstioGateway:
    def request(self, host, path, *, tls, **details):
        return gateway.send(PORTS["https" if tls else "http"], host, path, tls=tls, **details)


def service_entries(objects):
    """An API server refuses endpoints on loopback, so istiod gets the cases' Services in this form."""
    ports = {}
    for obj in objects:
        metadata = obj["metadata"]
        if obj["kind"] == "Service" and "ports" in obj["spec"]:
            ports.setdefault((metadata["name"], metadata["namespace"]), [])
        elif obj["kind"] == "EndpointSlice":
            owner = metadata["labels"]["kubernetes.io/service-name"], metadata["namespace"]
            ports.setdefault(owner, []).extend(port["port"] for port in obj["ports"][:1])
    for (name, namespace), listening in ports.items():
        spec = {
            "hosts": [f"{name}.{namespace}.svc.cluster.local"],
            "ports": [{"number": 80, "name": "http", "protocol": "HTTP"}],
            "resolution": "STATIC",
            "endpoints": [{"address": "127.0.0.1", "ports": {"http": port}} for port in listening],
        }
        metadata = {"name": f"{name}-{namespace}", "namespace": NAMESPACE}
        yield {
            "apiVersion": "networking.istio.io/v1",
            "kind": "ServiceEntry",
            "metadata": metadata,
            "spec": spec,
        }


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    find_istiod()
    folder = tmp_path_factory.mktemp("istio-cases")
    socket, config = folder / "companion.sock", folder / "config"
    config.mkdir()
    with pod_network(), contextlib.ExitStack() as stack:
        cluster, lab = stack.enter_context(Cluster(folder)), stack.enter_context(Lab(folder))
        objects = [obj for case in CASES for obj in lab.objects(case)]
        command = [
            *PYGRESS,
            "render",
            "-",
            "--to",
            "istio",
            "--show-secrets",
            "--istio-copy-secrets",
            "--https-port",
            "443",
        ]
        command += ["--istio-companion-socket", socket, "--default-ssl-certificate", "default/fallback"]
        objects.append(tls_secret("fallback", *lab.authority.issue("fallback", "fallback.test")))
        text = yaml.dump_all(objects, Dumper=yaml.CSafeDumper)
        printed = subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout
        manifests = list(yaml.load_all(printed, yaml.CSafeLoader))
        cluster.apply(*(each for each in manifests if each["kind"] == "Secret"))
        for_istiod = [each for each in manifests if each["kind"] != "Secret"]
        (config / "pygress.yaml").write_text(printed)
        (config / "services.yaml").write_text(yaml.dump_all(service_entries(objects)))
        mesh = Mesh(cluster, folder, f"fs://{config}")
        stack.enter_context(running([*PYGRESS, "companion", "--socket", socket], folder / "companion.log"))
        stack.enter_context(mesh.istiod())
        stack.enter_context(mesh.gateway())
        assert {(each["kind"], each["metadata"]["name"]) for each in for_istiod} <= mesh.accepted()
        assert mesh.rejections() == []
        yield lab


def under_istio(exchanges):
    """Leaves out, or adjusts, what docs/istio.md lists as different."""
    for exchange in exchanges:
        is_normalised = re.search(r'(?i)/\.|%[2-7][0-9a-f]|["<>\\^`{|}]', exchange.target.partition("?")[0])
        if is_normalised and (exchange.stands_for or exchange.outcome in SERVICES):
            continue
        yield replace(
            exchange,
            outcome="503" if exchange.outcome == "502" else exchange.outcome,
            upstream={
                name: value for name, value in exchange.upstream.items() if not ISTIOS_HEADER.match(name)
            },
            response={
                name: value for name, value in exchange.response.items() if not ISTIOS_HEADER.match(name)
            },
        )


@pytest.mark.parametrize("case", CASES, ids=str)
def test_case(case, lab):
    for exchange in under_istio(case.exchanges(lab.ports | PORTS)):
        lab.auth_calls.clear()
        replies = [send(IstioGateway(), exchange) for _ in range(exchange.times)]
        try:
            check(exchange, replies, lab.auth_calls)
        except AssertionError as error:
            error.add_note(f"{exchange}\n{replies[-1]}")
            raise
