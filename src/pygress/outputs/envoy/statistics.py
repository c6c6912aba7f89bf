"""The access logger that counts requests. A histogram's count gives the rate, so there is no counter."""

from pygress.outputs.envoy.route_labels import label_format
from pygress.outputs.envoy.wire import named
from pygress.proto.envoy import Fields, typed_struct
from pygress.traffic import stats

_METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")
_COMMON_TAGS = {"route": "%ROUTE_NAME%", "cluster": "%UPSTREAM_CLUSTER%", "status": "%RESPONSE_CODE%"}
# Clients choose the method and the Host header, so neither becomes a label as it was sent.
_NGINX_TAGS = {
    **_COMMON_TAGS,
    **{name: label_format(name) for name in ("ingress", "service", "path", "canaries")},
    "host": "%CEL(xds.virtual_host_name)%",
    "method": f"%CEL(request.method in {list(_METHODS)} ? request.method : 'OTHER')%",
}


def traffic_loggers(nginx_metrics: bool) -> list[Fields]:
    parts = _COMMON_TAGS | {"source": label_format("source")}
    joined = stats.SEPARATOR.join(parts[name] for name in stats.JOINED_PARTS)
    histograms = [_histogram(stats.REQUESTS, {stats.JOINED_TAG: joined}, "%DURATION%")]
    if not nginx_metrics:
        return [_logger(histograms)]
    histograms.append(_histogram(stats.NGINX_REQUESTS, _NGINX_TAGS, "%DURATION%"))
    backend_time = _histogram(stats.NGINX_RESPONSES, _NGINX_TAGS, "%COMMON_DURATION(US_TX_BEG:US_RX_END:ms)%")
    return [_logger(histograms), _logger([backend_time]) | {"filter": _backend_finished()}]


def error_logger() -> Fields:
    """Stands in for the router's count of each backend's 5xx, which costs every request 5%."""
    tags = {
        "cluster": "%UPSTREAM_CLUSTER%",
        "attempts": "%UPSTREAM_REQUEST_ATTEMPT_COUNT%",
        "flags": "%RESPONSE_FLAGS%",
    }
    counter = {"stat": _stat(stats.ERRORS, tags), "value_fixed": 1}
    test = {"comparison": {"op": "GE", "value": {"default_value": 500}}}
    return _logger([], counters=[counter]) | {"filter": {"status_code_filter": test}}


def _logger(histograms: list[Fields], **others: list[Fields]) -> Fields:
    # Under one sharing name, all listeners add to the same series, and those outlive a listener's change.
    scope = {"prefix": stats.PREFIX, "sharing_name": stats.PREFIX, "max_histograms": stats.MAX_SERIES}
    config = {"stats_scope": scope, "histograms": histograms, **others}
    return named("traffic", typed_struct("envoy.extensions.access_loggers.stats.v3.Config", config))


def _histogram(name: str, tags: dict[str, str], value: str) -> Fields:
    return {"stat": _stat(name, tags), "unit": "Milliseconds", "value_format": value}


def _stat(name: str, tags: dict[str, str]) -> Fields:
    return {"name": name, "tags": [{"name": tag, "value_format": text} for tag, text in tags.items()]}


def _backend_finished() -> Fields:
    test = {"expression": "response.backend_latency >= duration('0s')"}
    config = typed_struct("envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter", test)
    return {"extension_filter": named("backend_finished", config)}
