"""Reads a resource's name and references out of its protobuf message."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from pygress.proto import discovery
from pygress.xds import type_urls
from pygress.xds.type_urls import CLUSTER, ENDPOINTS, EXTENSION_CONFIG, ROUTE_CONFIGURATION, SECRET


class _Reference(NamedTuple):
    type_url: str
    name: str
    is_external: bool = False


def fields_of(message: Any, name: str | None) -> dict[str, Any]:
    """The arguments for a `Resource`."""
    if isinstance(message, type) or not hasattr(message, "SerializeToString"):
        raise TypeError(f"Resource.of() takes a protobuf message, not a {type(message).__name__}")
    type_url = type_urls.PREFIX + message.DESCRIPTOR.full_name
    name = name or getattr(message, "cluster_name" if type_url == ENDPOINTS else "name", "")
    copy = type(message)()
    copy.CopyFrom(message)
    references = [reference for reference in _visit(copy) if reference.name]
    keys = tuple(dict.fromkeys(reference[:2] for reference in references))
    required = {reference[:2] for reference in references if not reference.is_external}
    return {
        "type_url": type_url,
        "name": name,
        "body": copy.SerializeToString(deterministic=True),
        "references": keys,
        "external": tuple(key for key in keys if key not in required),
        "aliases": _host_aliases(name, message.domains) if type_url == type_urls.VIRTUAL_HOST else (),
        "by_name_only": type_url == type_urls.LISTENER and message.HasField("api_listener"),
    }


def _host_aliases(name: str, domains: Iterable[str]) -> tuple[str, ...]:
    table, slash, _ = name.rpartition("/")
    if not slash:
        raise ValueError(f"virtual host {name!r} must be named '<route configuration>/<name>'")
    return tuple(f"{table}/{domain}" for domain in domains if "*" not in domain)


def _visit(message: Any) -> Iterator[_Reference]:
    """Yield the references, and repack each `Any` so that equal messages give equal bytes."""
    if message.DESCRIPTOR.full_name == discovery.ANY:
        if (inner := discovery.unpack(message.type_url, message.value)) is not None:
            yield from _visit(inner)
            message.value = inner.SerializeToString(deterministic=True)
        return
    if finder := _FINDERS.get(message.DESCRIPTOR.full_name):
        yield from finder(message)
    for field, value in message.ListFields():
        for child in discovery.messages_in(field, value):
            yield from _visit(child)


def _from_source(type_url: str, name: str, source: Any) -> list[_Reference]:
    """ADS and `self` mean this server, a file never does, and a server named by its cluster may."""
    match source.WhichOneof("config_source_specifier"):
        case "ads" | "self":
            return [_Reference(type_url, name)]
        case "api_config_source":
            return [_Reference(type_url, name, is_external=True)]
    return []


def _fetched(type_url: str, name: str, source: str) -> Callable[[Any], list[_Reference]]:
    return lambda message: _from_source(type_url, getattr(message, name), getattr(message, source))


def _cluster_in(field: str) -> Callable[[Any], list[_Reference]]:
    return lambda message: [_Reference(CLUSTER, getattr(message, field))]


def _aggregated(config: Any) -> list[_Reference]:
    return [_Reference(CLUSTER, name) for name in config.clusters]


def _endpoints(cluster: Any) -> list[_Reference]:
    eds = cluster.eds_cluster_config
    return _from_source(ENDPOINTS, eds.service_name or cluster.name, eds.eds_config)


def _scope_table(scope: Any) -> list[_Reference]:
    return [_Reference(ROUTE_CONFIGURATION, scope.route_configuration_name)]


def _discovered_filter(entry: Any) -> list[_Reference]:
    return _from_source(EXTENSION_CONFIG, entry.name, entry.config_discovery.config_source)


_ROUTE = "envoy.config.route.v3."
_MANAGER = "envoy.extensions.filters.network.http_connection_manager.v3."
_TCP_PROXY = "envoy.extensions.filters.network.tcp_proxy.v3.TcpProxy"

_FINDERS: dict[str, Callable[[Any], list[_Reference]]] = {
    "envoy.config.cluster.v3.Cluster": _endpoints,
    "envoy.config.listener.v3.Filter": _discovered_filter,
    "envoy.config.listener.v3.ListenerFilter": _discovered_filter,
    "envoy.extensions.clusters.aggregate.v3.ClusterConfig": _aggregated,
    "envoy.extensions.transport_sockets.tls.v3.SdsSecretConfig": _fetched(SECRET, "name", "sds_config"),
    _MANAGER + "HttpFilter": _discovered_filter,
    _MANAGER + "Rds": _fetched(ROUTE_CONFIGURATION, "route_config_name", "config_source"),
    _ROUTE + "RouteAction": _cluster_in("cluster"),
    _ROUTE + "RouteAction.RequestMirrorPolicy": _cluster_in("cluster"),
    _ROUTE + "ScopedRouteConfiguration": _scope_table,
    _ROUTE + "WeightedCluster.ClusterWeight": _cluster_in("name"),
    _TCP_PROXY: _cluster_in("cluster"),
    _TCP_PROXY + ".WeightedCluster.ClusterWeight": _cluster_in("name"),
}
