"""One route of the model as one or more of Envoy's."""

from collections.abc import Callable, Iterator
from typing import Any

from pygress.model import guards, policies
from pygress.model.headers import ForwardedChain, HeaderEdits
from pygress.model.quotas import Quotas
from pygress.model.routes import Forward, Redirect, Respond, Route
from pygress.model.rpc import DubboCall, GrpcTranscoding
from pygress.model.rule_filters import CrossOrigin, ExternalAuthorization, HeaderAffinity, Mirrors
from pygress.model.screening import Screening
from pygress.model.settings import GatewaySettings
from pygress.model.text import Source, Text, Variable
from pygress.model.transforms import StatusPages, Transformation
from pygress.outputs.envoy import filters
from pygress.outputs.envoy.clusters import NO_CLUSTER, cluster_name
from pygress.outputs.envoy.draft import METADATA, Draft
from pygress.outputs.envoy.matches import route_match, with_headers
from pygress.outputs.envoy.policies import (
    addresses,
    auth,
    client_certificates,
    headers,
    limits,
    mcp,
    quotas,
    resilience,
    responses,
    rewrites,
    rpc,
    rule_filters,
    screening,
    stickiness,
    telemetry,
    transforms,
)
from pygress.outputs.envoy.profile import Profile
from pygress.outputs.envoy.wire import duration, header_value, wrapped
from pygress.proto.envoy import Fields, struct

_SHUT_BODY = "This route is shut because of an error in its configuration.\n"
_NO_TIMEOUT = duration(0)
_NO_CLUSTER_CODES = {404: "NOT_FOUND", 500: "INTERNAL_SERVER_ERROR", 503: "SERVICE_UNAVAILABLE"}


def _spelt_elsewhere(policy: object, draft: Draft) -> None:
    """Body rules go where the most routes can share them, and captures where they are used."""


RENDERERS: dict[type, Callable[[Any, Draft], None]] = {
    guards.ClientCheck: client_certificates.client_check,
    guards.IpAccess: addresses.ip_access,
    guards.Authentication: auth.authentication,
    guards.BodyLimit: _spelt_elsewhere,
    guards.ClientRateLimit: limits.client_rate_limit,
    guards.SharedRateLimit: limits.shared_rate_limit,
    Quotas: quotas.quotas,
    Screening: screening.screening,
    Transformation: transforms.transformation,
    StatusPages: transforms.status_pages,
    HeaderEdits: headers.header_edits,
    ForwardedChain: headers.forwarded_chain,
    policies.Captures: _spelt_elsewhere,
    policies.PathRewrite: rewrites.path_rewrite,
    policies.HostRewrite: rewrites.host_rewrite,
    policies.Timeouts: resilience.timeouts,
    policies.Retry: resilience.retry,
    policies.Cors: responses.cors,
    policies.Hashing: stickiness.hashing,
    policies.Affinity: stickiness.affinity,
    policies.McpSession: mcp.mcp_session,
    policies.Mirror: resilience.mirror,
    policies.ErrorPages: responses.error_pages,
    policies.ResponseRewrites: responses.response_rewrites,
    policies.RequestBuffering: _spelt_elsewhere,
    policies.SizedBody: _spelt_elsewhere,
    policies.Bandwidth: limits.bandwidth,
    policies.Telemetry: telemetry.telemetry,
    CrossOrigin: rule_filters.cross_origin,
    ExternalAuthorization: rule_filters.external_authorization,
    HeaderAffinity: rule_filters.header_affinity,
    Mirrors: rule_filters.mirrors,
    DubboCall: rpc.dubbo_call,
    GrpcTranscoding: rpc.grpc_transcoding,
}


def draft_route(
    route: Route, gateway: Callable[[], GatewaySettings], profile: Profile | None = None
) -> Draft:
    draft = Draft(route, gateway, profile or Profile())
    for policy in route.policies:
        RENDERERS[type(policy)](policy, draft)
    _add_action(draft)
    if draft.variables:
        rewrites.capture_variables(draft)
        auth.auth_variables(draft)
        draft.script(filters.PREPARE)["variables"] = {
            key: [variable.source.value, variable.name] for key, variable in draft.variables.items()
        }
    return draft


