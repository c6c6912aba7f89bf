from pygress.frontends.annotations import kinds
from pygress.frontends.annotations.declaration import Option, Verdict
from pygress.frontends.annotations.family import Family
from pygress.frontends.annotations.values import Values
from pygress.model.policies import Telemetry

ACCESS_LOG = Option(
    "enable-access-log", kinds.BOOLEAN, "`false` keeps the Ingress's requests out of the access log."
)
TRACING = Option(
    "enable-opentelemetry", kinds.BOOLEAN, "Trace its requests or not, where the gateway has a collector."
)
TRUST = Option(
    "opentelemetry-trust-incoming-span",
    kinds.BOOLEAN,
    "`false` keeps the client's trace context from the backend.",
    note="the gateway's own span still joins the client's trace",
    differs_if=lambda text: text.lower() == "false",
)
SPAN_NAME = Option(
    "opentelemetry-operation-name",
    kinds.LINE,
    "The name of its spans.",
    note="variables are not expanded",
    differs_if=lambda text: "$" in text,
)
REWRITE_LOG = Option(
    "enable-rewrite-log",
    kinds.BOOLEAN,
    "",
    verdict=Verdict.NEEDLESS,
    note="`pygress explain` shows each rewrite",
)
PUSH = Option(
    "http2-push-preload",
    kinds.BOOLEAN,
    "",
    verdict=Verdict.NEEDLESS,
    note="nginx and browsers have dropped server push",
)


def build(values: Values) -> Telemetry | None:
    telemetry = Telemetry(
        values.get(ACCESS_LOG, True), values.get(TRACING), values.get(TRUST, True), values.get(SPAN_NAME, "")
    )
    return None if telemetry == Telemetry() else telemetry


FAMILY = Family(
    "Logs and traces",
    (ACCESS_LOG, TRACING, TRUST, SPAN_NAME, REWRITE_LOG, PUSH),
    build,
    produces=(Telemetry,),
)
