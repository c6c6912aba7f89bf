"""Resources that put a part of the configuration to Envoy, where no connection can reach it.

Envoy takes listeners and clusters unasked, so a trial is one of those, with all that it tests inline.
"""

from collections.abc import Collection, Iterable, Sequence

from msgspec import structs

from pygress.model.backends import Backend, FixedAddress
from pygress.model.gateway import Relay, Server
from pygress.model.routes import ANY_HOST
from pygress.model.settings import GatewaySettings
from pygress.model.tls import Authority, Certificate
from pygress.outputs.envoy import chains, clusters, filters, listeners, tables, tls
from pygress.outputs.envoy.hosts import RenderedHost
from pygress.outputs.envoy.profile import Profile
from pygress.outputs.envoy.relays import relay_filters
from pygress.outputs.envoy.wire import duration, named, socket_address, wrapped
from pygress.proto.envoy import Fields, encode, type_url, typed
from pygress.proto.wire import framed
from pygress.xds import CLUSTER, LISTENER, Resource

TRIAL = "pygress.trial"
PROBE = "pygress.probe"  # a trial of certificates that no proxy has yet been sent
NAMES = frozenset({TRIAL, PROBE})
MOST_CERTIFICATES = 256  # in one trial

_MANAGER = (
    "envoy.extensions.filters.network.http_connection_manager.v3.http_connection_manager."
    "HttpConnectionManager"
)
_ROUTE_CONFIG_FIELD = 4
_UNUSED_ADDRESS = "127.255.255.254"  # never bound, but it must be no other listener's


def is_only_trials(names: Collection[str]) -> bool:
    return bool(names) and NAMES.issuperset(names)


def of_hosts(table: str, hosts: Iterable[RenderedHost], settings: GatewaySettings) -> Resource:
    return _with_manager(tables.route_table(table, TRIAL, hosts, settings.forwarding).body)


def of_http_filters(configs: Iterable[Fields]) -> Resource:
    return _with_manager(b"", *(named(f"{TRIAL}.{index}", config) for index, config in enumerate(configs)))


def of_servers(servers: Sequence[Server], settings: GatewaySettings, profile: Profile) -> Resource:
    by_host = {server.hostname: chains.chain_of(server) for server in servers}
    names = {hostname: chains.chain_name(chain) for hostname, chain in by_host.items()}
    hostnames: dict[str, list[str]] = {}
    for hostname, name in ({ANY_HOST: TRIAL} | names).items():
        hostnames.setdefault(name, []).append(hostname)
    fields = {TRIAL: Fields()}
    for hostname, chain in by_host.items():
        if isinstance(chain, Relay):
            fields[names[hostname]] = {"filters": relay_filters(chain)}
        else:
            socket = tls.transport_socket(chains.tls_context(chain, settings, profile))
            fields[names[hostname]] = {"transport_socket": socket}
    matcher = listeners.chain_matcher(hostnames)
    return _listener(*({"name": name, **own} for name, own in fields.items()), filter_chain_matcher=matcher)


def of_relay(relay: Relay) -> Resource:
    return _listener({"filters": relay_filters(relay)})


def of_certificates(certificates: Iterable[Certificate], name: str = TRIAL) -> Resource:
    pairs = [tls.secret_fields(each)["tls_certificate"] for each in certificates]
    context = typed(tls.TLS + "tls.DownstreamTlsContext", {"common_tls_context": {"tls_certificates": pairs}})
    return _listener({"transport_socket": tls.transport_socket(context)}, name=name)


def of_authority(authority: Authority) -> Resource:
    fields = tls.secret_fields(authority)
    socket = tls.transport_socket(typed(tls.TLS + "tls.UpstreamTlsContext", {"common_tls_context": fields}))
    cluster = {"name": TRIAL, "connect_timeout": duration(1), "transport_socket": socket}
    return Resource(CLUSTER, TRIAL, encode("envoy.config.cluster.v3.cluster.Cluster", cluster))


def of_backend(backend: Backend | None, settings: GatewaySettings, profile: Profile) -> Resource:
    nowhere = FixedAddress(TRIAL, ())
    backend = backend or Backend(nowhere)
    if not isinstance(backend.address, FixedAddress):
        backend = structs.replace(backend, address=nowhere)
    body = clusters.cluster_resource(TRIAL, backend, settings.upstreams, profile).body
    return Resource(CLUSTER, TRIAL, body)  # with no references, it keeps no secret from being removed


def _with_manager(route_table: bytes, *http_filters: Fields) -> Resource:
    router = named("router", typed(filters.HTTP + "router.v3.router.Router"))
    manager = encode(_MANAGER, {"stat_prefix": "trial", "http_filters": [*http_filters, router]})
    # Inline, unlike by RDS, Envoy would also demand that the clusters exist.
    lenient = encode("envoy.config.route.v3.route.RouteConfiguration", {"validate_clusters": wrapped(False)})
    config = {
        "type_url": type_url(_MANAGER),
        "value": manager + framed(_ROUTE_CONFIG_FIELD, route_table + lenient),
    }
    return _listener({"filters": [named("manager", config)]})


def _listener(*filter_chains: Fields, name: str = TRIAL, **more: Fields) -> Resource:
    fields = {
        "name": name,
        "stat_prefix": "trial",
        "address": socket_address(_UNUSED_ADDRESS, 1 if name == TRIAL else 2),
        "bind_to_port": wrapped(False),
        "filter_chains": filter_chains,
        **more,
    }
    return Resource(LISTENER, name, encode("envoy.config.listener.v3.listener.Listener", fields))
