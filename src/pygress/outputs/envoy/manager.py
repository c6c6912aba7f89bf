"""The HTTP connection manager."""

from functools import lru_cache

from pygress.model.gateway import INGRESS_TABLE, Listener, ListenerProtocol
from pygress.model.matching import SERVER, UPGRADES
from pygress.model.settings import ClientConnections, Forwarding, GatewaySettings, Tracing
from pygress.outputs.envoy import layout, scopes
from pygress.outputs.envoy.access_log import access_loggers
from pygress.outputs.envoy.clusters import cluster_name
from pygress.outputs.envoy.filters import HEADER_MUTATION, RBAC, http_filters, removing
from pygress.outputs.envoy.forwarded_for import plain_addresses
from pygress.outputs.envoy.http_options import MAX_HEADER_COUNT, case_preserving
from pygress.outputs.envoy.log_format import noting_filter
from pygress.outputs.envoy.misdirection import server_header
from pygress.outputs.envoy.profile import Profile
from pygress.outputs.envoy.sources import config_source
from pygress.outputs.envoy.statistics import error_logger, traffic_loggers
from pygress.outputs.envoy.tls import AUTHORITY_HEADER, SUBJECT_HEADER
from pygress.outputs.envoy.wire import cidr, duration, header_value, named, plain_format, wrapped
from pygress.proto.envoy import Fields, typed
from pygress.xds import ROUTE_CONFIGURATION, SCOPED_ROUTE_CONFIGURATION

_MANAGER = "envoy.extensions.filters.network.http_connection_manager.v3.http_connection_manager."
_MUTATION = "envoy.extensions.http.early_header_mutation.header_mutation.v3.header_mutation.HeaderMutation"
_OWN_PREFIX = "x-pygress-"
# Envoy drops these by itself only while it takes the peer for the client.
_EDGE_HEADERS = (
    *("x-envoy-decorator-operation", "x-envoy-downstream-service-cluster", "x-envoy-downstream-service-node"),
    *("x-envoy-original-path", "x-envoy-original-host", "x-envoy-original-url"),
)


@lru_cache(maxsize=32)
def connection_manager(
    listener: Listener, gateway: GatewaySettings, profile: Profile, client_authority: str = ""
) -> Fields:
    """`client_authority` names the authority whose certificates this filter chain asks for."""
    tls = listener.protocol is ListenerProtocol.TLS
    mutations = _own_headers(listener, profile, client_authority)
    mutations += _forwarded_headers(gateway.forwarding, listener)
    *filters, router = http_filters(gateway, profile, tls)
    fields = {
        "stat_prefix": "https" if tls else "http",
        "http_filters": [
            *_log_filters(gateway, profile),
            *_peer_filters(gateway.forwarding),
            *filters,
            *([_last_removals()] if client_authority or (tls and gateway.runs_plugins) else []),
            router,
        ],
        "early_header_mutation_extensions": [named("headers", typed(_MUTATION, {"mutations": mutations}))],
        "upgrade_configs": [{"upgrade_type": name} for name in UPGRADES],
        "server_header_transformation": "PASS_THROUGH",
        "strip_trailing_host_dot": True,
        "generate_request_id": wrapped(gateway.generates_request_id),
        "preserve_external_request_id": True,
        "append_x_forwarded_port": _forwards_own_port(gateway.forwarding, listener),
        "add_proxy_protocol_connection_state": wrapped(False),  # only relays send that protocol
        "stream_idle_timeout": duration(0),
        "local_reply_config": _bad_gateway(),
        "access_log": _loggers(gateway, profile),
        **_routes(listener.table, profile),
        **_client_address(gateway.forwarding),
        **_protocols(gateway.clients),
        **({"tracing": _tracing(gateway.tracing), **_unchanged_request_id()} if gateway.tracing else {}),
    }
    manager = typed(_MANAGER + "HttpConnectionManager", fields)
    return named("envoy.filters.network.http_connection_manager", manager)


def peer_rules(forwarding: Forwarding) -> Fields | None:
    """RBAC rules for the peers that may send the PROXY protocol, which Envoy believes from anyone."""
    if not (forwarding.proxy_protocol and forwarding.trusted_ranges):
        return None
    peers = [{"direct_remote_ip": cidr(text)} for text in forwarding.trusted_ranges]
    return {"policies": {"peers": {"permissions": [{"any": True}], "principals": peers}}}


