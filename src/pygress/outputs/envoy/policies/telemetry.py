from pygress.model.policies import Telemetry
from pygress.outputs.envoy import filters
from pygress.outputs.envoy.draft import Draft
from pygress.proto.envoy import Fields

_TRACE_HEADERS = ["traceparent", "tracestate", "b3", "x-b3-traceid", "x-b3-spanid", "x-b3-sampled", "sw8"]


def telemetry(policy: Telemetry, draft: Draft) -> None:
    if not policy.access_log:
        draft.script(filters.PREPARE)["quiet"] = True
    if policy.span_name:
        draft.fields["decorator"] = {"operation": policy.span_name, "propagate": {"value": False}}
    if not policy.trusts_incoming_span:
        draft.fields.setdefault("request_headers_to_remove", []).extend(_TRACE_HEADERS)
    if policy.tracing is not None and (tracing := draft.gateway().tracing):
        draft.fields["tracing"] = {
            "random_sampling": _share(tracing.percent),
            "overall_sampling": _share(100 if policy.tracing else 0),
        }


def _share(percent: float) -> Fields:
    return {"numerator": round(percent * 10_000), "denominator": "MILLION"}
