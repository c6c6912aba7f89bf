"""Listeners."""

from collections.abc import Iterable, Mapping
from functools import lru_cache

from pygress.model.gateway import Listener, ListenerProtocol, Relay
from pygress.model.routes import ANY_HOST
from pygress.model.settings import GatewaySettings
from pygress.outputs.envoy import filters, layout, scopes
from pygress.outputs.envoy.chains import RenderedChain
from pygress.outputs.envoy.clusters import BUFFER_BYTES, cluster_name
from pygress.outputs.envoy.manager import connection_manager
from pygress.outputs.envoy.profile import Profile
from pygress.outputs.envoy.relays import datagram_filter, relay_clusters, relay_filters
from pygress.outputs.envoy.wire import named, socket_address, wrapped
from pygress.proto.envoy import Fields, encode, typed
from pygress.xds import CLUSTER, EXTENSION_CONFIG, LISTENER, ROUTE_CONFIGURATION, Key, Resource

_LISTENER = "envoy.config.listener.v3.listener.Listener"
_LISTENER_FILTERS = "envoy.extensions.filters.listener."


def http_listener(listener: Listener, settings: GatewaySettings, profile: Profile) -> Resource:
    fields = _http_base(listener, settings, profile)
    fields["filter_chains"] = [{"filters": [connection_manager(listener, settings, profile)]}]
    references = _manager_references(listener, settings, profile)
    return Resource(LISTENER, listener.name, encode(_LISTENER, fields), references)


def tls_listener(
    listener: Listener,
    chains: Mapping[str, RenderedChain],
    hostnames: Mapping[str, Iterable[str]],
    settings: GatewaySettings,
    profile: Profile,
) -> Resource:
    """Without a chain for the name `*`, connections for unknown names are closed."""
    names = sorted(chains)
    fields = _http_base(listener, settings, profile)
    inspector = typed(_LISTENER_FILTERS + "tls_inspector.v3.tls_inspector.TlsInspector")
    fields["listener_filters"].append(named("envoy.filters.listener.tls_inspector", inspector))
    fields["filter_chain_matcher"] = chain_matcher(hostnames)
    body = b"".join([encode(_LISTENER, fields), *(chains[name].body for name in names)])
    references = (
        *_manager_references(listener, settings, profile),
        *(key for name in names for key in chains[name].references),
    )
    return Resource(LISTENER, listener.name, body, tuple(dict.fromkeys(references)))


def relay_listener(listener: Listener, relay: Relay, profile: Profile) -> Resource:
    fields = _base(listener, profile, listener.expects_proxy_protocol)
    if listener.protocol is ListenerProtocol.UDP:
        fields["listener_filters"] = [datagram_filter(relay)]
    else:
        fields["filter_chains"] = [{"filters": relay_filters(relay)}]
    return Resource(LISTENER, listener.name, encode(_LISTENER, fields), tuple(relay_clusters(relay)))


def _http_base(listener: Listener, settings: GatewaySettings, profile: Profile) -> Fields:
    fields = _base(listener, profile, settings.forwarding.proxy_protocol)
    fields["listener_filters"] += [layout.listener_filter(listener.table, profile)] if profile.scoped else []
    if settings.clients.buffer_bytes:
        fields["per_connection_buffer_limit_bytes"] = wrapped(settings.clients.buffer_bytes)
    return fields


def _base(listener: Listener, profile: Profile, proxy_protocol: bool) -> Fields:
    address = socket_address(profile.bind, listener.port, listener.protocol is ListenerProtocol.UDP)
    address["socket_address"]["ipv4_compat"] = profile.bind == "::"
    reader = typed(_LISTENER_FILTERS + "proxy_protocol.v3.proxy_protocol.ProxyProtocol")
    listener_filters = [named("envoy.filters.listener.proxy_protocol", reader)] if proxy_protocol else []
    return {
        "name": listener.name,
        "address": address,
        "listener_filters": listener_filters,
        "per_connection_buffer_limit_bytes": wrapped(BUFFER_BYTES),
    }


def _manager_references(listener: Listener, settings: GatewaySettings, profile: Profile) -> tuple[Key, ...]:
    references = [(EXTENSION_CONFIG, name) for name in filters.discovered_names(settings, profile)]
    if profile.scoped:
        references.append((EXTENSION_CONFIG, layout.filter_name(listener.table)))
    else:
        references.append((ROUTE_CONFIGURATION, scopes.table_name(listener.table)))
    references += [(CLUSTER, cluster_name(settings.tracing.collector))] if settings.tracing else []
    return tuple(references)


def chain_matcher(hostnames: Mapping[str, Iterable[str]]) -> Fields:
    """Takes the server names of each chain."""
    names, otherwise = {}, {}
    for chain, unsorted in hostnames.items():
        own = sorted(unsorted)
        if ANY_HOST in own:
            own.remove(ANY_HOST)
            otherwise = {"on_no_match": _choose(chain)}
        if own:
            names[chain] = own
    if not names:
        return otherwise
    matchers = [{"domains": names[chain], "on_match": _choose(chain)} for chain in sorted(names)]
    server_name = typed("envoy.extensions.matching.common_inputs.network.v3.network_inputs.ServerNameInput")
    by_name = typed("xds.type.matcher.v3.domain.ServerNameMatcher", {"domain_matchers": matchers})
    tree = {"input": named("server_name", server_name), "custom_match": named("domains", by_name)}
    return {"matcher_tree": tree, **otherwise}


@lru_cache(maxsize=1024)
def _choose(chain: str) -> Fields:
    return {"action": named(chain, typed("google.protobuf.wrappers.StringValue", {"value": chain}))}
