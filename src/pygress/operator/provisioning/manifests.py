"""The ServiceAccount, Deployment and Service of one Gateway, from the operator's template."""

import copy
import hashlib
import re
from collections.abc import Iterable
from typing import Any

import msgspec
import yaml

from pygress.diagnostics import Ref
from pygress.kube.resources import DEPLOYMENT, SERVICE, SERVICE_ACCOUNT
from pygress.model.gateway import Listener, ListenerProtocol
from pygress.model.infrastructure import Infrastructure
from pygress.objects.gateway_api import GROUP

Json = dict[str, Any]

PROVISIONED = (SERVICE_ACCOUNT, DEPLOYMENT, SERVICE)  # in the order of their creation
AUTHORITY_ANNOTATION = "pygress.io/xds-authority"
PROXY_LABEL = "pygress.io/proxy"
PROXY_CONTAINER = "envoy"

_MAX_LABEL_LENGTH = 63
_SERVICE_NAME = re.compile(r"[a-z][a-z0-9-]{0,62}")
# On a pod, these lift a confinement, or add a network or a container.
_GRANTS_RIGHTS = re.compile(
    r"([^/]+\.)?(security\.(alpha|beta)\.kubernetes\.io|cncf\.io|multus-cni\.io|cri-o\.io|openshift\.io"
    r"|projectcalico\.org|istio\.io|pygress\.io)/|io\.(kubernetes|katacontainers|containerd)\."
)
_OF_BALANCERS = ("loadBalancerClass", "loadBalancerSourceRanges", "allocateLoadBalancerNodePorts")


class BadTemplate(Exception):
    pass


def proxy_name(gateway: Ref) -> str:
    """Fit for a Service. The two forms end differently, so no two Gateways share a name."""
    if _SERVICE_NAME.fullmatch(plain := f"{gateway.name}-pygress"):
        return plain
    digest = hashlib.sha256(gateway.name.encode()).hexdigest()[:16]
    return f"gateway-{gateway.name.replace('.', '-')[:38]}-{digest}"


def service_ports(listeners: Iterable[Listener]) -> list[Json]:
    ports = {(each.port, "UDP" if each.protocol is ListenerProtocol.UDP else "TCP") for each in listeners}
    return [
        {"name": f"{protocol.lower()}-{port}", "port": port, "protocol": protocol, "targetPort": port}
        for port, protocol in sorted(ports)
    ]


class ProxyTemplate:
    """The Deployment's selector marks every object as this controller's."""

    def __init__(self, text: bytes) -> None:
        try:
            documents = {document["kind"]: document for document in yaml.safe_load_all(text) if document}
            self._documents = {resource.kind: documents[resource.kind] for resource in PROVISIONED}
            spec = documents["Deployment"]["spec"]
            self.marks = msgspec.convert(spec["selector"]["matchLabels"], dict[str, str])
            if not (
                self.marks and _proxy_container(spec["template"]) and documents["Service"]["spec"]["type"]
            ):
                raise BadTemplate(f"it needs a selector, a container {PROXY_CONTAINER} and a Service's type")
        except KeyError as error:
            raise BadTemplate(f"it has no {error}") from None
        except (yaml.YAMLError, TypeError, msgspec.ValidationError) as error:
            raise BadTemplate(" ".join(str(error).split())) from None

    def manifests(self, wishes: Infrastructure, ports: list[Json], authority: str) -> dict[str, Json]:
        """By kind. Listeners change only the Service, so they restart no pod."""
        documents = copy.deepcopy(self._documents)
        name = proxy_name(wishes.gateway)
        selector = self.marks | {PROXY_LABEL: name}
        labels = selector | {"app.kubernetes.io/managed-by": "pygress"} | _standard_labels(wishes)
        owner = {
            "apiVersion": f"{GROUP}/v1",
            "kind": "Gateway",
            "name": wishes.gateway.name,
            "uid": wishes.uid,
        }
        for document in documents.values():
            document["metadata"] = {
                "name": name,
                "namespace": wishes.gateway.namespace,
                "ownerReferences": [owner | {"controller": True}],
                **_metadata(document, labels, wishes.labels, wishes.annotations),
            }
        _fill_deployment(documents["Deployment"]["spec"], wishes, selector, labels, authority)
        _fill_service(documents["Service"]["spec"], wishes, selector, ports)
        return documents


def _standard_labels(wishes: Infrastructure) -> dict[str, str]:
    names = {"gateway-name": wishes.gateway.name, "gateway-class-name": wishes.class_name}
    return {f"{GROUP}/{key}": name for key, name in names.items() if len(name) <= _MAX_LABEL_LENGTH}


def _metadata(template: Json, fixed: dict[str, str], labels: dict[str, str], notes: dict[str, str]) -> Json:
    """The operator's entries win over the tenant's: one may be what keeps a load balancer internal."""
    given = template.get("metadata") or {}
    return {
        "labels": labels | (given.get("labels") or {}) | fixed,
        "annotations": notes | (given.get("annotations") or {}),
    }


def _harmless(entries: dict[str, str]) -> dict[str, str]:
    return {key: value for key, value in entries.items() if not _GRANTS_RIGHTS.match(key)}


def _proxy_container(pod: Json) -> Json | None:
    containers = [*pod["spec"].get("initContainers", ()), *pod["spec"]["containers"]]
    return next((container for container in containers if container["name"] == PROXY_CONTAINER), None)


def _fill_deployment(
    spec: Json, wishes: Infrastructure, selector: dict[str, str], labels: dict[str, str], authority: str
) -> None:
    pod, parameters = spec["template"], wishes.parameters
    spec["selector"] = {"matchLabels": selector}
    if parameters.replicas is not None:
        spec["replicas"] = parameters.replicas
    pod["metadata"] = _metadata(pod, labels, _harmless(wishes.labels), _harmless(wishes.annotations))
    pod["metadata"]["annotations"][AUTHORITY_ANNOTATION] = authority
    pod["spec"]["serviceAccountName"] = selector[PROXY_LABEL]
    for constraint in pod["spec"].get("topologySpreadConstraints") or ():
        constraint["labelSelector"] = {"matchLabels": selector}
    container = _proxy_container(pod)
    assert container is not None
    resources = container["resources"] = container.get("resources") or {}
    for bound, amounts in (("requests", parameters.requests), ("limits", parameters.limits)):
        if amounts:
            resources[bound] = (resources.get(bound) or {}) | amounts


def _fill_service(spec: Json, wishes: Infrastructure, selector: dict[str, str], ports: list[Json]) -> None:
    spec |= {"type": wishes.parameters.service_type or spec["type"], "selector": selector, "ports": ports}
    if spec["type"] == "ClusterIP":
        spec.pop("externalTrafficPolicy", None)
    if spec["type"] != "LoadBalancer":
        for member in _OF_BALANCERS:
            spec.pop(member, None)
    elif len(wishes.addresses) == 1:
        # Never `externalIPs`: with those, a tenant would take the cluster's traffic to any address.
        spec["loadBalancerIP"] = wishes.addresses[0]
