"""What connections to clients and to backends share, where Envoy's defaults are narrower than nginx's."""

from pygress.outputs.envoy.wire import named
from pygress.proto.envoy import Fields, typed

# nginx limits only the bytes of headers. Over HTTP/2 each cookie counts as one.
MAX_HEADER_COUNT = 4096


def case_preserving() -> Fields:
    """HTTP/1 options that relay header names, and the reason phrase, as they were written."""
    name = "envoy.extensions.http.header_formatters.preserve_case.v3.preserve_case."
    config = typed(name + "PreserveCaseFormatterConfig", {"forward_reason_phrase": True})
    return {"header_key_format": {"stateful_formatter": named("preserve_case", config)}}
