"""The kinds that pygress reads or writes, and their URLs."""

from typing import NamedTuple
from urllib.parse import quote

from pygress.objects.gateway_api import GROUP, VERSIONS


class ApiResource(NamedTuple):
    kind: str
    api_version: str
    plural: str
    optional: bool = False  # a custom resource, whose definition may not be installed
    older_versions: tuple[str, ...] = ()  # tried in turn where that definition lacks `api_version`

    def versions(self) -> list["ApiResource"]:
        group = self.api_version.rpartition("/")[0]
        return [self, *(self._replace(api_version=f"{group}/{older}") for older in self.older_versions)]

    @property
    def group_path(self) -> str:
        return "/api/v1" if self.api_version == "v1" else f"/apis/{self.api_version}"

    def path(self, namespace: str = "", name: str = "") -> str:
        scope = f"/namespaces/{quote(namespace, safe='')}" if namespace else ""
        return f"{self.group_path}{scope}/{self.plural}" + (f"/{quote(name, safe='')}" if name else "")


INGRESS = ApiResource("Ingress", "networking.k8s.io/v1", "ingresses")
INGRESS_CLASS = ApiResource("IngressClass", "networking.k8s.io/v1", "ingressclasses")
SERVICE = ApiResource("Service", "v1", "services")
ENDPOINT_SLICE = ApiResource("EndpointSlice", "discovery.k8s.io/v1", "endpointslices")
SECRET = ApiResource("Secret", "v1", "secrets")
CONFIG_MAP = ApiResource("ConfigMap", "v1", "configmaps")
NAMESPACE = ApiResource("Namespace", "v1", "namespaces")
EVENT = ApiResource("Event", "v1", "events")
LEASE = ApiResource("Lease", "coordination.k8s.io/v1", "leases")
SERVICE_ACCOUNT = ApiResource("ServiceAccount", "v1", "serviceaccounts")
DEPLOYMENT = ApiResource("Deployment", "apps/v1", "deployments")
TOKEN_REVIEW = ApiResource("TokenReview", "authentication.k8s.io/v1", "tokenreviews")
CUSTOM_RESOURCES = (
    ApiResource("McpBridge", "networking.higress.io/v1", "mcpbridges", optional=True),
    ApiResource("Http2Rpc", "networking.higress.io/v1", "http2rpcs", optional=True),
    ApiResource("WasmPlugin", "extensions.higress.io/v1alpha1", "wasmplugins", optional=True),
)
ROUTE_POLICY = ApiResource("RoutePolicy", "pygress.io/v1alpha1", "routepolicies", optional=True)
_IRREGULAR_PLURALS = {"GatewayClass": "gatewayclasses", "BackendTLSPolicy": "backendtlspolicies"}
GATEWAY_API = tuple(
    ApiResource(
        kind, f"{GROUP}/{newest}", _IRREGULAR_PLURALS.get(kind, f"{kind.lower()}s"), True, tuple(older)
    )
    for kind, (newest, *older) in VERSIONS.items()
)

BY_KIND = {
    resource.kind: resource
    for resource in (
        INGRESS,
        INGRESS_CLASS,
        SERVICE,
        ENDPOINT_SLICE,
        SECRET,
        CONFIG_MAP,
        NAMESPACE,
        ROUTE_POLICY,
        *CUSTOM_RESOURCES,
        *GATEWAY_API,
    )
}
