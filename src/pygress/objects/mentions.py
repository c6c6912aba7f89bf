"""The Secrets and ConfigMaps that an object may lead translation to read.

This errs on the side of too many. It lets a source keep only those, without knowing any annotation.
"""

import json
import re
from collections.abc import Iterable, Iterator

from pygress.diagnostics import Ref
from pygress.objects import Object
from pygress.objects.core import ConfigMap, EndpointSet, Secret, Service
from pygress.objects.gateway_api.backend_tls import BackendTLSPolicy
from pygress.objects.gateway_api.gateways import GatewayClass, GatewayResource, ListenerSet
from pygress.objects.gateway_api.references import LocalReference
from pygress.objects.gateway_api.routes import RouteResource
from pygress.objects.higress import Http2Rpc, McpBridge, WasmPlugin
from pygress.objects.ingress import Ingress
from pygress.objects.route_policy import RoutePolicy

SECRET_REFERENCE = re.compile(r"\$\{secret\.(?:([a-z0-9-]+)/)?([a-z0-9-]+)\.([\w.-]+)\}")
_OBJECT_NAME = re.compile(r"(?:([a-z0-9-]{1,63})/)?([a-z0-9][a-z0-9.-]{0,252})")
_SHARED_SECRET = re.compile(rf"""tlsSecret["']?\s*:\s*["']?{_OBJECT_NAME.pattern}""")
_NAMES_A_SECRET = re.compile(r"(?i)secret(name)?$")
_NAMES_A_CONFIG_MAP = re.compile(r"(?i)(custom-headers|add-headers|set-headers|configmap(name)?)$")
_SILENT = (Service, EndpointSet, Secret)


def mentioned(obj: Object) -> set[Ref]:
    if isinstance(obj, _SILENT):
        return set()
    namespace = obj.ref.namespace
    if isinstance(obj, Ingress):
        certificates = {Ref("Secret", namespace, entry.secret_name) for entry in obj.tls if entry.secret_name}
        return certificates.union(_named_in(obj.annotations, namespace) if obj.annotations else ())
    if isinstance(obj, ConfigMap):
        listed = _SHARED_SECRET.findall(obj.data.get("cert", "")) if obj.ref.name == "higress-https" else []
        shared = {Ref("Secret", other or namespace, name) for other, name in listed}
        return shared | set(_named_in(obj.data, namespace))
    if isinstance(obj, McpBridge | Http2Rpc | WasmPlugin):
        matches = SECRET_REFERENCE.findall(json.dumps(obj.spec, default=str, skipkeys=True))
        references = {Ref("Secret", other or namespace, name) for other, name, _ in matches}
        # In a plugin's settings, such as `client_secret`, the value is the secret itself.
        naming = {"secret": obj.spec.get("imagePullSecret")} if isinstance(obj, WasmPlugin) else obj.spec
        return references | set(_named_in(naming, namespace))
    if isinstance(obj, RouteResource):
        return set(_named_in(obj.annotations, namespace))
    if isinstance(obj, GatewayResource | ListenerSet):
        return _targets(obj.spec.references(), namespace)
    if isinstance(obj, RoutePolicy):
        return {Ref("Secret", namespace, name) for name in obj.secret_names()}
    if isinstance(obj, GatewayClass):
        return _targets(filter(None, [obj.spec.parameters_ref]), namespace)
    if isinstance(obj, BackendTLSPolicy):
        return _targets(obj.spec.validation.ca_certificate_refs, namespace)
    return set()


def _targets(references: Iterable[LocalReference], namespace: str) -> set[Ref]:
    targets = (each.target(namespace) for each in references if each.is_core("Secret", "ConfigMap"))
    return {target for target in targets if target.namespace}


def _named_in(value: object, namespace: str, key: str = "") -> Iterator[Ref]:
    if isinstance(value, dict):
        for member, item in value.items():
            yield from _named_in(item, namespace, str(member))
    elif isinstance(value, list):
        for item in value:
            yield from _named_in(item, namespace, key)
    elif isinstance(value, str) and (match := _OBJECT_NAME.fullmatch(value.strip())):
        if _NAMES_A_SECRET.search(key):
            yield Ref("Secret", match[1] or namespace, match[2])
            if key.endswith("auth-tls-secret"):
                yield Ref("Secret", match[1] or namespace, f"{match[2]}-cacert")
        elif _NAMES_A_CONFIG_MAP.search(key):
            yield Ref("ConfigMap", match[1] or namespace, match[2])