def _peer_filters(forwarding: Forwarding) -> list[Fields]:
    rules = peer_rules(forwarding)
    return [named("pygress.peers", typed(RBAC, {"rules": rules}))] if rules else []


def _routes(table: str, profile: Profile) -> Fields:
    tables = config_source(profile, ROUTE_CONFIGURATION, scopes.table_name(table))
    if not profile.scoped:
        return {"rds": {"route_config_name": scopes.table_name(table), "config_source": tables}}
    fragments = [{"header_value_extractor": {"name": name, "index": 0}} for name in scopes.key_headers(table)]
    return {
        "scoped_routes": {
            "name": "hosts",
            "scope_key_builder": {"fragments": fragments},
            "rds_config_source": tables,
            "scoped_rds": {"scoped_rds_config_source": config_source(profile, SCOPED_ROUTE_CONFIGURATION)},
        }
    }


def _replacing(values: dict[str, str]) -> list[Fields]:
    """A header is removed first, because Envoy leaves the client's in place when ours comes out empty."""
    removals: list[Fields] = [{"remove": name} for name in values]
    return removals + [{"append": header_value(name, value)} for name, value in values.items() if value]


def _own_headers(listener: Listener, profile: Profile, client_authority: str) -> list[Fields]:
    values = {scopes.HEADER: layout.key_format(profile.scoped), **server_header(listener)}
    if client_authority:
        values[AUTHORITY_HEADER] = plain_format(client_authority)
        values[SUBJECT_HEADER] = "%DOWNSTREAM_PEER_SUBJECT%"
    if listener.table != INGRESS_TABLE:
        values[scopes.TABLE_HEADER] = plain_format(listener.table)
    forged = {"remove_on_match": {"key_matcher": {"prefix": _OWN_PREFIX}}}
    return [forged, *({"append": header_value(*each, append=True)} for each in values.items())]


def _last_removals() -> Fields:
    return named(
        "pygress.removals", typed(HEADER_MUTATION, removing(AUTHORITY_HEADER, SUBJECT_HEADER, SERVER))
    )


def _forwards_own_port(forwarding: Forwarding, listener: Listener) -> bool:
    """Envoy then sets the header itself, which is cheaper."""
    return listener.public_port == listener.port and not _is_behind_proxy(forwarding)


def _forwarded_headers(forwarding: Forwarding, listener: Listener) -> list[Fields]:
    if _forwards_own_port(forwarding, listener):
        return []
    values: dict[str, str] = {}
    if _is_behind_proxy(forwarding):
        values |= dict.fromkeys(_EDGE_HEADERS, "")
        if not forwarding.trusts_scheme_and_host:
            values["x-forwarded-proto"] = ""
    if _header_peers(forwarding) and forwarding.address_header != "x-forwarded-for":
        values["x-forwarded-for"] = f"%REQ({forwarding.address_header})%"
    public_port = "%DOWNSTREAM_LOCAL_PORT%" if forwarding.proxy_protocol else str(listener.public_port)
    port = header_value("x-forwarded-port", public_port)
    port |= {"append_action": "ADD_IF_ABSENT"} if forwarding.trusts_scheme_and_host else {}
    mutations = [*_replacing(values), {"append": port}]
    mutations += plain_addresses() if _header_peers(forwarding) else []
    if forwarding.proxy_protocol and listener.protocol is ListenerProtocol.HTTP:
        # The balancer has ended TLS. An empty value changes nothing.
        offloaded = header_value("x-forwarded-proto", "%CEL(destination.port == 443 ? 'https' : '')%")
        mutations.append({"append": offloaded})
    return mutations


def _header_peers(forwarding: Forwarding) -> tuple[str, ...]:
    """The peers whose header names the client. The PROXY protocol takes that header's place."""
    return () if forwarding.proxy_protocol else forwarding.trusted_ranges


def _is_behind_proxy(forwarding: Forwarding) -> bool:
    return forwarding.proxy_protocol or forwarding.trusts_scheme_and_host or bool(forwarding.trusted_ranges)


def _client_address(forwarding: Forwarding) -> Fields:
    if not _is_behind_proxy(forwarding):
        return {"use_remote_address": wrapped(True), "skip_xff_append": True}
    keeps_chain = forwarding.trusts_scheme_and_host and forwarding.keeps_chain
    # No peer has the unspecified address, so that range trusts nobody.
    trusted = {"cidrs": [cidr(text) for text in _header_peers(forwarding) or ("0.0.0.0/32",)]}
    fields = {"xff_trusted_cidrs": trusted, "skip_xff_append": wrapped(not keeps_chain)}
    detector = typed("envoy.extensions.http.original_ip_detection.xff.v3.xff.XffConfig", fields)
    return {"original_ip_detection_extensions": [named("xff", detector)]}


