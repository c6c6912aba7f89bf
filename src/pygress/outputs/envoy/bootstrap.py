"""The bootstrap of an Envoy that follows pygress, and the node metadata by which it says how."""

from collections.abc import Mapping

from msgspec import Struct, structs

from pygress.model.matching import SERVER
from pygress.model.regex import MAX_PROGRAM_SIZE
from pygress.outputs.envoy import scopes
from pygress.outputs.envoy.bootstrap_parts import TYPES, Address, Json, address_json, typed_json
from pygress.outputs.envoy.bootstrap_token import token_filters
from pygress.outputs.envoy.overload import MAX_CONNECTIONS, Capacity, overload_manager
from pygress.outputs.envoy.profile import COMPANION_CLUSTER, XDS_CLUSTER, Profile, Transport
from pygress.outputs.envoy.sources import config_source
from pygress.outputs.envoy.status_port import ADMIN_CLUSTER, StatusPort, status_listener
from pygress.outputs.envoy.tls import AUTHORITY_HEADER, SUBJECT_HEADER
from pygress.traffic import stats

METADATA_KEY = "pygress"
_REFUSES_FRAGMENTS = "envoy.reloadable_features.http_reject_path_with_fragment"  # or else it drops them
REGEX_SIZE_SETTING = "re2.max_program_size.error_level"

_AGGREGATED = {Transport.DELTA_ADS: "DELTA_GRPC", Transport.ADS: "GRPC"}

# A cluster's full set of statistics costs 30 KiB, which is most of Envoy's memory at 10,000 hosts.
_STAT_PREFIXES = (
    f"{stats.PREFIX}.",  # first, as every request looks for it
    "server.",
    "http.",
    "listener",
    "cluster_manager.",
    "control_plane.",
    "runtime.",
    "overload.",
    "extension_config_discovery.",
)
_STAT_SUFFIXES = (".upstream_rq_total", ".upstream_rq_5xx", ".upstream_cx_active", ".membership_healthy")
# Every request has these set or removed. Envoy finds an inline header without a search.
_INLINE_HEADERS = (
    *("x-real-ip", "x-scheme", "x-forwarded-scheme", "x-original-forwarded-for", "x-original-forwarded-host"),
    *("proxy", scopes.HEADER, AUTHORITY_HEADER, SUBJECT_HEADER, SERVER),
)


class ClientTls(Struct, frozen=True):
    """Paths as Envoy sees them, and the name that the server's certificate must bear."""

    certificate: str | None
    key: str | None
    authority: str
    server_name: str
    server_name_is_ip: bool = False


class Wiring(Struct, frozen=True):
    """Where one Envoy finds its neighbours."""

    node_id: str
    server: Address
    companion: str
    admin: Address | None = None
    status: StatusPort | None = None  # needs `admin`
    tls: ClientTls | None = None
    token_secret: str | None = None  # the path of what `token_secret` gives
    capacity: Capacity = Capacity()


def bootstrap(profile: Profile, wiring: Wiring) -> Json:
    clusters = [_static_cluster(COMPANION_CLUSTER, wiring.companion) | {"circuit_breakers": _no_breakers()}]
    if profile.transport is not Transport.FILE:
        clusters.append(_server_cluster(profile.transport, wiring))
    document: Json = {
        "node": {"id": wiring.node_id, "cluster": "pygress", "metadata": _metadata(profile)},
        "dynamic_resources": _dynamic_resources(profile),
        "static_resources": {"clusters": clusters},
        "overload_manager": overload_manager(wiring.capacity),
        **_tuning(),
    }
    if wiring.admin:
        document["admin"] = {"address": address_json(wiring.admin), "ignore_global_conn_limit": True}
        if wiring.status:
            clusters.append(_static_cluster(ADMIN_CLUSTER, wiring.admin))
            document["static_resources"]["listeners"] = [status_listener(wiring.status, wiring.admin)]
    return document


def _metadata(profile: Profile) -> Json:
    layout = "scoped" if profile.scoped else "single"
    errors = {"errors": "derived"} if profile.derives_errors else {}
    return {METADATA_KEY: {"transport": profile.transport.value, "layout": layout, **errors}}


def requested_profile(base: Profile, metadata: Mapping[str, object]) -> Profile:
    """A node chooses among a few fixed profiles, and whatever else it says is ignored."""
    wishes = metadata.get(METADATA_KEY)
    if not isinstance(wishes, Mapping):
        return base
    networked = (transport for transport in Transport if transport is not Transport.FILE)
    transport = next((known for known in networked if known == wishes.get("transport")), base.transport)
    scoped, derives_errors = wishes.get("layout") == "scoped", wishes.get("errors") == "derived"
    return structs.replace(base, transport=transport, scoped=scoped, derives_errors=derives_errors)


