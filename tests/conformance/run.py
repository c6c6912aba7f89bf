"""Gateway API's conformance suite against the chart, on a real node. As root, from the repository's root:

python -m tests.conformance.run [SUITE FLAG...]

Without flags it runs every test of the features that the GatewayClass claims, and rewrites report.yaml.
-run-test=NAME runs one. It needs Go, and what tests/node needs.
"""

import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from importlib.metadata import version
from pathlib import Path

from tests.support.kube.gateway_api import GATEWAY_API, RELEASE, definitions, install_definitions
from tests.support.node import images
from tests.support.node.machine import BALANCERS, Node
from tests.support.node.workloads import Release
from tests.support.programs import require

HERE = Path(__file__).parent
BUILT = images.CACHE / f"conformance-{RELEASE}"
PROFILES = ("HTTP", "GRPC", "TLS", "TCP", "UDP")
# As the suite's manifests name them. The echo server is built from the suite's module.
ECHO_IMAGES = [
    f"registry.k8s.io/gateway-api/echo-basic:{tag}" for tag in ("v1.5.1", "v1.6.0-dev.2", "v1.6.0-dev.3")
]
DNS_IMAGE = "registry.k8s.io/coredns/coredns:v1.12.2"
SETTING = [
    "-test.v",
    "-test.timeout=60m",
    "-gateway-class=pygress",
    "-cleanup-base-resources=false",
    f"-usable-address={BALANCERS[200]}",
    "-unusable-address=203.0.113.7",
]
REPORT = [
    f"-conformance-profiles={','.join(f'GATEWAY-{profile}' for profile in PROFILES)}",
    f"-report-output={HERE / 'report.yaml'}",
    f"-version={version('pygress')}",
    *("-organization=pygress", "-project=pygress", "-url=README.md", "-contact=CONTRIBUTING.md"),
]
VERDICT = re.compile(r"^    --- (PASS|FAIL|SKIP): TestConformance/(?!Mesh)(\w+) ", re.MULTILINE)


def build():
    """The suite, and the images of its backends."""
    definitions()
    BUILT.mkdir(parents=True, exist_ok=True)
    for words in (
        ["test", "-c", "-o", BUILT / "suite"],
        ["build", "-o", BUILT / "echo-basic", "sigs.k8s.io/gateway-api/conformance/echo-basic"],
    ):
        subprocess.run([require("go"), *words], cwd=HERE, env=os.environ | {"CGO_ENABLED": "0"}, check=True)
    backends = [images.of_program(name, BUILT / "echo-basic", user="65532") for name in ECHO_IMAGES]
    return [*backends, images.of_program(DNS_IMAGE, require("coredns"))]


def main(flags):
    archives = [*build(), *images.of_chart()]
    folder = Path(tempfile.mkdtemp(prefix="pygress-conformance-"))
    log = folder / "suite.log"
    print(f"the suite writes to {log}", flush=True)
    with Node(folder, archives) as node, Release(node, "pygress-system") as release, log.open("w") as output:
        install_definitions(node)
        release.install({"gatewayAPI": {"enabled": True}}, "--wait")
        node.wait(
            lambda: node.get(f"/apis/{GATEWAY_API}/gatewayclasses/pygress")["status"].get("supportedFeatures")
        )
        env = os.environ | {"KUBECONFIG": str(node.kubeconfig)}
        command = [BUILT / "suite", *SETTING, *(flags or REPORT)]
        status = subprocess.run(command, env=env, stdout=output, stderr=output).returncode
    verdicts = VERDICT.findall(log.read_text())
    counts = Counter(verdict for verdict, _ in verdicts)
    for verdict, name in verdicts:
        if verdict == "FAIL" or (verdict == "SKIP" and not flags):
            print(verdict, name)
    print(f"{counts['PASS']} passed, {counts['FAIL']} failed, {counts['SKIP']} skipped")
    return status or not counts["PASS"] or (counts["SKIP"] and not flags)


if __name__ == "__main__":
    sys.exit(int(main(sys.argv[1:])))
