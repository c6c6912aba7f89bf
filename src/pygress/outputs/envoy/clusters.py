"""Clusters and their endpoints."""

from collections.abc import Iterator
from functools import lru_cache

from msgspec import Struct, structs

from pygress.model.backends import (
    MOST_RESPONSE_HEADER_BYTES,
    Backend,
    Balancer,
    Endpoint,
    FixedAddress,
    Protocol,
    ServiceAddress,
    is_ip,
)
from pygress.model.settings import BackendConnections
from pygress.model.tls import Authority, Certificate
from pygress.outputs.envoy import tls
from pygress.outputs.envoy.endpoints import assignment
from pygress.outputs.envoy.health import health_fields
from pygress.outputs.envoy.http_options import MAX_HEADER_COUNT, case_preserving
from pygress.outputs.envoy.identity import telling_fields
from pygress.outputs.envoy.loopback import loopback_guard
from pygress.outputs.envoy.profile import Profile, Transport
from pygress.outputs.envoy.sources import config_source
from pygress.outputs.envoy.wire import digest, duration, named, wrapped
from pygress.proto.envoy import Fields, encode, typed
from pygress.proto.wire import framed
from pygress.xds import CLUSTER, ENDPOINTS, SECRET, Key, Resource

BUFFER_BYTES = 32 << 10  # for each connection: what Envoy advises at the edge, in place of its 1 MiB
# Paused streams keep their share of the connection's window, which must leave room for the others.
_HTTP2_WINDOWS = {
    "initial_stream_window_size": wrapped(64 << 10),
    "initial_connection_window_size": wrapped(128 << 20),
}
# No such cluster is ever sent, so Envoy itself answers or refuses what names it.
NO_CLUSTER = "pygress.none"
_ANY_SERVICE = ServiceAddress("", "", 0)
_NAME_FIELD, _ASSIGNMENT_FIELD = 1, 33

# The names of 0.1.0 hold these, in this order. Any other field counts by name, and only where it is set.
_BACKEND_FIELDS = (
    "protocol",
    "tls",
    "balancer",
    "connect_timeout",
    "idle_timeout",
    "max_requests_per_connection",
    "sends_proxy_protocol",
)
_TLS_FIELDS = ("sni", "expected_name", "parameters")
_POLICIES = {
    Balancer.ROUND_ROBIN: "ROUND_ROBIN",
    Balancer.LEAST_REQUEST: "LEAST_REQUEST",
    Balancer.RANDOM: "RANDOM",
    Balancer.HASH: "RING_HASH",
}
# Envoy's defaults of 1,024 requests and 3 retries would be limits that no Ingress asked for.
_NO_BREAKERS = {
    "thresholds": [
        dict.fromkeys(
            ("max_connections", "max_pending_requests", "max_requests", "max_retries"), wrapped(10**6)
        )
    ]
}
# An application's own errors are no reason to leave its cluster.
_FAILOVER = {
    "split_external_local_origin_errors": True,
    "consecutive_local_origin_failure": wrapped(2),
    "enforcing_consecutive_gateway_failure": wrapped(100),
    **dict.fromkeys(
        ("enforcing_consecutive_5xx", "enforcing_success_rate", "enforcing_local_origin_success_rate"),
        wrapped(0),
    ),
    "max_ejection_percent": wrapped(100),
    "base_ejection_time": duration(5),
    "max_ejection_time": duration(60),
}


@lru_cache(maxsize=512)  # each host asks twice or more, within one batch
def cluster_name(backend: Backend) -> str:
    """It holds every setting, but no certificate or endpoint, so those change without a new cluster."""
    name = f"fixed/{backend.address}" if isinstance(backend.address, FixedAddress) else str(backend.address)
    name += "/remote" if _avoids_loopback(backend) else ""
    if backend == Backend(backend.address):
        return name
    settings = _settings(structs.replace(backend, tls=None), _BACKEND_FIELDS, "address")
    if backend.tls:
        settings += _settings(backend.tls, _TLS_FIELDS, "certificate", "authority")
        settings += tuple(dict(secrets_of(backend)))
    return f"{name}/{digest(settings)}"


def _settings(value: Struct, by_position: tuple[str, ...], *left_out: str) -> tuple[object, ...]:
    others = (item for item in telling_fields(value).items() if item[0] not in (*by_position, *left_out))
    return (*(getattr(value, name) for name in by_position), *sorted(others))


def secrets_of(backend: Backend) -> Iterator[tuple[str, Certificate | Authority]]:
    if backend.tls:
        yield from tls.named_secrets(backend.tls.certificate, backend.tls.authority)