def _dynamic_resources(profile: Profile) -> Json:
    # Without a timeout Envoy waits for its configuration, and never reports itself ready without one.
    patient = {"initial_fetch_timeout": "0s"}
    resources: Json = {
        "cds_config": config_source(profile, TYPES + "config.cluster.v3.Cluster") | patient,
        "lds_config": config_source(profile, TYPES + "config.listener.v3.Listener") | patient,
    }
    if api_type := _AGGREGATED.get(profile.transport):
        retry = {"retry_back_off": {"base_interval": "0.1s", "max_interval": "3s"}}
        resources["ads_config"] = {
            "api_type": api_type,
            "transport_api_version": "V3",
            "set_node_on_first_message_only": True,
            "grpc_services": [{"envoy_grpc": {"cluster_name": XDS_CLUSTER, "retry_policy": retry}}],
        }
    return resources


def _tuning() -> Json:
    patterns = [{"prefix": prefix} for prefix in _STAT_PREFIXES]
    patterns += [{"suffix": suffix} for suffix in _STAT_SUFFIXES]
    # `bins` is only the room that a histogram starts with.
    buckets = {"match": {"prefix": f"{stats.PREFIX}."}, "buckets": list(stats.BUCKET_MILLISECONDS), "bins": 4}
    return {
        "layered_runtime": {
            "layers": [
                {
                    "name": "pygress",
                    "static_layer": {_REFUSES_FRAGMENTS: False, REGEX_SIZE_SETTING: MAX_PROGRAM_SIZE},
                }
            ]
        },
        "inline_headers": [
            {"inline_header_name": name, "inline_header_type": "REQUEST_HEADER"} for name in _INLINE_HEADERS
        ],
        "cluster_manager": {"enable_deferred_cluster_creation": True},
        "deferred_stat_options": {"enable_deferred_creation_stats": True},
        # Reading a large configuration takes far more memory than holding it. A thread that
        # released it periodically would also spend seconds on gathering huge pages.
        "memory_allocator_manager": {"max_unfreed_memory_bytes": 16 << 20},
        "stats_flush_on_admin": True,
        "stats_config": {
            "stats_matcher": {"inclusion_list": {"patterns": patterns}},
            "histogram_bucket_settings": [buckets],
        },
    }


def _server_cluster(transport: Transport, wiring: Wiring) -> Json:
    cluster = _static_cluster(XDS_CLUSTER, wiring.server) | {"circuit_breakers": _no_breakers()}
    if not isinstance(wiring.server, str):
        cluster |= {"type": "STRICT_DNS", "dns_lookup_family": "V4_PREFERRED"}
    if transport is not Transport.REST:
        filters = token_filters(wiring.token_secret) if wiring.token_secret else []
        cluster["typed_extension_protocol_options"] = _http2(
            filters, pings=not isinstance(wiring.server, str)
        )
    if wiring.tls:
        cluster["transport_socket"] = _tls(wiring.tls, "http/1.1" if transport is Transport.REST else "h2")
    return cluster


def _http2(filters: list[Json], *, pings: bool) -> Json:
    """Pings find a server whose machine vanished without closing the connection."""
    keepalive = {"connection_keepalive": {"interval": "30s", "timeout": "10s"}} if pings else {}
    name = "extensions.upstreams.http.v3.HttpProtocolOptions"
    options = typed_json(name, explicit_http_config={"http2_protocol_options": keepalive})
    return {f"envoy.{name}": options | ({"http_filters": filters} if filters else {})}


def _tls(tls: ClientTls, protocol: str) -> Json:
    expected = {
        "san_type": "IP_ADDRESS" if tls.server_name_is_ip else "DNS",
        "matcher": {"exact": tls.server_name},
    }
    own = {"certificate_chain": {"filename": tls.certificate}, "private_key": {"filename": tls.key}}
    context = typed_json(
        "extensions.transport_sockets.tls.v3.UpstreamTlsContext",
        sni="" if tls.server_name_is_ip else tls.server_name,
        common_tls_context={
            "alpn_protocols": [protocol],
            "tls_certificates": [own] if tls.certificate else [],
            "validation_context": {
                "trusted_ca": {"filename": tls.authority},
                "match_typed_subject_alt_names": [expected],
            },
        },
    )
    return {"name": "envoy.transport_sockets.tls", "typed_config": context}


def _static_cluster(name: str, address: Address) -> Json:
    endpoints = [{"lb_endpoints": [{"endpoint": {"address": address_json(address)}}]}]
    return {
        "name": name,
        "connect_timeout": "5s",
        "load_assignment": {"cluster_name": name, "endpoints": endpoints},
    }


def _no_breakers() -> Json:
    """Envoy's default of 1,024 is fewer than the streams of the per-type transports."""
    limits = ("max_connections", "max_pending_requests", "max_requests")
    return {"thresholds": [dict.fromkeys(limits, MAX_CONNECTIONS)]}
