"""EnvoyFilters, and their patches."""

from collections.abc import Iterable

from pygress.outputs.istio.objects import ENVOY_FILTER, IstioObject, Json, present
from pygress.outputs.istio.target import Target

FAULT_FILTER = "envoy.filters.http.fault"
_CONNECTION_MANAGER = "envoy.filters.network.http_connection_manager"
# Keeps the clusters that only a patch names, where istiod sends a gateway just those that it routes to.
_REFERENCED_SERVICES = "envoyfilter.istio.io/referenced-services"


def envoy_filter(name: str, patches: list[Json], target: Target, services: Iterable[str] = ()) -> IstioObject:
    spec = {"workloadSelector": {"labels": dict(target.selector)}, "configPatches": patches}
    return IstioObject(
        ENVOY_FILTER, name, spec, present(**{_REFERENCED_SERVICES: ",".join(sorted(services))})
    )


def merge_route(name: str, value: Json, port: int) -> Json:
    """`port` is the Service's, or 0 for any."""
    match = present(portNumber=port, vhost={"route": {"name": name}})
    return _patch("HTTP_ROUTE", "MERGE", value, routeConfiguration=match)


def merge_table(value: Json, **match: object) -> Json:
    return _patch("ROUTE_CONFIGURATION", "MERGE", value, routeConfiguration=match)


def add_virtual_host(port_name: str, value: Json) -> Json:
    return _patch("VIRTUAL_HOST", "ADD", value, routeConfiguration={"portName": port_name})


def remove_virtual_host(port_name: str, name: str) -> Json:
    match = {"portName": port_name, "vhost": {"name": name}}
    return _patch("VIRTUAL_HOST", "REMOVE", None, routeConfiguration=match)


def add_http_filter(value: Json) -> Json:
    """After Istio's own authentication, authorisation and plugins."""
    place = {"filter": {"name": _CONNECTION_MANAGER, "subFilter": {"name": FAULT_FILTER}}}
    return _patch("HTTP_FILTER", "INSERT_BEFORE", value, listener={"filterChain": place})


def replace_http_filter(pod_port: int, value: Json) -> Json:
    place = {"filter": {"name": _CONNECTION_MANAGER, "subFilter": {"name": value["name"]}}}
    return _patch("HTTP_FILTER", "REPLACE", value, listener={"portNumber": pod_port, "filterChain": place})


def add_extension(value: Json) -> Json:
    return _patch("EXTENSION_CONFIG", "ADD", value)


def limit_chain_depth(server_name: str, intermediates: int) -> Json:
    """For the certificates of clients. Envoy's count includes the client's own."""
    validation = {"default_validation_context": {"max_verify_depth": intermediates + 1}}
    context = {
        "@type": "type.googleapis.com/envoy.extensions.transport_sockets.tls.v3.DownstreamTlsContext",
        "common_tls_context": {"combined_validation_context": validation},
    }
    socket = {"transport_socket": {"name": "envoy.transport_sockets.tls", "typed_config": context}}
    return _patch("FILTER_CHAIN", "MERGE", socket, listener={"filterChain": {"sni": server_name}})


def add_cluster(value: Json) -> Json:
    return _patch("CLUSTER", "ADD", value)


def _patch(apply_to: str, operation: str, value: Json | None, **match: Json) -> Json:
    return {
        "applyTo": apply_to,
        "match": {"context": "GATEWAY", **match},
        "patch": present(operation=operation, value=value),
    }