def cluster_resource(
    name: str, backend: Backend, connections: BackendConnections, profile: Profile
) -> Resource:
    references: list[Key] = [(SECRET, secret) for secret, _ in secrets_of(backend)] if backend.tls else []
    if isinstance(backend.address, FixedAddress):
        settings = _cluster_settings(name, backend, connections, profile)
        settings += framed(_ASSIGNMENT_FIELD, assignment(name, backend.address.endpoints))
    else:
        references.append((ENDPOINTS, name))
        if backend.health_check or profile.transport is Transport.FILE:
            settings = _cluster_settings(name, backend, connections, profile)
        else:
            settings = _shared_settings(
                "", structs.replace(backend, address=_ANY_SERVICE), connections, profile
            )
    return Resource(CLUSTER, name, framed(_NAME_FIELD, name.encode()) + settings, tuple(references))


def _cluster_settings(
    name: str, backend: Backend, connections: BackendConnections, profile: Profile
) -> bytes:
    fields: Fields = {
        "connect_timeout": duration(backend.connect_timeout),
        "lb_policy": _POLICIES[backend.balancer],
        "circuit_breakers": _NO_BREAKERS,
        **health_fields(backend),
    }
    if isinstance(backend.address, FixedAddress):
        fields |= _fixed(backend.address.endpoints)
    else:
        fields |= {
            "type": "EDS",
            "eds_cluster_config": {"eds_config": config_source(profile, ENDPOINTS, name)},
        }
        if connections.fails_over:
            fields.setdefault("outlier_detection", _FAILOVER)
    if backend.protocol is not Protocol.RAW:
        idle = backend.idle_timeout or connections.idle_timeout
        fields["typed_extension_protocol_options"] = _http_options(
            backend.protocol, idle, backend.max_requests_per_connection, _avoids_loopback(backend)
        )
    if backend.tls:
        protocols = ["h2"] if backend.protocol is Protocol.HTTP2 else []
        fields["transport_socket"] = tls.backend_socket(backend.tls, protocols, profile)
    elif backend.sends_proxy_protocol:
        fields["transport_socket"] = _proxy_protocol()
    fields["per_connection_buffer_limit_bytes"] = wrapped(connections.buffer_bytes or BUFFER_BYTES)
    return encode("envoy.config.cluster.v3.cluster.Cluster", fields)


_shared_settings = lru_cache(maxsize=256)(_cluster_settings)  # most clusters differ only in their name


def _fixed(endpoints: tuple[Endpoint, ...]) -> Fields:
    if all(is_ip(endpoint.address) for endpoint in endpoints):
        return {"type": "STATIC"}
    return {
        "type": "STRICT_DNS",
        "dns_lookup_family": "V4_PREFERRED",
        "respect_dns_ttl": True,
        "wait_for_warm_on_init": wrapped(False),  # a name that does not resolve must hold up no other change
    }


@lru_cache(maxsize=64)
def _http_options(
    protocol: Protocol, idle_timeout: float, max_requests: int | None, avoids_loopback: bool
) -> Fields:
    common: Fields = {
        "idle_timeout": duration(idle_timeout),
        "max_headers_count": wrapped(MAX_HEADER_COUNT),
        "max_response_headers_kb": wrapped(MOST_RESPONSE_HEADER_BYTES >> 10),
    }
    if max_requests:
        common["max_requests_per_connection"] = wrapped(max_requests)
    version: Fields = {"http_protocol_options": case_preserving()}
    if protocol is Protocol.HTTP2:
        version = {"http2_protocol_options": _HTTP2_WINDOWS}
    fields: Fields = {"common_http_protocol_options": common, "explicit_http_config": version}
    if avoids_loopback:
        fields["http_filters"] = loopback_guard()
    options = typed("envoy.extensions.upstreams.http.v3.http_protocol_options.HttpProtocolOptions", fields)
    return {"envoy.extensions.upstreams.http.v3.HttpProtocolOptions": options}


def _avoids_loopback(backend: Backend) -> bool:
    return isinstance(backend.address, FixedAddress) and backend.address.avoids_loopback


def _proxy_protocol() -> Fields:
    sockets = "envoy.extensions.transport_sockets."
    inner = named("envoy.transport_sockets.raw_buffer", typed(sockets + "raw_buffer.v3.raw_buffer.RawBuffer"))
    name = sockets + "proxy_protocol.v3.upstream_proxy_protocol.ProxyProtocolUpstreamTransport"
    return named(
        "envoy.transport_sockets.upstream_proxy_protocol",
        typed(name, {"config": {}, "transport_socket": inner}),
    )
