"""`log-format-upstream`: a line of the access log, with nginx's variables."""

import re

from pygress.diagnostics import Code, Effect, quoted
from pygress.frontends.annotations import kinds
from pygress.frontends.annotations.declaration import Kind, Option
from pygress.frontends.annotations.values import Values
from pygress.frontends.resolve.variables import parse_text
from pygress.model.access_log import Escaping, LogFormat, Measure, ResponseHeader
from pygress.model.text import Source, Variable

MAX_VARIABLES = 100

_VARIABLE = re.compile(r"\$(?:\{(\w+)\}|(\w+))", re.ASCII)
# ingress-nginx puts the text between single quotes in nginx.conf, so users write it as they would there.
_QUOTING = re.compile(r"""\\(["'\\tn])|'\s*'""")
_ESCAPED = {"t": "\t", "n": "\n", None: ""}
_RESPONSE_PREFIXES = ("upstream_http_", "sent_http_")
_NOT_KNOWN = (Source.CAPTURE, Source.AUTH_HEADER)

_Part = str | Variable | Measure | ResponseHeader

_MEASURES = {
    "time_local": Measure.LOCAL_TIME,
    "time_iso8601": Measure.ISO_TIME,
    "msec": Measure.EPOCH_SECONDS,
    "status": Measure.STATUS,
    "body_bytes_sent": Measure.BODY_BYTES_SENT,
    "bytes_sent": Measure.BYTES_SENT,
    "request_length": Measure.BYTES_RECEIVED,
    "request_time": Measure.SECONDS,
    "remote_port": Measure.CLIENT_PORT,
    "realip_remote_addr": Measure.PEER_ADDRESS,
    "server_addr": Measure.SERVER_ADDRESS,
    "connection": Measure.CONNECTION,
    "hostname": Measure.MACHINE,
    "ssl_protocol": Measure.TLS_VERSION,
    "ssl_cipher": Measure.TLS_CIPHER,
    "opentelemetry_trace_id": Measure.TRACE_ID,
    "pygress_refusal": Measure.REFUSAL,
    "proxy_upstream_name": Measure.BACKEND,
    "proxy_alternative_upstream_name": Measure.CANARY_BACKEND,
    "upstream_addr": Measure.ENDPOINT,
    "upstream_status": Measure.BACKEND_STATUS,
    "upstream_response_length": Measure.BACKEND_BYTES,
    "upstream_response_time": Measure.BACKEND_SECONDS,
}
_SPELT_OUT = {
    "request": "$request_method $request_uri $server_protocol",
    "proxy_protocol_addr": "$remote_addr",
}


def _template(text: str) -> str:
    if len(text) > kinds.MAX_LINE or len(_VARIABLE.findall(text)) > MAX_VARIABLES:
        raise ValueError(f"has more than {kinds.MAX_LINE} characters or {MAX_VARIABLES} variables")
    one_line = re.sub(r"\s*[\r\n]\s*", " ", text.strip())
    return _QUOTING.sub(lambda quoting: _ESCAPED.get(quoting[1], quoting[1]), kinds.line(one_line))


FORMAT = Option(
    "log-format-upstream",
    Kind("log format", _template),
    "The access log's line, with [nginx's variables](monitoring.md#your-own-format).",
)
ESCAPE_JSON = Option("log-format-escape-json", kinds.BOOLEAN, "Escape that line's values for JSON.")
ESCAPE_NONE = Option("log-format-escape-none", kinds.BOOLEAN, "Do not escape them at all.")
KEYS = (FORMAT, ESCAPE_JSON, ESCAPE_NONE)


def build(values: Values) -> LogFormat | None:
    if not (template := values.get(FORMAT)):
        return None
    parts: list[_Part] = []
    unknown: dict[str, None] = {}
    escaping = Escaping.JSON if values.get(ESCAPE_JSON) else Escaping.HEX
    escaping = Escaping.NONE if values.get(ESCAPE_NONE) else escaping
    position = 0
    for reference in _VARIABLE.finditer(template):
        meaning = _meaning((reference[1] or reference[2]).lower())
        if meaning is None:
            unknown[quoted(reference[0])] = None
        parts += (template[position : reference.start()], *(meaning or ("-" * (escaping is Escaping.HEX),)))
        position = reference.end()
    if unknown:
        problem = f"uses {', '.join(unknown)}, which pygress does not have and logs as absent"
        values.report(FORMAT, Code.DIFFERS, problem, Effect.SERVED)
    return LogFormat(tuple(filter(None, (*parts, template[position:]))), escaping)


def _meaning(name: str) -> tuple[_Part, ...] | None:
    if name in _MEASURES:
        return (_MEASURES[name],)
    for prefix in _RESPONSE_PREFIXES:
        if name.startswith(prefix) and name != prefix:
            return (ResponseHeader(name.removeprefix(prefix).replace("_", "-")),)
    try:
        text = parse_text(_SPELT_OUT.get(name, f"${{{name}}}"))
    except ValueError:
        return None
    return None if any(isinstance(part, Variable) and part.source in _NOT_KNOWN for part in text) else text
