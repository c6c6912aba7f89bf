"""The operator's own log line. Envoy escapes nothing in a text format, so what others wrote passes through
`log.lua`, or through CEL where it stands in a route's metadata."""

from pygress.model.access_log import Escaping, LogFormat, Measure, ResponseHeader
from pygress.model.text import Source, Variable
from pygress.outputs.envoy import filters, route_labels
from pygress.outputs.envoy.refusals import REFUSAL
from pygress.outputs.envoy.wire import named, plain_format
from pygress.proto.envoy import Fields, typed_struct

_NOTES = "pygress.log"
_LABELS = f"xds.route_metadata.filter_metadata['{route_labels.NAMESPACE}']"
_STRING_FEATURES = ("enable_string_conversion", "enable_string_concat", "enable_string_functions")
_QUOTES = {Escaping.HEX: (r"\\x5C", r"\\x22"), Escaping.JSON: (r"\\\\", r'\\"')}
_FACT_LABELS = {
    "ingress_name": "ingress",
    "service_name": "service",
    "service_port": "port",
    "location_path": "path",
}
# These need no script, so they are known for a request that is refused before any filter runs.
_NATIVE = {
    Source.CLIENT_ADDRESS: "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%",
    Source.PROTOCOL: "%PROTOCOL%",
    Source.SERVER_PORT: "%DOWNSTREAM_LOCAL_PORT%",
}


def _seconds(duration: str) -> str:
    """With three decimals, as nginx writes them."""
    milliseconds = f"(({duration}).getSeconds() * 1000 + ({duration}).getMilliseconds() % 1000)"
    return f"%CEL(string({milliseconds} / 1000) + '.' + string(1000 + {milliseconds} % 1000).substring(1))%"


_OWN_BACKEND = f"{_LABELS}['namespace'] + '-' + {_LABELS}['service'] + '-' + {_LABELS}['port']"
_CHOSEN_BACKEND = "xds.cluster_name.split('/')[1].split(':')"
_TO_CANARY = f"'canaries' in {_LABELS} && {_CHOSEN_BACKEND}[0] != {_LABELS}['service']"
_CANARY = f"{_LABELS}['namespace'] + '-' + {_CHOSEN_BACKEND}[0] + '-' + {_CHOSEN_BACKEND}[1]"

_MEASURES = {
    Measure.LOCAL_TIME: "%EMIT_TIME_LOCAL(%d/%b/%Y:%H:%M:%S %z)%",
    Measure.ISO_TIME: "%EMIT_TIME_LOCAL(%Y-%m-%dT%H:%M:%S%Ez)%",
    Measure.EPOCH_SECONDS: "%EMIT_TIME(%s.%3f)%",
    Measure.STATUS: "%CEL(has(response.code) && response.code > 0 ? response.code : 499)%",
    Measure.BODY_BYTES_SENT: "%BYTES_SENT%",
    Measure.BYTES_SENT: "%DOWNSTREAM_WIRE_BYTES_SENT%",
    Measure.BYTES_RECEIVED: "%DOWNSTREAM_WIRE_BYTES_RECEIVED%",
    Measure.SECONDS: _seconds("request.duration"),
    Measure.CLIENT_PORT: "%DOWNSTREAM_REMOTE_PORT%",
    Measure.PEER_ADDRESS: "%DOWNSTREAM_DIRECT_REMOTE_ADDRESS_WITHOUT_PORT%",
    Measure.SERVER_ADDRESS: "%DOWNSTREAM_LOCAL_ADDRESS_WITHOUT_PORT%",
    Measure.CONNECTION: "%CONNECTION_ID%",
    Measure.MACHINE: "%HOSTNAME%",
    Measure.TLS_VERSION: "%DOWNSTREAM_TLS_VERSION%",
    Measure.TLS_CIPHER: "%DOWNSTREAM_TLS_CIPHER%",
    Measure.TRACE_ID: "%TRACE_ID%",
    Measure.ENDPOINT: "%UPSTREAM_HOST%",
    Measure.BACKEND_STATUS: "%CEL(upstream.address != '' ? response.code : response.absent)%",
    Measure.BACKEND_BYTES: "%CEL(upstream.address != '' ? response.size : response.absent)%",
    Measure.BACKEND_SECONDS: _seconds("response.backend_latency"),
}
_TEXTS = {
    Measure.REFUSAL: REFUSAL,
    Measure.BACKEND: _OWN_BACKEND,
    Measure.CANARY_BACKEND: f"{_TO_CANARY} ? {_CANARY} : ''",
}


def line(log: LogFormat) -> Fields:
    """A SubstitutionFormatString."""
    text = "".join(_format(part, log.escaping) for part in log.parts)
    cel = typed_struct(
        "envoy.extensions.formatter.cel.v3.Cel", {"cel_config": dict.fromkeys(_STRING_FEATURES, True)}
    )
    return {
        "text_format_source": {"inline_string": text + "\n"},
        "omit_empty_values": log.escaping is not Escaping.HEX,
        "formatters": [named("envoy.formatter.cel", cel)],
    }


def noting_filter(log: LogFormat) -> Fields:
    """It goes first, and so sees the request as it came and the response as it leaves."""
    variables = [part for part in log.parts if isinstance(part, Variable)]
    context = {
        "escaping": log.escaping.value,
        "variables": {
            _key(each): [each.source.value, each.name]
            for each in variables
            if each.source is not Source.ROUTE_FACT and each.source not in _NATIVE
        },
        "response_headers": {_key(part): part.name for part in log.parts if isinstance(part, ResponseHeader)},
    }
    config = filters.lua_config(filters.joined_lua("text", "variables", "log"), _NOTES)
    return named(_NOTES, typed_struct(filters.LUA, config | {"filter_context": context}))


def _format(part: str | Variable | Measure | ResponseHeader, escaping: Escaping) -> str:
    if isinstance(part, Measure):
        return _MEASURES.get(part) or _escaped(_TEXTS[part], escaping)
    if isinstance(part, str):
        return plain_format(part)
    if isinstance(part, Variable) and part.source is Source.ROUTE_FACT:
        return _escaped(f"{_LABELS}['{_FACT_LABELS.get(part.name, part.name)}']", escaping)
    if isinstance(part, Variable) and part.source in _NATIVE:
        return _NATIVE[part.source]
    return f"%DYNAMIC_METADATA({_NOTES}:{_key(part)})%"


def _escaped(expression: str, escaping: Escaping) -> str:
    if escaping is Escaping.NONE:
        return f"%CEL({expression})%"
    backslash, quote = _QUOTES[escaping]
    return rf"""%CEL(({expression}).replace('\\', '{backslash}').replace('"', '{quote}'))%"""


def _key(part: Variable | ResponseHeader) -> str:
    source = part.source.value if isinstance(part, Variable) else "response"
    return f"{source}.{part.name.replace(':', '~')}"
