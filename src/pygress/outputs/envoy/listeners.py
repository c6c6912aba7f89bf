"""Listeners."""

from collections.abc import Iterable, Mapping

from pygress.model.gateway import Gateway, PortForward
from pygress.model.routes import ANY_HOST
from pygress.outputs.envoy import filters, scopes
from pygress.outputs.envoy.chains import RenderedChain, relay_filters
from pygress.outputs.envoy.clusters import cluster_name
from pygress.outputs.envoy.manager import connection_manager
from pygress.outputs.envoy.profile import Profile
from pygress.outputs.envoy.wire import named, socket_address, wrapped
from pygress.proto.envoy import Fields, encode, typed
from pygress.xds import CLUSTER, EXTENSION_CONFIG, LISTENER, ROUTE_CONFIGURATION, Key, Resource

_LISTENER = "envoy.config.listener.v3.listener.Listener"
_LISTENER_FILTERS = "envoy.extensions.filters.listener."


def http_listener(gateway: Gateway, profile: Profile) -> Resource:
    fields = _http_base("http", profile.http_port, gateway, profile)
    fields["filter_chains"] = [{"filters": [connection_manager(gateway, profile, False)]}]
    return Resource(LISTENER, "http", encode(_LISTENER, fields), _manager_references(gateway, profile))


def https_listener(
    chains: Mapping[str, RenderedChain],
    hosts: Mapping[str, Iterable[str]],
    gateway: Gateway,
    profile: Profile,
) -> Resource:
    """Both mappings are by the chain's name. One chain has the host `*`."""
    names = sorted(chains)
    fields = _http_base("https", profile.https_port, gateway, profile)
    inspector = typed(_LISTENER_FILTERS + "tls_inspector.v3.tls_inspector.TlsInspector")
    fields["listener_filters"].append(named("envoy.filters.listener.tls_inspector", inspector))
    fields["filter_chain_matcher"] = _chain_matcher({name: sorted(hosts[name]) for name in names})
    body = b"".join([encode(_LISTENER, fields), *(chains[name].body for name in names)])
    references = (
        *_manager_references(gateway, profile),
        *(key for name in names for key in chains[name].references),
    )
    return Resource(LISTENER, "https", body, tuple(dict.fromkeys(references)))


def port_listener(forward: PortForward, profile: Profile) -> Resource:
    name, cluster = f"{'udp' if forward.udp else 'tcp'}-{forward.port}", cluster_name(forward.backend)
    fields = _base(name, forward.port, profile, forward.expects_proxy_protocol, forward.udp)
    if forward.udp:
        route = typed("envoy.extensions.filters.udp.udp_proxy.v3.route.Route", {"cluster": cluster})
        config = {"stat_prefix": "udp", "matcher": {"on_no_match": {"action": named("route", route)}}}
        proxy = typed("envoy.extensions.filters.udp.udp_proxy.v3.udp_proxy.UdpProxyConfig", config)
        fields["listener_filters"] = [named("envoy.filters.udp_listener.udp_proxy", proxy)]
    else:
        fields["filter_chains"] = [{"filters": relay_filters(forward.backend)}]
    return Resource(LISTENER, name, encode(_LISTENER, fields), ((CLUSTER, cluster),))


def _http_base(name: str, port: int, gateway: Gateway, profile: Profile) -> Fields:
    fields = _base(name, port, profile, gateway.forwarding.proxy_protocol)
    if gateway.clients.buffer_bytes:
        fields["per_connection_buffer_limit_bytes"] = wrapped(gateway.clients.buffer_bytes)
    return fields


def _base(name: str, port: int, profile: Profile, proxy_protocol: bool, udp: bool = False) -> Fields:
    address = socket_address(profile.bind, port, udp)
    address["socket_address"]["ipv4_compat"] = profile.bind == "::"
    reader = typed(_LISTENER_FILTERS + "proxy_protocol.v3.proxy_protocol.ProxyProtocol")
    listener_filters = [named("envoy.filters.listener.proxy_protocol", reader)] if proxy_protocol else []
    return {"name": name, "address": address, "listener_filters": listener_filters}


def _manager_references(gateway: Gateway, profile: Profile) -> tuple[Key, ...]:
    references = [(EXTENSION_CONFIG, name) for name in filters.discovered_names(gateway)]
    references += [] if profile.scoped else [(ROUTE_CONFIGURATION, scopes.SINGLE_TABLE)]
    references += [(CLUSTER, cluster_name(gateway.tracing.collector))] if gateway.tracing else []
    return tuple(references)


def _chain_matcher(hosts: Mapping[str, list[str]]) -> Fields:
    default = next(name for name, names in hosts.items() if names[0] == ANY_HOST)
    matchers = [
        {"domains": domains, "on_match": _choose(name)}
        for name, names in hosts.items()
        if (domains := names[1:] if name == default else names)
    ]
    if not matchers:
        return {"on_no_match": _choose(default)}
    server_name = typed("envoy.extensions.matching.common_inputs.network.v3.network_inputs.ServerNameInput")
    by_name = typed("xds.type.matcher.v3.domain.ServerNameMatcher", {"domain_matchers": matchers})
    tree = {"input": named("server_name", server_name), "custom_match": named("domains", by_name)}
    return {"matcher_tree": tree, "on_no_match": _choose(default)}


def _choose(chain: str) -> Fields:
    return {"action": named(chain, typed("google.protobuf.wrappers.StringValue", {"value": chain}))}
