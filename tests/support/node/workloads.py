"""What runs on the node: releases of the chart, and an application behind them."""

import contextlib
import json
from pathlib import Path

import yaml

from tests.support.kube.cluster import CHART
from tests.support.kube.objects import BACKEND_PORT
from tests.support.manifests.builders import manifest
from tests.support.traffic.gateway import send
from tests.support.traffic.steady_load import SteadyLoad

IMAGE = f"pygress:{yaml.safe_load((CHART / 'Chart.yaml').read_text())['appVersion']}"
RESTRICTED = {"pod-security.kubernetes.io/enforce": "restricted"}
RELEASED = "86b3cc5"  # 0.1.0


class Release(contextlib.AbstractContextManager):
    """The release `pygress` in a namespace of its own. It is uninstalled on exit."""

    def __init__(self, node, namespace, labels=RESTRICTED):
        self.namespace = namespace
        self._node = node
        node.apply(manifest("Namespace", namespace, labels=labels))

    def __exit__(self, error, *_):
        if error:
            print(self._node.kubectl("get", "pods,events", "-n", self.namespace).stdout)
        self._node.helm("uninstall", "pygress", "-n", self.namespace, "--ignore-not-found")

    def install(self, values, *flags, chart=CHART):
        """Installs or upgrades, without waiting."""
        path = self._node.folder / f"{self.namespace}.values.json"
        path.write_text(json.dumps(values))
        self._node.helm("upgrade", "--install", "pygress", chart, "-n", self.namespace, "-f", path, *flags)

    def settle(self):
        self._node.settle(self.namespace)

    def pods(self, component):
        return self._node.pods(self.namespace, f"app.kubernetes.io/component={component}")

    @property
    def address(self):
        return self._node.balancer(self.namespace, "pygress-gateway")

    def request(self, host, port=80, **details):
        return send(port, host, address=self.address, **details)

    def load(self, host):
        """Requests through the load balancer, from the time that the host first answers on every pod."""
        for address in (pod["status"]["podIP"] for pod in self.pods("gateway")):
            self._node.wait(lambda at=address: send(8080, host, address=at).status == 200, host)
        self._node.wait(lambda: self.request(host).status == 200, host)
        return SteadyLoad(host, 80, 443, address=self.address, newcomer=True, pause=0.02)


def application(namespace, replicas=1, annotations=None):
    """The Deployment and the Service `web`. They borrow the Python of the chart's image."""
    labels = {"app": "web"}
    container = {
        "name": "app",
        "image": IMAGE,
        "command": ["python", "-c", Path(__file__).with_name("app.py").read_text()],
        "readinessProbe": {"httpGet": {"port": BACKEND_PORT}, "periodSeconds": 1, "timeoutSeconds": 5},
        "lifecycle": {"preStop": {"sleep": {"seconds": 5}}},
    }
    template = {
        "metadata": {"labels": labels, "annotations": annotations or {}},
        "spec": {"containers": [container]},
    }
    spec = {"replicas": replicas, "selector": {"matchLabels": labels}, "template": template}
    ports = [{"name": "http", "port": 80, "targetPort": BACKEND_PORT}]
    return [
        manifest("Deployment", "web", namespace, "apps/v1", spec=spec),
        manifest("Service", "web", namespace, spec={"selector": labels, "ports": ports}),
    ]


def states(pod):
    """The status of each container, by name."""
    listed = pod["status"].get("initContainerStatuses", []) + pod["status"].get("containerStatuses", [])
    return {state["name"]: state for state in listed}


def is_ready(pod):
    return any(
        each["type"] == "Ready" and each["status"] == "True" for each in pod["status"].get("conditions", [])
    )
