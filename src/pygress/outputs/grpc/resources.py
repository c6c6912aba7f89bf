"""What a gRPC channel to `xds:///service.namespace:port` needs, within the part of xDS that gRPC accepts."""

from collections.abc import Sequence

from pygress.model.backends import Endpoint, ServiceAddress
from pygress.outputs.envoy.wire import named, socket_address, wrapped
from pygress.proto.envoy import encode, typed
from pygress.xds import CLUSTER, ENDPOINTS, LISTENER, Resource

_MANAGER = "envoy.extensions.filters.network.http_connection_manager.v3.http_connection_manager"
_ROUTER = "envoy.extensions.filters.http.router.v3.router.Router"


def resources(address: ServiceAddress, endpoints: Sequence[Endpoint]) -> tuple[Resource, ...]:
    name = f"{address.name}.{address.namespace}:{address.port}"
    return _listener(name), _cluster(name), _assignment(name, endpoints)


def _listener(name: str) -> Resource:
    route = {"match": {"prefix": ""}, "route": {"cluster": name}}
    manager = {
        "route_config": {"virtual_hosts": [{"name": name, "domains": ["*"], "routes": [route]}]},
        "http_filters": [named("router", typed(_ROUTER))],
    }
    fields = {
        "name": name,
        "api_listener": {"api_listener": typed(f"{_MANAGER}.HttpConnectionManager", manager)},
    }
    return Resource(
        LISTENER, name, encode("envoy.config.listener.v3.listener.Listener", fields), ((CLUSTER, name),)
    )


def _cluster(name: str) -> Resource:
    fields = {"name": name, "type": "EDS", "eds_cluster_config": {"eds_config": {"ads": {}}}}
    return Resource(
        CLUSTER, name, encode("envoy.config.cluster.v3.cluster.Cluster", fields), ((ENDPOINTS, name),)
    )


def _assignment(name: str, endpoints: Sequence[Endpoint]) -> Resource:
    members = [
        {"endpoint": {"address": socket_address(endpoint.address, endpoint.port)}} for endpoint in endpoints
    ]
    # gRPC skips a group that has no locality or no weight.
    group = {"locality": {"zone": "any"}, "load_balancing_weight": wrapped(1), "lb_endpoints": members}
    fields = {"cluster_name": name, "endpoints": [group]}
    return Resource(
        ENDPOINTS, name, encode("envoy.config.endpoint.v3.endpoint.ClusterLoadAssignment", fields)
    )
