"""A cluster's health checks, and the ejection of endpoints that fail requests."""

from pygress.model.backends import (
    Backend,
    CheckProtocol,
    Ejection,
    FixedAddress,
    HealthCheck,
    Protocol,
    ServiceAddress,
)
from pygress.outputs.envoy.wire import duration, wrapped
from pygress.proto.envoy import Fields

_SWEEP_SECONDS = 1


def health_fields(backend: Backend) -> Fields:
    fields: Fields = {}
    if backend.health_check:
        fields["health_checks"] = [_check(backend.health_check, backend)]
        fields["ignore_health_on_host_removal"] = True
    if backend.ejection:
        fields["outlier_detection"] = _ejection(backend.ejection)
    # By default Envoy goes back to all endpoints once fewer than half are healthy.
    return fields and fields | {"common_lb_config": {"healthy_panic_threshold": wrapped(0)}}


def _check(check: HealthCheck, backend: Backend) -> Fields:
    fields = {
        **dict.fromkeys(("interval", "no_traffic_interval"), duration(check.interval)),
        "interval_jitter_percent": 10,
        "timeout": duration(check.timeout),
        "unhealthy_threshold": wrapped(check.unhealthy_after),
        "healthy_threshold": wrapped(check.healthy_after),
    }
    host, is_http2 = check.host or _name_of(backend), backend.protocol is Protocol.HTTP2
    if check.protocol is CheckProtocol.GRPC and is_http2:
        return fields | {"grpc_health_check": {"service_name": check.target, "authority": host}}
    if check.protocol is not CheckProtocol.HTTP:
        return fields | {"tcp_health_check": {}}
    request = {"path": check.target, "host": host, "codec_client_type": "HTTP2" if is_http2 else "HTTP1"}
    return fields | {"http_health_check": request | {"expected_statuses": [{"start": 200, "end": 400}]}}


def _name_of(backend: Backend) -> str:
    """Envoy would send the cluster's name, which is no host name."""
    address = backend.address
    if isinstance(address, ServiceAddress):
        return f"{address.name}.{address.namespace}.svc"
    if not isinstance(address, FixedAddress):
        return address.host
    name = address.endpoints[0].address if address.endpoints else "-"
    return f"[{name}]" if ":" in name else name


def _ejection(ejection: Ejection) -> Fields:
    return {
        "consecutive_5xx": wrapped(ejection.failures),
        "base_ejection_time": duration(ejection.seconds),
        "max_ejection_time": duration(ejection.seconds * 10),
        "max_ejection_percent": wrapped(ejection.max_percent),
        "interval": duration(_SWEEP_SECONDS),
        "enforcing_success_rate": wrapped(0),
        "successful_active_health_check_uneject_host": wrapped(False),
    }
