"""The unit's command, with its user's rights and its variables, on the image's installation of pygress.

systemd itself would write to the machine's control groups, so it only checks the file.
"""

import subprocess
from pathlib import Path

import yaml

from tests.support.kube.objects import BACKEND_PORT
from tests.support.manifests.builders import ingress, manifest
from tests.support.node.workloads import IMAGE
from tests.support.programs import require
from tests.support.traffic.gateway import send

UNIT = Path(__file__).parents[2] / "examples/pygress.service"


def setting(key):
    lines = UNIT.read_text().splitlines()
    return [word for line in lines if line.startswith(f"{key}=") for word in line.partition("=")[2].split()]


def test_systemd_accepts_it(tmp_path):
    unit = tmp_path / UNIT.name
    unit.write_text(UNIT.read_text().replace(setting("ExecStart")[0], require("true")))
    result = subprocess.run([require("systemd-analyze"), "verify", unit], capture_output=True, text=True)
    assert result.returncode == 0 and UNIT.name not in result.stderr, result.stderr


def test_it_serves_ports_80_and_443_without_root(node):
    def capabilities(key):
        return ",".join(["-all", *(f"+{name.removeprefix('CAP_').lower()}" for name in setting(key))])

    node.settle("shop")
    backend = f"PYGRESS_BACKEND=web={node.pods('shop')[0]['status']['podIP']}:{BACKEND_PORT}"
    ambient = capabilities("AmbientCapabilities")
    command = ["setpriv", "--reuid=999", "--regid=999", "--clear-groups", "--no-new-privs"]
    command += [f"--inh-caps={ambient}", f"--ambient-caps={ambient}"]
    command += [f"--bounding-set={capabilities('CapabilityBoundingSet')}"]
    command += ["env", *setting("Environment"), backend, *setting("ExecStart")]
    mounts = {"manifests": "/etc/pygress/manifests", "logs": "/var/log/pygress", "tmp": "/tmp"}
    container = {
        "name": "unit",
        "image": IMAGE,
        "command": command,
        "securityContext": {"runAsUser": 0, "readOnlyRootFilesystem": True},
        "volumeMounts": [{"name": name, "mountPath": path} for name, path in mounts.items()],
    }
    spec = {
        "containers": [container],
        "securityContext": {"sysctls": [{"name": "net.ipv4.ip_unprivileged_port_start", "value": "1024"}]},
        "volumes": [
            {"name": "manifests", "configMap": {"name": "manifests"}},
            {"name": "logs"},
            {"name": "tmp"},
        ],
    }
    files = {"web.yaml": yaml.safe_dump(ingress("web", "web.test", "web"))}
    pod = manifest("Pod", "unit", "machine", spec=spec)
    node.apply(manifest("ConfigMap", "manifests", "machine", data=files), pod)
    address = node.wait(lambda: node.get(pod)["status"].get("podIP"))
    node.wait(lambda: send(80, "web.test", address=address).status == 200)
    assert send(443, "web.test", tls=True, address=address).status == 200
    node.delete(pod)
