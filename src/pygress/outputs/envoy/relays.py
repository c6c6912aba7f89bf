"""The filters that pass connections and datagrams on, unread."""

from itertools import accumulate

from pygress.model.gateway import Relay, RelayShare
from pygress.outputs.envoy.clusters import NO_CLUSTER, cluster_name
from pygress.outputs.envoy.policies.addresses import rules
from pygress.outputs.envoy.wire import digest, named
from pygress.proto.envoy import Fields, typed
from pygress.xds import CLUSTER, Key

NETWORK = "envoy.extensions.filters.network."

_UDP = "envoy.extensions.filters.udp.udp_proxy.v3."
_MATCHING = "envoy.extensions.matching."


def relay_name(relay: Relay) -> str:
    if len(relay.shares) == 1:
        return f"relay/{_cluster(relay.shares[0])}/{digest(relay.access)}"
    shares = tuple((_cluster(share), share.weight) for share in relay.shares)
    return f"relay/{digest((shares, relay.access))}"


def relay_clusters(relay: Relay) -> list[Key]:
    return [(CLUSTER, cluster_name(backend)) for backend in dict.fromkeys(relay.backends())]


def relay_filters(relay: Relay) -> list[Fields]:
    if len(relay.shares) > 1:
        clusters = [{"name": _cluster(share), "weight": share.weight} for share in relay.shares]
        target: Fields = {"weighted_clusters": {"clusters": clusters}}
    else:
        target = {"cluster": _cluster(relay.shares[0]) if relay.shares else NO_CLUSTER}
    proxy = typed(NETWORK + "tcp_proxy.v3.tcp_proxy.TcpProxy", {"stat_prefix": "tcp", **target})
    forwarder = named("envoy.filters.network.tcp_proxy", proxy)
    if relay.access is None:
        return [forwarder]
    guard = typed(NETWORK + "rbac.v3.rbac.RBAC", {"stat_prefix": "tcp", "rules": rules(relay.access)})
    return [named("envoy.filters.network.rbac", guard), forwarder]


def datagram_filter(relay: Relay) -> Fields:
    """Envoy's UDP proxy has no weights, so each share takes a range of the hash of the client's port."""
    first, *others = relay.shares or (RelayShare(None),)
    *thresholds, total = accumulate(share.weight for share in (first, *others))
    choices = [
        {"predicate": _hashes_to_at_least(threshold, total), "on_match": _route(share)}
        for share, threshold in zip(others, thresholds, strict=True)
    ]
    matcher = {
        "on_no_match": _route(first),
        **({"matcher_list": {"matchers": choices[::-1]}} if choices else {}),
    }
    proxy = typed(_UDP + "udp_proxy.UdpProxyConfig", {"stat_prefix": "udp", "matcher": matcher})
    return named("envoy.filters.udp_listener.udp_proxy", proxy)


def _cluster(share: RelayShare) -> str:
    return cluster_name(share.backend) if share.backend else NO_CLUSTER


def _route(share: RelayShare) -> Fields:
    return {"action": named("route", typed(_UDP + "route.Route", {"cluster": _cluster(share)}))}


def _hashes_to_at_least(threshold: int, modulo: int) -> Fields:
    port = typed(_MATCHING + "common_inputs.network.v3.network_inputs.SourcePortInput")
    hashing = typed(
        _MATCHING + "input_matchers.consistent_hashing.v3.consistent_hashing.ConsistentHashing",
        {"threshold": threshold, "modulo": modulo},
    )
    return {"single_predicate": {"input": named("port", port), "custom_match": named("hash", hashing)}}
