"""Request IDs, the access log and OpenTelemetry."""

from pygress.diagnostics import Code, Effect
from pygress.frontends.annotations import kinds
from pygress.frontends.annotations.declaration import Kind, Option
from pygress.frontends.annotations.values import Values
from pygress.frontends.resolve.urls import address_of
from pygress.model.backends import Backend, Protocol, is_ip
from pygress.model.settings import Tracing


def _host(text: str) -> str:
    if text.startswith("*"):
        raise ValueError("is not a host name")
    return text if is_ip(text) else kinds.domain(text)


REQUEST_ID = Option(
    "generate-request-id", kinds.BOOLEAN, "`false` makes no X-Request-ID where there is none."
)
NO_ACCESS_LOG = Option("disable-access-log", kinds.BOOLEAN, "Write no access log.")
TRACING = Option("enable-opentelemetry", kinds.BOOLEAN, "Trace requests, unless an Ingress says otherwise.")
COLLECTOR_HOST = Option("otlp-collector-host", Kind("host name", _host), "The OTLP collector, over gRPC.")
COLLECTOR_PORT = Option("otlp-collector-port", kinds.integer(1, 65535), "Its port; 4317 by default.")
SERVICE_NAME = Option("otel-service-name", kinds.LINE, "The gateway's name in traces; `pygress` by default.")
SAMPLER = Option(
    "otel-sampler",
    kinds.one_of("AlwaysOn", "AlwaysOff", "TraceIdRatioBased"),
    "Which requests to trace; all by default.",
)
RATIO = Option(
    "otel-sampler-ratio",
    kinds.matching("ratio from 0 to 1", r"0?\.\d+|0|1(\.0+)?"),
    "The share for TraceIdRatioBased; 0.01 by default.",
)
KEYS = (REQUEST_ID, NO_ACCESS_LOG, TRACING, COLLECTOR_HOST, COLLECTOR_PORT, SERVICE_NAME, SAMPLER, RATIO)


def tracing(values: Values) -> Tracing | None:
    if not (host := values.get(COLLECTOR_HOST)):
        if values.get(TRACING):
            values.report_inactive((TRACING,), COLLECTOR_HOST.name)
        return None
    if not values.get(REQUEST_ID, True):
        problem = "is false, and Envoy traces only requests that have an ID"
        values.report(REQUEST_ID, Code.DIFFERS, problem, Effect.SERVED)
    shares = {"AlwaysOn": 1.0, "AlwaysOff": 0.0, "TraceIdRatioBased": float(values.get(RATIO, "0.01"))}
    return Tracing(
        "opentelemetry",
        Backend(address_of(host, values.get(COLLECTOR_PORT, 4317), values.lookup, None), Protocol.HTTP2),
        100 * shares[values.get(SAMPLER, "AlwaysOn")],
        service_name=values.get(SERVICE_NAME, "pygress"),
        by_default=values.get(TRACING, False),
    )
