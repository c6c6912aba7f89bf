"""What the Envoy renderer makes of a route, adjusted to Istio's clusters and to its build of Envoy."""

from collections.abc import Collection
from typing import Any, NamedTuple

from msgspec import structs

from pygress.model.guards import BodyLimit, ClientCheck
from pygress.model.headers import ForwardedChain
from pygress.model.policies import RequestBuffering, Retry
from pygress.model.routes import Forward, Route
from pygress.model.settings import GatewaySettings
from pygress.outputs.envoy.clusters import cluster_name
from pygress.outputs.envoy.filters import PREPARE
from pygress.outputs.envoy.routes import draft_route, envoy_routes
from pygress.outputs.envoy.tls import SUBJECT_HEADER
from pygress.outputs.istio import filters
from pygress.outputs.istio.envoy_json import CONFIGS, as_json, http_type
from pygress.outputs.istio.objects import Json, present
from pygress.outputs.istio.patches import FAULT_FILTER
from pygress.outputs.istio.rate_limits import RateLimit
from pygress.outputs.istio.target import Target
from pygress.outputs.istio.upstreams import upstream

# A body of undeclared length is held in memory in order to be measured, so only up to this size.
MAX_MEASURED_BYTES = 32 << 20
_MAX_BUFFER_BYTES = 2**32 - 1
_MESSAGES = "envoy.config.route.v3.route_components."
_UNMARKED = {
    "name": filters.MARK_HEADER,
    "string_match": {"exact": filters.MARK},
    "invert_match": True,
    "treat_missing_header_as_empty": True,
}


class Wrapped(NamedTuple):
    route: Json
    rate_limits: list[RateLimit]  # whose buckets belong to the route table


def wrap(route: Route, gateway: GatewaySettings, target: Target) -> Wrapped:
    """The result has the first of the route's matches. What Istio does by itself is left out."""
    rest = tuple(
        policy for policy in route.policies if not isinstance(policy, Retry | ClientCheck | ForwardedChain)
    )
    origin = structs.replace(route.origin, primary=None)  # only our own proxy's plugins ask for it
    alone = structs.replace(route, origin=origin, matches=route.matches[:1], policies=rest)
    draft = draft_route(alone, lambda: gateway)
    (fields,) = envoy_routes(draft)
    document = as_json(_MESSAGES + "Route", fields)
    del document["name"]
    if draft.keeps_clean_path:
        _first_script_settings(document)["keep_clean"] = True
    for name, config in document.get(CONFIGS, {}).items():
        if config["@type"].endswith(".FilterConfig"):
            document[CONFIGS][name] = filters.SWITCHED_ON
    _rename_clusters(
        document, {cluster_name(each): upstream(each, target).cluster for each in route.backends()}
    )
    if isinstance(route.action, Forward) and (bodies := _body_configs(route)):
        document.setdefault(CONFIGS, {}).update(bodies)
    return Wrapped(document, draft.rate_limits)


def require_filters(patch: Json) -> None:
    """Replaces the route's fault, if it has one, with one that spares the requests that `MARKER` has seen."""
    patch.setdefault(CONFIGS, {}).update(
        {FAULT_FILTER: _refusal(503, _UNMARKED), filters.MARKER: filters.SWITCHED_ON}
    )


def require_scripts(patch: Json, check: ClientCheck | None, gateway: GatewaySettings) -> None:
    """The same with `gate.lua` in its place."""
    configs = patch.setdefault(CONFIGS, {})
    all_scripts = filters.Scripts.for_filters(configs) is filters.Scripts.ALL
    configs |= {FAULT_FILTER: _refusal(503, _UNMARKED), PREPARE: filters.SWITCHED_ON}
    gate = present(
        all_scripts=all_scripts,
        underscores=gateway.clients.allows_underscores,
        client=check and {"required": check.required, "error_page": check.error_page},
    )
    _first_script_settings(patch)["gate"] = gate
    if check and check.subject_pattern:
        subject = {"name": SUBJECT_HEADER, "string_match": {"safe_regex": {"regex": check.subject_pattern}}}
        rules = {
            "policies": {"subject": {"permissions": [{"any": True}], "principals": [{"header": subject}]}}
        }
        configs[filters.SUBJECT] = {"@type": http_type("rbac.v3.RBACPerRoute"), "rbac": {"rules": rules}}


def idle_other_buffers(patch: Json, used_filters: Collection[str]) -> None:
    """The route for odd paths switches on the buffers of all the host's routes."""
    for name in (filters.UNDECLARED_BODY, filters.WHOLE_BODY):
        if name in used_filters:
            idle = {"@type": http_type("buffer.v3.BufferPerRoute"), "disabled": True}
            patch.setdefault(CONFIGS, {}).setdefault(name, idle)


def _first_script_settings(patch: Json) -> Json:
    settings: Json = (
        patch.setdefault("metadata", {}).setdefault("filter_metadata", {}).setdefault(PREPARE, {})
    )
    return settings


def _rename_clusters(value: Any, names: dict[str, str], keys: tuple[str, ...] = ("cluster",)) -> None:
    if isinstance(value, list):
        for item in value:
            _rename_clusters(item, names, keys)
    elif isinstance(value, dict):
        for key, item in value.items():
            if key in keys and isinstance(item, str):
                value[key] = names.get(item, item)
            else:
                _rename_clusters(item, names, ("name",) if key == "clusters" else ("cluster",))


def _body_configs(route: Route) -> Json:
    """Istio's proxy lacks the filter that measures a body while it streams."""
    if whole := route.policy(RequestBuffering):
        return {filters.WHOLE_BODY: _buffer(whole.max_bytes)}
    if not (limit := route.policy(BodyLimit)):
        return {}
    end = 2**63 - 1
    sizes = {"start": str(min(limit.max_bytes + 1, end)), "end": str(end)}
    configs = {filters.DECLARED_BODY: _refusal(413, {"name": "content-length", "range_match": sizes})}
    if limit.max_bytes <= MAX_MEASURED_BYTES:
        configs[filters.UNDECLARED_BODY] = _buffer(limit.max_bytes)
    return configs


def _buffer(max_bytes: int) -> Json:
    size = max(1, min(max_bytes, _MAX_BUFFER_BYTES))
    return {"@type": http_type("buffer.v3.BufferPerRoute"), "buffer": {"max_request_bytes": size}}


def _refusal(status: int, header: Json) -> Json:
    abort = {"http_status": status, "percentage": {"numerator": 100}}
    return {"@type": http_type("fault.v3.HTTPFault"), "abort": abort, "headers": [header]}
