"""The names under which each type is served."""

from typing import NamedTuple

from pygress.xds import type_urls


class DiscoveryService(NamedTuple):
    type_url: str
    name: str  # follows `envoy.service.`
    noun: str  # follows `Stream`, `Delta` and `Fetch`
    path: str | None  # follows `/v3/discovery:`; None for a type that exists only under delta


SERVICES = (
    DiscoveryService(type_urls.LISTENER, "listener.v3.ListenerDiscoveryService", "Listeners", "listeners"),
    DiscoveryService(type_urls.ROUTE_CONFIGURATION, "route.v3.RouteDiscoveryService", "Routes", "routes"),
    DiscoveryService(
        type_urls.SCOPED_ROUTE_CONFIGURATION,
        "route.v3.ScopedRoutesDiscoveryService",
        "ScopedRoutes",
        "scoped-routes",
    ),
    DiscoveryService(type_urls.VIRTUAL_HOST, "route.v3.VirtualHostDiscoveryService", "VirtualHosts", None),
    DiscoveryService(type_urls.CLUSTER, "cluster.v3.ClusterDiscoveryService", "Clusters", "clusters"),
    DiscoveryService(type_urls.ENDPOINTS, "endpoint.v3.EndpointDiscoveryService", "Endpoints", "endpoints"),
    DiscoveryService(type_urls.SECRET, "secret.v3.SecretDiscoveryService", "Secrets", "secrets"),
    DiscoveryService(type_urls.RUNTIME, "runtime.v3.RuntimeDiscoveryService", "Runtime", "runtime"),
    DiscoveryService(
        type_urls.EXTENSION_CONFIG,
        "extension.v3.ExtensionConfigDiscoveryService",
        "ExtensionConfigs",
        "extension_configs",
    ),
)
