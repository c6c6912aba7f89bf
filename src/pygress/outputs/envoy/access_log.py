"""The access log: JSON with fixed fields, or the operator's own format."""

from pygress.model.access_log import LogFormat
from pygress.outputs.envoy import log_format
from pygress.outputs.envoy.draft import METADATA
from pygress.outputs.envoy.refusals import REFUSAL_FORMAT
from pygress.outputs.envoy.wire import named, wrapped
from pygress.proto.envoy import Fields, struct, typed

_LOGGERS = "envoy.extensions.access_loggers."
_FIELDS = {
    "time": "%START_TIME%",
    "client": "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%",
    "method": "%REQ(:method)%",
    "host": "%REQ(x-forwarded-host?:authority)%",
    "path": "%REQ(:path)%",
    "protocol": "%PROTOCOL%",
    "status": "%RESPONSE_CODE%",
    "flags": "%RESPONSE_FLAGS%",
    "detail": "%RESPONSE_CODE_DETAILS%",
    "ingress": "%ROUTE_NAME%",
    "backend": "%UPSTREAM_CLUSTER%",
    "endpoint": "%UPSTREAM_HOST%",
    "bytes_in": "%BYTES_RECEIVED%",
    "bytes_out": "%BYTES_SENT%",
    "duration_ms": "%DURATION%",
    "request_id": "%REQ(x-request-id)%",
    "user_agent": "%REQ(user-agent)%",
}
_LOUD = {
    "metadata_filter": {
        "matcher": {"filter": METADATA, "path": [{"key": "quiet"}], "value": {"bool_match": False}},
        "match_if_key_not_found": wrapped(True),
    }
}


def access_loggers(path: str, own_format: LogFormat | None) -> list[Fields]:
    if own_format:
        return [_logger(path, log_format.line(own_format), _LOUD)]
    # Working out a refusal costs as much as the rest of the line, so answers that cannot be one skip it.
    return [
        _logger(path, {"json_format": struct(_FIELDS)}, _loud_with_status("LE", 299)),
        _logger(
            path, {"json_format": struct(_FIELDS | {"refusal": REFUSAL_FORMAT})}, _loud_with_status("GE", 300)
        ),
    ]


def _logger(path: str, line: Fields, condition: Fields) -> Fields:
    if path == "/dev/stdout":  # which cannot be opened by name when it is a socket, as under systemd
        config = typed(_LOGGERS + "stream.v3.stream.StdoutAccessLog", {"log_format": line})
    else:
        config = typed(_LOGGERS + "file.v3.file.FileAccessLog", {"path": path, "log_format": line})
    return named("access_log", config) | {"filter": condition}


def _loud_with_status(comparison: str, status: int) -> Fields:
    test = {"comparison": {"op": comparison, "value": {"default_value": status, "runtime_key": "-"}}}
    return {"and_filter": {"filters": [{"status_code_filter": test}, _LOUD]}}