def _protocols(clients: ClientConnections) -> Fields:
    common: Fields = {
        "idle_timeout": duration(clients.idle_timeout),
        "headers_with_underscores_action": "ALLOW" if clients.allows_underscores else "DROP_HEADER",
        "max_headers_count": wrapped(MAX_HEADER_COUNT),
    }
    if clients.max_requests:
        common["max_requests_per_connection"] = wrapped(clients.max_requests)
    return {
        "common_http_protocol_options": common,
        "request_headers_timeout": duration(clients.header_timeout),
        "max_request_headers_kb": wrapped(clients.max_header_kibibytes),
        "http_protocol_options": {
            **case_preserving(),
            "allow_custom_methods": True,
            "accept_http_10": True,
            "default_host_for_http_10": "_",
            "ignore_http_11_upgrade": [{"prefix": "TLS/"}],
        },
        "http2_protocol_options": {
            "override_stream_error_on_invalid_http_message": wrapped(True),  # the other streams go on
            "max_concurrent_streams": wrapped(clients.http2_max_streams),
            "initial_stream_window_size": wrapped(clients.http2_stream_window),
            "initial_connection_window_size": wrapped(clients.http2_connection_window),
        },
    }


def _bad_gateway() -> Fields:
    """A backend that refuses or resets is 502, which leaves 503 to mean that there is none."""
    is_503 = {"comparison": {"op": "EQ", "value": {"default_value": 503, "runtime_key": "-"}}}
    tests = [{"response_flag_filter": {"flags": ["UF", "UC", "UR"]}}, {"status_code_filter": is_503}]
    mapper = {
        "filter": {"and_filter": {"filters": tests}},
        "status_code": wrapped(502),
        "body": {"inline_string": "Bad gateway\n"},
    }
    return {"mappers": [mapper]}


def _loggers(gateway: GatewaySettings, profile: Profile) -> list[Fields]:
    written = access_loggers(profile.access_log, gateway.log_format) if _logs(gateway, profile) else []
    errors = [error_logger()] if profile.derives_errors else []
    return [*written, *traffic_loggers(gateway.nginx_metrics), *errors]


def _logs(gateway: GatewaySettings, profile: Profile) -> bool:
    return bool(profile.access_log and gateway.access_log)


def _log_filters(gateway: GatewaySettings, profile: Profile) -> list[Fields]:
    return [noting_filter(gateway.log_format)] if gateway.log_format and _logs(gateway, profile) else []


def _unchanged_request_id() -> Fields:
    """Envoy would otherwise write its sampling decision into the client's ID."""
    fields = {"pack_trace_reason": wrapped(False)}
    config = typed("envoy.extensions.request_id.uuid.v3.uuid.UuidRequestIdConfig", fields)
    return {"request_id_extension": {"typed_config": config}}


def _tracing(tracing: Tracing) -> Fields:
    message, fields = _tracer(tracing)
    config = typed(f"envoy.config.trace.v3.{tracing.provider}.{message}", fields)
    return {
        "provider": named(f"envoy.tracers.{tracing.provider}", config),
        "random_sampling": wrapped(tracing.percent),
        "overall_sampling": wrapped(100 if tracing.by_default else 0),
    }


def _tracer(tracing: Tracing) -> tuple[str, Fields]:
    cluster = cluster_name(tracing.collector)
    if tracing.provider == "zipkin":
        return "ZipkinConfig", {
            "collector_cluster": cluster,
            "collector_endpoint": "/api/v2/spans",
            "collector_endpoint_version": "HTTP_JSON",
            "collector_hostname": "zipkin",
        }
    grpc = {
        "envoy_grpc": {"cluster_name": cluster, "authority": "collector"},
        "timeout": duration(tracing.timeout),
    }
    client = {"service_name": tracing.service_name}
    if tracing.provider == "skywalking":
        client |= {"backend_token": tracing.token.reveal().decode()} if tracing.token else {}
        return "SkyWalkingConfig", {"grpc_service": grpc, "client_config": client}
    return "OpenTelemetryConfig", {"grpc_service": grpc, **client}