def envoy_routes(draft: Draft) -> Iterator[Fields]:
    route = draft.route
    name = route.origin.ref.qualified_name if route.origin.ref else "-"
    common = {"name": name, **draft.fields, **_filter_fields(draft)}
    forwards = isinstance(route.action, Forward)
    for match in map(route_match, route.matches):
        for extra, reply in draft.refusals:
            narrowed = (
                with_headers(match | extra, *match.get("headers", ()))
                if "headers" in extra
                else match | extra
            )
            yield {"name": name, "match": narrowed, **reply}
        match = with_headers(match, *draft.conditions) if draft.conditions else match
        for conditions, differences in draft.variants if forwards else ():
            yield common | {
                "match": with_headers(match, *conditions),
                "route": draft.forwarding | differences,
            }
        yield common | {"match": match} | ({"route": draft.forwarding} if forwards else {})


def _filter_fields(draft: Draft) -> Fields:
    configs = dict.fromkeys(draft.scripts, filters.switched_on()) | draft.filter_configs
    metadata = draft.scripts | draft.metadata
    if draft.keeps_clean_path:  # read only after the cleaner, which has switched the filter on itself
        metadata[filters.FINISH] = metadata.get(filters.FINISH, {}) | {"keep_clean": True}
    if facts := _plugin_facts(draft.route):
        metadata[METADATA] = facts
    fields: Fields = {"typed_per_filter_config": configs} if configs else {}
    if metadata:
        fields["metadata"] = {
            "filter_metadata": {name: struct(members) for name, members in metadata.items()}
        }
    return fields


def _plugin_facts(route: Route) -> Fields:
    """What the rules of plugins cannot tell from the route's name and cluster."""
    facts = {"primary": route.origin.primary.qualified_name} if route.origin.primary else {}
    if isinstance(route.action, Forward) and route.policy(DubboCall):
        facts["bridged"] = cluster_name(route.action.backends()[0])
    return facts


def _add_action(draft: Draft) -> None:
    action = draft.route.action
    if isinstance(action, Forward):
        draft.forwarding.setdefault("timeout", _NO_TIMEOUT)
        if "cluster" not in draft.forwarding:  # a Dubbo call goes to the companion
            draft.forwarding |= _clusters(action, draft)
    elif isinstance(action, Redirect):
        draft.fields["direct_response"] = {"status": action.status}
        location = header_value("location", draft.format(_location(action)))
        draft.fields.setdefault("response_headers_to_add", []).append(location)
    elif isinstance(action, Respond):
        body = {"body": {"inline_string": action.body}} if action.body else {}
        draft.fields["direct_response"] = {"status": action.status, **body}
    else:
        draft.fields["direct_response"] = {"status": 503, "body": {"inline_string": _SHUT_BODY}}


def _location(redirect: Redirect) -> Text:
    if not redirect.keep_query:
        return redirect.location
    if any(isinstance(part, str) and "?" in part for part in redirect.location):
        return (*redirect.location, Variable(Source.QUERY_TAIL))
    return (*redirect.location, Variable(Source.QUERY_MARK), Variable(Source.QUERY))


def _clusters(action: Forward, draft: Draft) -> Fields:
    first, *others = action.destinations
    if first.backend and not (others or first.edits_messages):
        return {"cluster": cluster_name(first.backend)}
    clusters = [
        {
            "name": cluster_name(item.backend) if item.backend else NO_CLUSTER,
            "weight": wrapped(item.weight),
            **headers.header_fields(item.headers, draft),
            **({"host_rewrite_literal": item.host_rewrite} if item.host_rewrite else {}),
        }
        for item in action.destinations
    ]
    fields: Fields = {"weighted_clusters": {"clusters": clusters}}
    if answer := action.answer():
        fields["cluster_not_found_response_code"] = _NO_CLUSTER_CODES[answer.status]
    return fields
