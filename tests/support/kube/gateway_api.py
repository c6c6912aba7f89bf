"""Gateway API in a real cluster: its definitions, from its Go module, and plain objects."""

import functools
import json
import subprocess
import tempfile
from pathlib import Path

import yaml

from tests.support.kube.cluster import path_of
from tests.support.manifests.gateway_api import GROUP, api_object, route, rule
from tests.support.programs import require
from tests.support.waiting import wait_until

RELEASE = "v1.6.1"  # as in tests/conformance/go.mod
GATEWAY_API = f"{GROUP}/v1"
CONTROLLER = "pygress.io/gateway-controller"


@functools.cache
def _module(release):
    command = [require("go"), "mod", "download", "-json", f"sigs.k8s.io/gateway-api@{release}"]
    return Path(json.loads(subprocess.check_output(command, cwd=tempfile.gettempdir()))["Dir"])


def install_definitions(cluster, release=RELEASE, channel="experimental"):
    """Fetch them before entering a network namespace, with `definitions`."""
    wanted = definitions(release, channel)
    cluster.apply(*wanted)
    for each in wanted:
        served = next(version["name"] for version in each["spec"]["versions"] if version["served"])
        path = f"/apis/{each['spec']['group']}/{served}/{each['spec']['names']['plural']}"
        wait_until(lambda path=path: cluster.has(path), path)


def definitions(release=RELEASE, channel="experimental"):
    files = sorted((_module(release) / "config/crd" / channel).glob("gateway.networking.k8s.io_*.yaml"))
    documents = (each for file in files for each in yaml.load_all(file.read_text(), yaml.CSafeLoader))
    kept = ("apiVersion", "kind", "metadata", "spec")
    return [
        {key: each[key] for key in kept} for each in documents if each["kind"] == "CustomResourceDefinition"
    ]


def gateway_class(name="pygress", controller=CONTROLLER):
    return api_object("GatewayClass", name, None, controllerName=controller)


def listener(port=80, protocol="HTTP", **more):
    return {"name": f"{protocol.lower()}-{port}", "port": port, "protocol": protocol, **more}


def gateway(namespace, name, *listeners, class_name="pygress", **more):
    spec = {"gatewayClassName": class_name, "listeners": list(listeners) or [listener()], **more}
    return api_object("Gateway", name, namespace, **spec)


def http_route(namespace, name, *parents, backend="web", annotations=None):
    """Serves the host NAME.test. A parent is a Gateway's name, or a whole reference."""
    obj = route(name, f"{name}.test", rule(None, backend), namespace=namespace, annotations=annotations)
    obj["spec"]["parentRefs"] = [{"name": each} if isinstance(each, str) else each for each in parents]
    return obj


def conditions(holder):
    """Of a status, a listener or a parent: each type with its status and reason."""
    return {each["type"]: (each["status"], each["reason"]) for each in holder.get("conditions", ())}


def set_status(cluster, obj, status):
    cluster.request(
        "PATCH", f"{path_of(obj)}/status", {"status": status}, content_type="application/merge-patch+json"
    )
